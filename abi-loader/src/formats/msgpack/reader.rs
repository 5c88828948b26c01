//! MessagePack, read in place. Nothing here recurses or allocates.

use rmp::Marker;

/// What was expected, and how many bytes of the note were left there.
#[derive(Debug, Clone, Copy)]
pub struct Fault {
    pub expected: &'static str,
    pub remaining: usize,
}

pub type Read<T> = Result<T, Fault>;

/// Copied in and out of the rare paths, so that the usual ones keep it in registers.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rest: &'a [u8],
}

/// The start of a value: all of a scalar, or the length of what follows.
enum Head {
    Unsigned(u64),
    Str(u32),
    Array(u32),
    Map(u32),
    /// Anything else, with this many more bytes.
    Other(u64),
}

impl<'a> Reader<'a> {
    #[cold]
    pub fn fault(self, expected: &'static str) -> Fault {
        Fault { expected, remaining: self.rest.len() }
    }

    /// A map's key. One that is no string is empty.
    #[inline(always)]
    pub fn key(&mut self) -> Read<&'a [u8]> {
        match self.short_str() {
            Some(text) => Ok(text),
            None => Ok(self.str_or_skip()?.unwrap_or_default()),
        }
    }

    /// Passes the short string `text` if that is next. With a constant, this is a comparison or two.
    #[inline(always)]
    pub fn eat(&mut self, text: &[u8]) -> bool {
        let Some((next, rest)) = self.rest.split_at_checked(1 + text.len()) else { return false };
        let is_next = next[0] == 0xa0 + text.len() as u8 && next[1..] == *text;
        if is_next {
            self.rest = rest;
        }
        is_next
    }

    #[inline(always)]
    pub fn short_str(&mut self) -> Option<&'a [u8]> {
        let [marker @ 0xa0..=0xbf, rest @ ..] = self.rest else { return None };
        let (text, rest) = rest.split_at_checked(usize::from(marker & 0x1f))?;
        self.rest = rest;
        Some(text)
    }

    #[inline(always)]
    pub fn str(&mut self) -> Read<&'a [u8]> {
        let start = *self;
        // A mangled name is seldom short.
        let (length, rest) = match self.rest {
            [0xd9, length, rest @ ..] => ((*length).into(), rest),
            [0xda, high, low, rest @ ..] => (u16::from_be_bytes([*high, *low]).into(), rest),
            [marker @ 0xa0..=0xbf, rest @ ..] => (usize::from(marker & 0x1f), rest),
            _ => return self.str_or_skip()?.ok_or_else(|| start.fault("a string")),
        };
        let text;
        (text, self.rest) = rest.split_at_checked(length).ok_or_else(|| start.fault(MORE))?;
        Ok(text)
    }

    /// A string, or `None` after skipping any other value.
    #[inline(always)]
    fn str_or_skip(&mut self) -> Read<Option<&'a [u8]>> {
        match self.head()? {
            (Head::Str(length), after) => {
                let split = after.rest.split_at_checked(length as usize);
                let (text, rest) = split.ok_or_else(|| self.fault(MORE))?;
                self.rest = rest;
                Ok(Some(text))
            }
            _ => self.skip().map(|()| None),
        }
    }

    #[inline(always)]
    pub fn u32(&mut self) -> Read<u32> {
        if let Some(value) = self.small() {
            return Ok(value.into());
        }
        let (value, after) = self.unsigned(u32::MAX.into(), "an integer from 0 to 2^32 - 1")?;
        *self = after;
        Ok(value as u32)
    }

    /// An unsigned integer, or a boolean as 0 or 1: LLVM writes flags both ways.
    #[inline(always)]
    pub fn figure(&mut self) -> Read<u64> {
        if let Some(value) = self.small() {
            return Ok(value.into());
        }
        let value;
        (value, *self) = match self.rest {
            [flag @ (0xc2 | 0xc3), rest @ ..] => ((flag & 1).into(), Self { rest }),
            _ => self.unsigned(u64::MAX, "an integer that is not negative, or a boolean")?,
        };
        Ok(value)
    }

    /// An unsigned integer that is written in at most 16 bits, as nearly all are.
    #[inline(always)]
    pub fn small(&mut self) -> Option<u16> {
        let (&marker, rest) = self.rest.split_first()?;
        let value;
        (value, self.rest) = match marker {
            ..=0x7f => (marker.into(), rest),
            0xcc => rest.split_first().map(|(&value, rest)| (value.into(), rest))?,
            0xcd => rest.split_first_chunk().map(|(&be, rest)| (u16::from_be_bytes(be), rest))?,
            _ => return None,
        };
        Some(value)
    }

    #[cold]
    fn unsigned(self, max: u64, expected: &'static str) -> Read<(u64, Self)> {
        match self.head()? {
            (Head::Unsigned(value), after) if value <= max => Ok((value, after)),
            _ => Err(self.fault(expected)),
        }
    }

    #[inline(always)]
    pub fn array(&mut self) -> Read<u32> {
        let (length, rest) = match self.rest {
            [marker @ 0x90..=0x9f, rest @ ..] => ((marker & 0xf).into(), rest),
            _ => match self.head()? {
                (Head::Array(length), after) => (length, after.rest),
                _ => return Err(self.fault("an array")),
            },
        };
        self.rest = rest;
        Ok(length)
    }

    #[inline(always)]
    pub fn map(&mut self) -> Read<u32> {
        let (length, rest) = match self.rest {
            [marker @ 0x80..=0x8f, rest @ ..] => ((marker & 0xf).into(), rest),
            [0xde, 0, length, rest @ ..] => ((*length).into(), rest),
            _ => match self.head()? {
                (Head::Map(length), after) => (length, after.rest),
                _ => return Err(self.fault("a map")),
            },
        };
        self.rest = rest;
        Ok(length)
    }

    #[inline(always)]
    pub fn skip(&mut self) -> Read<()> {
        if self.small().is_none() && self.short_str().is_none() {
            *self = match self.rest {
                [0x92, 0..=0x7f, 0..=0x7f, rest @ ..] => Self { rest },
                _ => self.after_any()?,
            };
        }
        Ok(())
    }

    /// The reader after the next value. It counts the values left to skip and does not recurse, so
    /// nesting needs no limit.
    #[inline(never)]
    fn after_any(mut self) -> Read<Self> {
        let mut pending = 1u64;
        while pending > 0 {
            let (head, after) = self.head()?;
            let (values, bytes) = match head {
                Head::Unsigned(_) => (0, 0),
                Head::Str(length) => (0, length.into()),
                Head::Array(length) => (length.into(), 0),
                Head::Map(length) => (2 * u64::from(length), 0),
                Head::Other(bytes) => (0, bytes),
            };
            pending = pending - 1 + values;
            // Each value takes a byte at least, which also keeps `pending` small.
            if pending + bytes > after.rest.len() as u64 {
                return Err(self.fault(MORE));
            }
            self.rest = &after.rest[bytes as usize..];
        }
        Ok(self)
    }

    /// Any value's head, and the reader after it.
    #[inline]
    fn head(self) -> Read<(Head, Self)> {
        let [marker, rest @ ..] = self.rest else { return Err(self.fault(MORE)) };
        let mut rest = rest;
        let mut number = |size: usize| {
            let bytes;
            (bytes, rest) = rest.split_at_checked(size).ok_or_else(|| self.fault(MORE))?;
            Ok(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
        };
        let signed = |value: u64, size: u32| match value >> (8 * size - 1) {
            0 => Head::Unsigned(value),
            _ => Head::Other(0),
        };
        let head = match Marker::from_u8(*marker) {
            Marker::FixPos(value) => Head::Unsigned(value.into()),
            Marker::U8 => Head::Unsigned(number(1)?),
            Marker::U16 => Head::Unsigned(number(2)?),
            Marker::U32 => Head::Unsigned(number(4)?),
            Marker::U64 => Head::Unsigned(number(8)?),
            Marker::I8 => signed(number(1)?, 1),
            Marker::I16 => signed(number(2)?, 2),
            Marker::I32 => signed(number(4)?, 4),
            Marker::I64 => signed(number(8)?, 8),
            Marker::FixStr(length) => Head::Str(length.into()),
            Marker::Str8 => Head::Str(number(1)? as u32),
            Marker::Str16 => Head::Str(number(2)? as u32),
            Marker::Str32 => Head::Str(number(4)? as u32),
            Marker::FixArray(length) => Head::Array(length.into()),
            Marker::Array16 => Head::Array(number(2)? as u32),
            Marker::Array32 => Head::Array(number(4)? as u32),
            Marker::FixMap(length) => Head::Map(length.into()),
            Marker::Map16 => Head::Map(number(2)? as u32),
            Marker::Map32 => Head::Map(number(4)? as u32),
            Marker::FixNeg(_) | Marker::Null | Marker::True | Marker::False => Head::Other(0),
            Marker::F32 => Head::Other(4),
            Marker::F64 => Head::Other(8),
            Marker::Bin8 => Head::Other(number(1)?),
            Marker::Bin16 => Head::Other(number(2)?),
            Marker::Bin32 => Head::Other(number(4)?),
            Marker::FixExt1 => Head::Other(2),
            Marker::FixExt2 => Head::Other(3),
            Marker::FixExt4 => Head::Other(5),
            Marker::FixExt8 => Head::Other(9),
            Marker::FixExt16 => Head::Other(17),
            Marker::Ext8 => Head::Other(number(1)? + 1),
            Marker::Ext16 => Head::Other(number(2)? + 1),
            Marker::Ext32 => Head::Other(number(4)? + 1),
            Marker::Reserved => return Err(self.fault("a MessagePack value")),
        };
        Ok((head, Self { rest }))
    }
}

/// Reads a map with `$read`, which takes each `$key` and must pass its value. Keys that come in the `$usual`
/// order are constants there, so nothing is looked up for them: 30% faster. Any others follow.
macro_rules! read_map {
    ($reader:ident, [$($usual:literal),+ $(,)?], |$key:ident| $read:expr) => {
        let mut left = $reader.map()?;
        $(if left > 0 && $reader.eat($usual) {
            let $key: &[u8] = $usual;
            left -= 1;
            $read
        })+
        for _ in 0..left {
            let $key = $reader.key()?;
            $read
        }
    };
}
pub(crate) use read_map;

const MORE: &str = "more bytes than the note has";
