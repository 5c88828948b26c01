//! What some bytes are, by their start.

use super::elf;
use super::{bundle, compressed, expand, kpack, offload};
use crate::error::ErrorKind;

/// How many bytes tell any format.
pub const HEAD: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    CodeObject,
    Bundle,
    Compressed,
    OffloadBinary,
    Archive,
    Kpack,
    Zip,
    Zstd,
    Elf,
    Bitcode,
    SpirV,
    /// It is compressed by this program, so it may hold anything.
    Opaque(&'static str),
    /// PE and COFF are among these, since it takes more than their start to be sure of them.
    Other,
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        match head {
            _ if elf::is_amdgpu(head) => Self::CodeObject,
            _ if head.starts_with(bundle::MAGIC) => Self::Bundle,
            _ if head.starts_with(compressed::MAGIC) => Self::Compressed,
            _ if head.starts_with(offload::MAGIC) => Self::OffloadBinary,
            _ if head.starts_with(kpack::MAGIC) => Self::Kpack,
            _ if expand::is_frame(head) => Self::Zstd,
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Self::Archive,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Bitcode,
            [0x03, 0x02, 0x23, 0x07, ..] => Self::SpirV,
            [0x1f, 0x8b, 8, ..] => Self::Opaque("gzip"),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Opaque("xz"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::Opaque("bzip2"),
            _ => Self::Other,
        }
    }
}

/// What `bytes` are, given that they are not a code object.
pub fn not_a_code_object(bytes: &[u8]) -> ErrorKind {
    match Format::of(bytes) {
        Format::Bitcode => ErrorKind::Bitcode,
        Format::SpirV => ErrorKind::Foreign("SPIR-V"),
        Format::Opaque(program) => ErrorKind::Compressed(program),
        Format::Other => ErrorKind::Unrecognised,
        _ => ErrorKind::Foreign("a container or a host file, for Module to open"),
    }
}
