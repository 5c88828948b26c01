//! MessagePack, read in place. Nothing here recurses or allocates.

use std::hint::cold_path;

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

/// Declares the keys of a map that matter, and `read`, which gives `None` for any other. Those after
/// `ignored` are only common, and are passed faster for being known.
macro_rules! keys {
    ($name:ident { $($key:ident = $text:literal,)+ } $(ignored $($other:literal)+)?) => {
        #[derive(Clone, Copy)]
        enum $name { $($key,)+ }

        impl $name {
            #[inline(always)]
            fn read(reader: &mut Reader) -> Read<Option<Self>> {
                // Each test is a few wide comparisons with constants. And since the length is a
                // constant too, where the next value starts does not wait for a load.
                if let Some(window) = reader.rest.first_chunk() {
                    $(if reader.eat(window, $text) { return Ok(Some(Self::$key)); })+
                    $($(if reader.eat(window, $other) { return Ok(None); })+)?
                    if reader.short_str().is_some() {
                        return Ok(None);
                    }
                }
                // The note's last bytes, or a key that is spelled with a longer marker.
                std::hint::cold_path();
                let text = reader.str_or_skip()?;
                let known: &[(&str, Self)] = &[$(($text, Self::$key)),+];
                Ok(known.iter().find(|key| Some(key.0.as_bytes()) == text).map(|key| key.1))
            }
        }
    };
}
pub(super) use keys;

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn fault(&self, expected: &'static str) -> Fault {
        cold_path();
        Fault { expected, remaining: self.rest.len() }
    }

    /// Takes `text` if `window`, the next bytes, starts with it in its shortest form.
    #[inline(always)]
    pub fn eat(&mut self, window: &[u8; 32], text: &str) -> bool {
        let (size, mut encoded) = (1 + text.len(), [0; 32]);
        encoded[0] = Marker::FixStr(text.len() as u8).to_u8();
        encoded[1..size].copy_from_slice(text.as_bytes());
        // By words, since a comparison of slices would become a call to memcmp.
        let word = |bytes: &[u8; 32], index: usize| u64::from_le_bytes(bytes.as_chunks().0[index]);
        let mut found = window[0] == encoded[0];
        for index in 0..size.div_ceil(8) {
            let beyond = 8 * (8 * index + 8).saturating_sub(size);
            found = found && (word(window, index) ^ word(&encoded, index)) << beyond == 0;
        }
        if found {
            self.rest = &self.rest[size..];
        }
        found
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
        if let [0xd9, length, rest @ ..] = self.rest
            && let Some((text, rest)) = rest.split_at_checked((*length).into())
        {
            self.rest = rest;
            return Ok(text);
        }
        match self.short_str() {
            Some(text) => Ok(text),
            None => self.str_or_skip()?.ok_or_else(|| start.fault("a string")),
        }
    }

    /// A string, or `None` after skipping any other value.
    #[inline(always)]
    pub fn str_or_skip(&mut self) -> Read<Option<&'a [u8]>> {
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
        let (value, rest) = match self.rest {
            [value @ 0..=0x7f, rest @ ..] => ((*value).into(), rest),
            [0xcc, value, rest @ ..] => ((*value).into(), rest),
            [0xcd, high, low, rest @ ..] => (u16::from_be_bytes([*high, *low]).into(), rest),
            _ => match self.head()? {
                (Head::Unsigned(value @ ..=0xffff_ffff), after) => (value as u32, after.rest),
                _ => return Err(self.fault("an integer from 0 to 2^32 - 1")),
            },
        };
        self.rest = rest;
        Ok(value)
    }

    /// LLVM writes some flags as booleans and others as integers.
    #[inline(always)]
    pub fn flag(&mut self) -> Read<bool> {
        let (value, rest) = match self.rest {
            [0xc2 | 0, rest @ ..] => (false, rest),
            [0xc3 | 1, rest @ ..] => (true, rest),
            _ => match self.head()? {
                (Head::Unsigned(value), after) => (value != 0, after.rest),
                _ => return Err(self.fault("a boolean")),
            },
        };
        self.rest = rest;
        Ok(value)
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
        match self.rest {
            [0..=0x7f | 0xc2 | 0xc3, rest @ ..] | [0x92, 0..=0x7f, 0..=0x7f, rest @ ..] => {
                self.rest = rest;
            }
            [0xcc, _, rest @ ..] | [0xcd, _, _, rest @ ..] => self.rest = rest,
            _ => {
                if self.short_str().is_none() {
                    *self = self.after_any()?;
                }
            }
        }
        Ok(())
    }

    /// Counts the values still to pass, so depth costs nothing and needs no limit.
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
        let mut number = |size: usize| match rest.split_off(..size) {
            Some(bytes) => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))),
            None => Err(self.fault(MORE)),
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

const MORE: &str = "more bytes than the note has";
