//! The tables that the kernels of one code object share. Most are made when they are first needed.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{PlanError, Processor};
use object::LittleEndian as LE;
use object::elf::STT_FUNC;
use object::read::elf::{SectionHeader, Sym};

use crate::bytes::range_in;
use crate::formats::elf::{Damage, Elf, NO_SEGMENTS};
use crate::object::arg_list::ArgLists;
use crate::object::descriptor::{Descriptor, DescriptorError};
use crate::object::name_table::NameTable;
use crate::object::symbols::{Symbol, Symbols};
use crate::object::variable::{VariableError, Variables};

pub struct Tables<'a> {
    pub elf: Elf<'a>,
    pub processor: Option<&'static Processor>,
    /// Set if its device code used the header's accessors with the wrong version, or for a pointer
    /// that it does not get.
    pub misbuilt: OnceLock<Box<PlanError>>,
    /// Set once all the kernels have been read.
    pub lists: OnceLock<ArgLists>,
    symbols: Result<Symbols<'a>, Damage>,
    order: OnceLock<Vec<u32>>,
    data: OnceLock<Result<NameTable<u32>, Damage>>,
    functions: OnceLock<Result<NameTable<u32>, Damage>>,
    /// The section and the address of each function.
    function_starts: OnceLock<BTreeSet<(u16, u64)>>,
    variables: OnceLock<Result<Variables, Damage>>,
}

impl<'a> Tables<'a> {
    pub fn new(elf: Elf<'a>) -> Self {
        Self {
            elf,
            processor: Processor::from_elf(elf.flags() as u8),
            misbuilt: OnceLock::new(),
            lists: OnceLock::new(),
            symbols: Symbols::of(&elf),
            order: OnceLock::new(),
            data: OnceLock::new(),
            functions: OnceLock::new(),
            function_starts: OnceLock::new(),
            variables: OnceLock::new(),
        }
    }

    pub fn symbols(&self) -> Result<Symbols<'a>, Damage> {
        self.symbols
    }

    pub fn variables(&self) -> Result<&Variables, VariableError> {
        let read = self.variables.get_or_init(|| Variables::read(&self.elf, &self.symbols?));
        read.as_ref().map_err(|damage| VariableError::Unreadable(damage))
    }

    /// The machine code of the function of this name.
    pub fn code(&self, name: &[u8]) -> Option<&'a [u8]> {
        let symbols = self.symbols.ok()?;
        let functions = self.functions.get_or_init(|| symbols.table(true)).as_ref().ok()?;
        let symbol = symbols.find(functions, name)?;
        let size = Some(symbol.st_size(LE))
            .filter(|&size| size > 0)
            .or_else(|| self.extent(&symbols, symbol))?;
        self.elf.bytes_from(symbol)?.get(..usize::try_from(size).ok()?)
    }

    /// Hand-written code often has no `.size`. It then runs up to the next function, or its section's end.
    fn extent(&self, symbols: &Symbols, symbol: &Symbol) -> Option<u64> {
        let place = |symbol: &Symbol| (symbol.st_shndx(LE).0, symbol.st_value(LE));
        let starts = self.function_starts.get_or_init(|| {
            symbols.all.iter().filter(|symbol| symbol.st_type() == STT_FUNC).map(place).collect()
        });
        let (index, start) = place(symbol);
        let next =
            starts.range((index, start.checked_add(1)?)..).next().filter(|next| next.0 == index);
        let section = self.elf.sections().ok()?.get(usize::from(index));
        let end = section.and_then(|section| section.sh_addr(LE).checked_add(section.sh_size(LE)));
        next.map(|next| next.1).or(end)?.checked_sub(start)
    }

    #[inline(always)]
    pub fn descriptor(&self, name: &[u8], position: u32) -> Result<Descriptor, DescriptorError> {
        let symbols = self.symbols.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
        // A compiler writes descriptors in the order of the metadata. Trying that place first needs no
        // index of names, which saves a fifth of the instructions of loading and planning a library.
        let order = self.order.get_or_init(|| symbols.descriptors_in_order());
        let guess = order.get(position as usize).and_then(|&index| symbols.all.get(index as usize));
        let symbol = match guess.filter(|symbol| symbols.is_named(symbol, name)) {
            _ if name.is_empty() => return Err(DescriptorError::Missing),
            Some(symbol) => symbol,
            None => {
                let data = self.data.get_or_init(|| symbols.table(false));
                let data = data.as_ref().map_err(|cause| DescriptorError::Unreadable(cause))?;
                symbols.find(data, name).ok_or(DescriptorError::Missing)?
            }
        };
        let bytes = self.elf.bytes_from(symbol).and_then(<[u8]>::first_chunk);
        let bytes = bytes.ok_or_else(|| {
            let outside = "its bytes are not in the file";
            DescriptorError::Unreadable(if self.elf.lacks_segments() {
                NO_SEGMENTS
            } else {
                outside
            })
        })?;
        let file_offset = range_in(self.elf.bytes, bytes).start;
        let address = self.elf.is_linked().then(|| symbol.st_value(LE));
        Ok(Descriptor { fields: KernelDescriptor::from_bytes(bytes), file_offset, address })
    }
}
