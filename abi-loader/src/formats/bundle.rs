//! Clang's offload bundle: one translation unit's code for each target (`OffloadBundler.cpp`).

use zerocopy::FromBytes;
use zerocopy::little_endian::U64;

use super::entry::Entry;
use crate::budget::{self, Budget};
use crate::error::Error;
use crate::io::Window;

pub const MAGIC: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";

/// Real ids have under 100 bytes.
const LONGEST_ID: u64 = 1024;

#[derive(FromBytes)]
#[repr(C)]
struct Header {
    _magic: [u8; 24],
    /// How many entries follow, with no padding.
    count: U64,
}

#[derive(FromBytes)]
#[repr(C)]
struct EntryHeader {
    /// Where its image is, from the start of the bundle.
    offset: U64,
    size: U64,
    /// How many bytes of its id follow this header.
    id_length: U64,
}

/// The entries of a bundle. An error ends them, since the table is then unreadable.
pub struct Entries<'w, 'd, 'a> {
    window: &'w mut Window<'d, 'a>,
    start: usize,
    next: usize,
    left: u64,
}

impl<'w, 'd, 'a> Entries<'w, 'd, 'a> {
    /// Those of the bundle at `start`. Their ranges and errors count from there.
    pub fn new(window: &'w mut Window<'d, 'a>, start: usize) -> Result<Self, Error> {
        let left = window.header::<Header>(start).map_err(|e| e.after(start))?.count.get();
        budget::check_count(left)?;
        Ok(Self { window, start, next: size_of::<Header>(), left })
    }

    fn read(&mut self) -> Result<Entry, Error> {
        let (at, bundle) = (self.next, self.window.data.from(self.start));
        let header: EntryHeader =
            self.window.header(self.start + at).map_err(|e| e.after(self.start))?;
        let (id_start, id_length) = (at + size_of::<EntryHeader>(), header.id_length.get());
        if !(1..=LONGEST_ID).contains(&id_length) {
            let cause = "an entry has no sound id: is the count of them wrong?";
            return Err(Error::malformed(at, cause));
        }
        let id = bundle.span(at, "an id", id_start as u64, id_length)?;
        self.next = id.end;
        let name = self.window.get(self.start + id.start, id.len())?.to_vec();
        Ok(Entry {
            name,
            range: bundle.span(at, "an image", header.offset.get(), header.size.get()),
        })
    }

    /// The bundle's length: up to the end of its last image.
    pub fn length(mut self, budget: &Budget) -> Result<usize, Error> {
        let images = self.try_fold(0, |end, entry| Ok::<_, Error>(entry?.range?.end.max(end)));
        budget.charge(self.next)?;
        Ok(images?.max(self.next))
    }
}

impl Iterator for Entries<'_, '_, '_> {
    type Item = Result<Entry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        Some(self.read().inspect_err(|_| self.left = 0))
    }
}

/// Whether a bundle starts at `head`, and not just its magic, as in a program that reads bundles.
pub fn is_plausible(head: &[u8]) -> bool {
    let Ok((header, rest)) = Header::read_from_prefix(head) else { return false };
    let Ok((entry, id)) = EntryHeader::read_from_prefix(rest) else { return false };
    let id = &id[..id.len().min(entry.id_length.get() as usize)];
    budget::check_count(header.count.get()).is_ok()
        && (1..=LONGEST_ID).contains(&entry.id_length.get())
        && id.contains(&b'-')
        && id.iter().all(u8::is_ascii_graphic)
}
