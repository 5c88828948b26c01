//! The compressed bundle, `CCOB`.
//!
//! Its MD5 prefix is not checked. LLVM's reader does not check it either, and hashing takes several
//! times as long as decompressing.

use flate2::{Decompress, FlushDecompress, Status};
use memmap2::MmapMut;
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
                let cause = format!("compressed bundle version {other} is not 1, 2 or 3");
                return Err(Error::malformed(4, cause));
            }
        };
        let method = match integer(bytes, 6, 2)? {
            0 => Method::Zlib,
            1 => Method::Zstd,
            other => {
                let cause = format!("compression method {other} is not zlib (0) or zstd (1)");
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

/// Keeps its context and its last buffer, since fresh pages cost more than the decompression.
#[derive(Default)]
pub struct Decompressor {
    zstd: Option<DCtx<'static>>,
    spare: Option<MmapMut>,
    /// The bytes that it has written so far, which a header that lies cannot raise.
    pub produced: u64,
}

/// How one try at decompressing ends.
enum Attempt {
    Done { used: usize, written: usize },
    OutOfRoom,
    Failed(&'static str),
}

impl Decompressor {
    /// A buffer that starts with the `size` plain bytes, and where the stream ended, counted from
    /// the header's start.
    pub fn run(&mut self, header: &Header, size: usize) -> Result<(MmapMut, usize), Error> {
        let fail = |cause| Error::malformed(header.size, format_args!("decompression: {cause}"));
        let mut room = header.payload.len().saturating_mul(FIRST_RATIO).min(size);
        loop {
            let mut buffer = match self.spare.take().filter(|spare| spare.len() >= room) {
                Some(spare) => spare,
                None => allocate(room).map_err(|_| fail("out of memory"))?,
            };
            room = buffer.len().min(size);
            let attempt = match header.method {
                Method::Zlib => zlib(header.payload, &mut buffer[..room]),
                Method::Zstd => self.zstd(header.payload, &mut buffer[..room]),
            };
            let outcome = match attempt {
                Attempt::OutOfRoom if room < size => {
                    room = room.max(1).saturating_mul(4).min(size);
                    continue;
                }
                Attempt::Done { used, written } if written == size => {
                    Ok((buffer, header.size + used))
                }
                Attempt::Done { .. } | Attempt::OutOfRoom => {
                    Err(fail("the plain size is not the one in the header"))
                }
                Attempt::Failed(cause) => Err(fail(cause)),
            };
            self.produced += room as u64;
            return outcome;
        }
    }

    pub fn recycle(&mut self, buffer: MmapMut) {
        self.spare = Some(buffer);
    }

    /// In one call, which unlike streaming needs no window of a size that the frame claims.
    fn zstd(&mut self, payload: &[u8], plain: &mut [u8]) -> Attempt {
        const TOO_SMALL: usize =
            (ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall as usize).wrapping_neg();
        let context = self.zstd.get_or_insert_with(DCtx::create);
        let done = zstd_safe::find_frame_compressed_size(payload).and_then(|used| {
            Ok(Attempt::Done { used, written: context.decompress(plain, &payload[..used])? })
        });
        done.unwrap_or_else(|code| match code {
            TOO_SMALL => Attempt::OutOfRoom,
            _ => Attempt::Failed(zstd_safe::get_error_name(code)),
        })
    }
}

/// Pages that take memory only once they are written.
fn allocate(size: usize) -> std::io::Result<MmapMut> {
    let buffer = MmapMut::map_anon(size)?;
    // Faults on small pages take twice as long as zstd itself. A refusal only costs that time.
    #[cfg(target_os = "linux")]
    let _ = buffer.advise(memmap2::Advice::HugePage);
    Ok(buffer)
}

fn zlib(payload: &[u8], plain: &mut [u8]) -> Attempt {
    let mut stream = Decompress::new(true);
    let status = stream.decompress(payload, plain, FlushDecompress::Finish);
    let (used, written) = (stream.total_in() as usize, stream.total_out() as usize);
    match status {
        Ok(Status::StreamEnd) => Attempt::Done { used, written },
        Ok(_) if written == plain.len() && used < payload.len() => Attempt::OutOfRoom,
        Ok(_) => Attempt::Failed("the zlib stream is cut short"),
        Err(_) => Attempt::Failed("the zlib stream is corrupt"),
    }
}
