//! The compressed bundle, `CCOB`.
//!
//! Its MD5 prefix is not checked. LLVM's reader does not check it either, and hashing takes several
//! times as long as decompressing.

use flate2::{Decompress, FlushDecompress, Status};
use zstd::zstd_safe::{self, DCtx, zstd_sys::ZSTD_ErrorCode};

use super::{integer, limits, span};
use crate::{Error, ErrorKind};

/// The header's plain size is only a claim, so a buffer starts at this multiple of the bytes that
/// are really there, which is above real ratios, and grows only when it has been filled.
const FIRST_RATIO: usize = 64;

#[derive(Clone, Copy)]
enum Method {
    Zlib,
    Zstd,
}

pub struct Header<'a> {
    method: Method,
    size: usize,
    plain_size: u64,
    /// The whole bundle's length. Version 1 states none, and ends with its stream.
    pub length: Option<usize>,
    payload: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (total, plain_size, size) = match integer(bytes, 4, 2)? {
            1 => (None, integer(bytes, 8, 4)?, 20),
            2 => (Some(integer(bytes, 8, 4)?), integer(bytes, 12, 4)?, 24),
            3 => (Some(integer(bytes, 8, 8)?), integer(bytes, 16, 8)?, 32),
            other => {
                let cause = format_args!("compressed bundle version {other} is not 1, 2 or 3");
                return Err(Error::malformed(4, cause));
            }
        };
        let method = match integer(bytes, 6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            other => {
                let cause = format_args!("compression method {other} is not zlib (0) or zstd (1)");
                return Err(Error::malformed(6, cause));
            }
        };
        let whole =
            total.map(|total| span(bytes, 8, "a compressed bundle", 0, total)).transpose()?;
        let length = whole.map(|whole| whole.end);
        let payload = (bytes.get(size..length.unwrap_or(bytes.len())))
            .ok_or_else(|| Error::malformed(8, "the bundle is shorter than its header"))?;
        Ok(Self { method, size, plain_size, length, payload })
    }

    /// The plain size, if it is within the limit.
    pub fn check_size(&self) -> Result<usize, Error> {
        let (size, limit) = (self.plain_size, limits::DECOMPRESSED_BUNDLE);
        usize::try_from(size).ok().filter(|_| size <= limit).ok_or_else(|| {
            let cause = format!("a plain size of {size} is past the limit of {} GiB", limit >> 30);
            Error::at(8, ErrorKind::Limit(cause))
        })
    }
}

/// Keeps its context and its last buffer, since fresh pages cost as much as the decompression.
#[derive(Default)]
pub struct Decompressor {
    zstd: Option<DCtx<'static>>,
    spare: Vec<u8>,
    /// The bytes that it has written so far, which a header that lies cannot raise.
    pub produced: u64,
}

impl Decompressor {
    /// The plain bytes, and where the stream ended, counted from the header's start.
    pub fn run(&mut self, header: &Header, size: usize) -> Result<(Vec<u8>, usize), Error> {
        let mut plain = std::mem::take(&mut self.spare);
        plain.clear();
        let used = match header.method {
            Method::Zlib => zlib(header.payload, size, &mut plain),
            Method::Zstd => self.zstd(header.payload, size, &mut plain),
        };
        self.produced += if used.is_ok() { plain.len() } else { plain.capacity().min(size) } as u64;
        let used = used.and_then(|used| match plain.len() == size {
            true => Ok(used),
            false => Err(WRONG_SIZE),
        });
        match used {
            Ok(used) => Ok((plain, header.size + used)),
            Err(cause) => {
                Err(Error::malformed(header.size, format_args!("decompression: {cause}")))
            }
        }
    }

    pub fn recycle(&mut self, buffer: Vec<u8>) {
        self.spare = buffer;
    }

    /// In one call, which unlike streaming needs no window of a size that the frame claims.
    fn zstd(&mut self, payload: &[u8], size: usize, plain: &mut Vec<u8>) -> Outcome {
        const TOO_SMALL: usize =
            (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();
        let used =
            zstd_safe::find_frame_compressed_size(payload).map_err(zstd_safe::get_error_name)?;
        let context = self.zstd.get_or_insert_with(DCtx::create);
        let mut room = used.saturating_mul(FIRST_RATIO);
        loop {
            if plain.capacity() < room.min(size) {
                // Growing in place would copy what the next attempt overwrites.
                *plain = Vec::new();
                plain.try_reserve_exact(room.min(size)).map_err(|_| NO_MEMORY)?;
            }
            match context.decompress(plain, &payload[..used]) {
                Ok(_) => return Ok(used),
                Err(TOO_SMALL) if plain.capacity() < size => {
                    room = plain.capacity().saturating_mul(4)
                }
                Err(TOO_SMALL) => return Err(WRONG_SIZE),
                Err(code) => return Err(zstd_safe::get_error_name(code)),
            }
        }
    }
}

/// The compressed bytes used, or the cause of failure.
type Outcome = Result<usize, &'static str>;

const WRONG_SIZE: &str = "the plain size is not the one in the header";
const NO_MEMORY: &str = "out of memory";

fn zlib(payload: &[u8], size: usize, plain: &mut Vec<u8>) -> Outcome {
    let mut stream = Decompress::new(true);
    loop {
        // One byte more than is due, so that a stream that is too long shows.
        let room = plain.len().max(64 << 10).min(size + 1 - plain.len());
        plain.try_reserve_exact(room).map_err(|_| NO_MEMORY)?;
        let rest = &payload[stream.total_in() as usize..];
        match stream.decompress_vec(rest, plain, FlushDecompress::None) {
            Ok(Status::StreamEnd) => return Ok(stream.total_in() as usize),
            Ok(_) if plain.len() > size => return Err(WRONG_SIZE),
            Ok(_) if plain.len() < plain.capacity() => return Err("the zlib stream is cut short"),
            Ok(_) => {}
            Err(_) => return Err("the zlib stream is corrupt"),
        }
    }
}
