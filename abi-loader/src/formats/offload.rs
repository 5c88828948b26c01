//! LLVM's offload binary: images with tables of strings (`llvm/Object/OffloadBinary.h`).

use zerocopy::FromBytes;
use zerocopy::little_endian::{U16, U32, U64};

use super::entry::Entry;
use crate::budget;
use crate::error::Error;
use crate::io::{Data, Window};

pub const MAGIC: &[u8; 4] = b"\x10\xff\x10\xad";

/// Real entries have two or three short strings. These bound the search for the two that matter.
const MAX_STRINGS: usize = 16;
const MAX_STRING: usize = 128;

/// Every offset in the format counts from this header.
#[derive(FromBytes)]
#[repr(C)]
struct Header {
    _magic: [u8; 4],
    version: U32,
    /// The bytes of the whole binary.
    size: U64,
    entries_offset: U64,
    /// In version 2 the number of entries. In version 1, which has one, its size.
    entries: U64,
}

#[derive(FromBytes)]
#[repr(C)]
struct EntryHeader {
    _image_kind: U16,
    _offload_kind: U16,
    _flags: U32,
    strings_offset: U64,
    string_count: U64,
    image_offset: U64,
    image_size: U64,
}

/// Where a key and its value are. In version 2, the value's size follows.
#[derive(FromBytes)]
#[repr(C)]
struct StringEntry {
    key: U64,
    value: U64,
}

/// The length of the offload binary at `start`. An error's offset counts from there.
pub fn length(window: &mut Window, start: usize) -> Result<usize, Error> {
    let header: Header = window.header(start).map_err(|error| error.after(start))?;
    if !matches!(header.version.get(), 1 | 2) {
        return Err(Error::malformed(
            0,
            format_args!("offload binary version {} is not 1 or 2", header.version),
        ));
    }
    match window.data.from(start).span(0, "an offload binary", 0, header.size.get())?.end {
        length if length < size_of::<Header>() => {
            Err(Error::malformed(0, "the total size is less than the header's"))
        }
        length => Ok(length),
    }
}

/// The entries of the offload binary that is all of `data`.
pub fn entries<'d>(
    data: &'d Data,
) -> Result<impl Iterator<Item = Result<Entry, Error>> + 'd, Error> {
    let mut window = Window::new(data);
    let header: Header = window.header(0)?;
    let (count, string_size) = match header.version.get() {
        1 => (1, size_of::<StringEntry>()),
        _ => (header.entries.get(), size_of::<StringEntry>() + size_of::<U64>()),
    };
    budget::check_count(count)?;
    let size = count * size_of::<EntryHeader>() as u64;
    let table = data.span(0, "the entry table", header.entries_offset.get(), size)?;
    Ok(table.step_by(size_of::<EntryHeader>()).map(move |at| {
        let entry: EntryHeader = window.header(at)?;
        let mut find = |key| string(&mut window, &entry, string_size, key);
        let name = match (find(b"triple"), find(b"arch")) {
            (Some(triple), Some(arch)) => [&triple[..], b"--", &arch].concat(),
            (triple, _) => triple.unwrap_or_default(),
        };
        Ok(Entry {
            name,
            range: data.span(at, "an image", entry.image_offset.get(), entry.image_size.get()),
        })
    }))
}

/// The value of `key` in an entry's strings. It only labels the image, so it may be absent.
fn string(window: &mut Window, entry: &EntryHeader, step: usize, key: &[u8]) -> Option<Vec<u8>> {
    let text = |window: &mut Window, offset: U64| {
        let bytes = window.get(offset.get().try_into().ok()?, MAX_STRING).ok()?;
        bytes.split(|&byte| byte == 0).next().map(<[u8]>::to_vec)
    };
    let first = usize::try_from(entry.strings_offset.get()).ok()?;
    let count = entry.string_count.get().min(MAX_STRINGS as u64) as usize;
    (first..window.data.len()).step_by(step).take(count).find_map(|at| {
        let pair: StringEntry = window.header(at).ok()?;
        (text(window, pair.key)? == key).then(|| text(window, pair.value))?
    })
}

/// Whether an offload binary starts at `head`, and not just four bytes like its magic.
pub fn is_plausible(head: &[u8]) -> bool {
    Header::read_from_prefix(head).is_ok_and(|(header, _)| {
        matches!(header.version.get(), 1 | 2)
            && header.entries_offset.get() == size_of::<Header>() as u64
    })
}
