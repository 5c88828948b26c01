//! Each way to break a spec gets an error that names the file, the entry and the cause.

use amdgpu_abi_spec::{BUILT_IN, MAX_SPEC_BYTES, Model, diff};

const SPEC: &str = include_str!("../format-1.yaml");

#[track_caller]
fn refused(text: &str, expected: &[&str]) {
    let message = Model::parse("my.yaml", text).expect_err("it is a bad spec").to_string();
    assert!(message.starts_with("my.yaml"), "{message}");
    assert!(expected.iter().all(|part| message.contains(part)), "{message}");
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// The spec with its first `old` replaced.
#[track_caller]
fn check(old: &str, new: &str, expected: &[&str]) {
    assert!(SPEC.contains(old), "the spec has no {old:?}");
    refused(&SPEC.replacen(old, new, 1), expected);
}

#[test]
fn misplaced_fields() {
    let field = "layout `v5`, field `dynamic_lds_size`";
    check("offset: 120", "offset: 116", &[field, "overlaps `completion_action`"]);
    check("offset: 120", "offset: 122", &[field, "misaligned"]);
    check("offset: 120", "offset: 256", &[field, "past the end"]);
    check("offset: 120", "offset: 4294967292", &[field, "past the end"]);
    check("        offset: 120\n", "", &[field, "needs an `offset`"]);
    check("size: 256", "size: 260", &["layout `v5`", "not a multiple"]);
    check("size: 256", "size: 1048576", &["layout `v5`", "4096"]);
    check("align: 8", "align: 12", &["layout `v5`", "power of two"]);
    check(
        "offset: 28",
        "offset: 24",
        &["`dispatch_packet`, field `group_segment_size`", "overlaps"],
    );
}

#[test]
fn duplicates() {
    check("name: block_count_y", "name: block_count_x", &["field `block_count_x`", "duplicate"]);
    check("name: heap_v1", "name: queueptr", &["field `queue_ptr`", "duplicate name"]);
    check("kind: hidden_heap_v1", "kind: hidden_grid_dims", &["`heap_v1`", "duplicate kind"]);
    check("amdgpu-no-heap-ptr", "amdgpu-no-hostcall-ptr", &["`heap_v1`", "duplicate attribute"]);
    check("version: 4, elf", "version: 3, elf", &["version 3", "duplicate"]);
    check("elf_abi_version: 2", "elf_abi_version: 1", &["version 4", "duplicate"]);
    check("elf: 0x21", "elf: 0x20", &["processor `gfx601`", "duplicate"]);
    check(
        "offset: 120",
        "offset: 120\n        offset: 124",
        &["fields[19]", "duplicate field `offset`", "line"],
    );
    check("name: ragged_grid", "name: grid_too_small", &["rule `grid_too_small`", "duplicate"]);
}

#[test]
fn unknown_things() {
    check(
        "offset: 120",
        "ofset: 120",
        &["`v5`, `dynamic_lds_size`", "unknown field `ofset`", "line"],
    );
    check("type: u16", "type: u24", &["`group_size_x`", "unknown variant `u24`"]);
    check("layout: v4", "layout: v9", &["version 3", "unknown layout `v9`"]);
    check("same_as: v5", "same_as: v9", &["layout `v4`, field `global_offset_x`", "`v9`"]);
    check("family: gfx9-generic", "family: gfx8-generic", &["`gfx900`", "gfx8-generic"]);
    check("trap_uses: [queue_ptr]", "trap_uses: [queue]", &["compiler", "unknown field `queue`"]);
    check(
        "when: max_num_workgroups",
        "when: grid",
        &["rule `too_many_groups`", "no kernel property"],
    );
    check("format: 1", "format: 4\nnew_key: 1", &["format", "reads formats 1 to 3"]);
}

#[test]
fn bad_names() {
    for (name, cause) in [
        ("match", "Rust keyword"),
        ("register", "C keyword"),
        ("class", "C++ keyword"),
        ("kernel", "OpenCL C keyword"),
        ("linux", "macro"),
        ("reserved_8", "reserved ranges"),
        ("Heap", "a-z"),
        ("a__b", "underscore"),
        ("\"a\\e[2J\"", "a-z"),
    ] {
        check("name: heap_v1", &format!("name: {name}"), &["layout `v5`", cause]);
    }
    check("kind: hidden_heap_v1", "kind: 'hidden_\"'", &["`heap_v1`", "a-z"]);
    check("kind: hidden_heap_v1", "kind: hidden_", &["`heap_v1`", "and a name"]);
    check("__builtin_amdgcn_queue_ptr", "return", &["`queue_ptr`", "__builtin_"]);
    check("kind: hidden_heap_v1", "kind: hidden_none", &["`heap_v1`", "padding"]);
}

#[test]
fn bad_expressions() {
    let value =
        |new: &str, cause| check("grid_x / group_x", new, &["field `block_count_x`", cause]);
    value("grid_x / dynamic_lds", "divisor");
    value("grid_x / (group_x - 1)", "divisor");
    value("grid_x / 0", "divisor");
    value("grid_x - 2", "64 unsigned bits");
    value("global_offset_x + 1", "64 unsigned bits");
    value("grid_x * 2", "too large for u32");
    value("grid_w", "unknown name `grid_w`");
    value("grid_x /", "cannot parse");
    value("exit(1)", "only names");
    value("if(dims, 1)", "only names");
    value("grid_x / if(dims > 1, dynamic_lds, 1)", "divisor");
    value("grid_x.pow(2)", "only names");
    value("grid_x && group_x", "comparison");
    value(&format!("{}1{}", "(".repeat(90), ")".repeat(90)), "limit");
    check(
        "require: axis < dims || global_offset == 0",
        "require: grid == 0",
        &["rule `offset_in_unused_dimension`", "never hold"],
    );
    check(
        "        value: dynamic_lds\n",
        "",
        &["`dynamic_lds_size`", "needs a `value` or a `service`"],
    );
    check("min: 1", "min: 0", &["input `group`", "at least 1"]);
    check(
        "[grid_dims, setup % 4]",
        "[global_offset_x]",
        &["accessor `grid_dims`", "more than u32"],
    );
    check("[grid_dims, setup % 4]", "[grid_dims]", &["accessor `grid_dims`", "version 3"]);
}

#[test]
fn syntax_errors_have_a_position() {
    refused("format: 1\nversions:\n  - a: b: c\n", &["my.yaml:3:9"]);
    refused("format: 1\nversions:\n\t- 1\n", &["my.yaml:3:1", "line 3 is indented with a tab"]);
    check("format: 1", "format:\u{a0}1", &["has a no-break space"]);
    refused("", &["format"]);
    refused("- 1", &["a spec"]);
}

#[test]
fn limits() {
    refused(&"#".repeat(MAX_SPEC_BYTES + 1), &["limit"]);
    refused(&"[".repeat(100_000), &["brackets"]);
    refused(&"%TAG !a! b\n".repeat(17), &["directives"]);
    refused(&"- ".repeat(1000), &["recursion limit"]);
    let aliases = format!("a: &a {}\nb:\n{}", "x".repeat(100_000), "- *a\n".repeat(10_000));
    refused(&aliases, &["aliases"]);
    check(
        "doc: The kernel descriptor.",
        "doc: \"a\\u202eb\"",
        &["`kernel_object`", "control character"],
    );
}

#[test]
fn a_file_as_people_save_it_is_the_same_spec() {
    let clean = Model::parse("old.yaml", SPEC).unwrap();
    let bare = &SPEC[SPEC.find("format: 1").unwrap()..];
    for text in [
        SPEC.replace('\n', "\r\n"),
        format!("\u{feff}{bare}"),
        format!("---\n{}", SPEC.replace('\n', "  \n")),
        SPEC.replace(" / ", "/"),
    ] {
        assert_eq!(diff(&clean, &Model::parse("saved.yaml", &text).unwrap()), []);
    }
}

#[test]
fn bad_records() {
    let check = |old: &str, new: &str, expected: &str| {
        assert!(BUILT_IN.contains(old), "the spec has no {old:?}");
        refused(&BUILT_IN.replacen(old, new, 1), &[expected]);
    };
    check("name: tg_split, at: 16", "name: tg_split, at: 5", "`tg_split`: overlaps `accum_offset`");
    check("name: tg_split, at: 16", "name: tg_split, at: 32", "ends past its field");
    check("in: [gfx9..]", "in: [gfx5..]", "unknown generation `gfx5`");
    check("doubled_by: wavefront_size32", "doubled_by: tg_split", "no single bit in all its");
    check("value: barrier,", "value: acquire_scope,", "too large for its bits");
    check("given_by: user_sgpr_queue_ptr", "given_by: lds_size", "no bit field without a unit");
    check("{ lds_limit: 32768", "{ wavefront_size: 32768", "no kernel property without a key");
    check("    when: in_clusters\n    doc", "    doc", "only a packet has values");
    check("when: in_clusters\n    doc", "when: cluster_groups\n    doc", "and no comparison");
    check("property: preload_end", "property: simds", "no kernel property that can hold 2552");
    check("value: next_free_vgpr }", "value: grid_x }", "unknown name `grid_x`");
    check("limits: { vgpr_file: 768", "limits: { vgpr_files: 768", "processor `gfx1100`");
    let doubling = |n| format!("    - {{ name: t{}, value: t{n} / 2 + t{n} / 2 }}\n", n + 1);
    let terms = "  terms:\n    - { name: t0, value: grid_x }\n".to_owned();
    check("  terms:\n", &(0..40).map(doubling).fold(terms, |all, one| all + &one), "limit of 256");
    check("value: group_x * group_y * group_z", "value: cluster_groups", "term `group_work_items`");
    check(
        "format: 3",
        "format: 3\npacket: { size: 8, align: 8, doc: P., fields: [] }",
        "under `records`",
    );
}
