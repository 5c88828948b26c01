//! Clang's compressed bundle (`CompressedOffloadBundle` in `llvm/Object/OffloadBundle.cpp`).

use md5::{Digest, Md5};
use zerocopy::FromBytes;
use zerocopy::little_endian::{U16, U32, U64};

use super::expand::{self, Method};
use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::io::{Bytes, Data, Window};

pub const MAGIC: &[u8; 4] = b"CCOB";

/// How every version starts.
#[derive(FromBytes)]
#[repr(C)]
struct Start {
    magic: [u8; 4],
    version: U16,
    /// 0 for zlib and 1 for zstd.
    method: U16,
}

/// The rest of the header. Version 1 has no total size, and version 3 has sizes of 64 bits.
#[derive(FromBytes)]
#[repr(C)]
struct Sizes<Total, Plain> {
    total: Total,
    plain: Plain,
    /// The first bytes of the MD5 of the plain bundle.
    hash: [u8; 8],
}

/// The size of the header in each version.
pub const HEADER_SIZES: [usize; 3] = [20, 24, 32];

pub struct Header {
    method: Method,
    size: usize,
    total: Option<u64>,
    plain: u64,
    hash: [u8; 8],
}

impl Header {
    pub fn parse(head: &[u8]) -> Result<Self, Error> {
        fn read<T: FromBytes>(bytes: &[u8]) -> Result<(T, &[u8]), Error> {
            T::read_from_prefix(bytes).map_err(|_| Error::malformed(0, "the header is cut short"))
        }
        let refuse = |cause| Err(Error::malformed(0, cause));
        let (Start { version, method, .. }, rest) = read(head)?;
        let ((total, plain, hash), payload) = match version.get() {
            1 => read::<Sizes<(), U32>>(rest)
                .map(|(s, rest)| ((None, s.plain.into(), s.hash), rest))?,
            2 => read::<Sizes<U32, U32>>(rest)
                .map(|(s, rest)| ((Some(s.total.into()), s.plain.into(), s.hash), rest))?,
            3 => read::<Sizes<U64, U64>>(rest)
                .map(|(s, rest)| ((Some(s.total.get()), s.plain.get(), s.hash), rest))?,
            _ => return refuse(format!("compressed bundle version {version} is not 1, 2 or 3")),
        };
        let method = match method.get() {
            0 => Method::Zlib,
            1 => Method::Zstd,
            _ => return refuse(format!("compression method {method} is not zlib (0) or zstd (1)")),
        };
        Ok(Self { method, size: head.len() - payload.len(), total, plain, hash })
    }

    /// The length of the bundle that `data` starts with. Version 1 ends with its stream.
    pub fn length(&self, data: &Data, budget: &Budget) -> Result<usize, Error> {
        let Some(total) = self.total else {
            let stream =
                expand::stream_length(&data.from(self.size), self.method, self.plain, budget)?;
            return Ok(self.size + stream);
        };
        match data.span(0, "a compressed bundle", 0, total)?.end {
            length if length < self.size => {
                Err(Error::malformed(0, "the bundle is shorter than its header"))
            }
            length => Ok(length),
        }
    }
}

/// What the compressed bundle that is all of `data` holds.
pub fn expand(data: &Data, budget: &Budget) -> Result<Bytes<'static>, Error> {
    let header = Header::parse(Window::new(data).get(0, HEADER_SIZES[2])?)?;
    let plain = expand::expand(&data.from(header.size), header.method, header.plain, budget)?;
    if budget.options.verify_hashes && Md5::digest(&*plain)[..header.hash.len()] != header.hash {
        return Err(ErrorKind::WrongHash.into());
    }
    Ok(plain)
}

/// Whether a compressed bundle starts at `head`. Any one thing about it may be wrong, since the rest is
/// proof enough, and one that is damaged must not pass for other data.
pub fn is_plausible(head: &[u8]) -> bool {
    let Ok((Start { magic, version, method }, _)) = Start::read_from_prefix(head) else {
        return false;
    };
    // Compressors start a zlib stream with 0x78, and RFC 1950 makes two bytes a multiple of 31.
    let is_stream = |&size: &usize| match head.get(size..).unwrap_or_default() {
        &[0x78, second, ..] => u16::from_be_bytes([0x78, second]) % 31 == 0,
        payload => expand::is_frame(payload),
    };
    let size = HEADER_SIZES.get(usize::from(version.get()).wrapping_sub(1));
    let has_stream = size.map_or_else(|| HEADER_SIZES.iter().any(is_stream), is_stream);
    let wrong_bytes = magic.iter().zip(MAGIC).filter(|(found, due)| found != due).count();
    wrong_bytes
        + [size.is_none(), method.get() > 1, !has_stream].map(usize::from).iter().sum::<usize>()
        <= 1
}
