//! Why a code object will not load or launch.

use crate::common::{self, bundle, fixture};

fn findings(bytes: &[u8]) -> Vec<String> {
    let of_image = |image: &amdgpu_abi_loader::Image| {
        let found = image.check(&image.parse().unwrap());
        found
            .iter()
            .map(|f| {
                format!("{} {}: {}", if f.flaw.is_error() { "E" } else { "W" }, f.kernel, f.flaw)
            })
            .collect::<Vec<_>>()
    };
    common::images(bytes).iter().flat_map(of_image).collect()
}

#[test]
fn a_finding_names_its_kernel_if_it_has_one() {
    let bytes = fixture("unloadable.co");
    let found = amdgpu_abi_loader::CodeObject::parse(&bytes).unwrap().check();
    assert_eq!(found[0].to_string(), "undefined symbol cos");
    assert!(found.iter().any(|finding| finding.to_string().starts_with("kernel no_descriptor: ")));
}

/// Each finding starts with the expected text at its place.
#[track_caller]
fn check(bytes: &[u8], expected: &[&str]) {
    let found = findings(bytes);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| a.starts_with(b)),
        "{found:#?}"
    );
}

fn replaced(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[at..][..new.len()].copy_from_slice(new);
    bytes
}

const UNLINKED: &str = "W : it is not linked";

#[test]
fn what_compilers_link_has_no_findings() {
    for file in ["library.so", "units.so", "cluster.co", "windows.dll"] {
        check(&fixture(file), &[]);
    }
    for file in ["v3.o", "v4.o", "v5.o", "v6.o"] {
        check(&fixture(file), &[UNLINKED]);
    }
}

#[test]
fn what_is_odd_is_a_warning() {
    check(
        &fixture("oddities.o"),
        &[
            UNLINKED,
            "W : its metadata's amdhsa.version is 1.0, which is not that of code object version 6",
            "W v4_shaped: hidden_global_offset_x is at offset 8, where the spec has it at 48 (2 more differ)",
            "W overhang: the explicit arguments end at 16, past the 12-byte segment",
            "W hidden_first: hidden_block_count_x is at offset 0, where the spec has it at 8 (1 more differ)",
        ],
    );
    check(
        &fixture("attributes.o"),
        &[UNLINKED, "W short_block: listed past the end of the 64-byte segment"],
    );
    check(
        &fixture("descriptors.co"),
        &[
            "W more_lds: its descriptor has 32768 for .group_segment_fixed_size, and its metadata 0",
            "W more_else: its descriptor has 24 for .kernarg_segment_size, and its metadata 8",
            "W more_else: its descriptor has 1 for .uses_dynamic_stack, and its metadata 0",
        ],
    );
}

#[test]
fn symbols_and_limits() {
    check(
        &fixture("unloadable.co"),
        &[
            "E : undefined symbol cos",
            "E : the descriptor no_metadata.kd has no metadata",
            "W : its metadata's amdhsa.target is gfx906, and its ELF header says gfx90a",
            "E no_descriptor: it has no descriptor: the code object does not define its .symbol, no_descriptor.kd",
            "E much_lds: it can never be launched: a work-group needs more LDS",
            "E much_scratch: it can never be launched: a work-item needs more private memory",
            "W much_scratch: its descriptor has 0 for .private_segment_fixed_size",
            "E large_group: it can never be launched: a work-group has at most 1024",
            "W large_group: its .max_flat_workgroup_size of 2048",
            "W disagrees: its descriptor has 64 for .wavefront_size, and its metadata 32",
            "W disagrees: its descriptor has 8 for .vgpr_count, and its metadata 9",
        ],
    );
}

#[test]
fn headers_labels_and_keys() {
    let sound = fixture("cluster.co");
    check(
        &replaced(sound.clone(), b".wavefront_size", b".x"),
        &["E clustered: its metadata lacks the required key .wavefront_size"],
    );
    check(
        &replaced(sound.clone(), b"amdhsa.version", b"x"),
        &["E : its metadata lacks the required key amdhsa.version"],
    );
    check(
        &bundle(1, &sound),
        &["E : its bundle labels it gfx90a, and its ELF header says gfx1250"],
    );
    let mut generic = fixture("descriptors.co");
    generic[51] = 0;
    assert!(findings(&generic)[0].ends_with("generic code of generic version 0"));
}

#[test]
fn code_that_is_cut_off() {
    let bytes = fixture("no-sections.co");
    let object = amdgpu_abi_loader::CodeObject::parse(&bytes).unwrap();
    let code = object.kernel("copy").unwrap().code().unwrap();
    let found = findings(&bytes[..code.as_ptr().addr() - bytes.as_ptr().addr() + 4]);
    assert!(found[0].starts_with("E : it is truncated"), "{found:?}");

    let mut astray = fixture("cluster.co");
    let at = amdgpu_abi_loader::CodeObject::parse(&astray).unwrap().kernels()[0]
        .descriptor()
        .unwrap()
        .file_offset;
    astray[at + 16] += 4;
    check(&astray, &["E clustered: its entry is at"]);
    astray[at + 19] = 1;
    check(&astray, &["E clustered: its machine code is cut off"]);
}

#[test]
fn what_amds_loader_cannot_use_is_named() {
    check(&fixture("variables.co"), &[]);
    check(&fixture("stripped.co"), &["E : it is stripped of its .symtab"]);
    assert_eq!(
        findings(&fixture("no-sections.co"))[0],
        "E : it has no section headers, so AMD's loader refuses it"
    );

    // A symbol's type is in the low bits of the 4 bytes before its address and its size.
    let untyped = |address: Option<u64>, size: u64| {
        let mut bytes = fixture("variables.co");
        let tail = [address.unwrap().to_le_bytes(), size.to_le_bytes()].concat();
        let at = bytes.windows(16).position(|window| window == tail).unwrap();
        bytes[at - 4] &= 0xf0;
        bytes
    };
    let bytes = fixture("variables.co");
    let object = amdgpu_abi_loader::CodeObject::parse(&bytes).unwrap();
    let address = object.kernels()[0].descriptor().unwrap().address;
    check(&untyped(address, 64), &["E : the descriptor count.kd is no STT_OBJECT"]);
    let mut bytes = fixture("relocations.co");
    bytes[0x200 + 4 * 24 + 4] &= 0xf0;
    assert!(findings(&bytes)[0].starts_with("E : the symbol target is neither an STT_OBJECT"));

    let mut bytes = fixture("variables.co");
    bytes[56] = 0;
    let cause = "it has no loadable segment: its e_phnum is 0";
    assert!(findings(&bytes).iter().all(|found| found.contains(cause)), "{:?}", findings(&bytes));
    check(&bytes, &["E : ", "E count: "]);
}

#[test]
fn a_descriptor_against_itself() {
    // Its words from byte 44 on: rsrc3, rsrc1, rsrc2, and the properties with the preload.
    let with = |words: [u32; 4]| {
        let mut bytes = fixture("variables.co");
        let object = amdgpu_abi_loader::CodeObject::parse(&bytes).unwrap();
        let at = object.kernels()[0].descriptor().unwrap().file_offset;
        bytes[at + 44..at + 60].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        bytes
    };
    // The kernarg pointer, 13 preloaded dwords and three group ids, as clang 19 has them.
    let (group_ids, preload) = (7 << 7, 13 << 16 | 8);
    check(&with([0, 2 << 6, group_ids | 15 << 1, preload]), &[]);
    check(
        &with([0, 0, group_ids | 15 << 1, preload]),
        &["E count: its descriptor allocates 8 SGPRs, and its other fields need 18"],
    );
    check(
        &with([0, 2 << 6, 14 << 1, preload]),
        &["E count: its descriptor allocates 14 user SGPRs, and its other fields need 15"],
    );
    check(
        &with([2, 0, 2 << 1, 8]),
        &["E count: its descriptor allocates 8 VGPRs, and its other fields need 12"],
    );
}

#[test]
fn a_wrong_machine_is_named() {
    let mut bytes = fixture("variables.co");
    bytes[18] = 0;
    for file in [bundle(1, &bytes), bytes] {
        assert!(common::contents(&file)[0].ends_with("its e_machine is 0, not 224"));
    }
}
