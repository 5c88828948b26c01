//! Some bytes that may still be in their file.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::buffer::{Bytes, Pool};
use crate::error::{Error, ErrorKind};

/// A file up to this size is read at once, which is cheaper than a read for each of its headers.
const SMALL_FILE: usize = 128 << 10;

#[derive(Clone)]
pub enum Data<'a> {
    Memory(Bytes<'a>),
    File(Arc<File>, Range<usize>),
}

impl<'a> Data<'a> {
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Opening a pipe could wait for ever, and a device could have no end.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file").into());
        }
        let file = File::open(path)?;
        let size = file.metadata()?.len().try_into();
        let size =
            size.map_err(|_| ErrorKind::Limit("the file is too large for this host".into()))?;
        let data = Self::File(Arc::new(file), 0..size);
        if size <= SMALL_FILE { data.load(&Pool::default()).map(Self::Memory) } else { Ok(data) }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Memory(bytes) => bytes.len(),
            Self::File(_, range) => range.len(),
        }
    }

    /// `range` must lie within it, as one from [`span`](Self::span) does.
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Memory(bytes) => Self::Memory(bytes.slice(range)),
            Self::File(file, outer) => {
                Self::File(file.clone(), outer.start + range.start..outer.start + range.end)
            }
        }
    }

    pub fn from(&self, start: usize) -> Self {
        self.slice(start..self.len())
    }

    /// The range that the header at `header` gives for `what`, if these bytes hold it.
    pub fn span(
        &self,
        header: usize,
        what: &str,
        offset: u64,
        size: u64,
    ) -> Result<Range<usize>, Error> {
        let there = self.len();
        match offset.checked_add(size) {
            Some(end) if end <= there as u64 => Ok(offset as usize..end as usize),
            _ => Err(Error::malformed(
                header,
                format_args!(
                    "{what} of {size} bytes at {offset:#x} ends past the {there} bytes that are there"
                ),
            )),
        }
    }

    /// Copies from `offset` on until `to` is full or these bytes end, and says how many that was.
    pub fn copy(&self, offset: usize, to: &mut [u8]) -> io::Result<usize> {
        let count = to.len().min(self.len().saturating_sub(offset));
        match self {
            _ if count == 0 => {}
            Self::Memory(bytes) => to[..count].copy_from_slice(&bytes[offset..][..count]),
            Self::File(file, range) => read_at(file, range.start + offset, &mut to[..count])?,
        }
        Ok(count)
    }

    /// All of it, in memory.
    pub fn load(&self, pool: &Pool) -> Result<Bytes<'a>, Error> {
        if let Self::Memory(bytes) = self {
            return Ok(bytes.clone());
        }
        let mut buffer = pool.take(self.len())?;
        self.copy(0, &mut buffer)?;
        Ok(Bytes::shared(buffer).slice(0..self.len()))
    }
}

/// Reads with no cursor, so that threads can share the file.
fn read_at(file: &File, mut offset: usize, mut to: &mut [u8]) -> io::Result<()> {
    while !to.is_empty() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, to, offset as u64);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, to, offset as u64);
        match read {
            Ok(0) => return Err(io::Error::other("the file shrank while it was read")),
            Ok(count) => (offset, to) = (offset + count, &mut to[count..]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
