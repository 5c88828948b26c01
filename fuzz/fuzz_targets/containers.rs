//! Any bytes as a file: every container, the search through data, and the choice for a device.
#![no_main]

use amdgpu_abi_loader::{Module, Options, Walk};

fn printable(text: impl ToString) {
    assert!(!text.to_string().contains(|c: char| c.is_control() && c != '\n'));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With hashes checked, no change to a compressed bundle would get past it.
    let file =
        Options::new().verify_hashes(false).max_bundle(1 << 20).max_total(1 << 22).borrow(bytes);
    let (files, targets) = ([file], ["gfx90a:xnack-".parse().unwrap()]);
    let (mut chosen, mut is_damaged) = (0, false);
    let walk = Walk { targets: &targets, only_chosen: true, ..Walk::default() };
    let walked = walk.run(
        &files,
        |image, _| printable(image.location()),
        |listing| {
            chosen += listing.objects.len();
            for error in listing.errors {
                is_damaged |= !error.kind().is_unsupported() && !error.kind().is_nothing();
                printable(error);
            }
            if listing.is_package { Err(()) } else { Ok(()) }
        },
    );

    match Module::new(&files[0], &targets[0]) {
        Ok(module) => {
            // A package is one file to a module, and many to a walk.
            assert!(is_damaged || walked.is_err() || chosen == module.objects().len());
            printable(module.coverage());
            for kernel in module.kernels().chain(module.init_kernels()).take(64) {
                assert!(module.kernels_named(kernel.name_bytes()).next().is_some());
                module.kernel(kernel.name_bytes()).map_or_else(printable, drop);
            }
        }
        Err(error) => printable(error),
    }
});
