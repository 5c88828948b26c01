//! One code object and its kernels.

use std::fmt;
use std::sync::{Arc, OnceLock};

use amdgpu_abi::{ArgKind, CodeObjectVersion, HiddenKind, KindSet, Listed, PlanError, Processor};

use crate::error::Error;
use crate::formats::elf::{self, Elf, Note};
use crate::formats::format::not_a_code_object;
use crate::formats::msgpack::MetadataValue;
use crate::object::kernel::Kernel;
use crate::object::metadata::Metadata;
use crate::object::name_table::NameTable;
use crate::object::tables::Tables;
use crate::object::variable::{Variable, VariableError};
use crate::target::{Target, processor_in};

/// An AMD HSA code object, with every kernel read and checked against the metadata's format.
#[derive(Clone)]
pub struct CodeObject<'a> {
    pub(crate) tables: Arc<Tables<'a>>,
    notes: Vec<&'a [u8]>,
    others: Vec<(&'a [u8], MetadataValue<'a>)>,
    target: Target,
    needs: KindSet,
    kernels: Vec<Kernel<'a>>,
    /// Indices of `kernels`, made at the first look-up.
    by_name: OnceLock<NameTable<usize>>,
}

impl<'a> CodeObject<'a> {
    /// Reads a bare code object. For a file that may hold several, use [`Module`](crate::Module).
    ///
    /// # Errors
    ///
    /// The bytes are no AMD HSA code object of a known version, or its metadata is malformed.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse_as(bytes, None, None)
    }

    /// `target` is what an [`Image`](crate::Image) has already made of the header. The limits of
    /// launches are those of `device`, since generic code runs on processors with higher ones.
    pub(crate) fn parse_as(
        bytes: &'a [u8],
        target: Option<Target>,
        device: Option<&'static Processor>,
    ) -> Result<Self, Error> {
        if !elf::is_amdgpu(bytes) {
            return Err(not_a_code_object(bytes).into());
        }
        let elf = Elf::parse(bytes)?;
        let tables = Arc::new(Tables::new(elf));
        let mut metadata = Metadata::new(tables.clone(), device.or(tables.processor));
        let (mut built_for, mut reads) = (None, KindSet::EMPTY);
        elf.each_note(|note| {
            match note {
                Note::Metadata(place) => metadata.read_note(place)?,
                Note::BuiltFor(version) if is_read_alike(version, elf.version) => {}
                Note::BuiltFor(version) => built_for = Some(PlanError::BuiltForVersion(version)),
                Note::Reads(kind) => reads = reads.with(kind),
            }
            Ok(())
        })?;
        tables.lists.get_or_init(|| metadata.args.all);
        let unlisted = reads.iter().find(|&kind| !is_given(kind, elf.version, &metadata.kernels));
        if let Some(error) = built_for.or(unlisted.map(PlanError::ReadsUnlisted)) {
            tables.misbuilt.get_or_init(|| error.into());
        }
        let named = || {
            let (_, id) = metadata.others.iter().find(|entry| entry.0 == b"amdhsa.target")?;
            processor_in(std::str::from_utf8(id.text()?).ok()?)
        };
        Ok(Self {
            target: target.unwrap_or_else(|| Target::from_elf(elf.flags(), elf.version, named)),
            needs: metadata.needs,
            kernels: metadata.kernels,
            notes: metadata.notes,
            others: metadata.others,
            tables,
            by_name: OnceLock::new(),
        })
    }

    /// The MessagePack of each of its metadata notes, for keys that this crate does not read.
    pub fn metadata_notes(&self) -> impl Iterator<Item = &'a [u8]> {
        self.notes.iter().copied()
    }

    /// The first value of a key of its metadata other than its kernels, such as `amdhsa.version`.
    pub fn get(&self, key: &str) -> Option<MetadataValue<'a>> {
        self.others.iter().find(|entry| entry.0 == key.as_bytes()).map(|entry| entry.1)
    }

    /// The entries of `amdhsa.printf` in all its notes, as the compiler wrote them.
    pub fn printf_entries(&self) -> impl Iterator<Item = &'a [u8]> {
        let lists = self.others.iter().filter(|entry| entry.0 == b"amdhsa.printf");
        lists.filter_map(|entry| entry.1.items()).flatten().filter_map(MetadataValue::text)
    }

    /// Whether it is a shared object, as HSA loads them, and not the input to a linker.
    pub fn is_linked(&self) -> bool {
        self.tables.elf.is_linked()
    }

    /// Its version, from its ELF header.
    pub fn version(&self) -> CodeObjectVersion {
        self.tables.elf.version
    }

    /// What it was built for, from its ELF header.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The services that any of its kernels cannot run without.
    pub fn needs(&self) -> KindSet {
        self.needs
    }

    /// Its kernels, in the order of the file.
    pub fn kernels(&self) -> &[Kernel<'a>] {
        &self.kernels
    }

    /// The first kernel of this (mangled) name, found by hashing.
    pub fn kernel(&self, name: &str) -> Option<&Kernel<'a>> {
        let name_of = |index: usize| self.kernels[index].name;
        let table = self.by_name.get_or_init(|| NameTable::new(0..self.kernels.len(), name_of));
        table.find(name.as_bytes(), name_of).next().map(|index| &self.kernels[index])
    }

    /// Its variables that are not private to it, in the order of their addresses.
    ///
    /// # Errors
    ///
    /// Its symbols are damaged, or put a variable outside its image.
    pub fn variables(&self) -> Result<&[Variable], VariableError> {
        Ok(&self.tables.variables()?.all)
    }

    /// The variable of this (mangled) name, found by hashing.
    ///
    /// # Errors
    ///
    /// It has none, or [`variables`](Self::variables) fails.
    pub fn variable(&self, name: &str) -> Result<&Variable, VariableError> {
        self.tables.variables()?.find(name).ok_or_else(|| VariableError::NotFound(name.into()))
    }
}

/// Whether accessors that were built for version `number` find their fields in a `version` block.
fn is_read_alike(number: u32, version: CodeObjectVersion) -> bool {
    CodeObjectVersion::from_number(number).is_ok_and(|built| built.members() == version.members())
}

/// Whether code that asks for `kind` gets it. LLVM decides for a whole module whether it lists the
/// printf buffer, which then takes the slot that it shares (`AMDGPUHSAMetadataStreamer.cpp`).
fn is_given(kind: HiddenKind, version: CodeObjectVersion, kernels: &[Kernel]) -> bool {
    let is_listed = |&kind: &HiddenKind| {
        // Neighbours often share their list, which a file could make long.
        let mut lists = kernels.chunk_by(|a, b| a.args.list == b.args.list);
        lists.any(|same| same[0].args().any(|arg| arg.kind() == ArgKind::Hidden(kind)))
    };
    let field = kind.place(version).and_then(|place| version.member_at(place.offset));
    let mut preferred =
        field.iter().flat_map(|field| field.kinds).take_while(|&&other| other != kind);
    (kind.listed() == Listed::Always || is_listed(&kind)) && !preferred.any(is_listed)
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("CodeObject")
            .field("version", &self.version())
            .field("target", &self.target))
        .field("kernels", &self.kernels)
        .finish_non_exhaustive()
    }
}
