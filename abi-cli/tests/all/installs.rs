//! The verdict on installs that have one set of files for each target, and how it reads.

use amdgpu_abi_loader::Module;

use crate::common::{built, compressed, fixture, host, unit, words, zip, zstd};
use crate::shell::{Shell, lines};

fn library(targets: &str, kernels: &str) -> Vec<u8> {
    host(&[(".hip_fatbin", &unit(targets, kernels))])
}

/// Holds the command and `Module`, on a folder and on a wheel, to one verdict. `Ok` has the kernels that the
/// device gets, and `Err` a part of the message.
#[track_caller]
fn verdict(files: &[(&str, Vec<u8>)], device: &str, expected: Result<&str, &str>) {
    let sh = Shell::new();
    files.iter().for_each(|(name, bytes)| sh.write(&format!("for-gfx90a/{name}"), bytes));
    sh.write("w.whl", zip(&files.iter().map(|(name, it)| (*name, &it[..])).collect::<Vec<_>>()));
    for path in ["for-gfx90a", "w.whl"] {
        let line = format!("kernels --target {device} {path}");
        let shown = sh.check(&line, expected.is_err().into(), expected.err().as_slice());
        let module = Module::open(sh.0.path().join(path), &device.parse().unwrap());
        let whole = module.ok().filter(|module| module.coverage().is_complete());
        let names = whole.map(|module| {
            let mut names: Vec<_> = module.kernels().map(|kernel| kernel.name()).collect();
            names.sort_unstable();
            assert_eq!(shown.lines().count(), 1 + names.len(), "{shown}");
            names.join(" ")
        });
        assert_eq!(names.as_deref(), expected.ok(), "{path}");
    }
}

#[test]
fn a_target_passes_with_a_set_of_its_own() {
    let packed: fn(&str, &str) -> Vec<u8> = |target, kernels| zstd(&unit(target, kernels));
    for make in [built, unit, packed] {
        let tuned = [
            ("lib/libblas.so", library("gfx90a gfx1100 gfx942", "axpy")),
            ("lib/tuned/S_gfx90a.co", make("gfx90a", "s1")),
            ("lib/tuned/D_gfx90a.co", make("gfx90a", "d1")),
            ("lib/tuned/S_gfx1100.co", make("gfx1100", "s2")),
            ("lib/tuned/H_gfx1100.co", make("gfx1100", "h2")),
        ];
        verdict(&tuned, "gfx90a", Ok("axpy d1 s1"));
        verdict(&tuned, "gfx1100", Ok("axpy h2 s2"));
        verdict(&tuned, "gfx942", Err("/lib/tuned: no code object runs on gfx942"));

        let folders = [("gfx90a/a", make("gfx90a", "a")), ("gfx11xx/x/b", make("gfx1100", "b"))];
        verdict(&folders, "gfx1100", Ok("b"));
        let by_kernel = [("a", make("gfx90a", "k_gfx90a")), ("b", make("gfx1100", "k_ISA1100_x"))];
        verdict(&by_kernel, "gfx90a", Ok("k_gfx90a"));
        verdict(&[("a", make("gfx90a", "k")), ("b", make("gfx1100", "k"))], "gfx90a", Ok("k"));
        let family =
            [("k_gfx11-generic", make("gfx11-generic", "k")), ("k_gfx1100", make("gfx1100", "k"))];
        verdict(&family, "gfx1100", Ok("k"));
        verdict(&family, "gfx1101", Ok("k"));
    }
}

#[test]
fn what_lacks_the_target_fails_by_name() {
    for make in [built, unit] {
        let set = [("k_gfx90a", make("gfx90a", "a")), ("k_gfx1100", make("gfx1100", "b"))];
        let with = |name, bytes| [&set[..], &[(name, bytes)]].concat();
        verdict(&with("libold.so", library("gfx90a", "a")), "gfx1100", Err("libold.so: no code"));
        verdict(&with("lib_gfx90a.so", library("gfx90a", "a")), "gfx1100", Err("lib_gfx90a.so"));
        verdict(&with("lt/k_gfx90a", make("gfx90a", "c")), "gfx1100", Err("lt/k_gfx90a"));
        verdict(&with("plain", make("gfx90a", "c")), "gfx1100", Err("plain"));
        verdict(&with("two", unit("gfx90a gfx942", "b")), "gfx1100", Err("two"));

        let mut settings = with("x_gfx90a-xnack-", make("gfx90a:xnack-", "x"));
        verdict(&settings, "gfx90a:xnack+", Err("x_gfx90a-xnack-"));
        settings.push(("x_gfx90a-xnack+", make("gfx90a:xnack+", "y")));
        verdict(&settings, "gfx90a:xnack+", Ok("a y"));
    }
    let both = [("l_gfx90a.so", library("gfx90a", "a")), ("l_gfx942.so", library("gfx942", "b"))];
    verdict(&both, "gfx942", Ok("b"));
}

#[test]
fn kernels_of_other_sets_get_one_line() {
    let sh = Shell::new();
    sh.write("d/k_gfx90a.co", fixture("before.co"));
    (0..30).for_each(|at| sh.write(&format!("d/{at}_gfx1250.co"), fixture("cluster.co")));
    let line = "d: the code for gfx90a lacks 1 kernel that other targets have";
    sh.check("check --target gfx90a d", 0, &[line, "gfx90a gets ", " in 1 code object\n"]);
}

#[test]
fn deny_judges_only_what_the_targets_chose() {
    let sh = Shell::new();
    sh.write("d/k_gfx90a.co", fixture("after.co"));
    sh.write("d/k_gfx1250.co", fixture("cluster.co"));
    sh.check("check --target gfx1250 --deny scratch>0 d", 0, &[]);
    sh.check("check --target gfx1250,gfx90a --deny scratch>0 d", 1, &["kernel small"]);
    sh.check("check --target gfx90a --deny hostcall @library.so", 1, &[": 1 error"]);
    // gfx1200 has code of its own, and leaves the generic code to gfx1201.
    for (targets, errors) in [("gfx1200", 1), ("gfx1201", 1), ("gfx1200;gfx1201", 2)] {
        let line = format!("check --json --target {targets} --deny code>0 @targets.bin");
        assert_eq!(sh.json(&line, 1)["errors"], errors, "{targets}");
    }
}

#[test]
fn spirv_will_do_with_a_warning() {
    let bundle = |entries: &[(&str, &[u8])]| {
        let mut start = 32 + entries.iter().map(|entry| 24 + entry.0.len()).sum::<usize>();
        let mut bytes = [b"__CLANG_OFFLOAD_BUNDLE__", &words(&[entries.len()])[..]].concat();
        for (id, image) in entries {
            bytes.extend([&words(&[start, image.len(), id.len()]), id.as_bytes()].concat());
            start += image.len();
        }
        bytes.extend(entries.iter().flat_map(|entry| entry.1));
        bytes
    };
    let (sh, code) = (Shell::new(), fixture("before.co"));
    let spirv = ("hip-spirv64-amd-amdhsa--amdgcnspirv", &b"\x03\x02\x23\x07\0\x01\x01\0"[..]);
    let native = ("hipv4-amdgcn-amd-amdhsa--gfx90a", &code[..]);
    sh.write("both", bundle(&[native, spirv]));
    sh.write("alone", bundle(&[spirv]));
    sh.write("half", [bundle(&[native, spirv]), bundle(&[native])].concat());
    for path in ["both", "alone"] {
        let warning = format!("warning: {path}: HIP must compile the SPIR-V for gfx1100");
        sh.check(&format!("check --target gfx1100 {path}"), 0, &[&warning]);
    }
    sh.check("check --target gfx90a both", 0, &["0 warnings"]);
    sh.check("check --target gfx1100 half", 1, &[]);
    sh.check("check --target gfx1100 --deny hostcall both", 1, &["cannot read"]);
    sh.check("check --target gfx1109 both", 2, &[]);
}

#[test]
fn targets_as_people_type_them() {
    let sh = Shell::new();
    for command in ["check", "inspect", "kernels"] {
        for list in ["gfx90a;gfx1100", "gfx90a,gfx1100,"] {
            sh.check(&format!("{command} --target {list} @library.so"), 0, &["gfx90a", "gfx1100"]);
        }
        sh.check(&format!("{command} --target gfx11000 @library.so"), 2, &["is no processor"]);
    }
    sh.check("extract --out o --target gfx11000 @library.so", 2, &["no processor"]);
    sh.check("inspect --target gfx9999 @new-processor.o", 0, &[]);
}

#[test]
fn findings_fold_and_fit_a_screen() {
    let sh = Shell::new();
    for at in 0..60 {
        let kernels = format!("a{at} b{at}");
        sh.write(&format!("d/lib{at}.so"), library("gfx90a gfx1100", &kernels));
    }
    let output = sh.command("check --target gfx942 d").output().unwrap();
    let all = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(all.lines().count() < 48 && all.contains("60 like it in 60 files"), "{all}");
    sh.check("check d", 1, &["240 times in 60 files: 120 for gfx90a, 120 for gfx1100"]);

    let mut object = fixture("before.co");
    let key = object.windows(14).position(|key| key == b"amdhsa.version").unwrap();
    object[key + 16] = 0;
    sh.write("old.co", object);
    sh.check("check old.co", 0, &["note: old.co: gfx90a: its metadata's", "0 warnings, 1 note"]);
}

#[test]
#[cfg(unix)]
fn a_long_path_comes_after_its_message_and_a_newline_is_escaped() {
    let (sh, long) = (Shell::new(), "x".repeat(170));
    sh.write(&long, fixture("library.so"));
    sh.check(&format!("check --deny hostcall {long}"), 1, &["error: it needs", "\n  in xxx"]);
    sh.check(&format!("inspect --target gfx942 {long}"), 1, &["error: no code object runs"]);
    sh.write("a\nb", fixture("library.so"));
    for line in
        ["kernarg a\nb --kernel absent --grid 1 --group 1", "decode @v4.o --kernel copy c\nd"]
    {
        let error = String::from_utf8(sh.command(line).output().unwrap().stderr).unwrap();
        assert!(error.contains("a\\nb") || error.contains("c\\nd"), "{error}");
    }
}

#[test]
fn inspect_tells_sizes_and_how_much_of_the_code_a_target_has() {
    let (sh, plain) = (Shell::new(), unit("gfx90a gfx1100", "a"));
    let packed = compressed(&plain, plain.len());
    let size = built("gfx90a", "a").len();
    let stored = ((size * packed.len()) as f64 / plain.len() as f64).round();
    sh.write("d/one", packed);
    sh.write("d/two", library("gfx90a", "b"));
    let shown = lines(&sh.check("inspect d", 0, &[]));
    assert!(shown[2].starts_with("gfx90a all 6 2 2 "), "{shown:?}");
    assert_eq!(shown[3], format!("gfx1100 part 6 1 1 {stored} B {size} B none"));
    let shown = lines(&sh.check("inspect --target gfx1100,gfx942 d", 1, &[]));
    assert!(shown[2].starts_with("gfx1100 part") && shown[3].starts_with("gfx942 none"));
}
