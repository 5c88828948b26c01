//! Decompression, into no more memory than the stream really fills.

use std::io::{self, BufReader, Read};

use flate2::{Decompress, FlushDecompress, Status};
use zstd::zstd_safe::{self, DCtx, zstd_sys::ZSTD_ErrorCode};

use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::io::{Bytes, Data, Window};

pub const ZSTD_MAGIC: &[u8; 4] = b"\x28\xb5\x2f\xfd";

/// A plain size is only a claim, so a buffer starts at this multiple of the bytes that are really there,
/// which is above real ratios, and grows only when it has been filled.
pub const FIRST_RATIO: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Zlib,
    /// zlib's stream with no header, as a zip has it.
    Deflate,
    /// Any number of frames, skippable ones too, as `ZSTD_decompress` takes them.
    Zstd,
}

/// Whether a zstd frame starts at `head`. A skippable one has any of 16 magics (RFC 8878).
pub fn is_frame(head: &[u8]) -> bool {
    head.starts_with(ZSTD_MAGIC) || matches!(head, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

fn failure(cause: impl std::fmt::Display) -> Error {
    ErrorKind::Malformed(format!("decompression: {cause}")).into()
}

const WRONG_SIZE: &str = "the plain size is not the one in the header";

/// What `payload` expands to, which must be the `stated` size.
pub fn expand(
    payload: &Data,
    method: Method,
    stated: u64,
    budget: &Budget,
) -> Result<Bytes<'static>, Error> {
    let most = budget.room(Some(stated))?;
    // Its own pool, since the large buffers of the file's are for what is expanded.
    let payload = payload.load(&Default::default())?;
    let mut room = payload.len().saturating_mul(FIRST_RATIO).min(most);
    loop {
        let mut buffer = budget.pool.take(room)?;
        room = buffer.len().min(most);
        let attempt = match method {
            Method::Zstd => zstd(&payload, &mut buffer[..room]),
            _ => inflate(&payload, method == Method::Zlib, &mut buffer[..room]),
        };
        match attempt {
            Ok(None) if room < most => room = room.max(1).saturating_mul(4).min(most),
            Ok(Some(size)) if size == most => {
                budget.expand(size)?;
                return Ok(Bytes::shared(buffer).slice(0..size));
            }
            _ => {
                budget.expand(room)?;
                attempt?;
                return Err(failure(WRONG_SIZE));
            }
        }
    }
}

/// The bytes written, or `None` if there is no room for them all.
type Attempt = Result<Option<usize>, Error>;

fn is_code(found: usize, code: ZSTD_ErrorCode) -> bool {
    found == (code as usize).wrapping_neg()
}

/// In one call, which unlike streaming needs no window of a size that the frame claims.
fn zstd(payload: &[u8], plain: &mut [u8]) -> Attempt {
    let mut context = DCtx::try_create().ok_or(ErrorKind::OutOfMemory(plain.len()))?;
    match context.decompress(plain, payload) {
        Ok(written) => Ok(Some(written)),
        Err(code) if is_code(code, ZSTD_ErrorCode::ZSTD_error_dstSize_tooSmall) => Ok(None),
        Err(code) => Err(failure(zstd_safe::get_error_name(code))),
    }
}

fn inflate(payload: &[u8], has_header: bool, plain: &mut [u8]) -> Attempt {
    let mut stream = Decompress::new(has_header);
    let status = stream.decompress(payload, plain, FlushDecompress::Finish);
    let written = stream.total_out() as usize;
    match status {
        Ok(Status::StreamEnd) => Ok(Some(written)),
        Ok(_) if written == plain.len() => Ok(None),
        Ok(_) => Err(failure("the zlib stream is cut short")),
        Err(_) => Err(failure("the zlib stream is corrupt")),
    }
}

/// The length of the stream that `data` starts with, for a container that does not state it.
pub fn stream_length(
    data: &Data,
    method: Method,
    plain: u64,
    budget: &Budget,
) -> Result<usize, Error> {
    if method == Method::Zstd {
        return frames_length(data, budget);
    }
    let most = budget.room(Some(plain))? as u64;
    let mut stream = flate2::bufread::ZlibDecoder::new(BufReader::new(Window::new(data)));
    let copied = io::copy(&mut (&mut stream).take(most + 1), &mut io::sink());
    budget.charge(stream.total_in() as usize)?;
    budget.expand(stream.total_out() as usize)?;
    match copied {
        Ok(size) if size == plain => Ok(stream.total_in() as usize),
        Ok(_) => Err(failure(WRONG_SIZE)),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Err(failure("the zlib stream is cut short"))
        }
        Err(_) => Err(failure("the zlib stream is corrupt")),
    }
}

fn frames_length(data: &Data, budget: &Budget) -> Result<usize, Error> {
    let (mut end, mut reach) = (0, 4096);
    while end == 0 || is_frame(Window::new(data).get(end, ZSTD_MAGIC.len())?) {
        let known = data.slice(end..data.len().min(end + reach)).load(&budget.pool)?;
        match zstd_safe::find_frame_compressed_size(&known) {
            Ok(size) => (end, reach) = (end + size, 2 * size),
            Err(code)
                if is_code(code, ZSTD_ErrorCode::ZSTD_error_srcSize_wrong)
                    && known.len() == reach =>
            {
                budget.charge(reach)?;
                reach *= 4;
            }
            Err(code) => return Err(failure(zstd_safe::get_error_name(code))),
        }
    }
    Ok(end)
}
