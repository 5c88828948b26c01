//! A code object's ELF header, notes, sections and segments.

use std::ops::Range;

use amdgpu_abi::{CodeObjectVersion, HiddenKind};
use object::elf::{self, Dyn64, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64};
use object::read::elf::{Dyn, FileHeader, NoteIterator, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadCache, ReadRef};

use crate::budget::Budget;
use crate::bytes::range_in;
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};

/// These two are from LLVM's AMDGPUUsage, under "ELF Code Object".
const OS_ABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;

/// Real code objects have about ten. The bound keeps a look-up from growing with the file.
const MAX_SEGMENTS: usize = 64;

/// Why a table of a code object, or what it points to, cannot be read.
pub type Damage = &'static str;

pub const NO_SEGMENTS: Damage =
    "it has no loadable segment: its e_phnum is 0, or none is a PT_LOAD";

/// A note that this crate reads.
pub enum Note {
    /// The place of some MessagePack.
    Metadata(Range<usize>),
    /// From `amdgpu_abi.h`: device code was built for this code object version.
    BuiltFor(u32),
    /// From `amdgpu_abi.h`: device code calls the accessor for this kind.
    Reads(HiddenKind),
}

/// Whether `bytes` start as an ELF file for an AMD GPU, by its machine or by its class and OS ABI.
pub fn is_amdgpu(bytes: &[u8]) -> bool {
    let is_for_hsa = matches!(bytes, [_, _, _, _, 2, _, _, OS_ABI_AMDGPU_HSA, ..]);
    bytes.starts_with(&elf::ELFMAG)
        && (is_for_hsa || bytes.get(18..20) == Some(&elf::EM_AMDGPU.0.to_le_bytes()))
}

/// Whether a code object starts at `head`, and not just bytes like its magic.
pub fn is_plausible(head: &[u8]) -> bool {
    let is_sound = |header: &FileHeader64<LE>| {
        usize::from(header.e_ehsize(LE)) == size_of_val(header)
            && header.e_version(LE) == 1
            && header.e_machine(LE) == elf::EM_AMDGPU
            && header.endian().is_ok()
    };
    is_amdgpu(head) && FileHeader64::<LE>::parse(head).is_ok_and(is_sound)
}

/// The length of the code object that `data` starts with: to the last of its tables, sections and segments.
pub fn length(data: &Data, budget: &Budget) -> Result<usize, Error> {
    match data {
        Data::Memory(bytes) => length_in(&**bytes, data, budget),
        Data::File(..) => length_in(&ReadCache::new(Window::new(data)), data, budget),
    }
}

fn length_in<'a>(file: impl ReadRef<'a>, data: &Data, budget: &Budget) -> Result<usize, Error> {
    let cut = |cause| Error::cut_short(0, cause);
    let header = FileHeader64::<LE>::parse(file).map_err(cut)?;
    let (sections, segments) = (
        header.section_headers(LE, file).map_err(cut)?,
        header.program_headers(LE, file).map_err(cut)?,
    );
    budget.charge(size_of_val(sections) + size_of_val(segments))?;
    let tables =
        [(header.e_shoff(LE), size_of_val(sections)), (header.e_phoff(LE), size_of_val(segments))];
    let tables =
        tables.into_iter().filter(|table| table.1 > 0).map(|(offset, size)| (offset, size as u64));
    let places = tables.chain(filled_places(sections, segments));
    let (offset, size) =
        places.max_by_key(|place| place.0.saturating_add(place.1)).unwrap_or_default();
    Ok(data.span(0, "a part of the ELF file", offset, size)?.end.max(size_of_val(header)))
}

/// The offset and the size of each section and segment that has bytes in the file.
pub fn filled_places(
    sections: &[SectionHeader64<LE>],
    segments: &[ProgramHeader64<LE>],
) -> impl Iterator<Item = (u64, u64)> {
    let sections = sections.iter().filter_map(|section| section.file_range(LE));
    sections
        .chain(segments.iter().map(|segment| segment.file_range(LE)))
        .filter(|place| place.1 > 0)
}

#[derive(Clone, Copy)]
pub struct Elf<'a> {
    pub bytes: &'a [u8],
    pub header: &'a FileHeader64<LE>,
    pub version: CodeObjectVersion,
}

impl<'a> Elf<'a> {
    /// `bytes` must be such that [`is_amdgpu`].
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let header =
            FileHeader64::<LE>::parse(bytes).map_err(|cause| Error::malformed(0, cause))?;
        header.endian().map_err(|cause| Error::malformed(0, cause))?;
        if header.e_machine(LE) != elf::EM_AMDGPU {
            let machine = header.e_machine(LE).0;
            let cause = format!("its OS ABI is AMD's HSA, but its e_machine is {machine}, not 224");
            return Err(Error::malformed(18, cause));
        }
        if header.e_ident.os_abi.0 != OS_ABI_AMDGPU_HSA {
            return Err(ErrorKind::Foreign("AMDGPU code for PAL, Mesa or no OS").into());
        }
        let version = CodeObjectVersion::from_elf_abi_version(header.e_ident.abi_version);
        Ok(Self { bytes, header, version: version.map_err(ErrorKind::Version)? })
    }

    pub fn flags(&self) -> u32 {
        self.header.e_flags(LE).0
    }

    /// Whether it is a shared object, as HSA loads them, and not the input to a linker.
    pub fn is_linked(&self) -> bool {
        self.header.e_type(LE) != elf::ET_REL
    }

    pub fn each_note(&self, mut read: impl FnMut(Note) -> Result<(), Error>) -> Result<(), Error> {
        type Notes<'a> = object::Result<Option<NoteIterator<'a, FileHeader64<LE>>>>;
        let (bytes, header) = (self.bytes, self.header);
        let mut unread = bytes.len() as u64;
        let mut area = |(offset, size): (u64, u64), notes: Notes| {
            let malformed = |cause| Error::malformed(offset as usize, cause);
            let Some(notes) = notes.map_err(malformed)? else { return Ok(()) };
            // Many headers for one note would make the work quadratic.
            unread = (unread.checked_sub(size))
                .ok_or_else(|| Error::malformed(offset as usize, "the ELF notes overlap"))?;
            for note in notes {
                let note = note.map_err(malformed)?;
                let word = note.desc().try_into().map(u32::from_le_bytes);
                let known = match (note.name(), note.n_type(LE).0, word) {
                    (b"AMDGPU", NT_AMDGPU_METADATA, _) => {
                        Some(Note::Metadata(range_in(bytes, note.desc())))
                    }
                    (b"amdgpu-abi", 1, Ok(version)) => Some(Note::BuiltFor(version)),
                    (b"amdgpu-abi", 2, Ok(bit)) => {
                        HiddenKind::ALL.get(bit as usize).copied().map(Note::Reads)
                    }
                    _ => None,
                };
                known.map_or(Ok(()), &mut read)?;
            }
            Ok(())
        };

        let table = |offset: u64| move |cause| Error::cut_short(offset, cause);
        let sections = header.section_headers(LE, bytes).map_err(table(header.e_shoff(LE)))?;
        if !sections.is_empty() {
            return (sections.iter())
                .try_for_each(|s| area((s.sh_offset(LE), s.sh_size(LE)), s.notes(LE, bytes)));
        }
        let segments = header.program_headers(LE, bytes).map_err(table(header.e_phoff(LE)))?;
        if segments.is_empty() {
            return Err(Error::malformed(0, "the ELF file has neither sections nor segments"));
        }
        segments.iter().try_for_each(|s| area(s.file_range(LE), s.notes(LE, bytes)))
    }

    pub fn sections(&self) -> Result<&'a [SectionHeader64<LE>], Damage> {
        self.header.section_headers(LE, self.bytes).map_err(|_| "the section headers are cut off")
    }

    pub fn segments(&self) -> Result<&'a [ProgramHeader64<LE>], Damage> {
        self.header
            .program_headers(LE, self.bytes)
            .map_err(|_| "the program headers are damaged or cut off")
    }

    /// The relocations that a loader applies, or those that a linker is to.
    pub fn relocations(&self) -> Result<impl Iterator<Item = &'a Rela64<LE>>, Damage> {
        const CUT: Damage = "the relocations are damaged or cut off";
        let mut tables: Vec<&[Rela64<LE>]> = Vec::new();
        if self.is_linked() {
            self.dynamic().ok_or("the dynamic segment is damaged or cut off")?;
            match (self.dynamic_value(elf::DT_RELA), self.dynamic_value(elf::DT_RELASZ)) {
                (None, None) | (_, Some(0)) => {}
                (address, size) => {
                    let bytes = || self.loaded(address?)?.get(..size?.try_into().ok()?);
                    tables
                        .push(object::slice_from_all_bytes(bytes().ok_or(CUT)?).map_err(|()| CUT)?);
                }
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
    pub fn dynamic(&self) -> Option<&'a [Dyn64<LE>]> {
        let mut segments = self.segments().ok()?.iter();
        segments
            .find_map(|segment| segment.dynamic(LE, self.bytes).transpose())
            .map_or(Some(&[]), Result::ok)
    }

    pub fn dynamic_value(&self, tag: elf::DynamicTag) -> Option<u64> {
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
        let segments = self.segments().ok()?.iter().take(MAX_SEGMENTS);
        segments.filter(|segment| segment.p_type(LE) == elf::PT_LOAD).find_map(|segment| {
            let within = usize::try_from(address.checked_sub(segment.p_vaddr(LE))?).ok()?;
            Some((
                segment,
                segment.data(LE, self.bytes).ok()?.get(within..).filter(|rest| !rest.is_empty())?,
            ))
        })
    }

    /// Whether it is linked, and still has nothing to load.
    pub fn lacks_segments(&self) -> bool {
        let mut segments = self.segments().unwrap_or_default().iter().take(MAX_SEGMENTS);
        self.is_linked() && segments.all(|segment| segment.p_type(LE) != elf::PT_LOAD)
    }

    /// Whether the file has an instruction for `address`.
    pub fn is_executable(&self, address: u64) -> bool {
        self.segment_at(address)
            .is_some_and(|(segment, _)| segment.p_flags(LE).0 & elf::PF_X.0 != 0)
    }

    /// The bytes from a defined symbol to the end of its segment, or of its section if it is not linked.
    #[inline]
    pub fn bytes_from(&self, symbol: &Sym64<LE>) -> Option<&'a [u8]> {
        if self.is_linked() {
            return self.loaded(symbol.st_value(LE));
        }
        let section = self.sections().ok()?.get(usize::from(symbol.st_shndx(LE).0))?;
        section.data(LE, self.bytes).ok()?.get(usize::try_from(symbol.st_value(LE)).ok()?..)
    }
}
