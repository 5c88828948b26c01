//! A code object's symbols, and the bytes that they stand for.

use std::collections::BTreeSet;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, Sym64};
use object::read::elf::{self as read, SectionHeader, Sym};

use crate::formats::elf::{Damage, Elf};
use crate::object::name_table::NameTable;

pub type Symbol = Sym64<LE>;

const DAMAGED: Damage = "the symbol table is damaged or cut off";

#[derive(Clone, Copy, Default)]
pub struct Symbols<'a> {
    pub all: &'a [Symbol],
    strings: &'a [u8],
}

impl<'a> Symbols<'a> {
    /// The table that a loader goes by: the dynamic one, or the only one of an unlinked object.
    pub fn of(elf: &Elf<'a>) -> Result<Self, Damage> {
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
    fn name_at(&self, index: u32) -> &'a [u8] {
        let start = self.all[index as usize].st_name(LE) as usize;
        let rest = self.strings.get(start..).unwrap_or_default();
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
        let mut order = vec![u32::MAX; count];
        for (index, symbol) in all() {
            let slot = usize::try_from((symbol.st_value(LE) - first) / SIZE)
                .ok()
                .and_then(|slot| order.get_mut(slot));
            slot.into_iter().for_each(|slot| *slot = index);
        }
        order
    }

    /// Each symbol that `wanted` accepts, with its index and name.
    pub fn named(&self, wanted: impl Fn(&Symbol) -> bool) -> Result<Vec<(u32, &'a [u8])>, Damage> {
        self.with_names((0..).zip(self.all).filter(|(_, symbol)| wanted(symbol)))
    }

    /// The same, of those at `indices`, which may repeat. Index 0 stands for no symbol.
    pub fn named_among(
        &self,
        indices: impl IntoIterator<Item = u32>,
        wanted: impl Fn(&Symbol) -> bool,
    ) -> Result<Vec<(u32, &'a [u8])>, Damage> {
        let indices: BTreeSet<_> = indices.into_iter().filter(|&index| index != 0).collect();
        let all = indices.into_iter().filter_map(|at| Some((at, self.all.get(at as usize)?)));
        self.with_names(all.filter(|(_, symbol)| wanted(symbol)))
    }

    fn with_names(
        &self,
        chosen: impl Iterator<Item = (u32, &'a Symbol)>,
    ) -> Result<Vec<(u32, &'a [u8])>, Damage> {
        // Names may share their ends, so reading them all could otherwise take quadratic time.
        let mut budget = 8 * (self.strings.len() + size_of_val(self.all));
        let read = |(index, symbol): (u32, &Symbol)| {
            let rest = self.strings.get(symbol.st_name(LE) as usize..).ok_or(DAMAGED)?;
            let length = memchr::memchr(0, rest).ok_or(DAMAGED)?;
            budget =
                budget.checked_sub(length).ok_or("the symbols' names overlap past the limit")?;
            Ok((index, &rest[..length]))
        };
        chosen.map(read).collect()
    }

    /// The indices of the defined symbols that are functions, or of those that are not.
    pub fn table(&self, functions: bool) -> Result<NameTable<u32>, Damage> {
        let is_wanted = |symbol: &Symbol| (symbol.st_type() == elf::STT_FUNC) == functions;
        let named = self.named(|symbol| !is_undefined(symbol) && is_wanted(symbol))?;
        Ok(NameTable::new(named.iter().map(|found| found.0), |index| self.name_at(index)))
    }

    /// The first symbol of this name in `table`.
    pub fn find(&self, table: &NameTable<u32>, name: &[u8]) -> Option<&'a Symbol> {
        table.find(name, |index| self.name_at(index)).next().map(|index| &self.all[index as usize])
    }
}

pub fn is_undefined(symbol: &Symbol) -> bool {
    symbol.st_shndx(LE) == elf::SHN_UNDEF
}
