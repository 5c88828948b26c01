//! Lines that users depend on, and prose that must stay prose.

use std::process::Command;

use amdgpu_abi_codegen::{
    c_header, c_layouts, def_table, json, markdown, rust_snapshot, rust_source, svg,
};
use amdgpu_abi_spec::{BUILT_IN, Model};
use serde_json::json;

#[test]
fn def_has_a_line_for_each_layout_and_kind() {
    let table = def_table(&Model::built_in().unwrap());
    for line in [
        r#"AMDGPU_IMPLICIT_ARG(5, hostcall_buffer, 80, 8, "hidden_hostcall_buffer", "amdgpu-no-hostcall-ptr")"#,
        r#"AMDGPU_IMPLICIT_ARG(5, group_size_x, 12, 2, "hidden_group_size_x", "")"#,
        r#"AMDGPU_IMPLICIT_ARG(4, printf_buffer, 24, 8, "hidden_printf_buffer", "")"#,
        r#"AMDGPU_IMPLICIT_ARG(4, hostcall_buffer, 24, 8, "hidden_hostcall_buffer", "amdgpu-no-hostcall-ptr")"#,
    ] {
        assert!(table.lines().any(|found| found == line), "{line}");
    }
    assert_eq!(table.matches("\nAMDGPU_IMPLICIT_ARG(4,").count(), 8);
}

#[test]
fn json_spells_out_fields_and_reserved_ranges() {
    let document: serde_json::Value = json(&Model::built_in().unwrap()).parse().unwrap();
    let (v4, v5) = (&document["layouts"][0], &document["layouts"][1]);
    assert_eq!(v4["fields"][3]["kinds"][1]["kind"], "hidden_hostcall_buffer");
    assert_eq!(v5["fields"][6]["value"], "grid_x % group_x");
    assert_eq!(v5["reserved"][0], serde_json::json!({"offset": 24, "size": 16}));
}

#[test]
fn json_has_what_a_binding_needs() {
    let document: serde_json::Value = json(&Model::built_in().unwrap()).parse().unwrap();
    assert_eq!(
        [&document["kinds"][14]["name"], &document["kinds"][14]["bit"]],
        [&json!("hostcall_buffer"), &json!(14)]
    );
    assert_eq!(
        [&document["statuses"][3]["name"], &document["statuses"][3]["number"]],
        [&json!("group_too_small_x"), &json!(4)]
    );
    assert_eq!(document["accessors"][0]["cases"][0]["reads"], "packet.workgroup_size_x");
    assert_eq!(document["compiler"]["fallback"], "queue_ptr");
    let mut asserts = String::new();
    for (name, layout) in document["c_structs"].as_object().unwrap() {
        asserts += &format!("_Static_assert(sizeof({name}) == {}, \"\");\n", layout["size"]);
        for member in layout["members"].as_array().unwrap() {
            let (member, offset) = (member["name"].as_str().unwrap(), &member["offset"]);
            asserts += &format!("_Static_assert(offsetof({name}, {member}) == {offset}, \"\");\n");
        }
    }
    assert!(asserts.contains("offsetof(amdgpu_dispatch, dims) == "));
    assert_eq!(complaints(&(c_header(&Model::built_in().unwrap()) + &asserts)), "");
}

fn complaints(source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    let strict = "-std=c11 -Wall -Wextra -pedantic -fsyntax-only a.c".split(' ');
    String::from_utf8(Command::new("cc").args(strict).current_dir(&folder).output().unwrap().stderr)
        .unwrap()
}

#[test]
fn headers_mix_only_if_their_code_is_the_same() {
    let built_in = Model::built_in().unwrap();
    let after_built_in = |old: &str, new: &str| {
        assert!(BUILT_IN.contains(old));
        let edited = Model::parse("edited.yaml", &BUILT_IN.replace(old, new)).unwrap();
        complaints(&(c_layouts(&built_in) + &c_header(&edited)))
    };
    for (old, new) in [
        ("offset: 120", "offset: 252"),
        ("elf_abi_version: 1,", "elf_abi_version: 0,"),
        ("grid % group == 0", "grid % group < 2"),
        ("default: 16384", "default: 16380"),
        ("lds_limit: 32768", "lds_limit: 32769"),
        ("value: 131072", "value: 131073"),
    ] {
        assert!(after_built_in(old, new).contains("from another spec"), "{new}");
    }
    assert_eq!(after_built_in("The kernarg segment.", "Other /* words */."), "");
    assert_eq!(complaints(&(c_header(&built_in) + &c_layouts(&built_in))), "");
}

#[test]
fn the_headers_are_fit_to_read() {
    let model = Model::built_in().unwrap();
    assert_eq!(c_header(&model).lines().find(|line| line.len() > 100), None);
    // A revision that adds a layout may need more.
    assert!(c_layouts(&model).lines().count() <= 300 || model.layouts.len() > 2);
}

#[test]
fn the_expansion_is_the_reviewed_one() {
    let same = rust_snapshot(&Model::built_in().unwrap()) == include_str!("expansion.rs.snap");
    assert!(same, "run `cargo xtask codegen`, and review the change to expansion.rs.snap");
}

#[test]
fn numbers_stay_when_entries_are_put_first() {
    let edited = BUILT_IN
        .replacen("    fields:\n", "    fields:\n      - { name: a, offset: 232, type: u64, service: required, doc: A. }\n", 1)
        .replace("  rules:\n", "  rules:\n    - { name: b, require: dims != 2, message: b }\n");
    let header = c_header(&Model::parse("edited.yaml", &edited).unwrap());
    let numbered =
        |line: &&str| line.contains("_U64(1) << ") || line.starts_with("  AMDGPU_ERROR_");
    for line in c_header(&Model::built_in().unwrap()).lines().filter(numbered) {
        assert!(header.contains(line), "{line}");
    }
    // These are the numbers of the first release.
    assert!(header.contains("AMDGPU_HIDDEN_QUEUE_PTR (AMDGPU_ABI_U64(1) << 22)"));
    assert!(header.contains("AMDGPU_ERROR_MISSING_HOSTCALL_BUFFER = 37,"));
}

#[test]
fn the_first_released_spec_gives_the_same_layouts_and_numbers() {
    let old = Model::parse("old.yaml", include_str!("../../abi-spec/tests/format-1.yaml")).unwrap();
    let (old, new) = (c_header(&old), c_header(&Model::built_in().unwrap()));
    let starts = [
        "#define AMDGPU_IMPLICIT",
        "#define AMDGPU_DISPATCH",
        "#define AMDGPU_HIDDEN",
        "  AMDGPU_ERROR",
    ];
    let facts: Vec<_> =
        old.lines().filter(|line| starts.iter().any(|start| line.starts_with(start))).collect();
    let facts: Vec<_> = facts
        .into_iter()
        .take_while(|line| !line.contains("BIT_FIELD_ABSENT"))
        .chain(old.lines().filter(|l| l.starts_with(starts[2])))
        .collect();
    assert_eq!(facts.len(), 113);
    // Rules that are now checked first leave no launch that these two could refuse.
    let is_gone = |line: &str| line.contains("SEGMENT_SIZE_TOO_LARGE");
    assert_eq!(facts.iter().find(|line| new.contains(**line) == is_gone(line)), None);
}

const HOSTILE: &str = r#"```x */ BROKEN /* ??/ \ " @checks@ {0} %s <script> [a](b) | é **/ \"#;

fn hostile() -> Model {
    let quoted = format!("'{HOSTILE}'");
    let text = BUILT_IN
        .replace("The kernel descriptor.", &quoted)
        .replace("The HSA queue that the kernel is dispatched on.", &quoted)
        .replace("the group is larger than the kernel allows (.max_flat_workgroup_size)", &quoted);
    Model::parse("hostile.yaml", &text).unwrap()
}

#[test]
fn prose_stays_prose_in_c() {
    let folder = tempfile::tempdir().unwrap();
    let main = "#include <stdio.h>\nint main(void) {\n\
                return fputs(amdgpu_status_text(AMDGPU_ERROR_GROUP_OVER_KERNEL_LIMIT), stdout) < 0; }\n";
    std::fs::write(folder.path().join("main.c"), c_header(&hostile()) + main).unwrap();
    let strict = "-std=c99 -Wall -Wextra -Werror -pedantic main.c -o main".split(' ');
    assert!(Command::new("cc").args(strict).current_dir(&folder).status().unwrap().success());
    assert_eq!(
        Command::new(folder.path().join("main")).output().unwrap().stdout,
        HOSTILE.as_bytes()
    );
}

#[test]
fn prose_stays_prose_in_documents() {
    let model = hostile();
    let escaped =
        r#"\`\`\`x \*/ BROKEN /\* ??/ \\ " @checks@ {0} %s \<script\> \[a\](b) \| é \*\*/ \\"#;
    assert!(markdown(&model, "map.svg").contains(&format!("| {escaped} |")));
    assert!(rust_source(&model).contains(&format!("/// {escaped}\n")));
    assert!(!svg(&model).contains("script"));
}
