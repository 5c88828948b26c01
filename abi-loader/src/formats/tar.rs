//! The members of a tar file: V7, ustar, GNU or pax.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use tar::{Archive, Entry, EntryType};

use super::format::TAR_BLOCK;
use super::package::{Directory, Link, Member, Package};
use crate::budget::{self, Budget};
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};
use crate::limits;

const BLOCK: u64 = TAR_BLOCK as u64;

/// What the headers of a tar file say.
#[derive(Default)]
pub struct Table {
    pub directory: Directory,
    /// Where each member's bytes are, or why they cannot be had.
    pub places: Vec<Result<Range<u64>, Error>>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Malformed(format!("tar: {}", cause.to_string().escape_debug())).into()
}

fn failure(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(damaged)
}

/// The `tar` crate reads a long name whole, whatever size it claims. This stops it at `limit`.
struct Limited<'l, R> {
    inner: R,
    position: u64,
    limit: &'l Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        if self.position > self.limit.get() {
            let limit = limits::TAR_HEADERS >> 20;
            let cause = format!("tar: headers or padding are past the limit of {limit} MiB");
            return Err(io::Error::other(Error::from(ErrorKind::Limit(cause))));
        }
        let most = to.len().min(limits::TAR_HEADERS as usize);
        self.inner.read(&mut to[..most]).inspect(|&count| self.position += count as u64)
    }
}

impl<R: Seek> Seek for Limited<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.inner.seek(to).inspect(|&position| self.position = position)
    }
}

impl Table {
    /// Reads every header, and gives `visit` each member with its bytes. In a file that `is_compressed`,
    /// the table ends at a member that is past the limits, since it takes as long to pass as to read.
    pub fn read(
        file: impl Read + Seek,
        is_compressed: bool,
        budget: &Budget,
        mut visit: impl FnMut(&mut dyn Read),
    ) -> Self {
        let (mut table, limit) = (Self::default(), Cell::new(limits::TAR_HEADERS));
        let mut archive = Archive::new(Limited { inner: file, position: 0, limit: &limit });
        // Or else the second of two files that `cat` has joined would be passed over.
        archive.set_ignore_zeros(true);
        let mut end = 0u64;
        let mut read = || {
            for (count, entry) in (1..).zip(archive.entries_with_seek().map_err(failure)?) {
                budget::check_count(count)?;
                let mut entry = entry.map_err(failure)?;
                let size = match entry.header().entry_type() {
                    EntryType::GNUSparse => entry.header().entry_size().map_err(failure)?,
                    _ => entry.size(),
                };
                if is_compressed && budget.room(Some(size)).is_err() {
                    let name: String = name_of(&entry.path_bytes()).chars().take(200).collect();
                    let name = name.escape_debug();
                    return Err(budget.too_large(format_args!("{name}, of {size} bytes, is")));
                }
                let start = entry.raw_file_position();
                end = start.saturating_add(size);
                limit.set(end.saturating_add(limits::TAR_HEADERS));
                if table.add(&mut entry, start..end, is_compressed)? {
                    visit(&mut entry);
                }
            }
            Ok(())
        };
        table.directory.damage = read().err();
        // Only a block of zeroes tells the end from a cut between two members.
        if archive.into_inner().position / BLOCK <= end.div_ceil(BLOCK) {
            table.directory.damage.get_or_insert_with(|| damaged("it is cut short"));
        }
        table
    }

    /// Tells whether the entry is a member.
    fn add(
        &mut self,
        entry: &mut Entry<impl Read>,
        place: Range<u64>,
        is_compressed: bool,
    ) -> Result<bool, Error> {
        let kind = entry.header().entry_type();
        // GNU tar has a volume's label in V, and a folder's listing in D.
        let is_special = kind.is_character_special() || kind.is_block_special() || kind.is_fifo();
        if kind.is_dir() || is_special || b"gVD".contains(&kind.as_byte()) {
            return Ok(false);
        }
        let (mut name, mut is_sparse) = (name_of(&entry.path_bytes()), kind.is_gnu_sparse());
        for record in entry.pax_extensions().map_err(failure)?.into_iter().flatten().flatten() {
            is_sparse |= record.key_bytes().starts_with(b"GNU.sparse.");
            if record.key_bytes() == b"GNU.sparse.name" {
                name = name_of(record.value_bytes());
            }
        }
        let member = Member::new(name.as_bytes(), place.end - place.start, is_compressed)?;
        if kind.is_symlink() || kind.is_hard_link() {
            let to = Member::new(&entry.link_name_bytes().unwrap_or_default(), 0, false)?.name;
            let from = Path::new(&name).parent().filter(|_| kind.is_symlink());
            let target = from.unwrap_or(Path::new("")).join(to);
            self.directory.links.push(Link { path: PathBuf::from(name), target });
            return Ok(false);
        }
        // V7 has no type for a folder.
        if place.is_empty() && !is_sparse && (name.is_empty() || name.ends_with('/')) {
            return Ok(false);
        }
        self.directory.members.push(member);
        self.places.push(match kind.as_byte() {
            _ if is_sparse => Err(damaged("the member is sparse: unpack it first")),
            b'M' => Err(damaged("the member starts in another volume")),
            _ => Ok(place),
        });
        Ok(true)
    }

    /// Gives the damage to the member that it is in, if the file has only `length` bytes.
    pub fn end_at(&mut self, length: u64) {
        let is_cut = |place: &&mut Result<Range<u64>, _>| matches!(place, Ok(p) if p.end > length);
        if let Some(place) = self.places.last_mut().filter(is_cut) {
            *place =
                Err(self.directory.damage.take().unwrap_or_else(|| damaged("it is cut short")));
        }
    }
}

/// dpkg starts each name with `./`, and tar unpacks an absolute one as if it were not.
fn name_of(path: &[u8]) -> String {
    String::from_utf8_lossy(path).trim_start_matches("./").trim_start_matches('/').into()
}

/// A tar file whose bytes can be read in any order.
pub struct Tar<'a> {
    data: Data<'a>,
    table: Table,
}

impl<'a> Tar<'a> {
    pub fn open(data: Data<'a>, was_compressed: bool, budget: &Budget) -> Self {
        let mut table = Table::read(Window::new(&data), was_compressed, budget, |_| {});
        table.end_at(data.len() as u64);
        Self { data, table }
    }
}

impl<'a> Package<'a> for Tar<'a> {
    fn directory(&self) -> &Directory {
        &self.table.directory
    }

    fn read(&self, index: usize, _: &Budget) -> Result<Data<'a>, Error> {
        let Range { start, end } = self.table.places[index].clone()?;
        Ok(self.data.slice(self.data.span(0, "a member", start, end - start)?))
    }
}
