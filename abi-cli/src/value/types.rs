//! What the metadata says of an explicit argument's type.

use std::fmt;

use amdgpu_abi_loader::Argument;

use super::float::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Integer {
        size: usize,
        is_signed: bool,
    },
    Float(Format),
    /// An address, or the handle of an image, a sampler, a pipe or a queue.
    Pointer,
    /// A struct, a union or a vector, which no one number stands for.
    Aggregate,
}

impl Type {
    /// HIP's metadata has no type for an argument by value, and OpenCL's may name only a typedef.
    pub fn of(argument: &Argument) -> Option<Self> {
        if argument.value_kind() != "by_value" {
            return Some(Self::Pointer);
        }
        // Older compilers and hand-written code have `.value_type`, which for a vector is its element's.
        let value_type = || std::str::from_utf8(argument.get(".value_type")?.text()?).ok();
        let named = argument.type_name().and_then(|name| Self::named(&name));
        named.or_else(|| Self::named(value_type()?))
    }

    /// A type by its name in OpenCL C or C, or in `.value_type`.
    pub fn named(name: &str) -> Option<Self> {
        let words = name.split_whitespace().filter(|word| !matches!(*word, "const" | "volatile"));
        let name = words.collect::<Vec<_>>().join(" ");
        let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_vector = Self::scalar(element).is_some() || name.contains("vector_type");
        let is_record = matches!(name.split(' ').next(), Some("struct" | "union"));
        Self::scalar(&name).or((is_vector || is_record).then_some(Self::Aggregate))
    }

    fn scalar(name: &str) -> Option<Self> {
        let signed = |size| Self::Integer { size, is_signed: true };
        let unsigned = |size| Self::Integer { size, is_signed: false };
        Some(match name {
            "bool" | "_Bool" => Self::Bool,
            "half" | "_Float16" | "__half" | "f16" => Self::Float(Format::HALF),
            "bfloat16" | "__bf16" | "bf16" => Self::Float(Format::BFLOAT16),
            "float" | "f32" => Self::Float(Format::SINGLE),
            "double" | "f64" => Self::Float(Format::DOUBLE),
            "char" | "signed char" | "int8_t" | "i8" => signed(1),
            "short" | "int16_t" | "i16" => signed(2),
            "int" | "int32_t" | "i32" => signed(4),
            "long" | "long long" | "ptrdiff_t" | "intptr_t" | "int64_t" | "i64" => signed(8),
            "uchar" | "unsigned char" | "uint8_t" | "u8" => unsigned(1),
            "ushort" | "unsigned short" | "uint16_t" | "u16" => unsigned(2),
            "uint" | "unsigned" | "unsigned int" | "uint32_t" | "u32" => unsigned(4),
            "ulong" | "unsigned long" | "unsigned long long" => unsigned(8),
            "size_t" | "uintptr_t" | "uint64_t" | "u64" => unsigned(8),
            _ if name.ends_with('*') => Self::Pointer,
            _ => return None,
        })
    }

    /// Its bytes, if they follow from the type alone.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::Integer { size, .. } | Self::Float(Format { size, .. }) => Some(size),
            Self::Pointer | Self::Aggregate => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("a bool"),
            Self::Integer { size, is_signed } => {
                let sort = if *is_signed { "a signed" } else { "an unsigned" };
                write!(f, "{sort} {}-bit integer", 8 * size)
            }
            Self::Float(format) => write!(f, "a {}", format.name),
            Self::Pointer => f.write_str("a pointer"),
            Self::Aggregate => f.write_str("a struct or a vector"),
        }
    }
}
