//! Any bytes as a package. A tar file must hold the same whether it is plain, or compressed and read in
//! passes. `fuzz/seeds` writes packages to start from.
#![no_main]

use amdgpu_abi_loader::{ErrorKind, Module, Options, Walk};

/// A compressed tar file that is larger than this is read in passes.
const MAX_BUNDLE: u64 = 16 << 10;

fn printable(text: impl ToString) {
    assert!(!text.to_string().contains(|c: char| c.is_control() && c != '\n'));
}

/// Without this, no change to a header would get past its checksum.
fn mend_checksums(tar: &mut [u8]) {
    for header in tar.chunks_exact_mut(512).filter(|block| &block[257..262] == b"ustar") {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().map(|&byte| u32::from(byte)).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
}

/// The name of a file, and a code object in it.
type Found = (String, Vec<u8>);

/// Each code object, and whether anything is damaged. It is `None` past a limit.
fn read(bytes: &[u8]) -> Option<(Vec<Found>, bool)> {
    let options = Options::new().verify_hashes(false).max_bundle(MAX_BUNDLE).max_total(1 << 20);
    let (files, mut found, mut errors) = ([options.borrow(bytes)], Vec::new(), Vec::new());
    Module::new(&files[0], &"gfx90a:xnack-".parse().unwrap()).map_or_else(printable, drop);
    let walked = Walk::default().run(
        &files,
        |image, _| (image.location().file().to_owned(), image.bytes().to_vec()),
        |listing| {
            found.extend(listing.objects);
            errors.extend(listing.errors.into_iter().filter(|error| !error.kind().is_nothing()));
            Ok::<(), ()>(())
        },
    );
    assert!(walked.is_ok());
    errors.iter().for_each(printable);
    assert!(!errors.iter().any(|error| error.to_string().ends_with("has been read already")));
    let is_limited = errors.iter().any(|error| matches!(error.kind(), ErrorKind::Limit(_)));
    (!is_limited).then_some((found, !errors.is_empty()))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    mend_checksums(&mut bytes);
    let plain = read(&bytes);
    if bytes.len() >= 512 && &bytes[257..262] == b"ustar" {
        let compressed = read(&zstd::bulk::compress(&bytes, 1).unwrap());
        assert!(plain.zip(compressed).is_none_or(|(plain, compressed)| plain == compressed));
    }
});
