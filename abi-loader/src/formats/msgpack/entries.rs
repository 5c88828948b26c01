//! Any map of the metadata, entry by entry, for the keys that no launch needs.

use super::reader::{Read, Reader};

/// The value of a key in the metadata.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MetadataValue<'a>(&'a [u8]);

impl<'a> MetadataValue<'a> {
    pub(crate) fn read(reader: &mut Reader<'a>) -> Read<Self> {
        let start = reader.rest;
        reader.skip()?;
        Ok(Self(&start[..start.len() - reader.rest.len()]))
    }

    /// Its MessagePack.
    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    /// It as an unsigned integer. A boolean is 0 or 1.
    pub fn number(self) -> Option<u64> {
        Reader { rest: self.0 }.figure().ok()
    }

    /// It as a boolean, if it is written as one.
    pub fn boolean(self) -> Option<bool> {
        matches!(self.0, [0xc2 | 0xc3]).then(|| self.number() == Some(1))
    }

    /// It as a string, which need not be UTF-8.
    pub fn text(self) -> Option<&'a [u8]> {
        Reader { rest: self.0 }.str().ok()
    }

    /// It as a map. A key that is no string is empty.
    pub fn entries(self) -> Option<impl Iterator<Item = (&'a [u8], Self)> + Clone> {
        Reader { rest: self.0 }.map().ok().map(|_| entries(self.0, &[]))
    }

    /// The value of `key`, if it is a map that has one.
    pub fn get(self, key: &str) -> Option<Self> {
        self.entries()?.find(|entry| entry.0 == key.as_bytes()).map(|entry| entry.1)
    }

    /// It as a list.
    pub fn items(self) -> Option<impl Iterator<Item = Self> + Clone> {
        let mut reader = Reader { rest: self.0 };
        Some((0..reader.array().ok()?).map_while(move |_| next(&mut reader)))
    }
}

/// The map that `bytes` start with, if it is whole.
pub fn map_of(bytes: &[u8]) -> Option<MetadataValue<'_>> {
    next(&mut Reader { rest: bytes }).filter(|value| value.entries().is_some())
}

fn next<'a>(reader: &mut Reader<'a>) -> Option<MetadataValue<'a>> {
    MetadataValue::read(reader).ok()
}

/// The entries of the map that `bytes` start with, up to any that is not sound.
/// `args` is that map's `.args` if it is known, which is then passed without being walked.
pub fn entries<'a>(
    bytes: &'a [u8],
    args: &'a [u8],
) -> impl Iterator<Item = (&'a [u8], MetadataValue<'a>)> + Clone + use<'a> {
    let mut reader = Reader { rest: bytes };
    (0..reader.map().unwrap_or(0)).map_while(move |_| {
        let key = reader.key().ok()?;
        let known = Some(args).filter(|args| key == b".args" && !args.is_empty());
        match known.and_then(|args| reader.rest.strip_prefix(args)) {
            Some(rest) => {
                Some((key, MetadataValue(&std::mem::replace(&mut reader.rest, rest)[..args.len()])))
            }
            None => Some((key, next(&mut reader)?)),
        }
    })
}
