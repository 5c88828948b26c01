//! What people ask of built files, folders and wheels.

use std::fs::File;

use serde_json::json;

use crate::common::{compressed, fixture, kpack, unit, zip};
use crate::shell::{Shell, lines};

#[test]
fn folders_wheels_and_standard_input() {
    let (sh, library) = (Shell::new(), fixture("library.so"));
    let files: [(&str, &[u8]); 4] = [
        ("pkg/libfoo.so.1", &library),
        ("pkg/a.py", b"pass"),
        ("pkg/x.bc", b"BC\xc0\xde"),
        ("pkg/deep/k.co", &fixture("cluster.co")),
    ];
    files.iter().for_each(|(name, bytes)| sh.write(name, bytes));
    #[cfg(unix)]
    for (link, to) in [("libfoo.so", "libfoo.so.1"), ("loop", "."), ("dangling", "absent")] {
        std::os::unix::fs::symlink(to, sh.0.path().join("pkg").join(link)).unwrap();
    }
    sh.write("foo.whl", zip(&files));
    let summary = "5 code objects, 13 kernels in 2 files (2 files without GPU code passed over)";
    for path in ["pkg", "foo.whl"] {
        let shown = lines(&sh.check(&format!("inspect {path}"), 0, &[summary]));
        let [first, second, third] = match path {
            "pkg" => ["12.0", "10.7", "3.7"],
            _ => ["2.4", "2.1", "1.1"],
        };
        assert_eq!(
            shown[2..],
            [
                format!("gfx90a part 6 2 6 {first} KiB 16.3 KiB hidden_hostcall_buffer: 1"),
                format!("gfx1100 part 6 2 6 {second} KiB 14.5 KiB hidden_hostcall_buffer: 1"),
                format!("gfx1250 part 6 1 1 {third} KiB 3.7 KiB none"),
            ]
        );
    }
    assert_eq!(
        sh.json("inspect --json foo.whl", 0)["code_objects"][0]["file"],
        "foo.whl/pkg/libfoo.so.1"
    );
    sh.check(
        "check pkg/a.py pkg/libfoo.so.1",
        0,
        &["(1 file without GPU code passed over): 0 errors"],
    );
    sh.check("check pkg/a.py", 2, &["pkg/a.py: not a code object"]);
    sh.check(
        "check --max-bundle 1K foo.whl",
        2,
        &["foo.whl/pkg/libfoo.so.1: a plain size of", "past the limit of 1024 bytes"],
    );

    let piped = sh
        .command("inspect -")
        .stdin(File::open(sh.0.path().join("foo.whl")).unwrap())
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&piped.stdout).starts_with(&format!("standard input: {summary}"))
    );
}

#[test]
fn no_name_hides_a_member_from_a_check() {
    let sh = Shell::new();
    sh.write("in/.amdgpu-abi-x/bad.co", crate::common::fixture("unloadable.co"));
    sh.write("in/good.o", crate::common::fixture("v4.o"));
    sh.check("check in", 1, &["bad.co"]);
}

#[test]
fn a_feature_that_is_left_out_matches_either_setting() {
    let sh = Shell::new();
    sh.write("both", unit("gfx90a:xnack+ gfx90a:xnack-", "k"));
    assert_eq!(
        lines(&sh.check("kernels --target gfx90a both", 0, &["took the code for gfx90a:xnack-"]))
            .len(),
        2
    );
    sh.check("inspect --target gfx90a @xnack-only.bin", 0, &["took the code for gfx90a:xnack+"]);
    sh.check(
        "kernarg @xnack-only.bin --target gfx90a --kernel tiny --grid 1 --group 1",
        0,
        &["took the code for gfx90a:xnack+"],
    );
    sh.check("inspect --target gfx90a:xnack- @xnack-only.bin", 1, &["it needs xnack+"]);
    // No one device runs both of these.
    sh.write("mixed", [unit("gfx90a:xnack+", "a"), unit("gfx90a:xnack-", "b")].concat());
    sh.check(
        "inspect --target gfx90a mixed",
        1,
        &["2 kernels", "1 of 2 units has no code for gfx90a:sramecc+:xnack-"],
    );
}

#[test]
fn the_gate_needs_code_in_every_unit() {
    let sh = Shell::new();
    sh.check("check --target gfx90a @units.so", 0, &["0 errors"]);
    for command in ["check --target gfx90a", "inspect", "kernels"] {
        sh.check(
            &format!("{command} --target gfx1100 @units.so"),
            1,
            &["1 of 2 units has no code for gfx1100", "built for gfx90a"],
        );
    }
    sh.check("check --target gfx1101 @units.so", 1, &["the nearest of its family is gfx1100"]);
    sh.check(
        "check --deny hostcall @library.so",
        1,
        &["kernel report", "it needs hidden_hostcall_buffer", "1 for gfx90a, 1 for gfx1100"],
    );
    let mut conditional = unit("gfx90a gfx1100", "a b");
    let last = conditional.windows(7).rposition(|key| key == b".name\xa1b").unwrap();
    conditional[last + 6] = b'c';
    sh.write("conditional", conditional);
    sh.check("check --target gfx90a conditional", 1, &["warning: conditional: the code for gfx90a lacks 1 kernel that other targets have, such as c"]);
    sh.check(
        "kernarg conditional --target gfx90a --kernel c --grid 1 --group 1",
        1,
        &["built only for gfx1100"],
    );
    sh.write("empty.whl", "");
    sh.check("check empty.whl @library.so", 2, &["a wheel must be a zip"]);
    sh.write("packed/k.co.lz4", b"\x04\x22\x4d\x18");
    sh.check("check packed @library.so", 0, &["packed/k.co.lz4: compressed with lz4"]);
    sh.write("packed/k.co.gz", b"\x1f\x8b\x08");
    sh.check(
        "check packed @library.so",
        2,
        &["packed/k.co.gz: it is compressed with gzip, and is cut"],
    );
    let data = crate::common::zstd(&crate::common::tar(&[("./usr/lib/k.o", &fixture("v4.o"))]));
    sh.write(
        "foo.deb",
        crate::common::archive(&[("debian-binary", b"2.0\n"), ("data.tar.zst", &data)]),
    );
    sh.check("check foo.deb", 0, &["foo.deb/data.tar.zst/usr/lib/k.o"]);
    sh.check("check --deny heap --deny hidden_printf_buffer @library.so", 0, &[]);
    sh.check("check --deny h @library.so", 2, &["the services are printf_buffer, hostcall_buffer"]);
    let launch = "--grid 1 --group 1 @units.so --kernel";
    sh.check(&format!("kernarg --target gfx1100 {launch} second"), 1, &["it was built for gfx90a"]);
    sh.check(
        &format!("kernarg --target gfx90a {launch} other_arguments"),
        2,
        &["arguments of [32] bytes", "--object"],
    );
    sh.check(
        &format!("kernarg --target gfx90a --object 1 {launch} other_arguments"),
        0,
        &["0    32  by_value"],
    );
}

#[test]
fn files_of_one_target_each_count_together_and_archives_count_once() {
    let sh = Shell::new();
    sh.write("bare/a.co", crate::common::built("gfx90a", "k"));
    sh.write("bare/b.co", crate::common::built("gfx1100", "k"));
    assert_eq!(lines(&sh.check("kernels --target gfx1100 bare", 0, &[])).len(), 2);
    sh.check("inspect --target gfx942 bare", 1, &["bare: no code object runs on gfx942"]);

    let archive = |target| kpack(target, &[("lib/split#0", "a"), ("lib/split#1", "b")], true);
    let (marker, first, second) = (fixture("kpack.o"), archive("gfx90a"), archive("gfx1100"));
    let files: [(&str, &[u8]); 3] = [
        ("r/.kpack/x_gfx90a.kpack", &first),
        ("r/.kpack/x_gfx1100.kpack", &second),
        ("r/lib/split.so", &marker),
    ];
    files.iter().for_each(|(name, bytes)| sh.write(name, bytes));
    sh.write("r.whl", zip(&files));
    sh.write("device.whl", zip(&files[..2]));
    for path in ["r", "r.whl", "device.whl"] {
        sh.check(&format!("inspect {path}"), 0, &["4 code objects"]);
        sh.check(&format!("inspect --target gfx1100 {path}"), 0, &["2 code objects"]);
    }
    sh.check("inspect r.whl device.whl", 0, &["device.whl: 4 code objects"]);
    sh.write("debug/lib.so", fixture("library.so"));
    sh.write("debug/lib.debug", crate::common::host(&[(".rocm_kpack_ref", b"")]));
    sh.check("check debug", 0, &[]);
    sh.check("inspect @kpack.o", 2, &["its device package is missing"]);
    let elsewhere =
        sh.command("kernels @kpack.o").env("ROCM_KPACK_PATH", files[1].0).output().unwrap();
    assert_eq!(lines(&String::from_utf8_lossy(&elsewhere.stdout)).len(), 3);
}

#[test]
fn json_has_the_figures_and_the_descriptor() {
    let sh = Shell::new();
    let kernel = &sh.json("inspect --json --kernel more_lds @descriptors.co", 0)["code_objects"][0]
        ["kernels"][0];
    let values = |value: &serde_json::Value, keys: &str| {
        json!(keys.split(' ').map(|key| &value[key]).collect::<Vec<_>>())
    };
    assert_eq!(
        values(kernel, "demangled kind vgpr_count vgpr_spill_count sgpr_spill_count cluster_dims"),
        json!(["more_lds", "normal", 6, 3, 0, [0, 0, 0]])
    );
    assert_eq!(
        values(
            &kernel["descriptor"],
            "group_segment_fixed_size next_free_vgpr ieee_mode wavefront_size32"
        ),
        json!([32768, 8, 1, null])
    );
    let plain = &sh.json("inspect --json @printf.o", 0)["code_objects"][0];
    assert_eq!(
        (&plain["printf"], plain["kernels"][0].get("descriptor")),
        (&json!([r"1:2:4:4:n\72 %d, %s\n"]), None)
    );
}

fn listing(sh: &Shell, folder: &str) -> Vec<String> {
    let entries = sh.0.path().join(folder).read_dir().into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn extract_writes_each_code_object_and_stays_in_its_folder() {
    let (sh, object) = (Shell::new(), fixture("v4.o"));
    sh.check("extract --out all @library.so", 0, &["wrote 4 code objects"]);
    assert_eq!(
        listing(&sh, "all"),
        [
            "library.so.0.gfx1100.co",
            "library.so.0.gfx90a.co",
            "library.so.1.gfx1100.co",
            "library.so.1.gfx90a.co"
        ]
    );
    sh.check("extract --target gfx90a --kernel other --out one @library.so", 0, &[]);
    assert_eq!(
        (listing(&sh, "one").len(), sh.read("one/library.so.0.gfx90a.co")),
        (1, sh.read("all/library.so.1.gfx90a.co"))
    );

    sh.write(
        "in/evil.zip",
        zip(&[("../../x", &object), ("/tmp/x", &object), ("..\\..\\x", &object)]),
    );
    sh.check("extract --out deep/out in", 0, &[]);
    let names = listing(&sh, "deep/out");
    assert!(
        names.len() == 3
            && names.iter().all(|name| sh.read(&format!("deep/out/{name}")).unwrap() == object),
        "{names:?}"
    );
    assert_eq!(
        [listing(&sh, "."), listing(&sh, "deep")].concat(),
        ["all", "deep", "in", "one", "out"]
    );

    sh.write("forged.zip", zip(&[("a\nnote: fine", b"CCOB")]));
    sh.check("check forged.zip", 2, &["a\\nnote: fine"]);
    sh.check("extract --kernel absent --out none @library.so", 1, &["no kernel matches"]);
    assert!(!sh.0.path().join("none").exists());
}

#[test]
fn a_wrong_hash_stops_verdicts_and_code_but_not_listing() {
    let (sh, plain) = (Shell::new(), fixture("bundle.bin"));
    let mut wrong = compressed(&plain, plain.len());
    wrong[24] ^= 1;
    sh.write("lib", [plain, wrong].concat());
    sh.check("inspect lib", 0, &["4 code objects"]);
    sh.check("check lib", 1, &["the hash of the decompressed bundle"]);
    sh.check("extract --out out lib", 2, &["nothing was written"]);
    assert!(!sh.0.path().join("out").exists());
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let sh = Shell::new();
    let units = (0..700).map(|index| unit("gfx90a gfx1100", &format!("k{index}")));
    sh.write("lib", units.flat_map(|plain| compressed(&plain, plain.len())).collect::<Vec<_>>());
    for line in ["check --json lib", "inspect --json --target gfx90a lib"] {
        let [one, four] = ["1", "4"].map(|threads| {
            sh.command(line).env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
        });
        assert!(one == four && one.len() > 100_000, "{line}");
    }
    sh.check("check lib", 1, &["lacks the required key .vgpr_count", "1400 times in 1 file"]);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_that_runs_out_is_an_error() {
    let (sh, frame) = (Shell::new(), crate::common::zstd(&vec![0; 16 << 20]));
    sh.write("large", crate::common::with_payload(b"", 5 << 30, &frame.repeat(320)));
    let script =
        format!("ulimit -v 1000000; exec {} check large", env!("CARGO_BIN_EXE_amdgpu-abi"));
    let output =
        std::process::Command::new("sh").args(["-c", &script]).current_dir(&sh.0).output().unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("out of memory"),
        "{output:?}"
    );
}

#[cfg(unix)]
#[test]
fn an_interrupted_extract_leaves_no_hidden_file() {
    let sh = Shell::new();
    sh.write("many.bin", unit("gfx90a", "k").repeat(20_000));
    let mut child = sh
        .command("extract --out code many.bin")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let names = || {
        sh.0.path()
            .join("code")
            .read_dir()
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name())
    };
    while names().next().is_none() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", child.id())])
        .status()
        .unwrap();
    assert!(matches!(child.wait().unwrap().code(), Some(0) | None));
    assert_eq!(names().find(|name| name.as_encoded_bytes().starts_with(b".")), None);
}
