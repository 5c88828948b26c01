//! Dispatches, plans and packets, against literal bytes and the faults that other runtimes shipped.

use std::mem::MaybeUninit;

use crate::common::{self, Row, V5_PLAIN, all_services, args, hex};
use amdgpu_abi::CodeObjectVersion::{self, V4, V5, V6};
use amdgpu_abi::packet::DispatchPacket;
use amdgpu_abi::{
    Arg, Axis, Dispatch, FillError, HiddenKind, KernelInfo, KernelProperties, LaunchError, Plan,
    PlanError, Services, Submission, v4, v5,
};

const POINTER: &[Row] = &[("global_buffer", 0, 8)];

fn plan(
    version: CodeObjectVersion,
    size: u32,
    args: &[Arg],
    services: Services,
) -> Result<Plan, PlanError> {
    Plan::new(&KernelInfo::new(version, size), args.iter().copied(), &services)
}

fn limited(version: CodeObjectVersion, properties: KernelProperties) -> Plan {
    let mut kernel = KernelInfo::new(version, 256);
    kernel.properties = properties;
    Plan::new(&kernel, args(&[], 0, &common::V5), &all_services()).unwrap()
}

fn line(grid: u32, group: u32) -> Dispatch {
    Dispatch::from_grid([grid, 1, 1], [group, 1, 1]).unwrap()
}

/// The segment after a fill of bytes that were 0xAA. The bytes past it must stay so.
fn filled(plan: &Plan, dispatch: &Dispatch) -> Vec<u8> {
    let mut buffer = vec![0xAA; plan.kernarg_size() + 300];
    plan.fill(dispatch, &mut buffer).unwrap();
    assert_eq!(buffer.split_off(plan.kernarg_size()), [0xAA; 300]);
    buffer
}

fn packet(plan: &Plan, dispatch: &Dispatch) -> Result<DispatchPacket, FillError> {
    let made = plan.launch(dispatch, (), &Services::new(), &Submission::new(64, 16), &mut [0; 256]);
    Ok(made?.ordinary().unwrap())
}

fn everything() -> Dispatch {
    let dispatch = Dispatch::from_grid([0x0301_0005, 0x407, 9], [0x80, 4, 2]).unwrap();
    dispatch
        .with_global_offset([0x1112_1314_1516_1718, 0x21, 0x31])
        .unwrap()
        .with_dynamic_lds(0x4142)
}

#[test]
fn every_v5_byte() {
    let expected = hex("
        00020600 01010000 04000000 8000 0400   0200 0500 0300 0100 0000000000000000
        0000000000000000 1817161514131211      2100000000000000 3100000000000000
        0300 000000000000 a8a7a6a5a4a3a2a1     b8b7b6b5b4b3b2b1 c100000000000000
        d100000000000000 e100000000000000      f100000000000000 42410000 00000000
        0000000000000000 0000000000000000      0000000000000000 0000000000000000
        0000000000000000 0000000000000000      0000000000000000 0000000000000000
        74737271 84838281 9100000000000000     0000000000000000 0000000000000000
        0000000000000000 0000000000000000      0000000000000000 0000000000000000");
    let mut listed = args(POINTER, 8, &common::V5);
    for version in [V5, V6] {
        let plan = plan(version, 264, &listed, all_services()).unwrap();
        assert_eq!(filled(&plan, &everything()), [&[0xAA; 8][..], &expected].concat());
        listed.reverse();
    }
    assert_eq!(
        v5::ImplicitArgs::new(&everything(), &all_services()).unwrap().as_bytes()[..],
        expected
    );
}

#[test]
fn the_shared_slot_gets_what_the_kernel_lists() {
    for (name, slot) in [
        ("hidden_printf_buffer", "a8a7a6a5a4a3a2a1"),
        ("hidden_hostcall_buffer", "b8b7b6b5b4b3b2b1"),
        ("hidden_none", "0000000000000000"),
    ] {
        let rows = [&common::V4[..3], &[(name, 24, 8)], &common::V4[5..]].concat();
        let plan = plan(V4, 56, &args(&[], 0, &rows), all_services()).unwrap();
        let offsets = "1817161514131211 2100000000000000 3100000000000000";
        let rest = "e100000000000000 f100000000000000 c100000000000000";
        assert_eq!(filled(&plan, &everything()), hex(&[offsets, slot, rest].concat()));
    }
    let both = plan(V4, 56, &args(&[], 0, &common::V4), all_services()).unwrap_err();
    assert!(matches!(both, PlanError::SharedSlot { offset: 24, .. }), "{both}");
    assert!(v4::ImplicitArgs::new(&everything(), &all_services()).is_err());
    let one = v4::ImplicitArgs::new(&everything(), &Services::new().with_hostcall_buffer(7));
    assert_eq!(one.unwrap().printf_or_hostcall_buffer, 7);
}

#[test]
fn a_block_is_never_left_unfilled_nor_its_fields_swapped() {
    let plan = plan(V5, 264, &args(&[("by_value", 0, 4)], 8, V5_PLAIN), all_services()).unwrap();
    let dispatch = Dispatch::from_blocks([2, 1, 1], [64, 1, 1]).unwrap().with_dynamic_lds(9);
    let mut expected = hex("aaaaaaaaaaaaaaaa 02000000 01000000 01000000 4000 0100 0100");
    expected.resize(264, 0);
    expected[8 + 64] = 3;
    assert_eq!(filled(&plan, &dispatch), expected);
    assert_eq!(filled(&plan, &dispatch.with_dims(1).unwrap())[8 + 64], 1);
}

#[test]
fn no_block_means_no_write() {
    for size in [8, 64] {
        let plan = plan(V5, size, &args(POINTER, 0, &[]), Services::new()).unwrap();
        assert_eq!(filled(&plan, &line(64, 64)), vec![0xAA; size as usize]);
    }
    let plan = plan(V5, 8, &args(POINTER, 0, &[]), Services::new()).unwrap();
    assert_eq!(plan.fill(&line(64, 64), &mut [0; 8]), Ok(()));
}

#[test]
fn a_short_block_is_not_overrun() {
    let listed = args(POINTER, 8, &common::V5);
    let short = plan(V5, 64, &listed, Services::new()).unwrap();
    assert!(short.needs().is_empty() && short.kernel().needs(listed.clone()).is_empty());
    let whole = filled(&plan(V5, 264, &listed, all_services()).unwrap(), &everything());
    assert_eq!(filled(&short, &everything()), whole[..64]);
    // A field that the end cuts is zero, and not half a value.
    let cut = filled(&plan(V5, 52, &listed, Services::new()).unwrap(), &everything());
    assert_eq!(cut, [&whole[..48], &[0; 4]].concat());
}

#[test]
fn hand_written_layouts_keep_their_explicit_bytes() {
    let check = |size, rows: &[Row], expected: &str| {
        let plan = plan(V6, size, &args(rows, 0, &[]), Services::new()).unwrap();
        assert_eq!(filled(&plan, &everything()), hex(expected));
    };
    check(
        12,
        &[("hidden_block_count_z", 0, 4), ("by_value", 4, 4), ("hidden_grid_dims", 9, 2)],
        "04000000 aaaaaaaa aa 0300 00",
    );
    check(
        12,
        &[("by_value", 0, 1), ("hidden_none", 1, 2), ("by_value", 3, 1), ("hidden_none", 4, 4)],
        "aa 0000 aa 00000000 aaaaaaaa",
    );
    check(
        20,
        &[("by_value", 0, 4), ("hidden_global_offset_x", 4, 8), ("hidden_global_offset_y", 12, 8)],
        "aaaaaaaa 1817161514131211 2100000000000000",
    );
    check(4, &[("global_buffer", 0, 8)], "aaaaaaaaaaaaaaaa");
}

#[test]
fn an_explicit_argument_inside_a_block_survives() {
    let plan = plan(V5, 256, &args(&[("by_value", 128, 8)], 0, V5_PLAIN), Services::new()).unwrap();
    assert_eq!(filled(&plan, &line(1, 1))[120..136], hex("0000000000000000 aaaaaaaaaaaaaaaa"));
}

#[test]
fn a_fill_stops_at_the_segments_end_before_an_explicit_argument_past_it() {
    let list = args(&[("hidden_grid_dims", 0, 2), ("by_value", 8, 2)], 0, &[]);
    let plan = plan(V5, 4, &list, Services::new()).unwrap();
    assert_eq!(filled(&plan, &line(1, 1)), hex("03000000 aaaaaaaa aaaa"));
}

#[test]
fn uninitialised_and_unaligned_memory() {
    let plan = limited(V5, KernelProperties::default());
    let mut buffer = [MaybeUninit::uninit(); 257];
    plan.fill_uninit(&everything(), &mut buffer[1..]).unwrap();
    // SAFETY: the block is the whole segment, and a fill defines all of it.
    let written = Vec::from_iter(buffer[1..].iter().map(|byte| unsafe { byte.assume_init() }));
    assert_eq!(written, filled(&plan, &everything()));
}

#[test]
fn invalid_dispatches_name_the_dimension() {
    use LaunchError::*;
    assert_eq!(Dispatch::from_grid([1, 0, 1], [1; 3]), Err(GridTooSmall(Axis::Y)));
    assert_eq!(Dispatch::from_blocks([1; 3], [1, 1, 0]), Err(GroupTooSmall(Axis::Z)));
    assert_eq!(Dispatch::from_grid([1; 3], [65536, 1, 1]), Err(GroupTooLarge(Axis::X)));
    assert_eq!(Dispatch::from_wide_grid([1, 1, 1 << 32], [1; 3]), Err(GridTooLarge(Axis::Z)));
    let wrapped = Dispatch::from_blocks([1, 1 << 24, 1], [1, 256, 1]).unwrap_err();
    assert_eq!(wrapped.to_string(), "dimension y: grid must be at most 4294967295");
    assert_eq!(everything().with_dims(2), Err(SizeInUnusedDimension(Axis::Z)));
    assert_eq!(
        line(8, 8).with_dims(1).unwrap().with_global_offset([0, 1, 0]),
        Err(OffsetInUnusedDimension(Axis::Y))
    );
    assert_eq!(
        [0, 4].map(|dims| line(8, 8).with_dims(dims)),
        [Err(DimsTooSmall), Err(DimsTooLarge)]
    );
    assert_eq!(Dispatch::from_blocks([3, 1, 1], [5, 1, 1]), Ok(line(15, 5)));
}

#[test]
fn a_partial_group() {
    for (grid, expected) in
        [(100, (1, 64, 36)), (10, (0, 64, 10)), (u32::MAX, ((1 << 26) - 1, 64, 63))]
    {
        let block = v5::ImplicitArgs::new(&line(grid, 64), &all_services()).unwrap();
        assert_eq!((block.block_count_x, block.group_size_x, block.remainder_x), expected);
    }
}

#[test]
fn a_refused_launch_writes_nothing() {
    use LaunchError::*;
    let any = KernelProperties::default();
    for (properties, error, allowed) in [
        (
            KernelProperties { uniform_work_group_size: true, ..any },
            RaggedGrid(Axis::X),
            line(128, 64),
        ),
        (
            KernelProperties { reqd_workgroup_size: [32, 1, 1], ..any },
            WrongGroupSize(Axis::X),
            line(100, 32),
        ),
        (
            KernelProperties { max_flat_workgroup_size: 63, ..any },
            GroupOverKernelLimit,
            line(100, 63),
        ),
        (
            KernelProperties { max_num_workgroups: [1, 0, 0], ..any },
            TooManyGroups(Axis::X),
            line(64, 64),
        ),
    ] {
        let (plan, mut buffer) = (limited(V5, properties), [0xAA; 256]);
        assert_eq!(plan.fill(&line(100, 64), &mut buffer), Err(FillError::Launch(error)));
        assert_eq!(packet(&plan, &line(100, 64)), Err(FillError::Launch(error)));
        assert_eq!(buffer, [0xAA; 256]);
        assert_eq!(filled(&plan, &allowed), filled(&limited(V5, any), &allowed));
    }
    let mut buffer = [0xAA; 255];
    let short = limited(V5, any).fill(&line(1, 1), &mut buffer);
    assert_eq!(
        (short, buffer),
        (Err(FillError::BufferTooShort { needed: 256, given: 255 }), [0xAA; 255])
    );
}

#[test]
fn a_missing_service_is_refused_and_an_explicit_null_is_not() {
    let listed = args(&[], 0, &[V5_PLAIN, &common::V5[14..16]].concat());
    assert_eq!(
        KernelInfo::new(V5, 256).needs(listed.clone()).to_string(),
        "hidden_hostcall_buffer"
    );
    let error = plan(V5, 256, &listed, Services::new().with_heap_v1(1)).unwrap_err();
    assert!(error.to_string().starts_with("needs hidden_hostcall_buffer,"), "{error}");
    // A failed allocation gives 0.
    let failed = Services::new().with_hostcall_buffer(0);
    assert_eq!(plan(V5, 256, &listed, failed).unwrap_err(), error);
    let bare = v5::ImplicitArgs::new(&line(1, 1), &all_services().with_heap_v1(0));
    assert_eq!(
        bare.unwrap_err().to_string(),
        "the block has hidden_heap_v1, which was not supplied"
    );
    let null = all_services().with_null(HiddenKind::HostcallBuffer).with_multigrid_sync_arg(0);
    let null = plan(V5, 256, &listed, null).unwrap();
    assert_eq!(filled(&null, &line(1, 1))[72..], [0; 184]);
    assert!(Services::new().set(HiddenKind::GridDims, 1).is_err());
    assert!(Services::new().set(HiddenKind::SharedBase, 1 << 32).is_err());
}

#[test]
fn kernels_that_cannot_be_launched_right() {
    let check = |rows: &[Row], expected: &str| {
        let error = plan(V5, 1 << 20, &args(rows, 0, &[]), all_services()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    };
    check(&[("hidden_new\x1b", 8, 8)], "unknown hidden kind hidden_new\\u{1b} at offset 8");
    check(&[("hidden_heap_v1", 0, 4)], "hidden_heap_v1 at offset 0 has size 4");
    check(&[("hidden_heap_v1", 4, 8), ("by_value", 0, 5)], "overlaps the argument at offset 0");
    check(
        &[("hidden_heap_v1", 0, 8), ("hidden_queue_ptr", 4, 8)],
        "overlaps the argument at offset 4",
    );
    check(&[("by_value", u32::MAX, 2)], "past 4 GiB");
    check(&[("dynamic_shared_pointer", 0, 2)], "local pointer at offset 0");
}

#[test]
fn the_packet_and_the_block_agree() {
    let properties = KernelProperties {
        group_segment_fixed_size: 0x20,
        private_segment_fixed_size: 0x30,
        ..Default::default()
    };
    let plan = limited(V5, properties);
    let mut expected = hex(
        "0215 0300 8000 0400 0200 0000 05000103 07040000 09000000 30000000 62410000 4000000000000000 10",
    );
    expected.resize(64, 0);
    assert_eq!(packet(&plan, &everything()).unwrap().as_bytes()[..], expected);
    let dispatch = line(1, 1).with_dynamic_lds(100);
    assert_eq!(
        (filled(&plan, &dispatch)[120], packet(&plan, &dispatch).unwrap().group_segment_size),
        (100, 132)
    );
    let huge = packet(&plan, &dispatch.with_dynamic_lds(u32::MAX));
    assert!(matches!(huge, Err(FillError::Launch(LaunchError::LdsOverLimit { .. }))));
}

#[test]
fn a_dynamic_stack_gets_room() {
    let properties = KernelProperties {
        uses_dynamic_stack: true,
        private_segment_fixed_size: 48,
        ..Default::default()
    };
    let private = |version, dispatch| {
        packet(&limited(version, properties), &dispatch).unwrap().private_segment_size
    };
    assert_eq!(private(V5, line(1, 1)), 48 + 16384);
    assert_eq!(private(V6, line(1, 1).with_stack_size(1000)), 1048);
    assert_eq!(private(V4, line(1, 1)), 48);
    assert_eq!(private(V4, line(1, 1).with_stack_size(65536)), 48 + 65536);
}
