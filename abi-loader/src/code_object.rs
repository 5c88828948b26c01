//! One code object and its kernels.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use amdgpu_abi::{CodeObjectVersion, KindSet};
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::elf::{self, Elf};
use crate::metadata::Metadata;
use crate::target::processor_in;
use crate::{Error, Kernel, Target, container};

/// An AMD HSA code object, with every kernel read and checked against the metadata's format.
#[derive(Clone)]
pub struct CodeObject<'a> {
    version: CodeObjectVersion,
    target: Target,
    needs: KindSet,
    kernels: Vec<Kernel<'a>>,
    /// Indices of `kernels`, made at the first look-up.
    by_name: OnceLock<(RandomState, HashTable<u32>)>,
}

impl<'a> CodeObject<'a> {
    /// Reads a bare code object. For a file that may hold several, use [`Binary`](crate::Binary).
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse_as(bytes, None)
    }

    /// `target` is what an [`Image`](crate::Image) has already made of the header.
    pub(crate) fn parse_as(bytes: &'a [u8], target: Option<Target>) -> Result<Self, Error> {
        if !elf::is_amdgpu(bytes) {
            return Err(container::not_a_code_object(bytes).into());
        }
        let elf = Elf::parse(bytes)?;
        let mut metadata = Metadata::new(elf.version);
        elf.each_metadata_note(|place| metadata.read_note(bytes, place))?;
        let named = || metadata.target.and_then(processor_in);
        Ok(Self {
            version: elf.version,
            target: target.unwrap_or_else(|| Target::from_elf(elf.flags(), elf.version, named)),
            needs: metadata.needs,
            kernels: metadata.kernels,
            by_name: OnceLock::new(),
        })
    }

    /// Its version, from its ELF header.
    pub fn version(&self) -> CodeObjectVersion {
        self.version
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
        let name_of = |&index: &u32| self.kernels[index as usize].name;
        let (hasher, table) = self.by_name.get_or_init(|| {
            let hasher = RandomState::default();
            let mut table = HashTable::with_capacity(self.kernels.len());
            for (index, Kernel { name, .. }) in (0..).zip(&self.kernels) {
                let hash = |index: &u32| hasher.hash_one(name_of(index));
                table.entry(hash(&index), |other| name_of(other) == *name, hash).or_insert(index);
            }
            (hasher, table)
        });
        let index = table.find(hasher.hash_one(name), |index| name_of(index) == name)?;
        Some(&self.kernels[*index as usize])
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("CodeObject").field("version", &self.version).field("target", &self.target))
            .field("kernels", &self.kernels)
            .finish_non_exhaustive()
    }
}
