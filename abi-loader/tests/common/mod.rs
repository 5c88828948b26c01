//! Fixtures, and builders for files that no tool would write.
#![allow(dead_code, reason = "each test file uses a part")]

use amdgpu_abi_loader::walk;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

/// One line for each code object, as target, version and kernels, and one for each error.
pub fn contents(bytes: &[u8]) -> Vec<String> {
    let mut lines = Vec::new();
    walk(bytes, |image| {
        let line = image.and_then(|image| {
            let object = image.parse()?;
            let names: String = object.kernels().iter().map(|k| format!(" {}", k.name())).collect();
            Ok(format!("{} v{}{names}", object.target(), object.version()))
        });
        lines.push(line.unwrap_or_else(|error| format!("error: {error}")));
    });
    lines
}

pub fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect()
}

/// A bundle whose `count` entries all point at the one `image`.
pub fn bundle(count: usize, image: &[u8]) -> Vec<u8> {
    let id = b"hip-amdgcn-amd-amdhsa--gfx90a";
    let start = 32 + count * (24 + id.len());
    let entry = [&words(&[start, image.len(), id.len()])[..], id].concat();
    [b"__CLANG_OFFLOAD_BUNDLE__", &words(&[count])[..], &entry.repeat(count), image].concat()
}

/// A version 3 zstd bundle that claims to expand to `claimed` bytes.
pub fn compressed(plain: &[u8], claimed: usize) -> Vec<u8> {
    let payload = zstd::bulk::compress(plain, 1).unwrap();
    [b"CCOB\x03\0\x01\0", &words(&[32 + payload.len(), claimed, 0])[..], &payload].concat()
}

/// A version 5 code object for gfx90a with one segment, which holds `metadata` as its note.
pub fn code_object(metadata: &[u8]) -> Vec<u8> {
    let sizes = [7, metadata.len() as u32, 32].map(u32::to_le_bytes).concat();
    let note = [&sizes[..], b"AMDGPU\0\0", metadata, &[0; 3][..metadata.len().wrapping_neg() % 4]]
        .concat();
    [
        &b"\x7fELF\x02\x01\x01\x40\x03\0\0\0\0\0\0\0\x03\0\xe0\0\x01\0\0\0"[..],
        &words(&[0, 64, 0]),
        b"\x3f\x05\0\0\x40\0\x38\0\x01\0\x40\0\0\0\0\0",
        &words(&[4, 120, 0, 0, note.len(), note.len(), 4]),
        &note,
    ]
    .concat()
}
