//! Every container, and the choice of code for a device.

use crate::common::{self, bundle, compressed, contents, fixture};
use amdgpu_abi_loader::{
    CodeObject, ErrorKind, Image, Listing, Location, Module, Options, Target, Walk,
};

const HIP: &str = "v6 saxpy report clear _ZN4demo5stageIfEEvPT_i deep";

#[track_caller]
fn check(name: &str, expected: &[&str]) {
    assert_eq!(contents(&fixture(name)), expected);
}

#[test]
fn bare_code_objects() {
    check("v3.o", &["gfx906:sramecc-:xnack+ v3 copy tiled"]);
    check("v4.o", &["gfx90a v4 copy tiled"]);
    check("v5.o", &["gfx803 v5 copy tiled"]);
    check("v6.o", &["gfx1100 v6 copy tiled"]);
    check("no-kernels.o", &["gfx90a v6"]);
    check("llvm23-target-name.o", &["gfx942 v6 k"]);
    check("new-processor.o", &["gfx9999 v6 copy tiled"]);
}

#[test]
fn the_kernels_of_every_note_are_found() {
    for name in ["two-notes.co", "no-sections.co"] {
        check(name, &["gfx1100 v6 copy tiled short_block one_int few_groups"]);
    }
}

#[test]
fn bundles_in_host_files() {
    let (hip, other) = (
        [format!("gfx1100 {HIP}"), format!("gfx90a {HIP}")],
        ["gfx1100 v6 other", "gfx90a v6 other"],
    );
    check("hip-host.o", &[&hip[0], &hip[1]]);
    check("library.so", &[&hip[0], &hip[1], other[0], other[1]]);
    check("archive.a", &[other[0], other[1], "gfx90a v4 copy tiled"]);
    for name in ["bundle.bin", "ccob-v2-zstd.o", "ccob-v3-zstd.o"] {
        check(name, &other);
    }
    for name in ["windows.obj", "windows.dll"] {
        check(name, &other[1..]);
    }
}

#[test]
fn compressed_bundles_end_where_their_version_says() {
    let names = ["ccob-v1-zlib.bin", "ccob-v1-zstd.bin", "ccob-v2-zlib.bin", "ccob-v3-zlib.bin"];
    let each = ["gfx90a v6 tiny", "gfx90a v6 k1", "gfx90a v6 tiny", "gfx90a v6 tiny"];
    for gap in [0, 1, 4096] {
        assert_eq!(contents(&names.map(fixture).join(&vec![0; gap][..])), each);
    }
}

#[test]
fn offload_binaries() {
    check("offload-binary-v2.bin", &["gfx90a v6 k1", "gfx90a v6 k2"]);
    let [line] = &contents(&fixture("openmp.so"))[..] else { panic!("expected one code object") };
    assert!(line.starts_with("gfx90a v6 __omp_offloading_"), "{line}");
}

#[test]
fn any_nesting() {
    let inner = bundle(1, &fixture("archive.a"));
    let bytes = bundle(1, &compressed(&inner, inner.len()));
    assert_eq!(contents(&bytes), contents(&fixture("archive.a")));
    // It compresses past the ratio that the first buffer allows for.
    let padded = [inner, vec![0; 1 << 22]].concat();
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    std::io::Write::write_all(&mut zlib, &padded).unwrap();
    let header =
        [&b"CCOB\x01\0\0\0"[..], &(padded.len() as u32).to_le_bytes(), &common::hash(&padded)]
            .concat();
    assert_eq!(contents(&[header, zlib.finish().unwrap()].concat()), contents(&bytes));
    assert_eq!(contents(&compressed(&padded, padded.len())), contents(&bytes));
}

#[test]
fn plain_images_are_borrowed() {
    let bytes = fixture("library.so");
    let image = &common::images(&bytes)[0];
    assert_eq!(image.bytes().as_ptr(), bytes[image.location().file_offset()..].as_ptr());
    assert!(
        image
            .location()
            .to_string()
            .starts_with("section .hip_fatbin at 0x1000 > bundle at 0x0 > entry hipv4-")
    );
}

#[test]
fn what_cannot_be_launched_is_named_for_what_it_is() {
    let says = |name: &str, expected: &str| {
        let error = &common::errors(&fixture(name))[0];
        assert!(error.kind().is_unsupported() && error.to_string().contains(expected), "{error}");
    };
    says("bitcode.o", "not linked yet");
    says("bitcode-sections.o", "not linked yet");
    says("kpack.o", "split by kpack");
    says("v2.o", "code object version 2 is too old; supported versions are 3, 4, 5");
    says("future.o", "code object version 42 is newer than this release knows");
    assert_eq!(*common::errors(b"!<arch>\n")[0].kind(), ErrorKind::NoCode);
    assert_eq!(*common::errors(b"")[0].kind(), ErrorKind::Unrecognised);
    assert!(CodeObject::parse(&fixture("bundle.bin")).unwrap_err().to_string().contains("Module"));
}

#[test]
fn one_such_entry_does_not_hide_the_others() {
    let bytes = fixture("mixed.bin");
    let (images, errors) = common::listed(&Options::new().borrow(&bytes));
    assert_eq!((images.len(), errors.len()), (1, 3));
    assert!(errors[1].to_string().contains("entry hipv4-amdgcn-amd-amdhsa--gfx906 at 0x"));
}

/// The targets of the code that a module takes, which must be the code that a walk takes.
fn select(bytes: &[u8], device: &str) -> String {
    let (targets, files) = ([device.parse().unwrap()], [Options::new().borrow(bytes)]);
    let module = match Module::new(&files[0], &targets[0]) {
        Ok(module) => module,
        Err(error) => return error.to_string(),
    };
    let images = || module.objects().iter().map(|parsed| parsed.image());
    let walk = Walk { targets: &targets, only_chosen: true, ..Walk::default() };
    let compare =
        |listing: Listing<Location>| match listing.objects.iter().eq(images().map(Image::location))
        {
            true => Ok(()),
            false => Err(listing.objects),
        };
    walk.run(&files, |image, _| image.location().clone(), compare).unwrap();
    images().map(|image| image.target().to_string()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_most_specific_code_is_chosen() {
    let all = fixture("targets.bin");
    assert_eq!(select(&all, "gfx1200"), "gfx1200");
    assert_eq!(select(&all, "gfx1201"), "gfx12-generic");
    assert_eq!(select(&all, "gfx90a:xnack-"), "gfx90a");
    assert_eq!(select(&all, "gfx90a"), "gfx90a");
    assert_eq!(select(&all, "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack+"), "gfx90a:xnack+");
    assert_eq!(select(&fixture("v5.o"), "fiji"), "gfx803");
    assert_eq!(select(&fixture("new-processor.o"), "gfx9999"), "gfx9999");
    // One from each translation unit.
    assert_eq!(select(&fixture("library.so"), "gfx1100"), "gfx1100 gfx1100");
    assert_eq!(
        select(&[fixture("xnack-only.bin"), all].concat(), "gfx1200"),
        "gfx12-generic gfx1200"
    );
}

#[test]
fn xnack_is_always_on_for_gfx125x_and_generic_code_needs_a_version() {
    let built = |flags: u32| {
        let mut bytes = fixture("v6.o");
        bytes[48..52].copy_from_slice(&flags.to_le_bytes());
        bytes
    };
    for xnack in [0x100, 0x300] {
        assert_eq!(select(&built(0x449 | xnack), "gfx1250:sramecc+"), "gfx1250");
        assert_eq!(select(&built(0x0100_045b | xnack), "gfx1251"), "gfx12-5-generic");
    }
    assert!(select(&built(0x649), "gfx1250").contains("it needs xnack-"));
    assert!(select(&built(0x55b), "gfx1251").contains("generic version 0, and the device needs 1"));
}

#[test]
fn a_machine_number_of_zero_runs_nowhere() {
    let mut image = common::built("gfx90a", "k");
    image[48] = 0;
    assert!(select(&bundle(1, &image), "gfx90a").starts_with("no code object runs"));
}

#[test]
fn the_nearest_target_is_of_the_devices_family() {
    let bytes = common::unit("gfx906 gfx1010 gfx1030 gfx1100 gfx1102 gfx942", "k");
    let nearest = |device: &str| {
        let error = Module::from_bytes(&bytes, &device.parse().unwrap()).unwrap_err();
        error.no_match().unwrap().nearest().map_or("none".into(), Target::to_string)
    };
    let devices =
        ["gfx1036", "gfx1103", "gfx1151", "gfx950", "gfx908", "gfx1104", "gfx1201", "gfx803"];
    assert_eq!(
        devices.map(nearest),
        ["gfx1030", "gfx1102", "gfx1102", "gfx942", "gfx906", "gfx1102", "none", "none"]
    );
}

#[test]
fn targets_sort_by_generation() {
    let sorted = "gfx803 gfx906 gfx90a gfx90a:xnack- gfx90a:xnack+ gfx9-generic gfx942 gfx1030 gfx1100 gfx11-generic gfx1200";
    let mut targets: Vec<Target> = sorted.rsplit(' ').map(|id| id.parse().unwrap()).collect();
    targets.sort();
    assert_eq!(targets.iter().map(Target::to_string).collect::<Vec<_>>().join(" "), sorted);
}

#[test]
fn when_nothing_fits_each_candidate_says_why() {
    assert_eq!(
        select(&fixture("xnack-only.bin"), "gfx90a:xnack-"),
        "no code object runs on gfx90a:xnack-; the nearest of its family is gfx90a:xnack+
  gfx90a:xnack+: it needs xnack+, and the device has xnack-
  gfx12-generic: it is for another processor"
    );
    assert!(
        select(&fixture("xnack-only.bin"), "gfx90a").contains("the device does not state xnack")
    );
    assert!(select(&fixture("mixed.bin"), "gfx900").contains("not linked yet"));
    for bad in
        ["", "gfx90a:xnack", "gfx90a:xnack+:xnack-", "gfx90a:fast+", "gfx90a+xnack", "gfx 90a"]
    {
        assert!(bad.parse::<Target>().is_err(), "{bad}");
    }
}

#[test]
fn selecting_parses_no_other_metadata() {
    let broken = bundle(1, &common::code_object(b"\xc1"));
    let bytes = [broken, fixture("targets.bin")].concat();
    assert_eq!(common::errors(&bytes).len(), 1);
    assert_eq!(select(&bytes, "gfx1200"), "gfx1200");
}
