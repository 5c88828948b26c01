//! A code object's symbols, and the bytes that they stand for.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use object::LittleEndian as LE;
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64};
use object::read::elf::{self as read, Dyn, FileHeader, ProgramHeader, SectionHeader, Sym};

use crate::formats::elf::Elf;

pub type Symbol = Sym64<LE>;

/// Why symbols or their bytes cannot be read.
pub type Cause = &'static str;

pub const NO_MEMORY: Cause = "out of memory";
const DAMAGED: Cause = "the symbol table is damaged or cut off";

#[derive(Clone, Copy, Default)]
pub struct Symbols<'a> {
    pub all: &'a [Symbol],
    strings: &'a [u8],
}

impl<'a> Symbols<'a> {
    /// The table that a loader goes by: the dynamic one, or the only one of an unlinked object.
    pub fn of(elf: &Elf<'a>) -> Result<Self, Cause> {
        let sections = elf.sections()?;
        if sections.is_empty() {
            return Self::of_segments(elf).ok_or(DAMAGED);
        }
        let find = |wanted| sections.iter().find(|section| section.sh_type(LE) == wanted);
        let Some(table) = find(elf::SHT_DYNSYM).or_else(|| find(elf::SHT_SYMTAB)) else {
            return Ok(Self::default());
        };
        let strings = sections.get(table.sh_link(LE) as usize).ok_or(DAMAGED)?;
        let all = table.data_as_array(LE, elf.bytes).map_err(|_| DAMAGED)?;
        Ok(Self { all, strings: strings.data(LE, elf.bytes).map_err(|_| DAMAGED)? })
    }

    /// With no section headers, the dynamic segment has the addresses and a hash table the count.
    fn of_segments(elf: &Elf<'a>) -> Option<Self> {
        if elf.dynamic()?.is_empty() {
            return Some(Self::default());
        }
        let at = |tag| elf.loaded(elf.dynamic_value(tag)?);
        let count = match at(elf::DT_HASH) {
            Some(table) => {
                read::HashTable::<FileHeader64<LE>>::parse(LE, table).ok()?.symbol_table_length()
            }
            None => {
                let table =
                    read::GnuHashTable::<FileHeader64<LE>>::parse(LE, at(elf::DT_GNU_HASH)?)
                        .ok()?;
                table.symbol_table_length(LE).unwrap_or(table.symbol_base())
            }
        };
        let (all, _) = object::slice_from_bytes(at(elf::DT_SYMTAB)?, count as usize).ok()?;
        Some(Self { all, strings: at(elf::DT_STRTAB)? })
    }

    /// A name that is not in the table of strings is empty.
    #[inline]
    pub fn name(&self, symbol: &Symbol) -> &'a [u8] {
        let rest = self.strings.get(symbol.st_name(LE) as usize..).unwrap_or_default();
        memchr::memchr(0, rest).map_or(&[], |end| &rest[..end])
    }

    #[inline]
    pub fn is_named(&self, symbol: &Symbol, name: &[u8]) -> bool {
        let rest = self.strings.get(symbol.st_name(LE) as usize..);
        rest.and_then(|rest| rest.strip_prefix(name)).is_some_and(|after| after.first() == Some(&0))
    }

    /// The index of the symbol for each of the descriptors that follow each other from the first.
    pub fn descriptors_in_order(&self) -> Vec<u32> {
        const SIZE: u64 = amdgpu_abi::kernel_descriptor::SIZE as u64;
        let is_descriptor = |symbol: &Symbol| {
            symbol.st_size(LE) == SIZE
                && symbol.st_type() == elf::STT_OBJECT
                && !is_undefined(symbol)
        };
        let all = || (0..).zip(self.all).filter(|(_, symbol)| is_descriptor(symbol));
        let (count, first) = all().fold((0, u64::MAX), |(count, first), (_, symbol)| {
            (count + 1, first.min(symbol.st_value(LE)))
        });
        let mut order = Vec::new();
        if order.try_reserve_exact(count).is_ok() {
            order.resize(count, u32::MAX);
        }
        for (index, symbol) in all() {
            let slot = usize::try_from((symbol.st_value(LE) - first) / SIZE)
                .ok()
                .and_then(|slot| order.get_mut(slot));
            slot.into_iter().for_each(|slot| *slot = index);
        }
        order
    }

    /// Each symbol that `wanted` accepts, with its index and name.
    pub fn named(&self, wanted: impl Fn(&Symbol) -> bool) -> Result<Vec<(u32, &'a [u8])>, Cause> {
        // Names may share their ends, so reading them all could otherwise take quadratic time.
        let mut budget = 8 * (self.strings.len() + size_of_val(self.all));
        let chosen = (0..).zip(self.all).filter(|(_, symbol)| wanted(symbol));
        let read = |(index, symbol): (u32, &Symbol)| {
            let rest = self.strings.get(symbol.st_name(LE) as usize..).ok_or(DAMAGED)?;
            let length = memchr::memchr(0, rest).ok_or(DAMAGED)?;
            budget =
                budget.checked_sub(length).ok_or("the symbols' names overlap past the limit")?;
            Ok((index, &rest[..length]))
        };
        let mut named = Vec::new();
        named.try_reserve_exact(chosen.clone().count()).map_err(|_| NO_MEMORY)?;
        chosen.map(read).try_for_each(|found| found.map(|found| named.push(found)))?;
        Ok(named)
    }
}

pub fn is_undefined(symbol: &Symbol) -> bool {
    symbol.st_shndx(LE) == elf::SHN_UNDEF
}

/// The defined symbols that are functions, or those that are not, by name. It holds no borrow, so that a kernel which shares
/// one stays covariant.
pub struct SymbolIndex {
    hasher: RandomState,
    table: HashTable<u32>,
}

impl SymbolIndex {
    pub fn new(symbols: &Symbols, functions: bool) -> Result<Self, Cause> {
        let data = symbols.named(|symbol| {
            !is_undefined(symbol) && (symbol.st_type() == elf::STT_FUNC) == functions
        })?;
        let (hasher, mut table) = (RandomState::default(), HashTable::new());
        table.try_reserve(data.len(), |_| 0).map_err(|_| NO_MEMORY)?;
        let name_of = |&index: &u32| symbols.name(&symbols.all[index as usize]);
        for (index, name) in data {
            let rehash = |index: &u32| hasher.hash_one(name_of(index));
            table
                .entry(hasher.hash_one(name), |other| name_of(other) == name, rehash)
                .or_insert(index);
        }
        Ok(Self { hasher, table })
    }

    #[inline]
    pub fn find<'a>(&self, symbols: &Symbols<'a>, name: &[u8]) -> Option<&'a Symbol> {
        let is_named = |&index: &u32| symbols.is_named(&symbols.all[index as usize], name);
        let index = self.table.find(self.hasher.hash_one(name), is_named)?;
        Some(&symbols.all[*index as usize])
    }
}

impl<'a> Elf<'a> {
    pub fn sections(&self) -> Result<&'a [SectionHeader64<LE>], Cause> {
        self.header.section_headers(LE, self.bytes).map_err(|_| "the section headers are cut off")
    }

    /// The relocations that a loader applies, or those that a linker is to.
    pub fn relocations(&self) -> Result<impl Iterator<Item = &'a Rela64<LE>>, Cause> {
        const CUT: Cause = "the relocations are damaged or cut off";
        let mut tables: Vec<&[Rela64<LE>]> = Vec::new();
        if self.is_linked() {
            if let Some((address, size)) =
                self.dynamic_value(elf::DT_RELA).zip(self.dynamic_value(elf::DT_RELASZ))
            {
                let bytes = self
                    .loaded(address)
                    .and_then(|rest| rest.get(..size.try_into().ok()?))
                    .ok_or(CUT)?;
                tables.push(object::slice_from_all_bytes(bytes).map_err(|()| CUT)?);
            }
        } else {
            for section in
                self.sections()?.iter().filter(|section| section.sh_type(LE) == elf::SHT_RELA)
            {
                tables.push(section.data_as_array(LE, self.bytes).map_err(|_| CUT)?);
            }
        }
        // Sections that overlap could otherwise multiply the work.
        Ok(tables.into_iter().flatten().take(self.bytes.len() / size_of::<Rela64<LE>>()))
    }

    /// The entries of the dynamic segment, or `None` if it cannot be read.
    fn dynamic(&self) -> Option<&'a [Dyn64<LE>]> {
        let mut segments = self.header.program_headers(LE, self.bytes).ok()?.iter();
        segments
            .find_map(|segment| segment.dynamic(LE, self.bytes).transpose())
            .map_or(Some(&[]), Result::ok)
    }

    fn dynamic_value(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.dynamic()?.iter().find(|entry| entry.d_tag(LE) == tag).map(|entry| entry.d_val(LE))
    }

    pub fn section_named(&self, name: &[u8]) -> Option<&'a [u8]> {
        let (_, section) = self.header.sections(LE, self.bytes).ok()?.section_by_name(LE, name)?;
        section.data(LE, self.bytes).ok()
    }

    /// The file's bytes from `address` to the end of the segment that loads them.
    pub fn loaded(&self, address: u64) -> Option<&'a [u8]> {
        self.segment_at(address).map(|found| found.1)
    }

    #[inline]
    fn segment_at(&self, address: u64) -> Option<(&'a ProgramHeader64<LE>, &'a [u8])> {
        // Real code objects have three or four. The bound keeps a look-up from growing with the file.
        let segments = self.header.program_headers(LE, self.bytes).ok()?.iter().take(64);
        segments.filter(|segment| segment.p_type(LE) == elf::PT_LOAD).find_map(|segment| {
            let within = usize::try_from(address.checked_sub(segment.p_vaddr(LE))?).ok()?;
            Some((
                segment,
                segment.data(LE, self.bytes).ok()?.get(within..).filter(|rest| !rest.is_empty())?,
            ))
        })
    }

    /// Whether the file has an instruction for `address`.
    pub fn is_executable(&self, address: u64) -> bool {
        self.segment_at(address)
            .is_some_and(|(segment, _)| segment.p_flags(LE).0 & elf::PF_X.0 != 0)
    }

    /// The bytes from a defined symbol to the end of its segment, or of its section if it is not linked.
    #[inline]
    pub fn bytes_from(&self, symbol: &Symbol) -> Option<&'a [u8]> {
        if self.is_linked() {
            return self.loaded(symbol.st_value(LE));
        }
        let section = self.sections().ok()?.get(usize::from(symbol.st_shndx(LE).0))?;
        section.data(LE, self.bytes).ok()?.get(usize::try_from(symbol.st_value(LE)).ok()?..)
    }
}
