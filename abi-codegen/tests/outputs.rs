//! Lines that users depend on, and prose that must stay prose.

use std::process::Command;

use amdgpu_abi_codegen::{c_header, def_table, json, markdown, rust_source, svg};
use amdgpu_abi_spec::{BUILT_IN, Model};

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
fn headers_of_different_specs_cannot_be_mixed() {
    let moved = Model::parse("moved.yaml", &BUILT_IN.replace("offset: 28", "offset: 48")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let after_built_in = |model: &Model| {
        let text = c_header(&Model::built_in().unwrap()) + &c_header(model);
        std::fs::write(folder.path().join("two.c"), text).unwrap();
        let output =
            Command::new("cc").args(["-fsyntax-only", "two.c"]).current_dir(&folder).output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(after_built_in(&moved).contains("from another spec"));
    assert_eq!(after_built_in(&hostile()), "");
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
