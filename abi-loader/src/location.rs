//! Where in a nest of containers something lies.

use std::fmt;
use std::sync::Arc;

const MAX_NAME: usize = 200;

/// The containers around an entry, from the file inwards, each with its offset in the one before.
///
/// It is displayed as in `section .hip_fatbin at 0x1000 > bundle at 0x0 > entry … at 0x1000`, with
/// control characters escaped.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Location(Option<Arc<Step>>);

#[derive(Debug, PartialEq, Eq)]
struct Step {
    outer: Location,
    layer: Layer,
    name: Box<str>,
    offset: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layer {
    Member,
    Section,
    Bundle,
    Compressed,
    OffloadBinary,
    Entry,
}

impl Location {
    pub(crate) fn inner(&self, layer: Layer, name: &[u8], offset: usize) -> Self {
        let name = String::from_utf8_lossy(&name[..name.len().min(MAX_NAME)]).into();
        Self(Some(Arc::new(Step { outer: self.clone(), layer, name, offset })))
    }

    /// From the inside out.
    fn steps(&self) -> impl Iterator<Item = &Step> {
        std::iter::successors(self.0.as_deref(), |step| step.outer.0.as_deref())
    }

    /// The name that the innermost container gives the entry.
    pub(crate) fn name(&self) -> &str {
        self.0.as_ref().map_or("", |step| &step.name)
    }

    /// Whether the entry is the file itself.
    pub fn is_whole_file(&self) -> bool {
        self.0.is_none()
    }

    /// Where in the file the entry starts, or else the compressed bundle that holds it.
    pub fn file_offset(&self) -> usize {
        self.steps().fold(0, |inner, step| match step.layer {
            Layer::Compressed => step.offset,
            _ => step.offset + inner,
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(step) = &self.0 else { return f.write_str("the whole file") };
        if !step.outer.is_whole_file() {
            write!(f, "{} > ", step.outer)?;
        }
        f.write_str(match step.layer {
            Layer::Member => "archive member",
            Layer::Section => "section",
            Layer::Bundle => "bundle",
            Layer::Compressed => "compressed bundle",
            Layer::OffloadBinary => "offload binary",
            Layer::Entry => "entry",
        })?;
        if !step.name.is_empty() {
            write!(f, " {}", step.name.escape_debug())?;
        }
        write!(f, " at {:#x}", step.offset)
    }
}
