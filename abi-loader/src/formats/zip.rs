//! The members of a zip file, such as a Python wheel.

use std::io;

use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::expand::{self, Method};
use super::package::{Directory, Member, Package};
use crate::budget::{self, Budget};
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};

/// How much of a stored member is in memory while its checksum is taken.
const CHUNK: usize = 128 << 10;

pub struct Zip<'a> {
    archive: ZipArchive<Data<'a>>,
    directory: Directory,
    storage: Vec<Storage>,
}

/// Where and how a member is stored.
struct Storage {
    place: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
    crc: u32,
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
        let (mut entries, mut count) = (archive.entries(buffer), 0);
        let (mut members, mut storage) = (Vec::new(), Vec::new());
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            count += 1;
            budget::check_count(count)?;
            if !entry.is_dir() && !entry.mode().is_symlink() {
                let (place, method) = (entry.wayfinder(), entry.compression_method());
                let (size, is_compressed) =
                    (place.uncompressed_size_hint(), method != CompressionMethod::STORE);
                let member = Member::new(entry.file_path().as_ref(), size, is_compressed)?;
                members.push(Member { stored: place.compressed_size_hint(), ..member });
                let (is_encrypted, crc) = (entry.flags().is_encrypted(), entry.crc32());
                storage.push(Storage { place, method, is_encrypted, crc });
            }
        }
        if count < archive.entries_hint() {
            return Err(damaged("the directory has fewer entries than it states"));
        }
        Ok(Self { archive, directory: Directory { members, ..Directory::default() }, storage })
    }
}

impl<'a> Package<'a> for Zip<'a> {
    fn directory(&self) -> &Directory {
        &self.directory
    }

    /// The bytes have the member's checksum.
    fn read(&self, index: usize, budget: &Budget) -> Result<Data<'a>, Error> {
        let (member, data) = (&self.storage[index], self.archive.get_ref());
        let (start, end) =
            self.archive.get_entry(member.place).map_err(damaged)?.compressed_data_range();
        let payload = data.slice(data.span(0, "a member", start, end.saturating_sub(start))?);
        budget.charge(payload.len())?;
        let size = self.directory.members[index].size;
        let expanded = |method| expand::expand(&payload, method, size, budget).map(Data::Memory);
        let plain = match member.method {
            _ if member.is_encrypted => return Err(damaged("the member is encrypted")),
            // It stays in its file, as the gigabytes of a conda package's tar file must.
            CompressionMethod::STORE => payload,
            CompressionMethod::DEFLATE => expanded(Method::Deflate)?,
            CompressionMethod::ZSTD => expanded(Method::Zstd)?,
            other => {
                return Err(damaged(format_args!("method {other} is not stored, deflate or zstd")));
            }
        };
        let mut crc = flate2::Crc::new();
        let mut window = Window::new(&plain);
        for offset in (0..plain.len()).step_by(CHUNK) {
            crc.update(window.get(offset, CHUNK)?);
        }
        if crc.sum() == member.crc {
            Ok(plain)
        } else {
            Err(damaged("the member's checksum is wrong"))
        }
    }
}
