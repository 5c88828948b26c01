//! A file, or something in one, that has not been opened yet.

use std::sync::Arc;

use amdgpu_abi::Processor;

use super::origin::{FileSystem, Origin};
use crate::budget::Budget;
use crate::error::Error;
use crate::file::File;
use crate::formats::elf::{self, Elf};
use crate::formats::format::Format;
use crate::image::Image;
use crate::io::Data;
use crate::location::{Location, Unit, UnitKind};
use crate::target::Target;

pub struct Part<'a> {
    pub what: What<'a>,
    pub location: Location,
    pub unit: Option<Unit>,
    /// What a kpack archive says that it was built for.
    pub label: Option<Target>,
    /// How many containers are around it.
    pub depth: usize,
    pub memory: Memory,
    /// Its size on the disk divided by its expanded size, which is 1 if nothing around it is
    /// compressed.
    pub packing: f64,
    pub budget: Arc<Budget>,
    /// Where the file around it is, unless that is bytes with no path.
    pub origin: Option<Origin<'a>>,
}

pub enum What<'a> {
    /// A file or a folder at the part's origin, or a file whose bytes are given.
    File(Option<Data<'a>>),
    /// The file at this index in the origin's package.
    Member(usize),
    /// A file that could not be listed.
    Unlisted(Error),
    /// Bytes of any format.
    Any(Data<'a>),
    /// Bytes that a container lists as device code.
    Entry(Data<'a>),
    /// A section of containers.
    Section(Data<'a>),
    /// Exactly one container or code object.
    Found(Format, Data<'a>),
    /// Data to search from this offset on. What is found lies at its own offset in these bytes.
    Search(Data<'a>, usize),
    /// Data in no format that is known, all of which is searched.
    Unknown(Data<'a>),
    /// A kpack archive's zstd frame, and what it must expand to.
    Frame(Data<'a>, u64),
    Failed(Error),
}

/// What stays in memory for as long as a part waits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory {
    Nothing,
    /// A decompressed file, or a compressed member of a package.
    File,
    /// A decompressed bundle.
    Bundle,
}

/// What a [`Part`] holds.
pub enum Contents<'a> {
    Image(Image<'a>),
    /// These, in the order of the file. There are none in a part without device code.
    Parts(Vec<Part<'a>>),
    /// It is a folder or a package of these files.
    Files(Vec<Part<'a>>),
}

impl<'a> Part<'a> {
    /// `file`, with nothing counted against its limits. `disk` is shared by the files of one reading.
    pub fn of_file(file: &File<'a>, disk: &mut Option<Arc<FileSystem<'a>>>) -> Self {
        let path = file.path.as_deref().filter(|path| file.bytes.is_none() || path.is_file());
        let origin = path
            .map(|path| Origin { files: disk.get_or_insert_default().clone(), path: path.into() });
        Self {
            what: What::File(file.bytes.clone().map(Data::Memory)),
            location: file.location(),
            unit: None,
            label: None,
            depth: 0,
            memory: Memory::Nothing,
            packing: 1.0,
            budget: Budget::new(file.options).into(),
            origin,
        }
    }

    /// A part within this one. It inherits `unit` only from a library that kpack has split.
    pub fn child(&self, location: Location, what: What<'a>) -> Self {
        let is_nested = matches!(what, What::Any(_) | What::Entry(_) | What::Member(_));
        Self {
            what,
            location,
            unit: self.unit.clone().filter(|unit| matches!(unit.kind, UnitKind::Split(_))),
            label: None,
            depth: self.depth + usize::from(is_nested),
            memory: self.memory,
            packing: self.packing,
            budget: self.budget.clone(),
            origin: self.origin.clone(),
        }
    }

    /// The same entry in another form, such as decompressed.
    pub fn with(&self, what: What<'a>) -> Self {
        Self { unit: self.unit.clone(), ..self.child(self.location.clone(), what) }
    }

    /// The same part, where `stored` bytes were expanded to `plain` on the way to it.
    pub fn unpacked(self, stored: u64, plain: u64) -> Self {
        Self { packing: self.packing * stored as f64 / plain.max(1) as f64, ..self }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.what, What::File(_) | What::Member(_) | What::Unlisted(_))
    }

    /// Whether it is a kpack archive. Those are opened after the libraries beside them, so that
    /// their code is listed under the library that it belongs to.
    pub fn is_kpack_file(&self) -> bool {
        self.is_file() && self.location.file().ends_with(".kpack")
    }

    /// About how many bytes it takes to read it.
    pub fn size(&self) -> usize {
        match &self.what {
            // Shipped bundles expand 13 to 30 times.
            What::Found(Format::Compressed, data) | What::Frame(data, _) => {
                data.len().saturating_mul(16)
            }
            What::Member(index) => {
                let package = self.origin.as_ref().and_then(|origin| origin.files.package());
                package.map_or(0, |all| {
                    all.directory().members[*index].size.min(u32::MAX.into()) as usize
                })
            }
            What::File(Some(data)) | What::Any(data) | What::Entry(data) => data.len(),
            What::Section(data) | What::Found(_, data) | What::Unknown(data) => data.len(),
            What::Search(data, start) => data.len() - start,
            // A guess, which saves a `stat` of each file.
            What::File(None) => 256 << 10,
            What::Unlisted(_) | What::Failed(_) => 0,
        }
    }

    /// What it counts for against the size of a batch. An expanded bundle is dropped as soon as it is read,
    /// so a batch can have many large ones.
    pub fn size_in_batch(&self) -> usize {
        match self.what {
            What::Found(Format::Compressed, _) | What::Frame(..) => self.size().min(2 << 20),
            _ => self.size(),
        }
    }

    /// What it was built for, where that can be told without opening it.
    pub fn target(&self) -> Option<Target> {
        let (What::Entry(data), None) = (&self.what, &self.label) else {
            return self.label.clone();
        };
        let mut head = [0; 64];
        let count = data.copy(0, &mut head).ok()?;
        let elf =
            Elf::parse(&head).ok().filter(|_| count == head.len() && elf::is_amdgpu(&head))?;
        Processor::from_elf(elf.flags() as u8)
            .map(|_| Target::from_elf(elf.flags(), elf.version, || None))
    }
}

/// Puts kpack archives after the other files.
pub fn archives_last(mut files: Vec<Part<'_>>) -> Vec<Part<'_>> {
    files.sort_by_cached_key(Part::is_kpack_file);
    files
}
