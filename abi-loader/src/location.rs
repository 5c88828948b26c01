//! Where in a nest of containers something lies.

use std::fmt::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The most bytes of a name that are kept.
pub(crate) const MAX_NAME: usize = 200;

/// The [`file`](Self::file) that an entry is in, and the containers around it there, each with its offset
/// in the one before.
///
/// It is displayed without the file, as in `section .hip_fatbin at 0x1000 > bundle at 0x0 > entry … at
/// 0x1000`, with control characters escaped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Location(Option<Arc<Step>>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Step {
    outer: Location,
    layer: Layer,
    name: Box<str>,
    offset: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Layer {
    /// The outermost step: a path, or a file in a folder or a package.
    File {
        /// For the latter, how much of its name is the path that was opened.
        root: Option<usize>,
    },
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
    /// What a file that is compressed by this program expands to.
    Stream(&'static str),
    /// An archive that a split library names.
    Kpack,
}

impl Location {
    pub(crate) fn of_path(path: &Path) -> Self {
        Self::of_file(path.display().to_string(), None)
    }

    fn of_file(name: String, root: Option<usize>) -> Self {
        let (outer, layer) = (Self::default(), Layer::File { root });
        Self(Some(Arc::new(Step { outer, layer, name: name.into(), offset: 0 })))
    }

    /// The file of this name in the folder or the package that is here.
    pub(crate) fn member(&self, name: &str) -> Self {
        let outer =
            [self.file().trim_end_matches('/')].into_iter().filter(|_| !self.file().is_empty());
        let own = outer.clone().map(|outer| outer.len() + 1).sum();
        let path = outer.chain(self.names()).chain([name]).collect::<Vec<_>>().join("/");
        Self::of_file(path, self.root().or(Some(own)))
    }

    fn root(&self) -> Option<usize> {
        let Layer::File { root } = self.file_step()?.layer else { return None };
        root
    }

    /// The part of its [`file`](Self::file) that is within the folder or the package that was opened.
    pub(crate) fn member_path(&self) -> &str {
        self.file().get(self.root().unwrap_or(0)..).unwrap_or_default()
    }

    pub(crate) fn inner(&self, layer: Layer, name: &[u8], offset: usize) -> Self {
        let name = String::from_utf8_lossy(&name[..name.len().min(MAX_NAME)]).into();
        Self(Some(Arc::new(Step { outer: self.clone(), layer, name, offset })))
    }

    /// From the inside out.
    fn steps(&self) -> impl Iterator<Item = &Step> {
        std::iter::successors(self.0.as_deref(), |step| step.outer.0.as_deref())
    }

    fn file_step(&self) -> Option<&Step> {
        self.steps().last().filter(|step| matches!(step.layer, Layer::File { .. }))
    }

    /// The path that was opened, and then the way to the file through any folder or package, as in
    /// `dist/foo.whl/foo/libfoo.so`. It is empty for bytes that have no path, and is not escaped.
    pub fn file(&self) -> &str {
        self.file_step().map_or("", |step| &step.name)
    }

    /// Whether that file is in a folder or a package, and is not what was opened.
    pub fn is_in_member(&self) -> bool {
        self.root().is_some()
    }

    /// The id that its container gives the entry, such as `hipv4-amdgcn-amd-amdhsa--gfx90a`.
    pub(crate) fn label(&self) -> Option<&str> {
        let step = self
            .steps()
            .find(|step| !matches!(step.layer, Layer::Compressed | Layer::Stream(_)))?;
        match step.layer {
            Layer::Entry => step.name.rsplit(' ').next(),
            Layer::Section => step.name.strip_prefix("__CLANG_OFFLOAD_BUNDLE__"),
            _ => None,
        }
    }

    pub(crate) fn is_host_entry(&self) -> bool {
        self.label().is_some_and(|id| id.starts_with("host-"))
    }

    /// Whether the entry is a bare code object, compressed or not, or an entry of a kpack archive. Such
    /// a file has code for one target, and the files beside it have that for the others.
    pub(crate) fn is_bare(&self) -> bool {
        let mut steps = self.steps();
        steps.all(|step| matches!(step.layer, Layer::File { .. } | Layer::Stream(_) | Layer::Entry))
    }

    /// Whether its file is device code alone, bare or bundled, as opposed to a host's library or data.
    pub(crate) fn is_in_device_file(&self) -> bool {
        use Layer::{Bundle, Compressed, Entry, File, OffloadBinary, Stream};
        self.steps().all(|step| match step.layer {
            File { .. } | Stream(_) | Entry => true,
            Bundle | Compressed | OffloadBinary => step.offset == 0,
            _ => false,
        })
    }

    /// The name of each container around the entry that has one, from the file inwards: a member of an
    /// `ar` archive, or a library in a kpack archive. They are as the file has them.
    pub fn names(&self) -> Vec<&str> {
        let named = self.steps().filter_map(|step| match step.layer {
            Layer::Member => Some(&*step.name),
            Layer::Entry => Some(step.name.rsplit_once(' ')?.0),
            _ => None,
        });
        let mut names: Vec<_> = named.collect();
        names.reverse();
        names
    }

    /// Whether the entry is the file itself.
    pub fn is_whole_file(&self) -> bool {
        self.0.as_ref().is_none_or(|step| matches!(step.layer, Layer::File { .. }))
    }

    /// Where in the file the entry starts, or else whatever holds it compressed or names it.
    pub fn file_offset(&self) -> usize {
        self.steps().fold(0, |inner, step| match step.layer {
            Layer::Compressed | Layer::Stream(_) | Layer::Kpack => step.offset,
            _ => step.offset + inner,
        })
    }

    /// Writes the file's name and a colon, if it has one.
    pub(crate) fn write_file(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_path(f, self.file())
    }
}

/// Writes `path` and a colon, unless it is empty. A path keeps its backslashes and quotes.
pub(crate) fn write_path(f: &mut fmt::Formatter<'_>, path: &str) -> fmt::Result {
    for c in path.chars() {
        if "\\'\"".contains(c) { f.write_char(c) } else { write!(f, "{}", c.escape_debug()) }?;
    }
    f.write_str(if path.is_empty() { "" } else { ": " })
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(step) = &self.0 else { return f.write_str("the whole file") };
        if !step.outer.is_whole_file() {
            write!(f, "{} > ", step.outer)?;
        }
        f.write_str(match step.layer {
            Layer::File { .. } => return f.write_str("the whole file"),
            Layer::Stream(program) => return write!(f, "{program} stream"),
            Layer::Member => "archive member",
            Layer::Section => "section",
            Layer::Bundle => "bundle",
            Layer::Compressed => "compressed bundle",
            Layer::OffloadBinary => "offload binary",
            Layer::Entry => "entry",
            Layer::Embedded => "code object",
            Layer::Unknown => "bytes",
            Layer::Kpack => "kpack archive",
        })?;
        if !step.name.is_empty() {
            write!(f, " {}", step.name.escape_debug())?;
        }
        if step.layer == Layer::Kpack { Ok(()) } else { write!(f, " at {:#x}", step.offset) }
    }
}

/// The container that says which translation units an entry is a build of.
#[derive(Debug, Clone)]
pub(crate) struct Unit {
    /// No other such container in this process has it.
    pub id: u64,
    pub kind: UnitKind,
    pub location: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum UnitKind {
    /// A bundle, whose entries are the builds of one unit.
    Bundle,
    /// A section of offload binaries, which does not say how many units it has.
    Section,
    /// A library of this many units, whose builds kpack has moved to archives.
    Split(usize),
}

impl Unit {
    pub fn new(kind: UnitKind, location: &Location) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self { id: COUNT.fetch_add(1, Ordering::Relaxed), kind, location: location.clone() }
    }
}
