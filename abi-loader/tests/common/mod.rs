//! Fixtures, and builders for files that no tool would write.
#![allow(dead_code, unused_imports, reason = "each test file uses a part")]

mod containers;
pub mod device;

use amdgpu_abi_loader::{Error, File, Image, Options, Walk};
pub use containers::*;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../abi-loader/tests/fixtures");

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{FIXTURES}/{name}")).unwrap()
}

/// Every code object in a file, and every error but those of members with nothing in them.
pub fn listed<'a>(file: &File<'a>) -> (Vec<Image<'a>>, Vec<Error>) {
    let (mut images, mut errors) = (Vec::new(), Vec::new());
    let walked = Walk::default().run(
        std::slice::from_ref(file),
        |image, _| image.clone(),
        |listing| {
            images.extend(listing.objects);
            errors.extend(listing.errors);
            Ok::<(), ()>(())
        },
    );
    assert!(walked.is_ok());
    errors.retain(|error| !error.location().is_in_member() || !error.kind().is_nothing());
    (images, errors)
}

pub fn images(bytes: &[u8]) -> Vec<Image<'_>> {
    listed(&Options::new().borrow(bytes)).0
}

pub fn errors(bytes: &[u8]) -> Vec<Error> {
    listed(&Options::new().borrow(bytes)).1
}

/// One line for each code object, as target, version and kernels, and then one for each error.
pub fn contents(bytes: &[u8]) -> Vec<String> {
    let line = |image: &Image| {
        let object = image.parse().unwrap();
        let names: String = object.kernels().iter().map(|k| format!(" {}", k.name())).collect();
        format!("{} v{}{names}", object.target(), object.version())
    };
    let (images, errors) = listed(&Options::new().borrow(bytes));
    images.iter().map(line).chain(errors.iter().map(|error| format!("error: {error}"))).collect()
}

pub fn words(numbers: &[usize]) -> Vec<u8> {
    numbers.iter().flat_map(|&number| (number as u64).to_le_bytes()).collect()
}

/// MessagePack for a string of up to 255 bytes.
pub fn text(text: &str) -> Vec<u8> {
    let head =
        if text.len() < 32 { vec![0xa0 + text.len() as u8] } else { vec![0xd9, text.len() as u8] };
    [&head, text.as_bytes()].concat()
}

pub fn number(number: usize) -> Vec<u8> {
    [&[0xcf][..], &(number as u64).to_be_bytes()].concat()
}

pub fn list(items: &[Vec<u8>]) -> Vec<u8> {
    [&[0xdd][..], &(items.len() as u32).to_be_bytes(), &items.concat()].concat()
}

pub fn map(pairs: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let body: Vec<u8> =
        pairs.iter().flat_map(|(key, value)| [text(key), value.clone()].concat()).collect();
    match pairs.len() {
        count @ ..16 => [&[0x80 + count as u8][..], &body].concat(),
        count => [&[0xdf][..], &(count as u32).to_be_bytes(), &body].concat(),
    }
}

/// A version 6 code object for `target`, with a kernel for each word of `kernels`. A word is a name,
/// and may end in a colon and the size of the kernel's one argument, or in `:init` or `:fini`.
pub fn built(target: &str, kernels: &str) -> Vec<u8> {
    let kernel = |word: &str| {
        let (name, more) = word.split_once(':').unwrap_or((word, "8"));
        let size = number(more.parse().unwrap_or(8));
        let argument = map(&[
            (".offset", number(0)),
            (".size", size.clone()),
            (".value_kind", text("by_value")),
        ]);
        let (symbol, args) = (text(&format!("{name}.kd")), list(&[argument]));
        map(&[
            (".name", text(name)),
            (".symbol", symbol),
            (".kind", text(more)),
            (".kernarg_segment_size", size),
            (".args", args),
        ])
    };
    let kernels: Vec<_> = kernels.split_whitespace().map(kernel).collect();
    let mut bytes = code_object(&map(&[("amdhsa.kernels", list(&kernels))]));
    let (processor, xnack) = match target.split_once(":xnack") {
        Some((processor, sign)) => (processor, if sign == "+" { 3 } else { 2 }),
        None => (target, 1),
    };
    let machine = amdgpu_abi::Processor::from_name(processor).unwrap().elf;
    bytes[8] = 4;
    bytes[48..52].copy_from_slice(&[machine, xnack, 0, processor.ends_with("generic").into()]);
    bytes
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
