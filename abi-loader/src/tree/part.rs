//! A file as a tree, whose parts are opened one at a time.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use amdgpu_abi::Processor;

use super::Home;
use crate::formats::elf::{self, Elf};
use crate::formats::format::{Format, HEAD};
use crate::io::{Data, Window};
use crate::{Error, ErrorKind, Location, Options, Target};
use crate::{Image, budget::Budget, formats::Zip};

/// A file, or something in one, that has not been opened yet. [`Options`] makes the first.
///
/// Most programs want a [`Module`](crate::Module) or [`walk`](Self::walk). One that has threads to spare
/// can [`open`](Self::open) different parts on each, since that is where decompression happens.
#[derive(Clone)]
pub struct Part<'a> {
    pub(crate) what: What<'a>,
    pub(super) location: Location,
    pub(super) depth: usize,
    pub(super) budget: Arc<Budget>,
    /// Where the file around it is.
    pub(super) home: Option<Home<'a>>,
    pub(super) packed: Option<Arc<Label>>,
}

#[derive(Clone)]
pub(crate) enum What<'a> {
    /// Bytes of any format.
    Any(Data<'a>),
    /// Bytes that a container lists as device code.
    Entry(Data<'a>),
    /// A section of containers.
    Section(Data<'a>),
    /// Exactly one container or code object.
    Found(Format, Data<'a>),
    /// Data to search from this offset on. What is found lies at its own offset in these bytes.
    Loose(Data<'a>, usize),
    /// A kpack archive's zstd frame, and what it must expand to.
    Frame(Data<'a>, u64),
    Member(Arc<Zip<'a>>, usize),
    Failed(Error),
}

/// What a kpack archive says of a part before it is opened.
pub(super) struct Label {
    pub target: Option<Target>,
    pub entry: Option<ArchiveEntry>,
}

/// What a [`Part`] holds.
#[derive(Debug, Clone)]
pub enum Contents<'a> {
    /// It is a code object.
    Image(Image<'a>),
    /// It holds these, in the order of the file. There are none in a part without device code.
    Parts(Vec<Part<'a>>),
}

/// Names a code object of a kpack archive, whether a split library or the archive itself led to it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ArchiveEntry(pub(super) Arc<(Option<u64>, PathBuf)>, pub(super) usize);

/// [`Part::walk`] over a file in memory, with the default [`Options`].
pub fn walk<'a>(bytes: &'a [u8], visit: impl FnMut(Result<Image<'a>, Error>)) {
    Options::new().borrow(bytes).walk(visit);
}

impl<'a> Part<'a> {
    pub(crate) fn whole(data: Data<'a>, options: Options, home: Option<Home<'a>>) -> Self {
        let (budget, location) = (Arc::new(Budget::new(options, data.len())), Location::default());
        Self { what: What::Any(data), location, depth: 0, budget, home, packed: None }
    }

    /// A whole file with nothing counted against its limits, so that it can be read any number of times.
    fn anew(&self) -> Option<Self> {
        let What::Any(data) = &self.what else { return None };
        (self.depth == 0).then(|| Self {
            budget: Budget::new(self.budget.options, data.len()).into(),
            ..self.clone()
        })
    }

    /// Says that a file in memory came from `path`, beside which kpack's archives are then looked for.
    #[must_use]
    pub fn with_path(self, path: &Path) -> Self {
        Self { home: Some(Home::on_disk(path)), ..self }
    }

    /// Where it is in its file.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// How many bytes it has, or `None` if it is compressed, so that opening it is real work.
    pub fn plain_size(&self) -> Option<usize> {
        match &self.what {
            What::Found(Format::Compressed, _) | What::Frame(..) | What::Member(..) => None,
            What::Any(data) | What::Entry(data) | What::Section(data) | What::Found(_, data) => {
                Some(data.len())
            }
            What::Loose(data, start) => Some(data.len() - start),
            What::Failed(_) => Some(0),
        }
    }

    /// Reads one level of it.
    ///
    /// # Errors
    ///
    /// It is damaged or past a limit, or it is sound but nothing that this crate can launch. That says
    /// nothing of other parts, but once a limit on the whole file is passed, they all fail with it.
    pub fn open(&self) -> Result<Contents<'a>, Error> {
        let anew = self.anew();
        let (part, within) =
            (anew.as_ref().unwrap_or(self), |error: Error| error.within(&self.location));
        let contents = part.budget.check().and_then(|()| part.read());
        if !matches!(contents, Ok(Contents::Parts(_))) {
            part.budget.entry().map_err(within)?;
        }
        part.budget.check().and(contents).map_err(within)
    }

    /// Calls `visit` for each code object in it and for each entry that cannot be read, in the order of
    /// the file, and at least once. An entry that cannot be read does not hide the others.
    ///
    /// It holds one decompressed bundle at a time, unless `visit` keeps its images.
    pub fn walk(&self, mut visit: impl FnMut(Result<Image<'a>, Error>)) {
        let mut is_empty = true;
        let Ok(()) = self.try_walk::<Infallible>(&mut |found| {
            is_empty = false;
            visit(found);
            Ok(())
        });
        if is_empty {
            visit(Err(self.why_empty()));
        }
    }

    pub(crate) fn try_walk<E>(
        &self,
        visit: &mut impl FnMut(Result<Image<'a>, Error>) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.open() {
            Ok(Contents::Parts(parts)) => {
                // The part that passed a limit on the whole file has said so.
                parts
                    .iter()
                    .take_while(|part| part.budget.check().is_ok())
                    .try_for_each(|part| part.try_walk(visit))
            }
            Ok(Contents::Image(image)) => visit(Ok(image)),
            Err(error) => visit(Err(error)),
        }
    }

    /// The error for a file in which nothing was found.
    pub fn why_empty(&self) -> Error {
        let is_unknown = |data| {
            let format = Window::new(data).get(0, HEAD).map(Format::of);
            format == Ok(Format::Other)
                && matches!(
                    crate::formats::host::sections(
                        data,
                        &Budget::new(self.budget.options, data.len())
                    ),
                    Ok(None)
                )
        };
        match &self.what {
            What::Any(data) if is_unknown(data) => ErrorKind::Unrecognised.into(),
            _ => ErrorKind::NoCode.into(),
        }
    }

    /// If it is a zip file, its members as files of their own, each with its name. They share its limits.
    pub fn files(&self) -> Option<Result<Vec<(String, Self)>, Error>> {
        let What::Any(data) = &self.what else { return None };
        let is_zip = Window::new(data).get(0, HEAD).map(Format::of) == Ok(Format::Zip);
        let as_file =
            |(name, part): (String, Self)| (name, Self { location: Location::default(), ..part });
        is_zip.then(|| {
            Ok(self
                .anew()
                .as_ref()
                .unwrap_or(self)
                .members(data)?
                .into_iter()
                .map(as_file)
                .collect())
        })
    }

    /// Which code object of which kpack archive it is, if it is one.
    pub fn archive_entry(&self) -> Option<&ArchiveEntry> {
        self.packed.as_ref()?.entry.as_ref()
    }

    /// What it was built for, where that can be told without opening it.
    pub(crate) fn target(&self) -> Option<Target> {
        if let Some(label) = &self.packed {
            return label.target.clone();
        }
        let What::Entry(data) = &self.what else { return None };
        let mut head = [0; 64];
        data.copy(0, &mut head)
            .ok()
            .filter(|&count| count == head.len() && elf::is_amdgpu(&head))?;
        let elf = Elf::parse(&head).ok()?;
        Processor::from_elf(elf.flags() as u8)
            .map(|_| Target::from_elf(elf.flags(), elf.version, || None))
    }
}

impl fmt::Debug for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Part({})", self.location)
    }
}
