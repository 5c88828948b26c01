//! Any bytes as a file.
#![no_main]

use amdgpu_abi_loader::Binary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let printable = |text: String| assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
    let binary = match Binary::parse(bytes) {
        Ok(binary) => binary,
        Err(error) => return printable(error.to_string()),
    };
    binary.errors().iter().for_each(|error| printable(error.to_string()));
    if let Err(error) = binary.select(&"gfx90a:xnack-".parse().unwrap()) {
        printable(error.to_string());
    }
    for image in binary.images() {
        assert!(image.location().file_offset() < bytes.len());
        printable(image.parse().map_or_else(|e| e.to_string(), |o| o.target().to_string()));
    }
});
