//! AMD's kpack archive: the code objects of many libraries, for few targets (ROCm/rocm-kpack).

use std::ops::Range;

use zerocopy::FromBytes;
use zerocopy::little_endian::{U32, U64};

use super::msgpack::{MetadataValue as Value, map_of};
use crate::budget::{self, Budget};
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};

pub const MAGIC: &[u8; 4] = b"KPAK";

#[derive(FromBytes)]
#[repr(C)]
struct Header {
    magic: [u8; 4],
    version: U32,
    /// Where the table of contents is. It is one MessagePack map, which ends the file.
    toc_offset: U64,
}

/// One code object.
pub struct Packed {
    /// The name under which its library's marker asks for it.
    pub library: Box<[u8]>,
    /// The name of its library, then `#` and a number.
    pub key: String,
    /// Its target id.
    pub target: String,
    pub range: Range<usize>,
    /// If `range` is a zstd frame, what that must expand to.
    pub plain_size: Option<u64>,
}

/// The code objects in an archive, in the order of its table.
pub fn entries(data: &Data, budget: &Budget) -> Result<Vec<Packed>, Error> {
    let header: Option<Header> = Window::new(data).header(0).ok();
    let header = header.filter(|header| header.magic == *MAGIC);
    let header = header.ok_or_else(|| ErrorKind::Malformed("it is no kpack archive".into()))?;
    if header.version != 1 {
        return Err(Error::malformed(0, format_args!("kpack version {} is not 1", header.version)));
    }
    let start = data.span(0, "the table of contents", header.toc_offset.get(), 1)?.start;
    budget.charge(data.len() - start)?;
    let bytes = data.from(start).load(&budget.pool)?;
    let lacks = |what: &str| {
        Error::malformed(start, format_args!("the table of contents has no sound {what}"))
    };
    let table = map_of(&bytes).ok_or_else(|| lacks("MessagePack map"))?;
    let number =
        |map: Value, key: &str| map.get(key).and_then(Value::number).ok_or_else(|| lacks(key));

    let (places, is_compressed) = match table.get("compression_scheme").and_then(Value::text) {
        Some(b"none") => {
            let blobs = table.get("blobs").and_then(Value::items).ok_or_else(|| lacks("blobs"))?;
            let place = |(count, blob)| {
                budget::check_count(count)?;
                data.span(start, "a code object", number(blob, "offset")?, number(blob, "size")?)
            };
            ((1..).zip(blobs).map(place).collect::<Result<Vec<_>, _>>()?, false)
        }
        Some(b"zstd-per-kernel") => {
            let (offset, size) = (number(table, "zstd_offset")?, number(table, "zstd_size")?);
            (frames(data, data.span(start, "the compressed region", offset, size)?, budget)?, true)
        }
        Some(other) => {
            let cause = format!(
                "compression scheme {} is not none or zstd-per-kernel",
                shown(other).escape_debug()
            );
            return Err(Error::malformed(start, cause));
        }
        None => return Err(lacks("compression_scheme")),
    };

    let mut found = Vec::new();
    for (key, targets) in table.get("toc").and_then(Value::entries).ok_or_else(|| lacks("toc"))? {
        let name = key.iter().rposition(|&byte| byte == b'#').map_or(key, |end| &key[..end]);
        for (target, entry) in targets.entries().ok_or_else(|| lacks("toc"))? {
            budget::check_count(found.len() as u64 + 1)?;
            budget.charge(name.len())?;
            let ordinal = usize::try_from(number(entry, "ordinal")?).ok();
            let range =
                ordinal.and_then(|ordinal| places.get(ordinal)).ok_or_else(|| lacks("ordinal"))?;
            let plain_size = is_compressed.then(|| number(entry, "original_size")).transpose()?;
            found.push(Packed {
                library: name.into(),
                key: shown(key),
                target: shown(target),
                range: range.clone(),
                plain_size,
            });
        }
    }
    Ok(found)
}

/// The end of a name, which is what tells one from another.
fn shown(name: &[u8]) -> String {
    String::from_utf8_lossy(&name[name.len().saturating_sub(128)..]).into()
}

/// The region is a count, and then a length and a frame for each ordinal.
fn frames(data: &Data, region: Range<usize>, budget: &Budget) -> Result<Vec<Range<usize>>, Error> {
    let data = data.slice(0..region.end);
    let mut window = Window::new(&data);
    let (count, mut next) =
        (window.header::<U32>(region.start)?.get(), region.start + size_of::<U32>());
    budget::check_count(count.into())?;
    budget.charge(count as usize * size_of::<U32>())?;
    let frame = |_| {
        let length = window.header::<U32>(next)?.get();
        let range = data.span(next, "a frame", (next + size_of::<U32>()) as u64, length.into())?;
        next = range.end;
        Ok(range)
    };
    (0..count).map(frame).collect()
}
