//! Packages as people download them: tar, the compressors around it, and what those make up.

use std::io::Read;

use crate::common::{
    archive, built, fixture, kpack, listed, tar, tar_entry, tar_header, unit, zip, zstd,
};
use amdgpu_abi_loader::{CodeObject, Image, Module, Options, Walk, limits};

fn all(mut encoder: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    all(flate2::read::GzEncoder::new(plain, flate2::Compression::fast()))
}

fn xz(plain: &[u8]) -> Vec<u8> {
    all(liblzma::read::XzEncoder::new(plain, 0))
}

fn bzip2(plain: &[u8]) -> Vec<u8> {
    all(bzip2::read::BzEncoder::new(plain, bzip2::Compression::fast()))
}

type Compress = fn(&[u8]) -> Vec<u8>;
const CODECS: [Compress; 4] = [gzip, xz, bzip2, zstd];

/// Any tar file of these tests is larger than this, and so is read in passes if it is compressed.
const IN_PASSES: Options = Options::new().max_bundle(8 << 10);

/// A line for each code object, with its file and its first kernel, and then one for each error.
fn read(options: Options, bytes: &[u8]) -> Vec<String> {
    let (images, errors) = listed(&options.borrow(bytes).with_path("p"));
    let line = |image: &Image| {
        format!("{} {}", image.location().file(), image.parse().unwrap().kernels()[0].name())
    };
    images.iter().map(line).chain(errors.iter().map(ToString::to_string)).collect()
}

/// The tar file gives these lines, plain and under every compressor, whole and in passes.
#[track_caller]
fn check(tar: &[u8], expected: &[&str]) {
    assert_eq!(read(Options::new(), tar), expected);
    for compressed in CODECS.map(|compress| compress(tar)) {
        assert_eq!(read(Options::new(), &compressed), expected);
        assert_eq!(read(IN_PASSES, &compressed), expected);
    }
}

/// Enough to put a tar file past `IN_PASSES`.
fn filler() -> Vec<u8> {
    tar_entry("filler", b'0', "", &[7; 8 << 10])
}

fn ended(entries: &[Vec<u8>]) -> Vec<u8> {
    [filler(), entries.concat(), vec![0; 1024]].concat()
}

fn pax(key: &str, value: &str) -> Vec<u8> {
    let record = format!("{:04} {key}={value}\n", key.len() + value.len() + 7);
    tar_entry("PaxHeader", b'x', "", record.as_bytes())
}

fn code(name: &str, kernel: &str) -> Vec<u8> {
    tar_entry(name, b'0', "", &built("gfx90a", kernel))
}

#[test]
fn a_member_is_named_in_every_dialect_and_links_do_not_double_it() {
    let long = "n".repeat(300);
    let tar = ended(&[
        tar_entry("pax_global_header", b'g', "", b"13 comment=x\n"),
        tar_entry("./lib/", b'5', "", b""),
        code("./lib/a.so.1", "a"),
        tar_entry("./lib/a.so", b'2', "a.so.1", b""),
        tar_entry("./lib/hard.so", b'1', "./lib/a.so.1", b""),
        tar_entry("././@LongLink", b'L', "", format!("gnu{long}\0").as_bytes()),
        code("cut", "b"),
        pax("path", &format!("pax{long}")),
        code("cut", "c"),
        code("CCOB", "d"),
    ]);
    let (gnu, pax) = (format!("p/gnu{long} b"), format!("p/pax{long} c"));
    check(&tar, &["p/lib/a.so.1 a", &gnu, &pax, "p/CCOB d"]);
    check(
        &[code("CCOB", "d"), vec![0; 1024], ended(&[code("e", "e")])].concat(),
        &["p/CCOB d", "p/e e"],
    );
}

#[test]
fn debian_and_conda_packages() {
    let files = tar(&[("./usr/lib/libfoo.so", &unit("gfx90a", "k"))]);
    let control = gzip(&tar(&[("./control", b"Package: foo\n")]));
    let deb = archive(&[
        ("debian-binary", b"2.0\n"),
        ("control.tar.gz", &control),
        ("data.tar.xz", &xz(&files)),
    ]);
    assert_eq!(read(Options::new(), &deb), ["p/data.tar.xz/usr/lib/libfoo.so k"]);
    let conda = zip(&[("metadata.json", b"{}"), ("pkg-foo.tar.zst", &zstd(&files))]);
    assert_eq!(read(Options::new(), &conda), ["p/pkg-foo.tar.zst/usr/lib/libfoo.so k"]);
    for package in [deb, conda] {
        assert!(
            Module::from_bytes(&package, &"gfx90a".parse().unwrap()).unwrap().kernel("k").is_ok()
        );
    }
    let script = [&b"#!/bin/sh\ntail -n +4 \"$0\" | tar xz\nexit\n"[..], &gzip(&files)].concat();
    assert_eq!(read(Options::new(), &script), ["p/usr/lib/libfoo.so k"]);
}

#[test]
fn a_single_file_may_be_several_streams_and_have_padding() {
    let bundle = unit("gfx90a", "k");
    for compress in CODECS {
        assert_eq!(read(Options::new(), &compress(&bundle)), ["p k"]);
        let joined = [compress(&bundle[..99]), compress(&bundle[99..])].concat();
        assert_eq!(read(Options::new(), &joined), ["p k"]);
        let more = read(Options::new(), &[&joined[..], b"and then some other bytes"].concat());
        assert!(more.len() == 1 && more[0].contains("does not expand"), "{more:?}");
    }
    for compress in [gzip, xz, bzip2] {
        assert_eq!(read(Options::new(), &[compress(&bundle), vec![0; 512]].concat()), ["p k"]);
    }
}

#[test]
fn a_file_past_any_real_ratio_is_measured_and_then_read() {
    let plain = [vec![0; 33 << 20], built("gfx90a", "k")].concat();
    assert_eq!(read(Options::new(), &zstd(&plain)), ["p k"]);
}

#[test]
fn a_split_library_finds_its_archives_before_it_after_it_and_through_links() {
    let archive = |target| kpack(target, &[("lib/split#0", "a"), ("lib/split#1", "b")], true);
    let tar = ended(&[
        tar_entry("./r/.kpack/x_gfx1100.kpack", b'0', "", &archive("gfx1100")),
        tar_entry("./r/lib/split.so", b'0', "", &fixture("kpack.o")),
        code("./r/other", "c"),
        tar_entry("./r/store/1.kpack", b'0', "", &archive("gfx90a")),
        tar_entry("./r/store/2", b'1', "./r/store/1.kpack", b""),
        tar_entry("./r/.kpack/x_gfx90a.kpack", b'2', "../store/2", b""),
    ]);
    let (a, b) = ("p/r/lib/split.so a", "p/r/lib/split.so b");
    check(&tar, &[a, b, a, b, "p/r/other c"]);
}

#[test]
fn threads_may_ask_for_members_in_any_order() {
    let names: Vec<_> = (0..40).map(|number| format!("k{number}")).collect();
    let member = |name: &String| [code(name, name), tar_entry("x", b'0', "", &vec![0; 1 << 20])];
    let tarball = zstd(&ended(&names.iter().flat_map(member).collect::<Vec<_>>()));
    let (shared, mut found) = (std::cell::Cell::new(0), Vec::new());
    let backwards = |count, job: &(dyn Fn(usize) + Sync)| {
        shared.set(shared.get() + count);
        (0..count).rev().for_each(job);
    };
    let name = |_: &_, object: &CodeObject| object.kernels()[0].name().to_owned();
    let walk = Walk { threads: Some(&backwards), ..Walk::default() };
    let walked = walk.run(&[Options::new().borrow(&tarball)], name, |listing| {
        found.extend(listing.objects);
        listing.errors.into_iter().find(|error| !error.kind().is_nothing()).map_or(Ok(()), Err)
    });
    assert_eq!((walked, found, shared.get()), (Ok(()), names, 81));
}

#[test]
fn a_package_that_is_cut_anywhere_is_refused() {
    let tar = [filler(), code("a", "a"), code("b", "b"), vec![0; 512]].concat();
    let device = "gfx90a".parse().unwrap();
    let is_refused = |options: Options, bytes: &[u8]| {
        let lines = read(options, bytes);
        Module::new(&options.borrow(bytes), &device).is_err()
            && lines.last().is_some_and(|line| line.contains(": "))
    };
    for length in (512..tar.len()).step_by(128) {
        assert!(is_refused(Options::new(), &tar[..length]), "{length}");
        assert!(is_refused(IN_PASSES, &zstd(&tar[..length])), "{length}");
    }
    for compressed in CODECS.map(|compress| compress(&tar)) {
        for length in (8..compressed.len()).rev().step_by(5) {
            assert!(is_refused(IN_PASSES, &compressed[..length]), "{length}");
            assert!(is_refused(Options::new(), &compressed[..length]), "{length}");
        }
    }
    check(&tar[..tar.len() - 1000], &["p/a a", "p/b: tar: it is cut short"]);
    check(&tar[..tar.len() - 512], &["p/a a", "p/b b", "p: tar: it is cut short"]);
}

#[test]
fn a_wrong_checksum_is_an_error() {
    let mut tar = ended(&[code("a", "a"), code("b", "b")]);
    let mut compressed = gzip(&tar);
    let crc = compressed.len() - 8;
    compressed[crc] ^= 1;
    for options in [Options::new(), IN_PASSES] {
        let lines = read(options, &compressed);
        assert!(lines[2].starts_with("p: it is compressed with gzip, and does not"), "{lines:?}");
    }
    tar[filler().len() + code("a", "a").len()] ^= 1;
    check(&tar, &["p/a a", "p: tar: archive header checksum mismatch"]);
}

#[test]
fn a_sparse_member_is_named_and_the_rest_is_read() {
    let tar =
        ended(&[pax("GNU.sparse.name", "holes"), code("GNUSparseFile.0/x", "x"), code("b", "b")]);
    check(&tar, &["p/b b", "p/holes: tar: the member is sparse: unpack it first"]);
}

#[test]
fn limits_hold() {
    let large = zstd(&[tar_header("big", b'0', "", 7 << 30), vec![0; 4096]].concat());
    let lines = read(Options::new().max_bundle(1 << 30), &large);
    assert_eq!(lines, ["p: big, of 7516192768 bytes, is past the limit of 1 GiB"]);
    assert_eq!(read(Options::new(), &large), ["p/big: tar: it is cut short"]);

    let (tar, zeroes) = (ended(&[code("a", "a")]), vec![0; 1 << 16]);
    let size = tar.len() as u64;
    for compress in CODECS {
        let past = ["p: it expands past the limit of 8192 bytes"];
        let parts = [compress(&zeroes[..99]), compress(&zeroes)].concat();
        assert_eq!(read(IN_PASSES, &parts), past);
        // The passes after the first do not count again.
        assert_eq!(read(IN_PASSES.max_total(size), &compress(&tar)), ["p/a a"]);
        let past = format!("p: the file expands past the limit of {} bytes", size - 1);
        assert_eq!(read(IN_PASSES.max_total(size - 1), &compress(&tar)), [past]);
    }

    let name = "n".repeat(limits::MEMBER_NAME + 1);
    check(
        &ended(&[pax("path", &name), code("a", "a")]),
        &["p: a member's name is past the limit of 1024 bytes"],
    );
    let endless = [tar_header("././@LongLink", b'L', "", 1 << 30), vec![b'n'; 40 << 20]].concat();
    for bytes in [zstd(&endless), endless] {
        let past = ["p: tar: headers or padding are past the limit of 16 MiB"];
        assert_eq!(read(Options::new(), &bytes), past);
    }
}

#[test]
fn a_tar_file_counts_as_one_level_of_nesting() {
    let nested =
        |depth| (1..depth).fold(unit("gfx90a", "k"), |inner, _| gzip(&tar(&[("t", &inner)])));
    assert!(read(Options::new(), &nested(limits::DEPTH))[0].ends_with("/t k"));
    assert!(read(Options::new(), &nested(limits::DEPTH + 1))[0].contains("nest past the limit"));
}
