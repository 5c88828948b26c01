//! The members of a zip file, such as a Python wheel.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::expand::{self, Method};
use super::{Budget, budget};
use crate::io::{Bytes, Data};
use crate::{Error, ErrorKind};

pub struct Zip<'a> {
    archive: ZipArchive<Data<'a>>,
    /// Its regular files.
    pub members: Vec<Member>,
    by_path: BTreeMap<PathBuf, usize>,
    /// No other zip in this process has it.
    pub number: u64,
}

pub struct Member {
    pub name: String,
    /// Where its local header is.
    pub offset: usize,
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
    crc: u32,
    /// Its bytes, if it is a kpack archive, which many libraries may need.
    kept: OnceLock<Result<Bytes<'static>, Error>>,
}

impl ReaderAt for Data<'_> {
    fn read_at(&self, to: &mut [u8], offset: u64) -> io::Result<usize> {
        self.copy(offset.try_into().unwrap_or(usize::MAX), to)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Malformed(format!("zip: {cause}")).into()
}

impl<'a> Zip<'a> {
    pub fn open(data: &Data<'a>) -> Result<Self, Error> {
        // An entry's name, extra field and comment can each have 64 KiB.
        let buffer = &mut vec![0; 256 << 10];
        let archive = ZipLocator::new().locate_in_reader(data.clone(), buffer, data.len() as u64);
        let archive = archive.map_err(|(_, cause)| damaged(cause))?;
        let (mut entries, mut members, mut count) = (archive.entries(buffer), Vec::new(), 0);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            count += 1;
            budget::check_count(count)?;
            if !entry.is_dir() && !entry.mode().is_symlink() {
                members.push(Member {
                    name: String::from_utf8_lossy(entry.file_path().as_ref()).into(),
                    offset: entry.local_header_offset().min(data.len() as u64) as usize,
                    place: entry.wayfinder(),
                    method: entry.compression_method(),
                    is_encrypted: entry.flags().is_encrypted(),
                    crc: entry.crc32(),
                    kept: OnceLock::new(),
                });
            }
        }
        if count < archive.entries_hint() {
            return Err(damaged("the directory has fewer entries than it states"));
        }
        let by_path = members.iter().map(|member| PathBuf::from(&member.name)).zip(0..).collect();
        static OPENED: AtomicU64 = AtomicU64::new(0);
        Ok(Self { archive, members, by_path, number: OPENED.fetch_add(1, Ordering::Relaxed) })
    }

    pub fn find(&self, path: &Path) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The names of the files and folders in `folder`, some of them more than once.
    pub fn names_in(&self, folder: &Path) -> Vec<String> {
        let within = self
            .by_path
            .range(folder.to_owned()..)
            .map_while(|(path, _)| path.strip_prefix(folder).ok());
        within.filter_map(|path| Some(path.iter().next()?.to_str()?.into())).collect()
    }

    /// As [`expand`](Self::expand), and keeps them for the next who asks.
    pub fn keep(&self, index: usize, budget: &Budget) -> Result<Data<'a>, Error> {
        let read = || self.expand(index, budget)?.load(&budget.pool)?.detached();
        self.members[index].kept.get_or_init(read).clone().map(Data::Memory)
    }

    /// The bytes of the member at `index`, which have its checksum.
    pub fn expand(&self, index: usize, budget: &Budget) -> Result<Data<'a>, Error> {
        if let Some(kept) = self.members[index].kept.get() {
            return kept.clone().map(Data::Memory);
        }
        let (member, data) = (&self.members[index], self.archive.get_ref());
        let (start, end) =
            self.archive.get_entry(member.place).map_err(damaged)?.compressed_data_range();
        let payload =
            data.slice(data.span(member.offset, "a member", start, end.saturating_sub(start))?);
        budget.pass(payload.len())?;
        let size = Some(member.place.uncompressed_size_hint());
        let plain = match member.method {
            _ if member.is_encrypted => return Err(damaged("the member is encrypted")),
            CompressionMethod::STORE => {
                budget.room(Some(payload.len() as u64)).and_then(|_| payload.load(&budget.pool))?
            }
            CompressionMethod::DEFLATE => expand::expand(&payload, Method::Deflate, size, budget)?,
            CompressionMethod::ZSTD => expand::expand(&payload, Method::Zstd, size, budget)?,
            other => {
                return Err(damaged(format_args!("method {other} is not stored, deflate or zstd")));
            }
        };
        let mut crc = flate2::Crc::new();
        crc.update(&plain);
        if crc.sum() == member.crc {
            Ok(Data::Memory(plain))
        } else {
            Err(damaged("the member's checksum is wrong"))
        }
    }
}
