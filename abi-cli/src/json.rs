//! JSON that is plain ASCII, since it may reach a terminal too.

use std::io::{self, Write};

use amdgpu_abi::KernelProperties;
use serde::{Serialize, ser::SerializeMap};
use serde_json::ser::Formatter;

struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // The serializer has already taken out everything below a space.
        if text.bytes().fold(0, u8::max) <= b'~' {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte @ ..=b'~') => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii))?)
}

/// Serializes what the function yields as a list, without collecting it first.
pub struct List<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Serializes each property under its name: a flag as a boolean, and three values as a list.
pub struct Properties<'a>(pub &'a KernelProperties);

impl Serialize for Properties<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        for property in KernelProperties::ALL {
            let values = || property.values(self.0);
            match values().next().unwrap_or(0) {
                _ if property.per_axis => map.serialize_entry(property.name, &List(values)),
                value if property.max == 1 => map.serialize_entry(property.name, &(value != 0)),
                value => map.serialize_entry(property.name, &value),
            }?;
        }
        map.end()
    }
}
