//! Each subcommand on small files.

use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::shell::{FIXTURES, Shell};

#[test]
fn generate_and_layout() {
    let sh = Shell::new();
    assert_eq!(sh.check("generate c", 0, &[]), amdgpu_abi::C_HEADER);
    sh.check("generate rust", 0, &["pub const HOSTCALL_BUFFER: usize = 80;"]);
    sh.write("mine.yaml", sh.check("generate yaml", 0, &[]).replace("dynamic_lds_size", "my_own"));
    sh.check("generate def --spec mine.yaml", 0, &["(5, my_own, 120, 4, \"hidden_my_own\""]);
    sh.check("generate yaml --spec mine.yaml", 0, &["name: my_own"]);
    sh.check("generate c --only layouts", 0, &["AMDGPU_IMPLICIT_ARGS_V5_HEAP_V1_OFFSET 96"]);
    let parts = sh.check(
        "generate c --only device,descriptor",
        0,
        &["amdgpu_patch_group_counts(", "_SHIFT"],
    );
    assert!(!parts.contains("amdgpu_launch("));
    sh.check("generate json --only layouts", 2, &["--only"]);
    sh.check("layout --spec mine.yaml --cov 5 --at 0x7b", 0, &["my_own: bytes 120 to 123"]);
    sh.check("layout --cov 4", 0, &["56 bytes", "24     8  printf_or_hostcall_buffer"]);
    sh.check("layout --cov 4 --at 25", 0, &["hidden_printf_buffer", "hidden_hostcall_buffer"]);
    sh.check("layout --cov 5 --at 33", 0, &["reserved: bytes 24 to 39"]);
    sh.check("layout --cov 5 --at 256", 2, &["past the end"]);
    sh.check("layout --cov 2", 2, &["version 2", "3, 4, 5, 6"]);
    sh.check("generate c --spec absent.yaml", 2, &["absent.yaml"]);
    sh.check("completions bash", 0, &["--global-offset"]);
}

#[test]
fn inspect() {
    let sh = Shell::new();
    sh.check(
        "inspect @library.so",
        0,
        &[
            "4 code objects, 12 kernels",
            "gfx90a   all         6        2        6  12.0 KiB  16.3 KiB  hidden_hostcall_buffer: 1",
        ],
    );
    sh.check(
        "inspect --target gfx90a --kernel demo::* @library.so",
        0,
        &["demo::stage<float>(float*, int)", "group_segment_fixed_size 64"],
    );
    sh.check("inspect --kernel absent @library.so", 0, &["no kernel matches"]);
    sh.check("inspect --target gfx90a:xnack- @xnack-only.bin", 1, &["it needs xnack+"]);
    sh.check(
        "inspect @mixed.bin",
        0,
        &["1 code object", "not linked yet", "version 2", "version 42"],
    );
    sh.check(
        "inspect @bitcode.o absent /dev/null @v4.o",
        2,
        &["not linked yet", "absent: No such", "not a regular file", "2 kernels"],
    );

    let objects =
        &sh.json("inspect --json --kernel copy @v3.o @v4.o @bundle.bin", 0)["code_objects"];
    let (object, kernel) = (&objects[0], &objects[0]["kernels"][0]);
    assert_eq!([&object["processor"], &object["target_id"]], ["gfx906", "gfx906:sramecc-:xnack+"]);
    assert_eq!([&object["code_object_version"], &kernel["kernarg_segment_size"]], [3, 72]);
    assert_eq!(objects[1]["kernels"][0]["needs"], json!(["hidden_hostcall_buffer"]));
    assert_eq!(kernel["args"][0], json!({"kind": "global_buffer", "offset": 0, "size": 8}));
    assert_eq!(objects[2]["kernels"], json!([]));
}

#[test]
fn check() {
    let sh = Shell::new();
    sh.check("check @library.so @oddities.o @mixed.bin", 0, &["0 errors, 8 warnings, 1 note"]);
    sh.check(
        "check @faults.o",
        1,
        &["gfx90a: kernel unknown_kind: unknown hidden kind hidden_heap_v9", "5 errors"],
    );
    sh.check("check @faults.o @kpack.o", 2, &["kpack", "6 errors"]);
    let report = sh.json("check --json @faults.o", 1);
    assert_eq!(
        (&report["errors"], &report["findings"][1]["kernel"]),
        (&json!(5), &json!("overlap"))
    );
}

#[test]
fn names_from_a_file_are_escaped() {
    let sh = Shell::new();
    let mut bytes = std::fs::read(Path::new(FIXTURES).join("faults.o")).unwrap();
    let at = bytes.windows(8).position(|window| window == b"\xa7overlap").unwrap();
    bytes[at + 1..at + 8].copy_from_slice("\x1b[2J\u{9b}\n".as_bytes());
    sh.write("evil.o", bytes);
    sh.check("check evil.o", 1, &["\\u{1b}[2J\\u{9b}\\n"]);
    sh.check("inspect --kernel * evil.o", 0, &["\\u{1b}[2J\\u{9b}\\n"]);
    assert_eq!(
        sh.json("inspect --json evil.o", 0)["code_objects"][0]["kernels"][0]["name"],
        "\x1b[2J\u{9b}\n"
    );
}

#[test]
fn a_name_that_cannot_be_demangled_in_time_stays_mangled() {
    let (sh, name) = (Shell::new(), format!("_Z1fDT{}1a", "nw".repeat(40)));
    let kernel =
        [&b"\x82\xb5.kernarg_segment_size\0\xa5.name\xd9\x58"[..], name.as_bytes()].concat();
    sh.write(
        "slow.o",
        crate::common::code_object(&[&b"\x81\xaeamdhsa.kernels\x91"[..], &kernel].concat()),
    );
    sh.check("inspect --kernel * slow.o", 0, &[&name]);
}

#[test]
fn kernarg_and_decode() {
    let sh = Shell::new();
    let report = "@library.so --target gfx90a --kernel report";
    sh.write("initial", [0xAA; 300]);
    let launch = "--blocks 2,3 --group 64 --global-offset 0x10 --set hidden_hostcall_buffer=0x1234";
    sh.check(&format!("kernarg {report} {launch} --initial initial --out out"), 0, &[]);
    let mut bytes = sh.read("out").unwrap();
    assert_eq!(
        (bytes.len(), &bytes[7..22]),
        (264, &b"\xaa\x02\0\0\0\x03\0\0\0\x01\0\0\0\x40\0"[..])
    );
    assert_eq!([bytes[48], bytes[72], bytes[88], bytes[89], bytes[263]], [0x10, 2, 0x34, 0x12, 0]);
    sh.check(&format!("kernarg {report} {launch}"), 0, &["hidden_hostcall_buffer  0x1234"]);
    sh.check("kernarg @hip-host.o --target gfx90a --kernel demo::stage<float> --grid 8 --group 8 --dynamic-lds 100", 0, &["hidden_dynamic_lds_size  100"]);

    sh.check(&format!("decode {report} out"), 0, &["launch: grid 128,3, group 64,1"]);
    (bytes[20], bytes[88], bytes[89], bytes[255]) = (0, 0, 0, 1);
    sh.write("dump", &bytes);
    sh.check(
        &format!("decode {report} dump"),
        1,
        &["group_size_x is zero", "hostcall_buffer is null", "note: reserved bytes 255"],
    );
    sh.write("short", &bytes[..7]);
    sh.check(&format!("decode {report} short"), 2, &["short: the dump has 7 bytes"]);
    sh.check(
        &format!("kernarg {report} {launch} --initial short"),
        2,
        &["explicit arguments take 8"],
    );
}

#[test]
fn kernarg_takes_arguments_and_writes_the_packet() {
    let sh = Shell::new();
    let saxpy = "kernarg @library.so --target gfx90a --kernel saxpy --blocks 4 --group 64";
    sh.check(
        &format!(
            "{saxpy} --arg 0x7f00 --arg 0xffffffffffffffff --arg 2.5 --out out --packet packet --kernel-object 0x40"
        ),
        0,
        &[],
    );
    assert_eq!(
        sh.read("out").unwrap()[..25],
        *b"\0\x7f\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff\0\0\x20\x40\0\0\0\0\x04"
    );
    let packet = sh.read("packet").unwrap();
    assert_eq!(
        (packet.len(), &packet[..6], packet[13], packet[32]),
        (64, &[2, 0x15, 1, 0, 64, 0][..], 1, 0x40)
    );
    assert_eq!(
        sh.command(&format!("{saxpy} --kernel-object 64 --packet -")).output().unwrap().stdout,
        packet
    );
    assert_eq!(packet[33..48], [0; 15]);
    sh.check(&format!("{saxpy} --kernel-object 0x8000000000000000"), 0, &["0x8000000000000000"]);
    sh.check(&format!("{saxpy} --kernel-object 0"), 1, &["address is null"]);
    sh.check(saxpy, 0, &["dispatch packet", "grid_size_x           256"]);
    sh.check(
        &format!("{saxpy} --arg 1"),
        1,
        &["has 3 explicit argument(s), but the launch gives 1"],
    );
    sh.check(
        &format!("{saxpy} --arg 1 --arg 2 --arg 0x100000000"),
        2,
        &["argument 2: it does not fit"],
    );
    sh.check(&format!("{saxpy} --arg 1 --arg 2 --arg hex:00"), 1, &["argument 2 has 4 bytes"]);
    sh.check(&format!("{saxpy} --dynamic-lds 65537"), 1, &["dynamic_lds 65537, lds_limit 65536"]);
    sh.check(&format!("{saxpy} --out new --packet absent/packet"), 2, &["absent/packet"]);
    sh.check(&format!("{saxpy} --out new --packet ./new"), 2, &["would overwrite"]);
    assert_eq!(sh.read("new"), None);
    sh.check(
        "kernarg @descriptors.co --kernel more_else --grid 1 --group 1 --arg 2 --arg 2",
        0,
        &["0x40000000  float"],
    );

    let copy = "kernarg @v4.o --kernel copy --grid 1 --group 1 --set hidden_hostcall_buffer=0 --dynamic-lds 16";
    sh.check(copy, 1, &["local pointer arguments have no LDS"]);
    for size in ["--local 40", "--arg 0 --arg 40"] {
        sh.check(
            &format!("{copy} {size}"),
            0,
            &["dynamic_shared_pointer     0x10", "group_segment_size    56"],
        );
    }
    let clustered = "kernarg @cluster.co --kernel clustered --group 64,1 --blocks";
    sh.check(&format!("{clustered} 3,2"), 1, &["not a whole number of clusters"]);
    sh.check(&format!("{clustered} 4,2"), 0, &["cluster packet", "cluster_count_x       2"]);
    sh.check(
        "kernarg @faults.o --kernel unknown_kind --grid 1 --group 1 --set hidden_heap_v9=7",
        0,
        &["hidden_heap_v9  0x7"],
    );
}

#[test]
fn a_refused_launch_writes_no_file() {
    let sh = Shell::new();
    let check = |rest: &str, status, expected| {
        sh.check(&format!("kernarg @hip-host.o --out out {rest}"), status, &[expected])
    };
    let saxpy = "--target gfx90a --kernel saxpy";
    check(
        &format!("{saxpy} --grid 100 --group 64"),
        1,
        "kernel saxpy: dimension x: the grid is not a multiple",
    );
    check(
        &format!("{saxpy} --blocks 1,16777216 --group 1,256"),
        1,
        "dimension y: grid must be at most",
    );
    check(&format!("{saxpy} --grid 64 --group 64,2"), 1, "dimension y");
    check(&format!("{saxpy} --grid 1,1,1,1 --group 1"), 2, "at most three");
    check(&format!("{saxpy} --grid 1 --group 1 --set hidden_grid_dims=1"), 2, "cannot be set");
    check("--target gfx90a --kernel report --grid 1 --group 1", 1, "needs hidden_hostcall_buffer");
    check(
        "--target gfx90a --kernel demo::stage<float> --grid 1 --group 1 --dynamic-lds 0xffffffff",
        1,
        "lds_limit",
    );
    check("--kernel saxpy --grid 1 --group 1", 2, "--target:\n  gfx90a\n  gfx1100");
    check("--kernel absent --grid 1 --group 1", 2, "no kernel \"absent\"; it has\n  clear");
    check("--kernel stage --grid 1 --group 1", 2, "it has\n  demo::stage<float>\n");
    check(
        &format!("{saxpy} --grid 64,32 --group 64,32"),
        1,
        "at most 1024 work-items (group_work_items 2048)",
    );
    sh.write("own.o", std::fs::read(Path::new(FIXTURES).join("oddities.o")).unwrap());
    sh.check(
        "kernarg own.o --kernel slack --grid 1 --group 1 --out ./own.o",
        2,
        &["would overwrite"],
    );
    std::fs::hard_link(sh.0.path().join("own.o"), sh.0.path().join("link")).unwrap();
    sh.check(
        "kernarg own.o --kernel slack --grid 1 --group 1 --packet link",
        2,
        &["would overwrite"],
    );
    assert_eq!(sh.read("out"), None);
}

#[test]
fn lds() {
    let sh = Shell::new();
    let module = json!({
        "variables": [{"name": "tile", "size": 1024, "align": 16}, {"name": "n", "size": 1024, "align": 4}],
        "functions": [
            {"name": "a", "kernel": true, "uses": ["tile"], "calls": ["f"]},
            {"name": "b", "kernel": true, "calls_indirectly": true},
            {"name": "f", "uses": ["n"], "address_taken": true},
        ],
    });
    sh.write("m.json", format!("\u{feff}{module:#}").replace('\n', "\r\n"));
    let layout = sh.json("lds --json m.json", 0);
    let first = &layout["kernels"][0];
    assert_eq!(
        (&first["frame_size"], &first["offsets"]),
        (&json!(2048), &json!({"tile": 0, "n": 1024}))
    );
    assert_eq!(layout["table"], json!([[1024], [0]]));
    sh.check("lds m.json", 0, &[&format!("|{}{}|", "A".repeat(32), "B".repeat(32))]);
    sh.check("lds --limit 2047 m.json", 1, &["m.json: kernel \"a\" needs 2048", "a -> f"]);
    sh.write("bad.json", r#"{"functions": [{"name": "k", "kernal": true}]}"#);
    sh.check("lds bad.json", 2, &["bad.json: unknown field `kernal`", "line 1"]);
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    for (line, status) in [
        ("generate c", 0),
        ("inspect --json @library.so", 0),
        ("check @faults.o", 1),
        ("completions zsh", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Shell::new()
            .command(line)
            .current_dir(".")
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(status), &[][..]), "{line}");
    }
}
