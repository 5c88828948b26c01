//! The sections of a host's ELF, PE or COFF file that hold device code, or that say where it went.

use object::read::coff::CoffHeader;
use object::read::elf::{FileHeader, SectionHeader};
use object::read::pe::ImageNtHeaders;
use object::{Endianness, FileKind, ReadCache, ReadRef, elf, pe};

use super::{bundle, entry::Entry};
use crate::budget::Budget;
use crate::error::Error;
use crate::io::{Data, Window};

/// `SHT_LLVM_OFFLOADING`.
const OFFLOADING_TYPE: u32 = 0x6fff_4c0b;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A container for each translation unit.
    Containers,
    /// One entry of what would be an unlinked object's bundle. Its id follows the bundle's magic.
    BundleEntry,
    /// kpack's note of where the code is.
    Marker,
    /// 24 bytes for each translation unit, with which HIP registers it.
    Wrappers,
}

impl Role {
    /// PE cuts a name to eight bytes, and compilers add suffixes such as `.relocatable`.
    fn of(name: &[u8]) -> Option<Self> {
        match name {
            b".rocm_kpack_ref" | b".kpackrf" => Some(Self::Marker),
            b".hipFatBinSegment" | b".hipFatB" => Some(Self::Wrappers),
            b".hip_fatbin" | b".hip_fat" | b".llvm.of" => Some(Self::Containers),
            _ if name.starts_with(b".llvm.offloading") => Some(Self::Containers),
            _ => name.starts_with(bundle::MAGIC).then_some(Self::BundleEntry),
        }
    }
}

/// The sections that have a role, or `None` if `data` is no host file.
pub fn sections(data: &Data, budget: &Budget) -> Result<Option<Vec<(Role, Entry)>>, Error> {
    let (cache, mut found) = (&ReadCache::new(Window::new(data)), Vec::new());
    let mut passed = Ok(());
    let mut add = |name: &[u8], role: Option<Role>, (offset, size): (u64, u64)| {
        found.extend(role.or(Role::of(name)).map(|role| {
            let what = format!("section {}", name.escape_ascii());
            (role, Entry::new(name, data.span(0, &what, offset, size)))
        }));
        passed = budget.charge(name.len());
        passed.is_ok()
    };
    let read = match FileKind::parse(cache) {
        Ok(FileKind::Elf32) => of_elf::<elf::FileHeader32<Endianness>>(cache, &mut add),
        Ok(FileKind::Elf64) => of_elf::<elf::FileHeader64<Endianness>>(cache, &mut add),
        Ok(FileKind::Pe32) => of_pe::<pe::ImageNtHeaders32>(cache, &mut add),
        Ok(FileKind::Pe64) => of_pe::<pe::ImageNtHeaders64>(cache, &mut add),
        Ok(FileKind::CoffBig) => of_coff::<pe::AnonObjectHeaderBigobj>(cache, &mut add),
        // Two bytes are all the magic that it has, so one that does not parse is other data.
        Ok(FileKind::Coff) if of_coff::<pe::ImageFileHeader>(cache, &mut add).is_ok() => Ok(()),
        _ => return passed.map(|()| None),
    };
    passed?;
    read.map_err(|cause| Error::cut_short(0, cause))?;
    Ok(Some(found))
}

/// Takes a section's name, a role that its type gives it, and its place, and says whether to go on.
type Add<'f> = &'f mut dyn FnMut(&[u8], Option<Role>, (u64, u64)) -> bool;

fn of_elf<'c, Elf: FileHeader>(file: impl ReadRef<'c>, add: Add) -> object::Result<()> {
    let header = Elf::parse(file)?;
    let endian = header.endian()?;
    let table = header.sections(endian, file)?;
    for section in table.iter() {
        let role = (section.sh_type(endian).0 == OFFLOADING_TYPE).then_some(Role::Containers);
        // A name that cannot be read is none of ours, and the section is searched as any data is.
        let name = table.section_name(endian, section).unwrap_or_default();
        if !add(name, role, section.file_range(endian).unwrap_or_default()) {
            break;
        }
    }
    Ok(())
}

fn of_pe<'c, Pe: ImageNtHeaders>(file: impl ReadRef<'c>, add: Add) -> object::Result<()> {
    let mut offset = pe::ImageDosHeader::parse(file)?.nt_headers_offset().into();
    let (headers, _) = Pe::parse(file, &mut offset)?;
    let strings = headers.symbols(file).map(|symbols| symbols.strings()).unwrap_or_default();
    for section in headers.sections(file, offset)?.iter() {
        let (offset, size) = section.pe_file_range();
        if !add(section.name(strings).unwrap_or_default(), None, (offset.into(), size.into())) {
            break;
        }
    }
    Ok(())
}

fn of_coff<'c, Coff: CoffHeader>(file: impl ReadRef<'c>, add: Add) -> object::Result<()> {
    let mut offset = 0;
    let header = Coff::parse(file, &mut offset)?;
    let strings = header.symbols(file)?.strings();
    for section in header.sections(file, offset)?.iter() {
        let (offset, size) = section.coff_file_range().unwrap_or_default();
        if !add(section.name(strings)?, None, (offset.into(), size.into())) {
            break;
        }
    }
    Ok(())
}
