//! The host's own containers: archives, and ELF, PE and COFF files.

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};

use super::offload::BUNDLE_MAGIC;
use super::{Format, Part, Walker};
use crate::bytes::range_in;
use crate::location::Layer;
use crate::{Error, ErrorKind};

/// The sections that hold containers. PE cuts a name to eight bytes.
const SECTIONS: [&[u8]; 4] = [b".hip_fatbin", b".hip_fat", b".llvm.offloading", b".llvm.of"];

pub fn archive<'a>(walker: &mut Walker<'a, '_>, part: &Part<'a>) -> Result<(), Error> {
    let bytes = &*part.bytes;
    let archive = ArchiveFile::parse(bytes).map_err(|cause| Error::malformed(0, cause))?;
    if archive.is_thin() {
        return Err(ErrorKind::Foreign("a thin archive, whose members are other files").into());
    }
    let mut end = 0;
    for member in archive.members() {
        let malformed = |cause| Error::malformed(end, cause);
        let member = member.map_err(malformed)?;
        let data = member.data(bytes).map_err(malformed)?;
        // Members can share one long name, which is searched for its end each time.
        if !walker.spend(part, member.name().len()) {
            break;
        }
        end = range_in(bytes, data).end;
        if Format::of(data) != Format::Unknown {
            walker.any(&part.inner(Layer::Member, member.name(), range_in(bytes, data)), None);
        }
    }
    Ok(())
}

pub fn sections<'a>(walker: &mut Walker<'a, '_>, part: &Part<'a>) -> Result<(), Error> {
    let bytes = &*part.bytes;
    let file = object::File::parse(bytes).map_err(|cause| Error::malformed(0, cause))?;
    // An unlinked object has one section for each entry of what would be its bundle.
    let unit = walker.new_unit();
    for section in file.sections() {
        let offset = section.file_range().map_or(0, |(offset, _)| offset as usize);
        let name = section.name_bytes().map_err(|cause| Error::malformed(offset, cause))?;
        if !walker.spend(part, name.len()) {
            break;
        }
        if name == b".rocm_kpack_ref" {
            walker.emit(part, Err(ErrorKind::KpackSplit.into()));
        }
        let id = name.strip_prefix(BUNDLE_MAGIC);
        if id.is_none() && !SECTIONS.contains(&name) {
            continue;
        }
        let inner = match section.data() {
            Ok(data) => part.inner(Layer::Section, name, range_in(bytes, data)),
            Err(cause) => {
                let cause = format!("section {}: {cause}", name.escape_ascii());
                walker.emit(part, Err(Error::malformed(offset, cause)));
                continue;
            }
        };
        match id {
            Some(id) => walker.labelled(&inner, id, unit),
            None if Format::of(&inner.bytes) != Format::Unknown => walker.any(&inner, None),
            // It may be empty, or start with zeroes.
            None if walker.spend(part, inner.bytes.len()) => {
                if let Err(error) = walker.sequence(&inner) {
                    walker.emit(&inner, Err(error));
                }
            }
            None => break,
        }
    }
    Ok(())
}
