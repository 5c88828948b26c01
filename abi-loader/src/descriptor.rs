//! A kernel's descriptor, which is read only when it is asked for.

use std::sync::OnceLock;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{PlanError, Processor};
use object::LittleEndian as LE;
use object::read::elf::Sym;

use crate::elf::Elf;
use crate::metadata::Lists;
use crate::symbols::{Cause, DataIndex, Symbols};

/// A kernel's descriptor, and where it and the kernel's code are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// What it holds.
    pub fields: KernelDescriptor,
    /// Where it is in the code object's bytes.
    pub file_offset: usize,
    /// Its address in the code object, or `None` if that is not linked. A packet's `kernel_object`
    /// is this plus the address at which the code object was loaded.
    pub address: Option<u64>,
}

impl Descriptor {
    /// The address of the kernel's first instruction in the code object, if that is linked.
    pub fn entry(&self) -> Option<u64> {
        Some(self.address?.wrapping_add_signed(self.fields.kernel_code_entry_byte_offset))
    }
}

/// Why a kernel has no descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DescriptorError {
    /// The code object does not define the symbol that the metadata names.
    #[error("the code object does not define its .symbol")]
    Missing,
    /// The file is damaged in this way.
    #[error("its descriptor cannot be read: {0}")]
    Unreadable(&'static str),
}

/// What the kernels of one code object share.
pub(crate) struct Shared<'a> {
    pub elf: Elf<'a>,
    pub processor: Option<&'static Processor>,
    /// What its device code took for granted that is not so.
    pub misbuilt: OnceLock<Box<PlanError>>,
    /// Set once all the kernels have been read.
    pub lists: OnceLock<Lists>,
    symbols: Result<Symbols<'a>, Cause>,
    index: OnceLock<Result<DataIndex, Cause>>,
}

impl<'a> Shared<'a> {
    pub fn new(elf: Elf<'a>) -> Self {
        let (processor, symbols) = (Processor::from_elf(elf.flags() as u8), Symbols::of(&elf));
        Self {
            elf,
            processor,
            misbuilt: OnceLock::new(),
            lists: OnceLock::new(),
            symbols,
            index: OnceLock::new(),
        }
    }

    #[inline]
    pub fn descriptor(&self, name: &[u8]) -> Result<Descriptor, DescriptorError> {
        let symbols = self.symbols.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
        let index = self.index.get_or_init(|| DataIndex::new(symbols));
        let index = index.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
        let symbol = index
            .find(symbols, name)
            .filter(|_| !name.is_empty())
            .ok_or(DescriptorError::Missing)?;
        let found = self.elf.bytes_at(symbol);
        let (bytes, file_offset) =
            found.ok_or(DescriptorError::Unreadable("its bytes are not in the file"))?;
        let address = self.elf.is_linked().then(|| symbol.st_value(LE));
        Ok(Descriptor { fields: KernelDescriptor::from_bytes(bytes), file_offset, address })
    }
}
