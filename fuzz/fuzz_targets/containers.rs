//! Any bytes as a file: every container, the search through data, and the choice for a device.
#![no_main]

use amdgpu_abi_loader::{Binary, Module, Options};

fn printable(text: impl ToString) {
    assert!(!text.to_string().contains(|c: char| c.is_control() && c != '\n'));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With hashes checked, no change to a compressed bundle would get past it.
    let file =
        Options::new().verify_hashes(false).max_bundle(1 << 20).max_total(1 << 22).borrow(bytes);
    let (mut images, mut is_damaged) = (0, false);
    file.walk(|found| match found {
        Ok(image) => {
            images += 1;
            assert!(image.location().file_offset() <= bytes.len());
            printable(image.location());
        }
        Err(error) => {
            is_damaged |= !error.kind().is_unsupported();
            printable(error);
        }
    });
    // A part is never the whole.
    let whole = Binary::new(&file).ok().map(|binary| binary.images().len());
    assert_eq!(whole, (images > 0 && !is_damaged).then_some(images));

    match Module::new(&file, &"gfx90a:xnack-".parse().unwrap()) {
        Ok(module) => {
            printable(module.coverage());
            for kernel in module.kernels().chain(module.init_kernels()).take(64) {
                assert!(module.kernels_named(kernel.name_bytes()).next().is_some());
                module.kernel(kernel.name_bytes()).map_or_else(printable, drop);
            }
        }
        Err(error) => printable(error),
    }
});
