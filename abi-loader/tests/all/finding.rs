//! Code is found wherever it ships, and a part is never passed off as the whole.

use crate::common::{
    self, archive, big_coff, built, compressed, contents, fixture, host, offload_binary, unit, zip,
    zstd,
};
use amdgpu_abi_loader::{ErrorKind, Module, Options, Target, Walk};

const K: &str = "gfx90a v6 k";

fn device() -> Target {
    "gfx90a:xnack-".parse().unwrap()
}

fn packed(plain: &[u8]) -> Vec<u8> {
    compressed(plain, plain.len())
}

/// Both ways of opening refuse it, and say this.
#[track_caller]
fn is_refused(bytes: &[u8], expected: &str) {
    let errors = [
        common::errors(bytes)[0].to_string(),
        Module::from_bytes(bytes, &device()).unwrap_err().to_string(),
    ];
    assert!(errors.iter().all(|error| error.contains(expected)), "{errors:?}");
}

#[test]
fn every_section_and_flavour() {
    let (bundle, binary) = (unit("gfx90a", "k"), offload_binary("gfx90a", "k"));
    let lines = |bytes: &[u8]| {
        let locations = common::images(bytes)
            .iter()
            .map(|image| image.location().to_string())
            .collect::<String>();
        assert!(locations.contains("section ."), "{locations}");
        contents(bytes)
    };
    assert_eq!(lines(&host(&[(".llvm.offloading.relocatable", &binary)])), [K]);
    assert_eq!(
        lines(&archive(&[("text", b"hello"), ("big.obj", &big_coff(b".hip_fat", &bundle))])),
        [K]
    );
    let mut for_arm = fixture("windows.obj");
    for_arm[..2].copy_from_slice(b"\x64\xaa");
    assert_eq!(lines(&for_arm), ["gfx90a v6 other"]);
}

#[test]
fn code_among_any_data() {
    let (object, bundle) = (fixture("v4.o"), unit("gfx90a", "k"));
    let things = [&object[..], &bundle, &packed(&bundle), &offload_binary("gfx90a", "k")];
    let expected = ["gfx90a v4 copy tiled", K, K, K];
    // These put a magic on each side of where a search takes its next chunk.
    for gap in [1, 4090, 4096, 20470, 200_000] {
        let data: Vec<u8> =
            things.iter().flat_map(|thing| [&vec![7; gap][..], thing].concat()).collect();
        assert_eq!(contents(&data), expected);
        assert_eq!(contents(&host(&[(".rodata", &data), (".hip_fatbin", &bundle)]))[..4], expected);
        assert_eq!(common::images(&data)[0].bytes(), object);
    }
    assert_eq!(contents(&[object.clone(), built("gfx90a", "k")].concat()), expected[..2]);

    let mut stripped = fixture("library.so");
    stripped[40..48].fill(0);
    stripped[60..64].fill(0);
    assert_eq!(contents(&stripped), contents(&fixture("library.so")));
}

#[test]
fn a_magic_alone_is_no_code() {
    let strings = b"__CLANG_OFFLOAD_BUNDLE__\0__CLANG_OFFLOAD_BUNDLE____START__\0CCOB\0\x10\xff\x10\xad\x7fELF\x02\x01\x01".repeat(9);
    assert_eq!(*common::errors(&host(&[(".rodata", &strings)]))[0].kind(), ErrorKind::NoCode);
    assert_eq!(*common::errors(b"MZ is how this text starts")[0].kind(), ErrorKind::Unrecognised);
}

#[test]
fn a_format_that_is_not_read_is_named() {
    let formats: [(&[u8], _); 4] = [
        (b"\x04\x22\x4d\x18\x64\x40", "lz4"),
        (b"7z\xbc\xaf\x27\x1c\0\x04", "7z"),
        (b"\xed\xab\xee\xdb\x03\0", "rpm"),
        (b"\x5d\0\0\x80\0\xff", "lzma"),
    ];
    for (bytes, name) in formats {
        let deb = archive(&[("debian-binary", b"2.0\n"), ("data.tar.x", bytes)]);
        is_refused(&deb, &format!("data.tar.x at 0x84: compressed with {name}: unpack it first"));
    }
    let mut wheel = zip(&[("secret", b"text")]);
    let directory = wheel.windows(4).position(|word| word == b"PK\x01\x02").unwrap();
    wheel[directory + 8] = 1;
    is_refused(&wheel, "secret: zip: the member is encrypted");
}

#[test]
fn a_feature_that_is_off_is_named() {
    let formats: [(&[u8], _, _); 4] = [
        (b"\x1f\x8b\x08\0", "gzip", cfg!(feature = "gzip")),
        (b"\xfd7zXZ\0", "xz", cfg!(feature = "xz")),
        (b"BZh91AY&SY", "bzip2", cfg!(feature = "bzip2")),
        (&common::tar_header("a", b'0', "", 1), "tar", cfg!(feature = "tar")),
    ];
    for (start, name, is_on) in formats {
        let off = format!("build amdgpu-abi-loader with its `{name}` feature");
        is_refused(start, if is_on { "is cut short" } else { &off });
    }
}

#[test]
fn a_zip_may_follow_a_script() {
    let (line, bundle) = (b"#!/usr/bin/env python3\n", unit("gfx90a", "k"));
    let mut script = [&line[..], &zip(&[("k", &bundle)])].concat();
    assert_eq!(contents(&script), [K]);
    // Python's zipapp counts offsets from the start of the script.
    let directory = script.windows(4).rposition(|word| word == b"PK\x01\x02").unwrap();
    let end = script.len() - 6;
    script[directory + 42] = line.len() as u8;
    script[end..][..4].copy_from_slice(&(directory as u32).to_le_bytes());
    assert_eq!(common::images(&script)[0].location().file(), "k");
    is_refused(&script[..end], "zip: ");
    assert_eq!(contents(&[&line[..], &bundle].concat()), [K]);
}

#[test]
fn zstd_files_and_zips() {
    let bundle = unit("gfx90a", "k");
    let skippable = b"\x53\x2a\x4d\x18\x02\0\0\0ab";
    let frames = [&skippable[..], &zstd(&bundle[..50]), skippable, &zstd(&bundle[50..])].concat();
    let version_1 = [
        &b"CCOB\x01\0\x01\0"[..],
        &(bundle.len() as u32).to_le_bytes(),
        &common::hash(&bundle),
        &frames,
    ]
    .concat();
    assert_eq!(contents(&zstd::stream::encode_all(&bundle[..], 1).unwrap()), [K]);
    assert_eq!(contents(&frames), [K]);
    assert_eq!(
        contents(
            &[common::with_payload(&bundle, bundle.len(), &frames), version_1.clone(), version_1]
                .concat()
        ),
        [K; 3]
    );

    let mut wheel = zip(&[("a/readme", b"text"), ("a/k.fatbin.zst", &frames), ("empty", b"")]);
    assert_eq!(contents(&wheel), [K]);
    let directory = wheel.windows(4).position(|word| word == b"PK\x01\x02").unwrap();
    wheel[directory + 16] ^= 1;
    is_refused(&wheel, "a/readme: zip: the member's checksum is wrong");
}

#[test]
fn one_damaged_magic_refuses_the_file_and_hides_no_other_bundle() {
    for container in
        [unit("gfx90a", "k"), packed(&unit("gfx90a", "k")), offload_binary("gfx90a", "k")]
    {
        for damaged in [0, 1, 139] {
            let mut section = container.repeat(140);
            section[damaged * container.len() + 2] ^= 4;
            let library = host(&[(".hip_fatbin", &section)]);
            is_refused(&library, &format!("bytes at {:#x}", damaged * container.len()));
            let lines = contents(&library);
            let found = lines.iter().filter(|&line| line == K).count();
            assert!(found == 139 && lines[139].starts_with("error"), "{lines:?}");
        }
    }
    // With no section to say what should be there, the rest of a compressed bundle's header still does.
    for byte in (0..8).chain(32..36) {
        let mut data = [&b"other data"[..], &packed(&unit("gfx90a", "k")).repeat(2)].concat();
        data[10 + byte] ^= 8;
        is_refused(&data, "compressed bundle at 0xa");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let library = fixture("library.so");
    for length in (100..library.len()).step_by(997) {
        assert!(Module::from_bytes(&library[..length], &device()).is_err(), "{length}");
    }
}

#[test]
fn no_flipped_bit_of_a_compressed_bundle_gives_other_code() {
    let (bundle, mut hashes) = (fixture("ccob-v1-zstd.bin"), 0);
    let image = &common::images(&bundle)[0];
    for bit in (0..8 * bundle.len()).step_by(3) {
        let mut flipped = bundle.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        match Module::from_bytes(&flipped, image.target()) {
            Ok(module) => assert_eq!(module.objects()[0].image().bytes(), image.bytes()),
            Err(error) => hashes += usize::from(*error.kind() == ErrorKind::WrongHash),
        }
    }
    assert!(hashes > 100, "{hashes}");

    let mut unhashed = bundle.clone();
    unhashed[12..20].fill(0);
    is_refused(&unhashed, "the hash of the decompressed bundle");
    assert!(
        Module::new(&Options::new().verify_hashes(false).borrow(&unhashed), image.target()).is_ok()
    );
}

#[test]
fn a_limit_that_is_reached_half_way_refuses_the_file() {
    let plain = unit("gfx90a", "k");
    let (size, bytes) = (plain.len() as u64, packed(&plain).repeat(4));
    let open = |options: Options| {
        Module::new(&options.borrow(&bytes), &device())
            .map(|module| module.objects().len())
            .map_err(|e| e.to_string())
    };
    assert_eq!(open(Options::new().max_bundle(size).max_total(4 * size)), Ok(4));
    assert!(
        open(Options::new().max_total(2 * size))
            .unwrap_err()
            .contains("the file expands past the limit")
    );
    assert!(open(Options::new().max_bundle(size - 1)).unwrap_err().contains("is past the limit"));
    let file = Options::new().max_total(4 * size).borrow(&bytes);
    assert!((0..50).all(|_| Module::new(&file, &device()).is_ok()));
    let bomb = zstd(&zstd(&vec![0; 1 << 22]));
    let error =
        Module::new(&Options::new().max_bundle(1 << 20).borrow(&bomb), &device()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "zstd stream: a plain size of 4194304 is past the limit of 1 MiB"
    );
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let large = [unit("gfx90a", "k"), vec![0; 1 << 20]].concat();
    std::fs::write(&file, archive(&[("a", &large), ("b", &large)])).unwrap();
    let shrink =
        |_: &_, _: &amdgpu_abi_loader::CodeObject| file.as_file().set_len(1 << 19).unwrap();
    let files = [Options::new().open(&file).unwrap()];
    let errors = Walk::default().run(&files, shrink, |listing| Err(listing.errors)).unwrap_err();
    assert!(errors[0].to_string().ends_with("the file shrank while it was read"), "{errors:?}");
}

#[test]
fn reading_from_disk_gives_what_reading_from_memory_does() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for entry in std::fs::read_dir(common::FIXTURES)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != "kpack.o")
    {
        // The padding makes it too large to be read at once.
        let bytes = archive(&[
            ("fixture", &std::fs::read(entry.path()).unwrap()),
            ("padding", &vec![1; 1 << 18]),
        ]);
        std::fs::write(&file, &bytes).unwrap();
        let files =
            [Options::new().open(&file).unwrap(), Options::new().borrow(&bytes).with_path(&file)];
        let [on_disk, in_memory] = files.map(|file| {
            let (images, errors) = common::listed(&file);
            let found =
                images.iter().map(|image| (image.location().clone(), image.bytes().to_vec()));
            (found.collect::<Vec<_>>(), errors)
        });
        assert!(on_disk == in_memory, "{entry:?}");
    }
}
