//! Reading headers and tables from bytes that may be in a file.

use std::io::{self, Read, Seek, SeekFrom};

use zerocopy::FromBytes;

use super::data::Data;
use crate::error::Error;

/// The least that is read at once, which holds most tables whole.
const BLOCK: usize = 4096;

/// A view of some [`Data`] that keeps what it last read of a file.
pub struct Window<'d, 'a> {
    pub data: &'d Data<'a>,
    kept: Vec<u8>,
    kept_at: usize,
    /// Where [`Read`] goes on.
    position: usize,
}

impl<'d, 'a> Window<'d, 'a> {
    pub fn new(data: &'d Data<'a>) -> Self {
        Self { data, kept: Vec::new(), kept_at: 0, position: 0 }
    }

    /// The bytes at `offset`: `size` of them, or as many as there are.
    pub fn get(&mut self, offset: usize, size: usize) -> Result<&[u8], Error> {
        let offset = offset.min(self.data.len());
        let (rest, size) = (self.data.len() - offset, size.min(self.data.len() - offset));
        if let Data::Memory(bytes) = self.data {
            return Ok(&bytes[offset..][..size]);
        }
        if offset < self.kept_at || offset + size > self.kept_at + self.kept.len() {
            self.kept.resize(size.max(BLOCK).min(rest), 0);
            self.kept_at = offset;
            self.data.copy(offset, &mut self.kept).inspect_err(|_| self.kept.clear())?;
        }
        Ok(&self.kept[offset - self.kept_at..][..size])
    }

    pub fn header<T: FromBytes>(&mut self, offset: usize) -> Result<T, Error> {
        let read = T::read_from_bytes(self.get(offset, size_of::<T>())?);
        read.map_err(|_| Error::malformed(offset, "the header is cut short"))
    }

    /// Where the first byte from `offset` on is that is not zero, or else the end.
    pub fn skip_zeroes(&mut self, mut offset: usize) -> Result<usize, Error> {
        loop {
            let bytes = self.get(offset, BLOCK)?;
            let words = 64 * bytes.chunks_exact(64).take_while(|block| *block == [0; 64]).count();
            let zeroes = words + bytes[words..].iter().take_while(|&&byte| byte == 0).count();
            offset += zeroes;
            if zeroes < BLOCK {
                return Ok(offset);
            }
        }
    }
}

impl Read for Window<'_, '_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let count = match to.len() {
            ..BLOCK => self.get(self.position, to.len()).map_err(io::Error::other)?.read(to)?,
            _ => self.data.copy(self.position, to)?,
        };
        self.position += count;
        Ok(count)
    }
}

impl Seek for Window<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => (self.data.len() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => (self.position as u64).checked_add_signed(offset),
        };
        let position = position.and_then(|position| position.try_into().ok());
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position as u64)
    }
}
