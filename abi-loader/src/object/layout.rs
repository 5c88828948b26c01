//! What a code object's image holds, at whichever address: its segments and its relocations.
//!
//! This follows `ExecutableImpl` in `loader/executable.cpp` of AMD's HSA runtime.

use std::ops::Range;

use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};

use crate::formats::elf::{Damage, Elf, NO_SEGMENTS};
use crate::object::symbols::{Symbols, is_undefined};

/// No device has this much memory.
const MAX_SIZE: u64 = 1 << 40;

/// Why a code object cannot be loaded.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// It is the input to a linker, or was linked for one fixed address.
    #[error("its e_type is not that of a shared object; link it with `ld.lld -shared`")]
    NotShared,
    /// It is damaged in this way.
    #[error("{0}")]
    Damaged(&'static str),
    /// It was linked with this option, whose relocations AMD's loader leaves undone.
    #[error("it has relocations in a form that AMD's loader does not apply; link it without {0}")]
    RelocationFormat(&'static str),
    /// A relocation is of a type that only a linker resolves.
    #[error("the relocation at {address:#x} is of type {kind}, which AMD's loader refuses")]
    RelocationType {
        /// The address of the bytes that it changes.
        address: u64,
        /// Its `r_type`.
        kind: u32,
    },
    /// It uses this symbol, which neither it nor the caller defines.
    #[error("undefined symbol {}", .0.escape_debug())]
    UndefinedSymbol(String),
    /// The memory is smaller than the image.
    #[error("the memory has {given} bytes, but the image has {needed}")]
    TooShort {
        /// The image's bytes.
        needed: usize,
        /// The memory's bytes.
        given: usize,
    },
    /// The address is not aligned as the code and the variables must be, or the image would wrap.
    #[error("it cannot be at {address:#x}: it needs {size} bytes from a multiple of {align}")]
    BadAddress {
        /// The address.
        address: u64,
        /// The image's bytes.
        size: usize,
        /// The alignment that it needs.
        align: u64,
    },
}

/// A loadable segment. What lies past its `bytes` is zero.
pub struct Segment<'a> {
    pub place: Range<usize>,
    pub bytes: &'a [u8],
}

/// What a relocation's addend is added to.
#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Image,
    Zero,
    /// The address that the caller gives its symbol.
    Undefined,
}

pub struct Relocation {
    /// Where it is in the image.
    pub offset: usize,
    /// Which bytes of the sum, least first, go there.
    pub part: Range<usize>,
    pub base: Base,
    pub addend: u64,
    /// The index of its symbol, or 0.
    pub symbol: u32,
}

pub struct Layout<'a> {
    elf: Elf<'a>,
    /// In the order of their addresses, and apart.
    pub segments: Vec<Segment<'a>>,
    pub size: usize,
}

impl<'a> Layout<'a> {
    pub fn new(elf: &Elf<'a>) -> Result<Self, LoadError> {
        if elf.header.e_type(LE) != elf::ET_DYN {
            return Err(LoadError::NotShared);
        }
        let segments = segments(elf).map_err(LoadError::Damaged)?;
        let size = segments.last().ok_or(LoadError::Damaged(NO_SEGMENTS))?.place.end;
        Ok(Self { elf: *elf, segments, size })
    }

    /// The alignment that its sections ask for, or without those, its segments.
    pub fn align(&self) -> u64 {
        let sections = self.elf.sections().unwrap_or_default().iter();
        let loaded = sections.filter(|section| section.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0);
        let segments = self.elf.segments().unwrap_or_default().iter();
        let of_sections = loaded.map(|section| section.sh_addralign(LE)).max();
        of_sections.or(segments.map(|segment| segment.p_align(LE)).max()).unwrap_or(1).max(1)
    }

    /// `address` as an offset in the image, if one segment has all `size` bytes from there.
    pub fn offset_of(&self, address: u64, size: u64) -> Option<usize> {
        let start = usize::try_from(address).ok()?;
        let after = self.segments.partition_point(|segment| segment.place.start <= start);
        let end = self.segments[..after].last()?.place.end;
        (address.checked_add(size)? <= end as u64).then_some(start)
    }

    pub fn relocations(&self, symbols: &Symbols) -> Result<Vec<Relocation>, LoadError> {
        // The last three are Android's tags, as lld writes them.
        let formats = [
            (elf::DT_REL.0, "`-z rel`"),
            (elf::DT_RELR.0, "`-z pack-relative-relocs`"),
            (elf::DT_JMPREL.0, "a procedure linkage table"),
            (0x6000_000f, "`--pack-dyn-relocs`"),
            (0x6000_0011, "`--pack-dyn-relocs`"),
            (0x6fff_e000, "`--pack-dyn-relocs`"),
        ];
        let has = |tag| self.elf.dynamic_value(elf::DynamicTag(tag)).is_some();
        if let Some((_, option)) = formats.into_iter().find(|format| has(format.0)) {
            return Err(LoadError::RelocationFormat(option));
        }
        let all = self.elf.relocations().map_err(LoadError::Damaged)?;
        all.map(|entry| self.relocation(entry, symbols)).collect()
    }

    fn relocation(&self, entry: &elf::Rela64<LE>, all: &Symbols) -> Result<Relocation, LoadError> {
        let (address, kind) = (entry.r_offset(LE), entry.r_type(LE, false).0);
        // The numbers are from LLVM's AMDGPUUsage. `ABS32` drops the high half, as in AMD's loader.
        const ABS32_LO: u32 = 1;
        const ABS32_HI: u32 = 2;
        const ABS64: u32 = 3;
        const ABS32: u32 = 6;
        const RELATIVE64: u32 = 13;
        let part = match kind {
            ABS32_LO | ABS32 => 0..4,
            ABS32_HI => 4..8,
            ABS64 | RELATIVE64 => 0..8,
            _ => return Err(LoadError::RelocationType { address, kind }),
        };
        let symbol = if kind == RELATIVE64 { 0 } else { entry.r_sym(LE, false) };
        let (base, value) = match all.all.get(symbol as usize) {
            _ if kind == RELATIVE64 => (Base::Image, 0),
            _ if symbol == 0 => (Base::Zero, 0),
            Some(found) if is_undefined(found) => (Base::Undefined, 0),
            Some(found) if found.st_shndx(LE) == elf::SHN_ABS => (Base::Zero, found.st_value(LE)),
            Some(found) if self.offset_of(found.st_value(LE), 0).is_some() => {
                (Base::Image, found.st_value(LE))
            }
            _ => return Err(LoadError::Damaged("a relocation's symbol is in no segment")),
        };
        let offset = self.offset_of(address, part.len() as u64);
        let offset =
            offset.ok_or(LoadError::Damaged("a relocation's r_offset is in no segment"))?;
        let addend = value.wrapping_add_signed(entry.r_addend(LE));
        Ok(Relocation { offset, part, base, addend, symbol })
    }
}

fn segments<'a>(elf: &Elf<'a>) -> Result<Vec<Segment<'a>>, Damage> {
    let (mut segments, mut end) = (Vec::new(), 0);
    for header in elf.segments()?.iter().filter(|header| header.p_type(LE) == elf::PT_LOAD) {
        let (start, size) = (header.p_vaddr(LE), header.p_memsz(LE));
        let bytes = header.data(LE, elf.bytes).map_err(|()| "a loadable segment is cut off")?;
        if bytes.len() as u64 > size {
            return Err("a segment's p_filesz is more than its p_memsz");
        }
        if start < end {
            return Err("the loadable segments overlap, or are not in the order of their p_vaddr");
        }
        end = start.saturating_add(size);
        if end > MAX_SIZE.min(isize::MAX as u64) {
            return Err("a segment's p_vaddr and p_memsz end past the limit of 1 TiB");
        }
        segments.push(Segment { place: start as usize..end as usize, bytes });
    }
    Ok(segments)
}
