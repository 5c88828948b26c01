//! What the kernels of one code object share, most of it made only when it is first needed.

use std::sync::OnceLock;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{PlanError, Processor};
use object::LittleEndian as LE;
use object::read::elf::Sym;

use crate::bytes::range_in;
use crate::formats::elf::Elf;
use crate::object::metadata::Lists;
use crate::object::symbols::{Cause, Symbol, SymbolIndex, Symbols};
use crate::{Descriptor, DescriptorError};

pub struct Shared<'a> {
    pub elf: Elf<'a>,
    pub processor: Option<&'static Processor>,
    /// What its device code took for granted that is not so.
    pub misbuilt: OnceLock<Box<PlanError>>,
    /// Set once all the kernels have been read.
    pub lists: OnceLock<Lists>,
    symbols: Result<Symbols<'a>, Cause>,
    order: OnceLock<Vec<u32>>,
    index: OnceLock<Result<SymbolIndex, Cause>>,
    functions: OnceLock<Option<SymbolIndex>>,
}

impl<'a> Shared<'a> {
    pub fn new(elf: Elf<'a>) -> Self {
        let (processor, symbols) = (Processor::from_elf(elf.flags() as u8), Symbols::of(&elf));
        let (misbuilt, lists, order, index, functions) = Default::default();
        Self { elf, processor, misbuilt, lists, symbols, order, index, functions }
    }

    pub fn symbols(&self) -> Result<Symbols<'a>, Cause> {
        self.symbols
    }

    /// The function of this name, and the bytes from its start on.
    pub fn function(&self, name: &[u8]) -> Option<(&'a Symbol, &'a [u8])> {
        let symbols = self.symbols.as_ref().ok()?;
        let index = self.functions.get_or_init(|| SymbolIndex::new(symbols, true).ok());
        let symbol = index.as_ref()?.find(symbols, name)?;
        Some((symbol, self.elf.bytes_from(symbol).unwrap_or_default()))
    }

    #[inline]
    pub fn descriptor(&self, name: &[u8], position: u32) -> Result<Descriptor, DescriptorError> {
        let symbols = self.symbols.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
        // A compiler writes descriptors in the order of the metadata. Trying that place first needs no
        // index of names, which loads and plans a library 14% faster.
        let order = self.order.get_or_init(|| symbols.descriptors_in_order());
        let guess = order.get(position as usize).and_then(|&index| symbols.all.get(index as usize));
        let symbol = match guess.filter(|symbol| symbols.is_named(symbol, name)) {
            _ if name.is_empty() => return Err(DescriptorError::Missing),
            Some(symbol) => symbol,
            None => {
                let index = self.index.get_or_init(|| SymbolIndex::new(symbols, false));
                let index = index.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
                index.find(symbols, name).ok_or(DescriptorError::Missing)?
            }
        };
        let bytes = self.elf.bytes_from(symbol).and_then(<[u8]>::first_chunk);
        let bytes = bytes.ok_or(DescriptorError::Unreadable("its bytes are not in the file"))?;
        let file_offset = range_in(self.elf.bytes, bytes).start;
        let address = self.elf.is_linked().then(|| symbol.st_value(LE));
        Ok(Descriptor { fields: KernelDescriptor::from_bytes(bytes), file_offset, address })
    }
}
