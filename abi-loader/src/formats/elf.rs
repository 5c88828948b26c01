//! A code object's ELF header and notes.

use std::ops::Range;

use amdgpu_abi::{CodeObjectVersion, HiddenKind};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, NoteIterator, ProgramHeader, SectionHeader};
use object::{LittleEndian as LE, ReadCache};

use crate::budget::Budget;
use crate::bytes::range_in;
use crate::io::{Data, Window};
use crate::{Error, ErrorKind};

/// These two are from LLVM's AMDGPUUsage, under "ELF Code Object".
const OS_ABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;

/// A note that this crate reads.
pub enum Note {
    /// The place of some MessagePack.
    Metadata(Range<usize>),
    /// From `amdgpu_abi.h`: device code was built for this code object version.
    BuiltFor(u32),
    /// From `amdgpu_abi.h`: device code calls the accessor for this kind.
    Reads(HiddenKind),
}

/// Whether `bytes` start as an ELF file for an AMD GPU, of whichever version.
pub fn is_amdgpu(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) && bytes.get(18..20) == Some(&elf::EM_AMDGPU.0.to_le_bytes())
}

/// Whether a code object starts at `head`, and not just bytes like its magic.
pub fn is_plausible(head: &[u8]) -> bool {
    let is_sound = |header: &FileHeader64<LE>| {
        usize::from(header.e_ehsize(LE)) == size_of_val(header)
            && header.e_version(LE) == 1
            && header.endian().is_ok()
    };
    is_amdgpu(head) && FileHeader64::<LE>::parse(head).is_ok_and(is_sound)
}

/// The length of the code object that `data` starts with: to the last of its tables, sections and segments.
pub fn length(data: &Data, budget: &Budget) -> Result<usize, Error> {
    let file = &ReadCache::new(Window::new(data));
    let cut = |cause| Error::malformed(0, format_args!("{cause}: is it cut short?"));
    let header = FileHeader64::<LE>::parse(file).map_err(cut)?;
    let (sections, segments) = (
        header.section_headers(LE, file).map_err(cut)?,
        header.program_headers(LE, file).map_err(cut)?,
    );
    budget.pass(size_of_val(sections) + size_of_val(segments))?;
    let tables =
        [(header.e_shoff(LE), size_of_val(sections)), (header.e_phoff(LE), size_of_val(segments))];
    let tables =
        tables.into_iter().filter(|table| table.1 > 0).map(|(offset, size)| (offset, size as u64));
    tables.chain(filled_places(sections, segments)).try_fold(
        size_of_val(header),
        |end, (offset, size)| {
            Ok(data.span(0, "a part of the ELF file", offset, size)?.end.max(end))
        },
    )
}

/// The offset and the size of each section and segment that has bytes in the file.
pub fn filled_places(
    sections: &[elf::SectionHeader64<LE>],
    segments: &[elf::ProgramHeader64<LE>],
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

        let table = |offset: u64| {
            move |cause| {
                Error::malformed(offset as usize, format_args!("{cause}: is it cut short?"))
            }
        };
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
}
