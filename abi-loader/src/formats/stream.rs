//! A whole file that gzip, xz, bzip2 or zstd has compressed, read from its start to its end.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use zstd::zstd_safe;

use super::expand::FIRST_RATIO;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::io::{Bytes, Data, Window};

/// A stream is expanded into memory up to this size before it is known to be within the limits.
pub const SMALL: usize = 32 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Codec {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

impl Codec {
    /// The name of its program, and of its Cargo feature if it has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
            Self::Zstd => "zstd",
        }
    }

    fn decoder<'a>(self, input: Input<'a>) -> Result<Box<dyn Decoder<'a> + 'a>, Error> {
        Ok(match self {
            #[cfg(feature = "gzip")]
            Self::Gzip => Box::new(flate2::bufread::GzDecoder::new(input)),
            #[cfg(feature = "xz")]
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new(input)),
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(input)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?;
                // As `zstd --long=31` needs. A window takes memory only as it is filled.
                decoder.window_log_max(if usize::BITS > 32 { 31 } else { 30 })?;
                Box::new(decoder)
            }
            #[cfg(not(all(feature = "gzip", feature = "xz", feature = "bzip2")))]
            _ => return Err(ErrorKind::NeedsFeature(self.name()).into()),
        })
    }

    fn failure(self, error: io::Error) -> Error {
        let cause = match error.downcast::<Error>() {
            Ok(own) => return own,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => "is cut short".into(),
            Err(error) => format!("does not expand: {error}"),
        };
        ErrorKind::Malformed(format!("it is compressed with {}, and {cause}", self.name())).into()
    }
}

/// The compressed bytes that have not been read yet.
struct Unread<'a>(Data<'a>);

type Input<'a> = BufReader<Unread<'a>>;

impl Read for Unread<'_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let count = self.0.copy(0, to).map_err(|error| io::Error::other(Error::from(error)))?;
        self.0 = self.0.from(count);
        Ok(count)
    }
}

trait Decoder<'a>: Read + Send {
    /// What follows the stream that has ended.
    fn rest(self: Box<Self>) -> Input<'a>;
}

macro_rules! decoder {
    ($type:ty, $rest:ident) => {
        impl<'a> Decoder<'a> for $type {
            fn rest(self: Box<Self>) -> Input<'a> {
                self.$rest()
            }
        }
    };
}
#[cfg(feature = "gzip")]
decoder!(flate2::bufread::GzDecoder<Input<'a>>, into_inner);
#[cfg(feature = "xz")]
decoder!(liblzma::bufread::XzDecoder<Input<'a>>, into_inner);
#[cfg(feature = "bzip2")]
decoder!(bzip2::bufread::BzDecoder<Input<'a>>, into_inner);
decoder!(zstd::Decoder<'static, Input<'a>>, finish);

/// What a compressed file expands to. The `io::Error` of a failed read holds an [`Error`].
pub struct Stream<'a> {
    data: Data<'a>,
    codec: Codec,
    /// `None` at the end. An error stays, so that no later read takes damage for the end.
    decoder: Result<Option<Box<dyn Decoder<'a> + 'a>>, Error>,
    /// The first bytes, if [`peek`](Self::peek) has expanded them.
    ahead: Vec<u8>,
    position: u64,
    /// Only the first reading of a file counts against its limits.
    budget: Option<Arc<Budget>>,
}

impl<'a> Stream<'a> {
    pub fn new(data: &Data<'a>, codec: Codec, budget: Option<Arc<Budget>>) -> Self {
        let input = BufReader::with_capacity(data.len().min(64 << 10), Unread(data.clone()));
        let decoder = codec.decoder(input).map(Some);
        Self { data: data.clone(), codec, decoder, ahead: Vec::new(), position: 0, budget }
    }

    /// The first `size` bytes, or those before the end or an error. It must come before any read.
    pub fn peek(&mut self, size: usize) -> &[u8] {
        let mut ahead = std::mem::take(&mut self.ahead);
        self.position = ahead.len() as u64;
        let more = size.saturating_sub(ahead.len()) as u64;
        if let Err(error) = self.take(more).read_to_end(&mut ahead) {
            let lack = ErrorKind::OutOfMemory(ahead.len());
            self.decoder = Err(error.downcast().unwrap_or_else(|_| lack.into()));
        }
        (self.ahead, self.position) = (ahead, 0);
        &self.ahead
    }

    /// All that it expands to, if that is sound and at most `size` bytes.
    pub fn whole(&mut self, size: usize) -> Option<Bytes<'static>> {
        let fits = self.peek(size.saturating_add(1)).len() <= size;
        (fits && self.decoder.is_ok()).then(|| Bytes::shared(std::mem::take(&mut self.ahead)))
    }

    /// All that it expands to. If that is more than real files expand by, its size is measured
    /// first, so that a decompression bomb takes no memory.
    pub fn expand(mut self, budget: &Budget) -> Result<Bytes<'static>, Error> {
        if self.codec == Codec::Zstd {
            let stated = zstd_safe::get_frame_content_size(Window::new(&self.data).get(0, 32)?);
            budget.room(stated.ok().flatten())?;
        }
        let most = budget.room(None)?;
        let likely = self.data.len().saturating_mul(FIRST_RATIO).max(SMALL);
        if let Some(plain) = self.whole(likely.min(most)) {
            return Ok(plain);
        }
        let size = self.skip(most as u64 + 1)?;
        if size > most as u64 {
            return Err(budget.too_large("it expands"));
        }
        self.again().load(0, size as usize, budget)
    }

    /// How many bytes have been read or passed.
    #[cfg(feature = "tar")]
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Another reading, from the start.
    pub fn again(&self) -> Self {
        Self::new(&self.data, self.codec, None)
    }

    /// The `size` bytes at `offset`, which must not be behind what has been read.
    pub fn load(
        &mut self,
        offset: u64,
        size: usize,
        budget: &Budget,
    ) -> Result<Bytes<'static>, Error> {
        self.skip(offset - self.position)?;
        let mut buffer = budget.pool.take(size)?;
        self.read_exact(&mut buffer[..size]).map_err(|error| self.codec.failure(error))?;
        Ok(Bytes::shared(buffer).slice(0..size))
    }

    /// Passes `count` bytes, or as many as there are, and says how many that was.
    fn skip(&mut self, count: u64) -> Result<u64, Error> {
        let codec = self.codec;
        io::copy(&mut self.take(count), &mut io::sink()).map_err(|error| codec.failure(error))
    }

    /// One stream may follow another, as pbzip2 and bgzip write them, and zeroes may pad each.
    fn decode(&mut self, to: &mut [u8]) -> Result<usize, Error> {
        let codec = self.codec;
        let current = self.decoder.as_mut().map_err(|error| error.clone())?;
        while let Some(mut decoder) = current.take() {
            let count = decoder.read(to).map_err(|error| codec.failure(error))?;
            if count > 0 {
                *current = Some(decoder);
                self.budget.iter().try_for_each(|budget| budget.expand(count))?;
                return Ok(count);
            }
            let mut rest = decoder.rest();
            if skip_padding(&mut rest).map_err(|error| codec.failure(error))? {
                *current = Some(codec.decoder(rest)?);
            }
        }
        Ok(0)
    }
}

/// Tells whether anything follows the zeroes.
fn skip_padding(input: &mut Input) -> io::Result<bool> {
    loop {
        let bytes = input.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeroes => input.consume(zeroes),
        }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, to: &mut [u8]) -> io::Result<usize> {
        let count = if to.is_empty() {
            0
        } else if self.position < self.ahead.len() as u64 {
            (&self.ahead[self.position as usize..]).read(to)?
        } else {
            self.ahead = Vec::new();
            let decoded = self.decode(to).inspect_err(|error| self.decoder = Err(error.clone()));
            decoded.map_err(io::Error::other)?
        };
        self.position += count as u64;
        Ok(count)
    }
}

/// It only moves forward, and stops at the end.
impl Seek for Stream<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(count @ 0..) = to else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        self.skip(count as u64).map_err(io::Error::other)?;
        Ok(self.position)
    }
}
