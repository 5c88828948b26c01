//! Where in a nest of containers something lies.

use std::fmt;
use std::sync::Arc;

use crate::formats::BUNDLE_MAGIC;

/// The most bytes of a name that are kept.
pub(crate) const MAX_NAME: usize = 200;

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
    /// A code object among other data.
    Embedded,
    /// Bytes where a container should be.
    Unknown,
    Zstd,
    Zipped,
    /// An archive that a split library of this many translation units names.
    Kpack {
        units: usize,
    },
}

/// Stands for one container of one file, for as long as a location within it is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ContainerId(usize);

impl Location {
    pub(crate) fn inner(&self, layer: Layer, name: &[u8], offset: usize) -> Self {
        let name = String::from_utf8_lossy(&name[..name.len().min(MAX_NAME)]).into();
        Self(Some(Arc::new(Step { outer: self.clone(), layer, name, offset })))
    }

    /// From the inside out.
    fn steps(&self) -> impl Iterator<Item = &Step> {
        std::iter::successors(self.0.as_deref(), |step| step.outer.0.as_deref())
    }

    /// The innermost step that does not only compress.
    fn entry(&self) -> Option<&Step> {
        self.steps().find(|step| !matches!(step.layer, Layer::Compressed | Layer::Zstd))
    }

    /// The id that its container gives the entry, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`.
    pub(crate) fn label(&self) -> Option<&str> {
        let step = self.entry()?;
        match step.layer {
            Layer::Entry => step.name.rsplit(' ').next(),
            Layer::Section => step.name.strip_prefix(std::str::from_utf8(BUNDLE_MAGIC).ok()?),
            _ => None,
        }
    }

    pub(crate) fn is_host_entry(&self) -> bool {
        self.label().is_some_and(|id| id.starts_with("host-"))
    }

    /// The container that marks the entry as one build of a translation unit: a bundle, or an unlinked
    /// object with a section for each entry of one.
    pub(crate) fn unit(&self) -> Option<&Self> {
        let step = self.entry().filter(|_| self.label().is_some())?;
        let is_in_bundle = step.outer.0.as_ref().is_some_and(|outer| outer.layer == Layer::Bundle);
        (is_in_bundle || step.layer == Layer::Section).then_some(&step.outer)
    }

    /// What holds the offload binary that the entry is in, together with its neighbours.
    pub(crate) fn offload_section(&self) -> Option<&Self> {
        let binary = self.entry()?.outer.0.as_ref()?;
        (binary.layer == Layer::OffloadBinary).then_some(&binary.outer)
    }

    /// The split library that led to the entry, and how many translation units that has.
    pub(crate) fn split_library(&self) -> Option<(&Self, usize)> {
        self.steps().find_map(|step| match step.layer {
            Layer::Kpack { units } => Some((&step.outer, units)),
            _ => None,
        })
    }

    /// Whether a library that kpack has split led to the entry, which is in one of its archives.
    pub fn is_of_split_library(&self) -> bool {
        self.split_library().is_some()
    }

    /// Whether the entry is one of several builds that are shipped as files of their own: a bare code
    /// object, compressed or not, or an entry of a kpack archive.
    pub fn is_loose(&self) -> bool {
        self.steps().all(|step| matches!(step.layer, Layer::Zstd | Layer::Entry))
    }

    pub(crate) fn id(&self) -> ContainerId {
        ContainerId(self.0.as_ref().map_or(0, |step| Arc::as_ptr(step).addr()))
    }

    /// The name of each container around the entry that has one, from the file inwards: a member of an
    /// archive or a zip, or a library in a kpack archive. They are as the file has them.
    pub fn names(&self) -> Vec<&str> {
        let named = self.steps().filter_map(|step| match step.layer {
            Layer::Member | Layer::Zipped => Some(&*step.name),
            Layer::Entry => Some(step.name.rsplit_once(' ')?.0),
            _ => None,
        });
        let mut names: Vec<_> = named.collect();
        names.reverse();
        names
    }

    /// Whether the entry is the file itself.
    pub fn is_whole_file(&self) -> bool {
        self.0.is_none()
    }

    /// Where in the file the entry starts, or else whatever holds it compressed or names it.
    pub fn file_offset(&self) -> usize {
        self.steps().fold(0, |inner, step| match step.layer {
            Layer::Compressed | Layer::Zstd | Layer::Zipped | Layer::Kpack { .. } => step.offset,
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
            Layer::Embedded => "code object",
            Layer::Unknown => "bytes",
            Layer::Zstd => "zstd stream",
            Layer::Zipped => "zip member",
            Layer::Kpack { .. } => "kpack archive",
        })?;
        if !step.name.is_empty() {
            write!(f, " {}", step.name.escape_debug())?;
        }
        match step.layer {
            Layer::Zstd | Layer::Zipped | Layer::Kpack { .. } => Ok(()),
            _ => write!(f, " at {:#x}", step.offset),
        }
    }
}
