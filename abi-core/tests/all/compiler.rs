//! A compiler's rules against literal expectations. `cargo xtask verify` holds them against LLVM.

use crate::common::{self, V5_PLAIN, args};
use amdgpu_abi::CodeObjectVersion::{self, V3, V4, V5, V6};
use amdgpu_abi::HiddenKind::{HeapV1, HostcallBuffer, PrintfBuffer};
use amdgpu_abi::compiler::{
    Declaration, DeclareError, Inference, ModuleFacts, Parameter, Target, Usage,
};
use amdgpu_abi::{Dispatch, Plan, Processor, Services};

const NONE: Usage = Usage::NONE;
const PRINTF: ModuleFacts = ModuleFacts { printf: true, dynamic_lds: false, implicit_size: None };
const INT: &[Parameter] = &[Parameter::by_value(4, 4)];
const ALL: &str = "implicitarg-ptr hostcall-ptr multigrid-sync-arg heap-ptr default-queue completion-action queue-ptr";

fn on(version: CodeObjectVersion, processor: &str) -> Target {
    Target::new(version, Processor::from_name(processor).unwrap())
}

/// The attributes that a function may not carry, less `amdgpu-no-`.
fn lost(usage: Usage, version: CodeObjectVersion, processor: &str) -> String {
    let kept: Vec<_> = usage.infer(on(version, processor)).attributes().collect();
    let lost = ALL.split(' ').filter(|name| !kept.contains(&&*format!("amdgpu-no-{name}")));
    lost.collect::<Vec<_>>().join(" ")
}

#[test]
fn reads_depend_on_the_version() {
    assert_eq!(lost(NONE, V5, "gfx90a"), "");
    assert_eq!(lost(NONE.reads(24, 8), V4, "gfx1100"), "implicitarg-ptr hostcall-ptr");
    assert_eq!(lost(NONE.reads(24, 8), V5, "gfx803"), "implicitarg-ptr");
    assert_eq!(
        lost(NONE.reads(87, 2), V6, "gfx90a"),
        "implicitarg-ptr hostcall-ptr multigrid-sync-arg"
    );
    assert_eq!(lost(NONE.reads(u32::MAX, u32::MAX), V5, "gfx90a"), "implicitarg-ptr");
    assert_eq!(
        NONE.reads(10, 4).infer(on(V5, "gfx90a")).fields().to_string(),
        "hidden_block_count_z, hidden_group_size_x"
    );
}

#[test]
fn escapes_and_unknown_calls() {
    assert_eq!(lost(NONE.escapes(), V5, "gfx90a"), ALL);
    assert_eq!(
        lost(NONE.escapes(), V4, "gfx90a"),
        "implicitarg-ptr hostcall-ptr multigrid-sync-arg default-queue completion-action"
    );
    assert_eq!(lost(NONE.calls_unknown(), V4, "gfx90a"), ALL);
}

#[test]
fn what_the_processor_implies() {
    assert_eq!(lost(NONE.traps(), V5, "gfx803"), "implicitarg-ptr queue-ptr");
    assert_eq!(lost(NONE.traps(), V4, "gfx803"), "queue-ptr");
    assert_eq!(lost(NONE.traps(), V3, "gfx90a"), "queue-ptr");
    assert_eq!(lost(NONE.casts_to_flat(), V5, "gfx803"), "implicitarg-ptr");
    assert_eq!(lost(NONE.casts_to_flat(), V4, "gfx803"), "queue-ptr");
    assert_eq!(lost(NONE.traps().casts_to_flat(), V4, "gfx90a"), "");
}

#[test]
fn callers_inherit() {
    let kernel = NONE.reads(96, 8).merge(&NONE.merge(&NONE.traps()));
    assert_eq!(lost(kernel, V5, "gfx803"), "implicitarg-ptr heap-ptr queue-ptr");
    assert_eq!(kernel.merge(&kernel), kernel);
}

fn declare(
    usage: Usage,
    target: Target,
    parameters: &[Parameter],
    module: ModuleFacts,
) -> Result<Declaration<'_>, DeclareError> {
    Declaration::new(&usage.infer(target), parameters, module)
}

#[test]
fn sizes_and_alignments() {
    let sizes = |usage, parameters, implicit_size| {
        let module = ModuleFacts { implicit_size, ..ModuleFacts::default() };
        let declaration = declare(usage, on(V5, "gfx90a"), parameters, module).unwrap();
        (declaration.segment_size(), declaration.segment_align(), declaration.args().count())
    };
    let (byte, vector) = ([Parameter::by_value(1, 1)], [Parameter::by_value(32, 32)]);
    assert_eq!(sizes(NONE, &byte, None), (4, 4, 1));
    assert_eq!(sizes(NONE.takes_pointer(), INT, None), (264, 8, 14));
    assert_eq!(sizes(NONE.takes_pointer(), &vector, None), (288, 32, 14));
    assert_eq!(sizes(NONE.escapes(), INT, Some(56)), (64, 8, 20));
    assert_eq!(sizes(NONE.escapes(), INT, Some(0)), (4, 4, 1));
}

#[test]
fn v5_lists() {
    let listed = |target, parameters, module| {
        declare(NONE.escapes(), target, parameters, module)
            .unwrap()
            .args()
            .skip(1)
            .collect::<Vec<_>>()
    };
    let local = [Parameter::local_pointer(4)];
    assert_eq!(listed(on(V5, "gfx803"), &local, PRINTF), args(&[], 8, &common::V5));
    let usual = [V5_PLAIN, &common::V5[14..19], &common::V5[22..]].concat();
    assert_eq!(listed(on(V6, "gfx90a"), INT, ModuleFacts::default()), args(&[], 8, &usual));
}

#[test]
fn a_v4_list_as_metadata() {
    let inference =
        Inference::from_attributes(on(V4, "gfx90a"), ["amdgpu-no-default-queue", "nounwind"]);
    let parameters = [Parameter::GLOBAL_BUFFER, Parameter::local_pointer(16)];
    let declaration = Declaration::new(
        &inference,
        &parameters,
        ModuleFacts { implicit_size: Some(44), ..PRINTF },
    );
    assert_eq!(
        format!("{:2}", declaration.unwrap()),
        "  - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
  - { .offset: 8, .size: 4, .value_kind: dynamic_shared_pointer, .address_space: local, .pointee_align: 16 }
  - { .offset: 16, .size: 8, .value_kind: hidden_global_offset_x }
  - { .offset: 24, .size: 8, .value_kind: hidden_global_offset_y }
  - { .offset: 32, .size: 8, .value_kind: hidden_global_offset_z }
  - { .offset: 40, .size: 8, .value_kind: hidden_printf_buffer }
  - { .offset: 48, .size: 8, .value_kind: hidden_none }
"
    );
}

#[test]
fn hostcall_is_never_silently_dropped() {
    for usage in [NONE.uses(HostcallBuffer), NONE.reads(24, 8)] {
        let error = declare(usage, on(V4, "gfx90a"), INT, PRINTF).unwrap_err().to_string();
        assert!(
            error.contains(
                "hidden_printf_buffer and hidden_hostcall_buffer share the slot at offset 24"
            ),
            "{error}"
        );
        assert!(declare(usage, on(V5, "gfx90a"), INT, PRINTF).is_ok());
    }
    for usage in [NONE.uses(PrintfBuffer), NONE.calls_unknown()] {
        assert!(declare(usage, on(V4, "gfx90a"), INT, PRINTF).is_ok());
    }
}

#[test]
fn other_errors() {
    let error = |usage, version, parameters: &[Parameter]| {
        declare(usage, on(version, "gfx90a"), parameters, ModuleFacts::default()).unwrap_err()
    };
    assert_eq!(
        error(NONE.uses(HeapV1), V4, INT),
        DeclareError::NotProvided { kind: HeapV1, version: V4 }
    );
    assert_eq!(
        error(NONE.uses(PrintfBuffer), V5, INT),
        DeclareError::NotProvided { kind: PrintfBuffer, version: V5 }
    );
    assert_eq!(
        error(NONE, V5, &[Parameter::by_value(4, 0)]),
        DeclareError::BadAlignment { index: 0 }
    );
    assert_eq!(error(NONE, V5, &[Parameter::by_value(u32::MAX, 4)]), DeclareError::TooLarge);
}

#[test]
fn a_declaration_feeds_a_plan() {
    let declaration =
        declare(NONE.uses(HostcallBuffer), on(V5, "gfx90a"), INT, ModuleFacts::default()).unwrap();
    let plan = Plan::new(
        &declaration.kernel_info(),
        declaration.args(),
        &Services::new().with_hostcall_buffer(9),
    );
    let mut kernarg = [0; 264];
    plan.unwrap()
        .fill(&Dispatch::from_blocks([2, 1, 1], [64, 1, 1]).unwrap(), &mut kernarg)
        .unwrap();
    assert_eq!([kernarg[8], kernarg[20], kernarg[88]], [2, 64, 9]);
}
