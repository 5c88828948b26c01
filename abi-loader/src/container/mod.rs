//! From a file to the code objects in it, through containers in any nesting.

mod compressed;
mod host;
mod image;
mod offload;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use crate::bytes::little_endian;
use crate::location::Layer;
use crate::target::processor_in;
use crate::{Error, ErrorKind, Location, elf};
use image::Bytes;
pub use image::Image;

/// What is refused, so that no file can take unbounded time or memory.
pub mod limits {
    /// The deepest nesting of containers. Real files reach 4.
    pub const DEPTH: usize = 16;
    /// The most code objects and unreadable entries in a file. Real files reach thousands.
    pub const ENTRIES: usize = 1 << 18;
    /// The most bytes that one compressed bundle may expand to. Real ones reach tens of megabytes.
    pub const DECOMPRESSED_BUNDLE: u64 = 2 << 30;
    /// The most bytes that all of a file's compressed bundles may expand to.
    pub const DECOMPRESSED_FILE: u64 = 16 << 30;
}

/// Calls `visit` for each code object in `bytes` and for each entry that cannot be read, in the
/// order of the file, and at least once. An entry that cannot be read does not hide the others.
///
/// Unlike [`Binary`](crate::Binary), this holds only one decompressed bundle at a time, unless
/// `visit` keeps its images.
pub fn walk<'a>(bytes: &'a [u8], mut visit: impl FnMut(Result<Image<'a>, Error>)) {
    let mut walker = Walker {
        visit: &mut visit,
        visits: 0,
        work: Some(work_for(bytes.len())),
        units: 0,
        decompressor: compressed::Decompressor::default(),
    };
    let whole = Part { bytes: Bytes::Input(bytes), location: Location::default(), depth: 0 };
    walker.any(&whole, None);
    if walker.visits == 0 {
        visit(Err(ErrorKind::NoCode.into()));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    CodeObject,
    Bundle,
    Compressed,
    OffloadBinary,
    Archive,
    Host,
    Bitcode,
    SpirV,
    Unknown,
}

impl Format {
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            _ if elf::is_amdgpu(bytes) => Self::CodeObject,
            _ if bytes.starts_with(offload::BUNDLE_MAGIC) => Self::Bundle,
            _ if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") => {
                Self::Archive
            }
            [b'C', b'C', b'O', b'B', ..] => Self::Compressed,
            [0x10, 0xff, 0x10, 0xad, ..] => Self::OffloadBinary,
            // ELF, PE, and a COFF object for x86-64.
            [0x7f, b'E', b'L', b'F', ..] | [b'M', b'Z', ..] | [0x64, 0x86, ..] => Self::Host,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Bitcode,
            [0x03, 0x02, 0x23, 0x07, ..] => Self::SpirV,
            _ => Self::Unknown,
        }
    }
}

/// What `bytes` are, given that they are not a code object.
pub(crate) fn not_a_code_object(bytes: &[u8]) -> ErrorKind {
    match Format::of(bytes) {
        Format::Bitcode => ErrorKind::Bitcode,
        Format::SpirV => ErrorKind::Foreign("SPIR-V"),
        Format::Unknown => ErrorKind::Unrecognised,
        _ => ErrorKind::Foreign("a container or a host file, for Binary::parse to open"),
    }
}

/// Some bytes, and where they are.
struct Part<'a> {
    bytes: Bytes<'a>,
    location: Location,
    depth: usize,
}

impl Part<'_> {
    fn inner(&self, layer: Layer, name: &[u8], range: Range<usize>) -> Self {
        let location = self.location.inner(layer, name, range.start);
        Self { bytes: self.bytes.slice(range), location, depth: self.depth }
    }
}

/// A container's entry, as its header gives it.
struct Entry<'b> {
    name: &'b [u8],
    /// An error here concerns this entry alone.
    range: Result<Range<usize>, Error>,
}

/// Without entries that overlap, each byte is passed once at each depth. Allowing twice that lets
/// entries share an image, and stops those that would multiply the work without end.
fn work_for(bytes: usize) -> u64 {
    2 * limits::DEPTH as u64 * (bytes as u64 + 64)
}

struct Walker<'a, 'v> {
    visit: &'v mut dyn FnMut(Result<Image<'a>, Error>),
    visits: usize,
    /// The bytes that may still be passed over, or `None` once a limit has ended the walk.
    work: Option<u64>,
    units: usize,
    decompressor: compressed::Decompressor,
}

impl<'a> Walker<'a, '_> {
    fn emit(&mut self, part: &Part, found: Result<Image<'a>, Error>) {
        self.visits += 1;
        if self.visits <= limits::ENTRIES {
            (self.visit)(found.map_err(|error| error.within(&part.location)));
        } else if self.work.take().is_some() {
            let cause = format!("the file has more than the limit of {} entries", limits::ENTRIES);
            (self.visit)(Err(ErrorKind::Limit(cause).into()));
        }
    }

    fn new_unit(&mut self) -> usize {
        self.units += 1;
        self.units
    }

    /// Whether the walk may go on after passing over `bytes` more.
    fn spend(&mut self, part: &Part, bytes: usize) -> bool {
        let Some(work) = self.work else { return false };
        self.work = work.checked_sub(bytes as u64);
        if self.work.is_none() {
            let cause = format!("entries overlap past the limit of {} times", 2 * limits::DEPTH);
            self.emit(part, Err(ErrorKind::Limit(cause).into()));
        }
        self.work.is_some()
    }

    /// Walks bytes of any format. A code object joins `unit`, or else is a unit of its own.
    fn any(&mut self, part: &Part<'a>, unit: Option<usize>) {
        if !self.spend(part, part.bytes.len()) {
            return;
        }
        let part = &Part {
            bytes: part.bytes.clone(),
            location: part.location.clone(),
            depth: part.depth + 1,
        };
        let outcome = match Format::of(&part.bytes) {
            _ if part.depth > limits::DEPTH => {
                let cause = format!("containers nest past the limit of {}", limits::DEPTH);
                Err(ErrorKind::Limit(cause).into())
            }
            Format::CodeObject => {
                let unit = unit.unwrap_or_else(|| self.new_unit());
                let image = Image::new(part.bytes.clone(), part.location.clone(), unit);
                return self.emit(part, image);
            }
            Format::Bundle | Format::Compressed | Format::OffloadBinary => self.sequence(part),
            Format::Archive => host::archive(self, part),
            Format::Host => host::sections(self, part),
            _ => Err(not_a_code_object(&part.bytes).into()),
        };
        if let Err(error) = outcome {
            self.emit(part, Err(error));
        }
    }

    /// Walks containers that follow each other, one per translation unit, with zeroes between.
    fn sequence(&mut self, part: &Part<'a>) -> Result<(), Error> {
        // A version 1 offload binary holds one image, so its other builds are its neighbours. A
        // processor that comes again starts another translation unit.
        let (mut unit, mut processors) = (self.new_unit(), HashSet::new());
        let mut start = leading_zeroes(&part.bytes);
        while start < part.bytes.len() && self.work.is_some() {
            let format = Format::of(&part.bytes[start..]);
            let inner = |layer| part.inner(layer, b"", start..part.bytes.len());
            let (container, length) = match format {
                Format::Bundle => {
                    let (bundle, unit) = (inner(Layer::Bundle), self.new_unit());
                    let length = offload::bundle(&bundle.bytes, |e| self.entry(&bundle, e, unit));
                    (bundle, length)
                }
                Format::OffloadBinary => {
                    let binary = inner(Layer::OffloadBinary);
                    let single = offload::holds_one_image(&binary.bytes);
                    let own = self.new_unit();
                    let length = offload::binary(&binary.bytes, |entry| {
                        let processor = processor_in(&String::from_utf8_lossy(entry.name));
                        if single && (processor.is_none() || !processors.insert(processor.clone()))
                        {
                            (unit, processors) = (own, HashSet::from([processor]));
                        }
                        self.entry(&binary, entry, if single { unit } else { own });
                    });
                    (binary, length)
                }
                Format::Compressed => {
                    let compressed = inner(Layer::Compressed);
                    let length = self.compressed(&compressed);
                    (compressed, length)
                }
                _ => return Err(Error::malformed(start, "expected a bundle or an offload binary")),
            };
            match length {
                Ok(length) => start += length + leading_zeroes(&part.bytes[start + length..]),
                // Without its length, where the next one starts is unknown.
                Err(error) => {
                    self.emit(&container, Err(error));
                    break;
                }
            }
        }
        Ok(())
    }

    fn entry(&mut self, container: &Part<'a>, Entry { name, range }: Entry, unit: usize) {
        match range {
            Ok(range) => self.labelled(&container.inner(Layer::Entry, name, range), name, unit),
            Err(error) => self.emit(container, Err(error)),
        }
    }

    /// Walks an image whose bundle id is `id`, or which has none.
    fn labelled(&mut self, part: &Part<'a>, id: &[u8], unit: usize) {
        let for_other_device = !id.is_empty() && !id.windows(4).any(|word| word == b"-amd");
        match Format::of(&part.bytes) {
            _ if part.bytes.is_empty() => {}
            Format::Unknown | Format::Bitcode if id.starts_with(b"host-") => {}
            Format::Unknown if for_other_device => {
                self.emit(part, Err(ErrorKind::Foreign("code for another device").into()));
            }
            _ => self.any(part, Some(unit)),
        }
    }

    fn compressed(&mut self, part: &Part<'a>) -> Result<usize, Error> {
        let header = compressed::Header::parse(&part.bytes)?;
        let plain = header.check_size().and_then(|size| {
            if self.decompressor.produced + size as u64 > limits::DECOMPRESSED_FILE {
                self.work = None;
                let limit = limits::DECOMPRESSED_FILE >> 30;
                let cause = format!("the file's bundles expand past the limit of {limit} GiB");
                return Err(ErrorKind::Limit(cause).into());
            }
            Ok((self.decompressor.run(&header, size)?, size))
        });
        let (plain, size, length) = match (plain, header.length) {
            (Ok(((plain, used), size)), stated) => (Arc::new(plain), size, stated.unwrap_or(used)),
            (Err(error), None) => return Err(error),
            (Err(error), Some(stated)) => {
                self.emit(part, Err(error));
                return Ok(stated);
            }
        };
        self.work = self.work.map(|work| work + work_for(size));
        let bytes = Bytes::Decompressed(plain.clone(), 0..size);
        self.any(&Part { bytes, location: part.location.clone(), depth: part.depth }, None);
        if let Ok(buffer) = Arc::try_unwrap(plain) {
            self.decompressor.recycle(buffer);
        }
        Ok(length)
    }
}

fn leading_zeroes(bytes: &[u8]) -> usize {
    let blocks = 64 * bytes.chunks_exact(64).take_while(|block| *block == [0; 64]).count();
    blocks + bytes[blocks..].iter().take_while(|&&byte| byte == 0).count()
}

/// The little-endian integer of `size` bytes at `offset` of a header.
fn integer(bytes: &[u8], offset: usize, size: usize) -> Result<u64, Error> {
    let field = bytes.get(offset..).and_then(|rest| rest.get(..size));
    let field = field.ok_or_else(|| Error::malformed(offset, "the header is cut short"))?;
    Ok(little_endian(field))
}

/// The range that the header field at `field` gives for `what`, if `bytes` hold it.
fn span(
    bytes: &[u8],
    field: usize,
    what: &str,
    offset: u64,
    size: u64,
) -> Result<Range<usize>, Error> {
    match offset.checked_add(size) {
        Some(end) if end <= bytes.len() as u64 => Ok(offset as usize..end as usize),
        _ => Err(Error::malformed(
            field,
            format_args!(
                "{what} of {size} bytes at {offset:#x} ends past the {} bytes that are there",
                bytes.len()
            ),
        )),
    }
}
