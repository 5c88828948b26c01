//! What some bytes are, by their start.

use super::elf;
use super::stream::Codec;
use super::{bundle, compressed, expand, kpack, offload};
use crate::error::ErrorKind;

/// How many bytes tell any format but tar.
pub const HEAD: usize = 128;
/// The size of a tar header.
pub const TAR_BLOCK: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    CodeObject,
    Bundle,
    Compressed,
    OffloadBinary,
    Archive,
    Kpack,
    Zip,
    Tar,
    /// A whole file that is compressed.
    Stream(Codec),
    /// It starts with `#!`.
    Script,
    Elf,
    Bitcode,
    SpirV,
    /// It is packed by this program, whose format is not read, so it may hold anything.
    Opaque(&'static str),
    /// PE and COFF are among these, since it takes more than their start to be sure of them.
    Other,
}

impl Format {
    pub fn of(head: &[u8]) -> Self {
        match head {
            // It starts with a member's name, which may look like any magic.
            _ if has_tar_checksum(head) => Self::Tar,
            _ if elf::is_amdgpu(head) => Self::CodeObject,
            _ if head.starts_with(bundle::MAGIC) => Self::Bundle,
            _ if head.starts_with(compressed::MAGIC) => Self::Compressed,
            _ if head.starts_with(offload::MAGIC) => Self::OffloadBinary,
            _ if head.starts_with(kpack::MAGIC) => Self::Kpack,
            _ if expand::is_frame(head) => Self::Stream(Codec::Zstd),
            _ if head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n") => Self::Archive,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x7f, b'E', b'L', b'F', ..] => Self::Elf,
            [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => Self::Bitcode,
            [0x03, 0x02, 0x23, 0x07, ..] => Self::SpirV,
            [0x1f, 0x8b, 8, ..] => Self::Stream(Codec::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Stream(Codec::Xz),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::Stream(Codec::Bzip2),
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) => Self::Tar,
            [b'#', b'!', ..] => Self::Script,
            _ => (OPAQUE.iter().find(|(magic, _)| head.starts_with(magic)))
                .map_or(Self::Other, |(_, program)| Self::Opaque(program)),
        }
    }
}

const OPAQUE: [(&[u8], &str); 11] = [
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"\x02\x21\x4c\x18", "lz4"),
    (b"LZIP\x01", "lzip"),
    (b"\x89LZO\0", "lzop"),
    // It has no magic. These are the settings that it has by default.
    (b"\x5d\0\0\x80\0", "lzma"),
    (b"\x1f\x9d\x90", "compress"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "rar"),
    (b"\xed\xab\xee\xdb", "rpm"),
    (b"hsqs", "squashfs"),
    (b"MSCF\0\0\0\0", "cab"),
];

/// V7's tar has no magic, only the sum of the header's bytes, in which its own field counts as spaces.
fn has_tar_checksum(head: &[u8]) -> bool {
    let Some(header) = head.get(..TAR_BLOCK) else { return false };
    let sum = |bytes: &[u8]| bytes.iter().map(|&byte| u32::from(byte)).sum::<u32>();
    let field = &header[148..156];
    let digits = std::str::from_utf8(field).unwrap_or_default().trim_matches([' ', '\0']);
    u32::from_str_radix(digits, 8)
        .is_ok_and(|due| due == sum(header) - sum(field) + sum(&[b' '; 8]))
}

/// What `bytes` are, given that they are not a code object.
pub fn not_a_code_object(bytes: &[u8]) -> ErrorKind {
    match Format::of(bytes) {
        Format::Bitcode => ErrorKind::Bitcode,
        Format::SpirV => ErrorKind::Foreign("SPIR-V"),
        Format::Opaque(program) => ErrorKind::Compressed(program),
        Format::Other | Format::Script => ErrorKind::Unrecognised,
        _ => ErrorKind::Foreign("a container or a host file, for Module to open"),
    }
}
