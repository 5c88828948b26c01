//! Changes to the spec, and whether each breaks anything.

use amdgpu_abi_spec::{Model, diff};

const SPEC: &str = include_str!("../format-1.yaml");

#[track_caller]
fn check(edits: &[(&str, &str)], expected: &[&str]) {
    let edited = edits.iter().fold(SPEC.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "the spec has no {old:?}");
        text.replacen(old, new, 1)
    });
    let old = Model::parse("old.yaml", SPEC).unwrap();
    let kinds: Vec<_> = old.kinds.iter().map(|kind| &kind.name).collect();
    let statuses: Vec<_> = old.statuses.iter().map(|status| &status.name).collect();
    let pinned = format!("{edited}numbers: {{ kinds: {kinds:?}, statuses: {statuses:?} }}");
    let changes = diff(&old, &Model::parse("new.yaml", &pinned).unwrap());
    assert_eq!(changes.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
}

const FIELD: &str = "      - name: private_base\n";

#[test]
fn compatible() {
    let added = format!(
        "      - {{ name: extra, offset: 248, type: u64, service: optional, doc: New. }}\n{FIELD}"
    );
    check(
        &[(FIELD, &added)],
        &["compatible: layout v5, field `extra`: added in bytes 248 to 255, from version 5 on"],
    );
    check(
        &[("versions:\n", "versions:\n  - { version: 90, elf_abi_version: 88, layout: v5 }\n")],
        &["compatible: version 90: added"],
    );
    check(
        &[("The kernel descriptor.", "The descriptor.")],
        &["compatible: dispatch_packet, field `kernel_object`: text reworded"],
    );
    check(
        &[("[tahiti]", "[tahiti, other]")],
        &["compatible: processor `gfx600`, alias other: added"],
    );
}

#[test]
fn a_rule_is_compatible_if_no_earlier_launch_can_break_it() {
    let (inputs, properties) = ("  inputs:\n", "  kernel_properties:\n");
    let with_rule = |rule: &str, expected: &str| {
        check(
            &[
                (
                    inputs,
                    &format!("{inputs}    - {{ name: lanes, type: u32, default: 1, doc: L. }}\n"),
                ),
                (properties, &format!("{properties}    - {{ name: most, type: u32, doc: M. }}\n")),
                (
                    "  kernel_rules:\n",
                    &format!("  kernel_rules:\n    - {{ name: r, {rule}, message: m }}\n"),
                ),
            ],
            &[
                "compatible: input `lanes`: added",
                "compatible: kernel property `most`: added",
                expected,
            ],
        );
    };
    with_rule("when: most, require: grid_x <= most", "compatible: rule `r`: added");
    with_rule("require: lanes <= group_x", "compatible: rule `r`: added");
    with_rule(
        "require: lanes < group_x",
        "breaking: rule `r`: added, so it refuses launches that passed",
    );
    check(
        &[("max: 3\n", "max: 4\n")],
        &["compatible: input `dims`: range changed from 1..=3 to 1..=4"],
    );
}

#[test]
fn breaking() {
    let field = "breaking: layout v5, field `dynamic_lds_size`";
    check(&[("offset: 120", "offset: 252")], &[&format!("{field}: moved from 120 to 252")]);
    check(
        &[("offset: 120\n        type: u32", "offset: 120\n        type: u64")],
        &[&format!("{field}: resized or retyped from u32 to u64")],
    );
    check(
        &[("value: dynamic_lds\n", "value: dims\n")],
        &[&format!("{field}: value changed from `dynamic_lds` to `dims`")],
    );
    check(
        &[("[grid_dims, setup % 4]", "[setup % 4]")],
        &["breaking: accessor `grid_dims`: reads something else"],
    );
    check(&[("size: 256", "size: 264")], &["breaking: layout v5: resized from 256 to 264"]);
    check(
        &[("      - { name: default_queue, offset: 32, same_as: v5 }\n", "")],
        &[
            "breaking: layout v4, field `default_queue`: removed",
            "breaking: accessor `default_queue`: reads something else",
        ],
    );
    check(
        &[("  - { version: 3, elf_abi_version: 1, layout: v4 }\n", "")],
        &["breaking: version 3: removed"],
    );
}

#[test]
fn a_new_number_is_breaking() {
    let edited =
        SPEC.replace("  rules:\n", "  rules:\n    - { name: r, require: dims < 9, message: m }\n");
    let changes = diff(&Model::parse("", SPEC).unwrap(), &Model::parse("", &edited).unwrap());
    assert_eq!(
        changes[1].to_string(),
        "breaking: status `size_in_unused_dimension_x`: renumbered from 18 to 19"
    );
}

#[test]
fn a_packet_value_from_the_submission_is_compared_too() {
    let old = Model::built_in().unwrap();
    let edited =
        amdgpu_abi_spec::BUILT_IN.replacen("value: kernel_object", "value: kernarg_address", 1);
    let changes = diff(&old, &Model::parse("new.yaml", &edited).unwrap());
    assert_eq!(
        changes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "breaking: dispatch_packet, field `kernel_object`: value changed from `kernel_object` to `kernarg_address`"
        ]
    );
}
