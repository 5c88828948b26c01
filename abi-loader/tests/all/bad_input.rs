//! Any bytes get a result or an error that says where, within bounded time and memory.

use crate::common::{self, bundle, code_object, compressed, contents, fixture, text};
use amdgpu_abi::{Dispatch, Services};
use amdgpu_abi_loader::{CodeObject, Module, Options, limits};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

#[track_caller]
fn ends_with_error(bytes: &[u8], expected: &str) {
    let last = contents(bytes).pop().unwrap();
    assert!(last.starts_with("error: ") && last.contains(expected), "{last}");
    assert!(!last.contains(char::is_control), "{last:?}");
}

/// A note with one kernel of these keys and values.
fn note(pairs: &[(&[u8], &[u8])]) -> Vec<u8> {
    let body: Vec<u8> = pairs.iter().flat_map(|(key, value)| [*key, *value].concat()).collect();
    code_object(
        &[&[0x81][..], &text("amdhsa.kernels"), &[0x91, 0x80 + pairs.len() as u8], &body].concat(),
    )
}

#[test]
fn every_encoding_of_a_value_reads_alike() {
    let (name, size) = (text(".name"), text(".kernarg_segment_size"));
    let deep = [vec![0x91; 1 << 20], vec![0xc0]].concat();
    let others: [&[u8]; 6] = [
        b"\xcb12345678",
        b"\xc4\x02ab",
        b"\xd5\x01ab",
        b"\xc7\x01\x01a",
        b"\xde\0\x01\xff\xc3",
        &deep,
    ];
    for (other, nine) in others.iter().zip([
        &b"\x09"[..],
        b"\xcc\x09",
        b"\xd1\0\x09",
        b"\xce\0\0\0\x09",
        b"\xcf\0\0\0\0\0\0\0\x09",
        b"\xd0\x09",
    ]) {
        for key in [&name[..], b"\xd9\x05.name", b"\xdb\0\0\0\x05.name"] {
            let bytes = note(&[
                (&text(".other"), other),
                (key, b"\xda\0\x01k"),
                (other, other),
                (&size, nine),
            ]);
            assert_eq!(
                CodeObject::parse(&bytes).unwrap().kernel("k").unwrap().kernarg_segment_size(),
                9
            );
        }
    }
}

#[test]
fn metadata_errors_name_the_kernel_and_the_offset() {
    let (name, size, args) = (text(".name"), text(".kernarg_segment_size"), text(".args"));
    let named = text("k\x1b[2J");
    ends_with_error(
        &note(&[(&name, &named), (&size, b"\xff")]),
        "at offset 0xc0: metadata of kernel k\\x1b[2J: expected an integer",
    );
    ends_with_error(
        &note(&[(&args, b"\x91\x80"), (&name, &named)]),
        "kernel k\\x1b[2J: expected an argument with .offset",
    );
    ends_with_error(&note(&[(&size, b"\x08")]), "kernel 0: expected a .name");
    ends_with_error(&note(&[(&args, b"\xdd\xff\xff\xff\xff")]), "more bytes than the note has");
    ends_with_error(
        &code_object(b"\x81\xaeamdhsa.kernels\xdd\xff\xff\xff\xff"),
        "more bytes than the note has",
    );
}

#[test]
fn container_errors_say_where() {
    let object = fixture("v6.o");
    ends_with_error(
        &bundle(1, &object[..100]),
        "bundle at 0x0 > entry hip-amdgcn-amd-amdhsa--gfx90a at 0x55: at offset",
    );
    ends_with_error(&bundle(1, &object)[..200], "bundle at 0x0: at offset 0x20: an image of");
    ends_with_error(&[bundle(1, &object), b"\0\0junk".to_vec()].concat(), "expected a bundle");
    ends_with_error(b"CCOB\x09\0\0\0", "version 9");
    ends_with_error(&fixture("ccob-v1-zlib.bin")[..100], "cut short");
}

/// Found by fuzzing, in a nightly build that took the message's length, 26, for the plain size.
#[test]
fn a_corrupt_stream_is_not_taken_for_a_whole_one() {
    let bytes = [&b"CCOB\x01\0\0\0\x1a\0\0\0"[..], &[0; 128]].concat();
    ends_with_error(&bytes, "the zlib stream is corrupt");
}

#[test]
fn a_claimed_size_is_not_believed() {
    let plain = bundle(1, &fixture("v6.o"));
    for claimed in [0, plain.len() - 1, plain.len() + 1, 1 << 30] {
        let lines = contents(&[compressed(&plain, claimed), plain.clone()].concat());
        assert!(lines[1].contains("the plain size is not the one in the header"), "{lines:?}");
        assert_eq!(lines[0], "gfx1100 v6 copy tiled");
    }
    ends_with_error(
        &compressed(&plain, limits::DECOMPRESSED_BUNDLE as usize + 1),
        "limit of 8 GiB",
    );
    let liars = [compressed(b"", limits::DECOMPRESSED_BUNDLE as usize).repeat(9), plain.clone()];
    assert_eq!(contents(&liars.concat())[0], "gfx1100 v6 copy tiled");
    ends_with_error(
        &[&plain[..24], &[0xff; 8], &plain[32..]].concat(),
        "bundle at 0x0: the file has more",
    );
}

#[test]
fn nesting_and_sharing_are_bounded() {
    let nest = |depth, count| (0..depth).fold(fixture("v6.o"), |inner, _| bundle(count, &inner));
    assert_eq!(contents(&nest(limits::DEPTH, 1)), ["gfx1100 v6 copy tiled"]);
    assert_eq!(contents(&nest(1, 3)).len(), 3);
    ends_with_error(&nest(limits::DEPTH + 1, 1), "nest past the limit");
    ends_with_error(&bundle(limits::ENTRIES / 2 + 1, b"?").repeat(2), "limit of 262144 entries");
    ends_with_error(&nest(12, 50), "entries overlap");
}

proptest! {
    #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_files_never_panic(
        which: Index,
        edits in vec((any::<Index>(), 0..4u32, prop_oneof![Just(0), Just(0xff), any::<u8>()]), 1..12),
        cut in proptest::option::weighted(0.1, any::<Index>()),
    ) {
        let mut names: Vec<_> = std::fs::read_dir(common::FIXTURES).unwrap().map(|entry| entry.unwrap().path()).collect();
        names.sort();
        let mut bytes = std::fs::read(which.get(&names)).unwrap();
        for (place, nearness, byte) in edits {
            // Headers are at the start, and matter most.
            let at = place.index(bytes.len() >> (2 * nearness));
            bytes[at] = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));

        let _ = Module::from_bytes(&bytes, &"gfx90a".parse().unwrap());
        let (images, errors) = common::listed(&Options::new().borrow(&bytes));
        prop_assert!(images.len() + errors.len() > 0);
        for image in &images {
            let object = image.parse().unwrap();
            object.check();
            for kernel in object.kernels() {
                let _ = kernel.decode(&[1; 1024]);
                if let Ok(plan) = kernel.plan(&Services::new()) {
                    let _ = plan.fill(&Dispatch::from_blocks([1; 3], [1; 3]).unwrap(), &mut [0; 1024]);
                }
            }
        }
    }
}
