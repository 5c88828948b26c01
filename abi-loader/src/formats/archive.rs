//! The members of an `ar` archive.

use object::ReadCache;
use object::read::archive::ArchiveFile;

use super::entry::Entry;
use crate::budget::{self, Budget};
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};

/// A header that cannot be read is the last entry, since the next one's place is then unknown.
pub fn members(data: &Data, budget: &Budget) -> Result<Vec<Entry>, Error> {
    let cache = ReadCache::new(Window::new(data));
    let archive = ArchiveFile::parse(&cache).map_err(|cause| Error::malformed(0, cause))?;
    if archive.is_thin() {
        return Err(ErrorKind::Foreign("a thin archive, whose members are other files").into());
    }
    let (mut entries, mut end) = (Vec::new(), 0);
    for member in archive.members() {
        budget::check_count(entries.len() as u64 + 1)?;
        let entry = match member {
            Ok(member) => {
                // Members can share one long name, which is searched for its end each time.
                budget.charge(member.name().len())?;
                let (offset, size) = member.file_range();
                Entry::new(member.name(), data.span(end, "a member", offset, size))
            }
            Err(cause) => Entry::new(b"", Err(Error::malformed(end, cause))),
        };
        end = entry.range.as_ref().map_or(end, |range| range.end);
        entries.push(entry);
    }
    Ok(entries)
}
