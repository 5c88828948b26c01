//! Lines that users depend on, and prose that must stay prose.

use std::process::Command;

use amdgpu_abi_codegen::{
    HeaderPart, c_header, c_header_parts, def_table, json, markdown, rust_snapshot, rust_source,
    svg,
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
fn headers_mix_only_if_their_specs_mean_the_same() {
    let built_in = Model::built_in().unwrap();
    let after_built_in = |old: &str, new: &str| {
        assert!(BUILT_IN.contains(old));
        let edited = Model::parse("edited.yaml", &BUILT_IN.replace(old, new)).unwrap();
        complaints(&(c_header_parts(&built_in, &[HeaderPart::Layouts]) + &c_header(&edited)))
    };
    for (old, new) in [
        ("offset: 120", "offset: 252"),
        ("elf_abi_version: 1,", "elf_abi_version: 0,"),
        ("grid % group == 0", "grid % group < 2"),
        ("default: 16384", "default: 16380"),
        ("lds_limit: 32768", "lds_limit: 32769"),
        ("vgpr_granule: 4, wave_slots: 20", "vgpr_granule: 8, wave_slots: 20"),
        ("name: tg_split, at: 16", "name: tg_split, at: 15"),
        ("value: 131072", "value: 131073"),
    ] {
        assert!(after_built_in(old, new).contains("from another spec"), "{new}");
    }
    for (old, new) in [
        ("The kernarg segment.", "Other /* words */."),
        ("message: a cluster has at most", "message: a cluster has no more than"),
        ("group_work_items", "items"),
    ] {
        assert_eq!(after_built_in(old, new), "", "{new}");
    }
}

#[test]
fn parts_compile_alone_and_beside_each_other() {
    let model = Model::built_in().unwrap();
    let parts = [
        (HeaderPart::Layouts, "AMDGPU_IMPLICIT_ARGS_V5_SIZE"),
        (HeaderPart::Launch, "amdgpu_launch"),
        (HeaderPart::Descriptor, "amdgpu_kernel_descriptor_raise"),
        (HeaderPart::Device, "amdgpu_patch_group_counts"),
    ];
    let mut together = String::new();
    for set in 1..16 {
        let chosen =
            || parts.iter().enumerate().filter(|(n, _)| set >> n & 1 != 0).map(|(_, part)| part);
        let header = c_header_parts(&model, &Vec::from_iter(chosen().map(|part| part.0)));
        let uses: String = chosen().map(|(_, name)| format!("(void){name};")).collect();
        let user = format!("void use_{set}(void) {{ {uses} }}\n");
        assert_eq!(complaints(&(header.clone() + &user)), "", "{uses}");
        for (n, (_, name)) in parts.iter().enumerate().skip(1) {
            assert_eq!(header.contains(&format!(" {name}(")), set >> n & 1 != 0, "{name} in {set}");
        }
        together += &(header + &user);
    }
    assert_eq!(complaints(&together), "");
    let launch = c_header_parts(&model, &[HeaderPart::Launch]);
    assert_eq!(complaints(&(c_header(&model) + &launch)), "");
}

#[test]
fn specs_of_older_formats_give_headers_that_compile() {
    let first = include_str!("../../abi-spec/tests/format-1.yaml");
    for text in [first, include_str!("../../abi-spec/tests/format-2.yaml")] {
        let header = c_header(&Model::parse("old.yaml", text).unwrap());
        assert_eq!(
            complaints(&(header + "void use(void) { (void)amdgpu_patch_group_counts; }\n")),
            ""
        );
    }
}

#[test]
fn the_headers_are_fit_to_read() {
    let model = Model::built_in().unwrap();
    assert_eq!(c_header(&model).lines().find(|line| line.len() > 100), None);
    // The layouts come to at most three lines for each field.
    let records =
        model.layouts.iter().map(|l| &l.record).chain(model.records.iter().map(|r| &r.record));
    let fields: usize = records.map(|record| record.fields.len()).sum();
    assert!(c_header_parts(&model, &[HeaderPart::Layouts]).lines().count() <= 100 + 3 * fields);
}

#[test]
fn the_expansion_is_the_reviewed_one() {
    let same = rust_snapshot(&Model::parse("small.yaml", include_str!("small.yaml")).unwrap())
        == include_str!("small.rs.snap");
    assert!(same, "run `cargo xtask codegen`, and review the change to small.rs.snap");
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

#[test]
fn the_header_checks_a_dispatch_again_after_its_local_pointers() {
    let input = "- name: dynamic_lds\n      type: u32\n";
    let spec = BUILT_IN.replacen(input, &format!("{input}      max: 64\n"), 1);
    let header = c_header(&Model::parse("limited.yaml", &spec).unwrap());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), header + include_str!("locals.c")).unwrap();
    let build = Command::new("cc").args(["main.c", "-o", "main"]).current_dir(&folder).status();
    assert!(build.unwrap().success());
    assert!(Command::new(folder.path().join("main")).status().unwrap().success());
}
