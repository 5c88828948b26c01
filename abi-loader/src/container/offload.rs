//! Clang's two tables of images: the bundle and the offload binary.

use super::{Entry, integer, limits, span};
use crate::{Error, ErrorKind};

pub const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

const BINARY_HEADER: usize = 32;
const BINARY_ENTRY: u64 = 40;
/// Real entries have two or three short strings. These bound the search for the two that matter.
const MAX_STRINGS: u64 = 16;
const MAX_STRING: usize = 128;

/// Visits the entries of the bundle that `bytes` start with, and returns its length.
pub fn bundle(bytes: &[u8], mut visit: impl FnMut(Entry)) -> Result<usize, Error> {
    let count = integer(bytes, BUNDLE_MAGIC.len(), 8)?;
    if count > limits::ENTRIES as u64 {
        let cause = format!("a count of {count} entries is past the limit of {}", limits::ENTRIES);
        return Err(Error::at(BUNDLE_MAGIC.len(), ErrorKind::Limit(cause)));
    }
    // The whole table first: with a wrong count, what follows it is not entries.
    let mut entries = Vec::new();
    let mut field = BUNDLE_MAGIC.len() + 8;
    for _ in 0..count {
        let (offset, size) = (integer(bytes, field, 8)?, integer(bytes, field + 8, 8)?);
        let id =
            span(bytes, field + 16, "an id", field as u64 + 24, integer(bytes, field + 16, 8)?)?;
        if id.is_empty() {
            return Err(Error::malformed(field, "an entry has no id: is the count of them wrong?"));
        }
        let range = span(bytes, field, "an image", offset, size);
        field = id.end;
        entries.push(Entry { name: &bytes[id], range });
    }
    let ends = entries.iter().map(|entry| entry.range.as_ref().map_or(bytes.len(), |r| r.end));
    let length = ends.fold(field, usize::max);
    entries.into_iter().for_each(&mut visit);
    Ok(length)
}

/// Whether the offload binary that `bytes` start with can hold only one image.
pub fn holds_one_image(bytes: &[u8]) -> bool {
    integer(bytes, 4, 4) == Ok(1)
}

/// Visits the entries of the offload binary that `bytes` start with, and returns its length.
pub fn binary(bytes: &[u8], mut visit: impl FnMut(Entry)) -> Result<usize, Error> {
    let count = match integer(bytes, 4, 4)? {
        1 => 1,
        2 => integer(bytes, 24, 8)?,
        other => {
            let cause = format!("offload binary version {other} is not 1 or 2");
            return Err(Error::malformed(4, cause));
        }
    };
    let bytes = &bytes[span(bytes, 8, "an offload binary", 0, integer(bytes, 8, 8)?)?];
    if bytes.len() < BINARY_HEADER {
        return Err(Error::malformed(8, "the total size is less than the header's"));
    }
    let table_size = count.saturating_mul(BINARY_ENTRY);
    let table = span(bytes, 16, "the entry table", integer(bytes, 16, 8)?, table_size)?;
    for entry in table.step_by(BINARY_ENTRY as usize) {
        let (offset, size) = (integer(bytes, entry + 24, 8)?, integer(bytes, entry + 32, 8)?);
        let range = span(bytes, entry + 24, "an image", offset, size);
        let name = match (string(bytes, entry, b"triple"), string(bytes, entry, b"arch")) {
            (Some(triple), Some(arch)) => [triple, b"--", arch].concat(),
            (triple, _) => triple.unwrap_or_default().to_vec(),
        };
        visit(Entry { name: &name, range });
    }
    Ok(bytes.len())
}

/// The value of `key` in an entry's string table. It only labels the image, so it may be absent.
fn string<'a>(bytes: &'a [u8], entry: usize, key: &[u8]) -> Option<&'a [u8]> {
    let number = |offset: usize| usize::try_from(integer(bytes, offset, 8).ok()?).ok();
    let text = |field: usize| {
        let rest = bytes.get(number(field)?..)?;
        rest[..rest.len().min(MAX_STRING)].split(|&byte| byte == 0).next()
    };
    let (table, count) = (number(entry + 8)?, integer(bytes, entry + 16, 8).ok()?);
    let pairs = (table..bytes.len()).step_by(16).take(count.min(MAX_STRINGS) as usize);
    pairs.filter(|&pair| text(pair) == Some(key)).find_map(|pair| text(pair + 8))
}
