//! The table of kernels: listed, bounded and compared.

use serde_json::{Value, json};

use crate::common::{built, fixture, zip};
use crate::shell::{Shell, lines};

fn row(sh: &Shell, options: &str) -> Value {
    sh.json(&format!("kernels --json {options}"), 0)["kernels"][0].clone()
}

fn on_terminal(sh: &Shell, line: &str, columns: usize) -> String {
    let output = sh.command(line).env("COLUMNS", columns.to_string()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.lines().all(|line| line.chars().count() <= columns), "{text}");
    text
}

#[test]
fn a_row_has_every_column() {
    let sh = Shell::new();
    sh.write("k.so", fixture("library.so"));
    assert_eq!(
        row(&sh, "--target gfx90a --sort lds k.so"),
        json!({"name": "_ZN4demo5stageIfEEvPT_i", "demangled": "demo::stage<float>(float*, int)", "file": "k.so",
            "target": "gfx90a", "needs": [], "limited_by": "slots", "version": 6, "vgprs": 8, "agprs": 0,
            "sgprs": 16, "vgpr_spills": 0, "sgpr_spills": 0, "scratch": 0, "lds": 64, "kernarg": 272, "code": 160,
            "occupancy": 8, "groups": 2, "dynamic_stack": false, "dynamic_lds": true})
    );
    let csv = lines(&sh.check("kernels --csv --target gfx90a --sort lds k.so", 0, &[]));
    assert_eq!(
        csv[1],
        "_ZN4demo5stageIfEEvPT_i,\"demo::stage<float>(float*, int)\",k.so,gfx90a,,slots,6,8,0,16,0,0,0,64,272,160,8,2,false,true"
    );
    assert_eq!((csv.len(), csv[0].split(',').count()), (7, 20));
    let table = lines(&sh.check(
        "kernels --target gfx90a --sort scratch --top 1 k.so",
        0,
        &["1 of 6 kernels listed"],
    ));
    assert_eq!(table[1], "deep gfx90a 8 0 40 0 0 16+ 0 12 152 8 slots -");
    for column in
        csv[0].split(',').filter(|head| !head.starts_with("dynamic") && *head != "demangled")
    {
        assert_eq!(
            sh.json(&format!("kernels --json --sort {column} k.so"), 0)["kernels"]
                .as_array()
                .unwrap()
                .len(),
            12
        );
    }
    assert_eq!(row(&sh, "--needs hostcall k.so")["needs"], json!(["hidden_hostcall_buffer"]));
}

#[test]
fn a_gate_fails_on_a_figure_that_is_not_known() {
    let sh = Shell::new();
    sh.check("check --deny vgprs>500 @new-processor.o", 1, &[]);
    sh.check(
        "diff --deny occupancy @new-processor.o @new-processor.o",
        1,
        &["occupancy is not known"],
    );
    sh.check("diff --deny kernarg @new-processor.o @new-processor.o", 0, &[]);
}

#[test]
fn the_descriptor_decides_the_registers_and_the_device_the_occupancy() {
    let sh = Shell::new();
    let figures = |options: &str| {
        let row = row(&sh, options);
        format!("{} {} {} {}", row["vgprs"], row["occupancy"], row["groups"], row["limited_by"])
    };
    assert_eq!(figures("--kernel tuned @before.co"), r#"512 1 1 "vgprs""#);
    assert_eq!(figures("--kernel tuned --group 512 @before.co"), r#"512 0 0 "group""#);
    assert_eq!(
        figures("--kernel small --group 16,16 --dynamic-lds 20K @before.co"),
        r#"8 3 3 "lds""#
    );
    assert_eq!(figures("--target gfx1102 @generic.co"), r#"104 9 4 "vgprs""#);
    assert_eq!(figures("--target gfx1100 @generic.co"), r#"104 12 6 "vgprs""#);
    // Of the devices that the code is for, the one with the fewest registers counts.
    assert_eq!(figures("--target gfx1100,gfx1102 @generic.co"), r#"104 9 4 "vgprs""#);
    assert_eq!(figures("--target gfx1102,gfx1100 @generic.co"), r#"104 9 4 "vgprs""#);
    assert_eq!(figures("@new-processor.o").split_once(' ').unwrap().1, r#"null null """#);
    // Neither kernel states its size.
    assert_eq!(
        ["small", "tuned"]
            .map(|name| row(&sh, &format!("--kernel {name} @before.co"))["code"].clone()),
        [256, 256]
    );
    sh.check(
        "inspect --kernel tuned @before.co",
        0,
        &["512 VGPRs", "the next wave needs at most 256 VGPRs"],
    );
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let sh = Shell::new();
    sh.write("k.co", built("gfx90a", "=cmd|'x'!A1 a;@b\",\x1b"));
    let csv = lines(&sh.check("kernels --csv k.co", 0, &[]));
    assert!(
        csv[1].starts_with("'=cmd|'x'!A1,'=cmd") && csv[2].starts_with(r#""a;'@b"",\u{1b}","#),
        "{csv:?}"
    );
}

#[test]
fn a_narrow_terminal_keeps_the_names_and_folds_repeats() {
    let sh = Shell::new();
    ["a/one.so", "a/two.so"].iter().for_each(|name| sh.write(name, fixture("library.so")));
    let narrow = lines(&on_terminal(&sh, "kernels --target gfx90a --sort kernarg a", 60));
    assert_eq!(narrow.len(), 7);
    assert!(
        narrow[0].contains(" kernarg ") && narrow[2].starts_with("demo::stage<float> ×2 gfx90a"),
        "{narrow:?}"
    );
    on_terminal(&sh, "kernels --help", 80);
}

#[test]
fn any_figure_can_be_bounded() {
    let sh = Shell::new();
    sh.check("check --deny vgprs>512 --deny occupancy<1 --deny code>1K @before.co", 0, &[]);
    sh.check(
        "check --deny vgprs>=512 @before.co",
        1,
        &["kernel tuned: it has vgprs>511, which --deny forbids: 512"],
    );
    sh.check("check --deny occupancy<2 @before.co", 1, &["kernel tuned: it has occupancy<2"]);
    sh.check("check --deny scratch>1M @library.so", 1, &["kernel deep", "16+"]);
    sh.check("check --deny lds>64 @library.so", 0, &[]);
    sh.check("check --deny lds>64 --dynamic-lds 1 @library.so", 1, &["kernel demo::stage"]);
    sh.check("check --deny printf @library.so", 2, &["give hostcall for HIP"]);
    sh.check("check --deny occupancy<1 @new-processor.o", 1, &["its occupancy is not known"]);
    sh.check("check --deny scratch @before.co", 2, &["in quotes"]);
    sh.check("check --deny speed>1 @before.co", 2, &["the columns are version, vgprs"]);
}

#[test]
fn two_builds_are_compared_whatever_their_files_are_called() {
    let sh = Shell::new();
    sh.write(
        "old.whl",
        zip(&[("a-1.0/x.co", &fixture("before.co")), ("a-1.0/g.co", &fixture("generic.co"))]),
    );
    sh.write("new/y.co", fixture("after.co"));
    sh.write("new/z.co", fixture("generic.co"));
    let expected = [
        "2 kernels changed",
        "gfx90a small",
        "occupancy 8 → 3, vgpr_spills 0 → 5, scratch 0 → 24, groups 8 → 3, vgprs 8 → 136",
        "gfx90a tuned",
        "occupancy 1 → 2, groups 1 → 2, vgprs 512 → 256",
        "1 kernel added",
        "gfx90a fresh",
        "1 kernel removed",
        "gfx90a gone",
        "target same worse better added removed",
        "gfx90a 0 1 1 1 1",
        "gfx11-generic 1 0 0 0 0",
    ];
    assert_eq!(lines(&sh.check("diff old.whl new", 0, &[])), expected);
    on_terminal(&sh, "diff old.whl new", 60);
    sh.check("diff --deny lds --deny needs,code old.whl new", 0, &[]);
    sh.check(
        "diff --deny lds --deny occupancy old.whl new",
        1,
        &["1 kernel got worse in occupancy"],
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let unread = sh.command("diff --deny occupancy old.whl new").stdout(writer).status().unwrap();
    assert_eq!(unread.code(), Some(1));
    let back = sh.json("diff --json --deny vgprs new old.whl", 1);
    assert_eq!(
        (&back["changed"][0]["worse"], &back["changed"][0]["new"]["vgprs"]),
        (&json!(["occupancy", "groups", "vgprs"]), &json!(512))
    );
    assert_eq!(
        (&back["added"][0]["name"], &back["targets"]["gfx90a"]["worse"]),
        (&json!("gone"), &json!(1))
    );
    assert!(!sh.check("diff old.whl absent", 2, &["absent"]).contains("removed"));
    sh.check("diff @before.co @generic.co", 0, &["nothing was compared"]);
    sh.check("diff --deny code @before.co @generic.co", 1, &["nothing was compared"]);
}

#[test]
fn one_of_several_copies_that_gets_worse_is_found() {
    let sh = Shell::new();
    for (path, name) in [
        ("old/a", "before.co"),
        ("old/b", "before.co"),
        ("new/a", "before.co"),
        ("new/b", "after.co"),
    ] {
        sh.write(path, fixture(name));
    }
    let counts = sh.json("diff --json --deny scratch old new", 1)["targets"]["gfx90a"].clone();
    assert_eq!(counts, json!({"same": 3, "worse": 1, "better": 1, "added": 1, "removed": 1}));
}
