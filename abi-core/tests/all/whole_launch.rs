//! Whole launches: explicit arguments, each launch's services, and complete packets.

use crate::common::launches::{NONE, SUBMISSION, launch, line, on};
use crate::common::{self, Row, V5_PLAIN, all_services, args, hex};
use amdgpu_abi::CodeObjectVersion::{V4, V5};
use amdgpu_abi::*;
use proptest::prelude::*;

#[test]
fn typed_values_and_bytes_make_the_same_segment_and_packet() {
    let explicit = [("by_value", 0, 1), ("global_buffer", 8, 8), ("by_value", 16, 2)];
    let plan = Plan::new(&KernelInfo::new(V5, 280), args(&explicit, 24, V5_PLAIN), &NONE).unwrap();
    let (segment, packet) = launch(&plan, &line(2), (7u8, 0x1122u64, -2i16), &NONE).unwrap();
    let mut expected = hex(
        "0700000000000000 2211000000000000 feff000000000000 02000000 01000000 01000000 4000 0100 0100",
    );
    expected.resize(280, 0);
    expected[24 + 64] = 3;
    assert_eq!(segment, expected);
    let whole = "0215 0300 4000 0100 0100 0000 80000000 01000000 01000000 00000000 00000000
                 4011000000000000 0022000000000000 0000000000000000 5500000000000000";
    assert_eq!(packet.as_bytes()[..], hex(whole));
    let bytes: [&[u8]; 3] = [&[7], &hex("2211000000000000"), &[0xfe, 0xff]];
    assert_eq!(launch(&plan, &line(2), &bytes[..], &NONE), Ok((segment, packet)));

    let mut slot = [0xABAB_ABABu32; 17];
    // SAFETY: the slot is aligned to 4 and longer than a packet.
    unsafe { packet.publish(slot.as_mut_ptr().cast()) };
    assert_eq!([slot[0], slot[14], slot[16]], [packet.first_word(), 0x55, 0xABAB_ABAB]);

    use FillError::*;
    assert_eq!(
        launch(&plan, &line(2), (7u8, 0u64), &NONE),
        Err(ArgumentCount { expected: 3, given: 2 })
    );
    assert_eq!(
        launch(&plan, &line(2), [0u8; 4], &NONE),
        Err(ArgumentCount { expected: 3, given: 4 })
    );
    assert_eq!(
        launch(&plan, &line(2), (7u8, 0u32, 0u16), &NONE),
        Err(ArgumentSize { index: 1, expected: 8, given: 4 })
    );
    let short = plan.launch(&line(2), (7u8, 0u64, 0u16), &NONE, &SUBMISSION, &mut [0; 279]);
    assert_eq!(short, Err(BufferTooShort { needed: 280, given: 279 }));
}

#[test]
fn a_struct_is_passed_by_value_and_a_packed_buffer_brings_services() {
    #[derive(Clone, Copy, ByValue)]
    #[repr(C)]
    struct View {
        data: *const f32,
        sizes: [u16; 2],
        scale: f32,
    }
    let rows = [V5_PLAIN, &common::V5[14..15]].concat();
    let listed = args(&[("by_value", 0, 16), ("by_value", 16, 4)], 24, &rows);
    let deferred = NONE.deferring(HiddenKind::HostcallBuffer);
    let plan = Plan::new(&KernelInfo::new(V5, 280), listed, &deferred).unwrap();
    let own = NONE.with_hostcall_buffer(0xB1);
    let view = View { data: std::ptr::without_provenance(0x1122), sizes: [3, 4], scale: 1.0 };
    let typed = launch(&plan, &line(1), (view, 9), &own).unwrap();
    let explicit = hex("2211000000000000 0300 0400 0000803f 09000000 00000000");
    assert_eq!((&typed.0[..24], typed.0[24 + 80]), (&explicit[..], 0xB1));

    let buffer = [&explicit[..20], &[0xEE; 12]].concat();
    let packed = |size, services| launch(&plan, &line(1), Packed(&buffer[..size]), services);
    assert_eq!([packed(20, &own), packed(24, &own)], [Ok(typed.clone()), Ok(typed)]);
    for given in [0, 19, 25, 32] {
        assert_eq!(packed(given, &own), Err(FillError::PackedSize { expected: 20, given }));
    }
    assert!(matches!(packed(20, &NONE), Err(FillError::MissingServices(_))));

    let values = [buffer.as_ptr().cast(), std::ptr::null()];
    let pointers = |values, sizes| {
        // SAFETY: each pointer is null, or points to more bytes than any size here.
        launch(&plan, &line(1), unsafe { Pointers::new(values, sizes) }, &own).unwrap_err()
    };
    assert_eq!(pointers(&values, None), FillError::NullArgument { index: 1 });
    let wrong = FillError::ArgumentSize { index: 1, expected: 4, given: 2 };
    assert_eq!(pointers(&[values[0]; 2], Some(&[16, 2])), wrong);
}

#[test]
fn the_submission_chooses_the_header_and_must_be_aligned() {
    let submit = |align, submission| {
        let plan =
            on("gfx90a", KernelProperties { kernarg_segment_align: align, ..Default::default() });
        (
            plan.kernarg_align(),
            plan.launch(&line(1), (), &NONE, &submission, &mut [0; 256]).map_err(|e| e.to_string()),
        )
    };
    let as_hip = Submission { acquire_scope: 1, release_scope: 1, ..SUBMISSION };
    let packet = submit(8, as_hip).1.unwrap().ordinary().unwrap();
    assert_eq!((packet.header, packet.barrier(), packet.release_scope()), (0x0b02, 1, 1));
    assert_eq!(
        submit(8, Submission { barrier: 0, ..SUBMISSION }).1.unwrap().as_bytes()[..2],
        [0x02, 0x14]
    );
    assert!(submit(8, Submission { release_scope: 3, ..SUBMISSION }).1.is_err());
    assert!(submit(8, Submission::new(0x1120, 0x2200)).1.unwrap_err().contains("multiple of 64"));
    for (kernel_object, kernarg_address) in [(0, 0x2200), (0x1140, 0)] {
        assert!(
            submit(8, Submission::new(kernel_object, kernarg_address))
                .1
                .unwrap_err()
                .contains("is null")
        );
    }
    assert!(matches!(submit(4, Submission::new(0x1140, 0x2208)), (16, Err(_))));
    assert!(matches!(submit(256, Submission::new(0x1140, 0x2280)), (256, Err(_))));
    assert!(matches!(submit(256, SUBMISSION), (256, Ok(_))));
}

#[test]
fn services_differ_at_each_launch() {
    use HiddenKind::*;
    assert_eq!(NONE.deferring(GroupSizeX), NONE);
    for (version, size, rows) in
        [(V5, 256, &common::V5[..]), (V5, 208, &common::V5), (V4, 56, &common::V4[4..])]
    {
        let rows = [&common::V4[..if version == V4 { 3 } else { 0 }], rows].concat();
        let mut fixed =
            Services::new().with_null(PrintfBuffer).with_heap_v1(0xD1).deferring(HostcallBuffer);
        fixed = fixed.with_null(PrivateBase).with_null(SharedBase).with_null(QueuePtr);
        let plan = Plan::new(&KernelInfo::new(version, size), args(&[], 0, &rows), &fixed).unwrap();
        let missing = FillError::MissingServices(KindSet::EMPTY.with(HostcallBuffer));
        assert_eq!(launch(&plan, &line(1), (), &NONE), Err(missing));
        assert_eq!(plan.fill(&line(1), &mut [0; 256]), Err(missing));
        assert_eq!(launch(&plan, &line(1), (), &NONE.with_hostcall_buffer(0)), Err(missing));
        let nulls = NONE.with_null(HostcallBuffer).with_null(HeapV1);
        let (segment, _) = launch(&plan, &line(1), (), &nulls).unwrap();
        assert!(segment[if version == V4 { 24 } else { 72 }..].iter().all(|&byte| byte == 0));
        assert!(missing.to_string().starts_with("needs hidden_hostcall_buffer"));

        let own = Services::new().with_hostcall_buffer(0xB1).with_multigrid_sync_arg(0xC1);
        let (segment, _) = launch(&plan, &line(1), (), &own.with_printf_buffer(0xA1)).unwrap();
        let offsets = [HostcallBuffer, MultigridSyncArg, HeapV1].map(|kind| plan.offset_of(kind));
        let expected =
            if version == V4 { [Some(24), Some(48), None] } else { [Some(80), Some(88), Some(96)] };
        assert_eq!(offsets, expected);
        assert!(
            offsets
                .iter()
                .flatten()
                .zip([0xB1, 0xC1, 0xD1])
                .all(|(&at, low)| segment[at as usize] == low)
        );
    }
}

#[test]
fn a_kind_that_is_newer_than_the_spec_takes_a_value_by_name() {
    let listed = args(
        &[],
        0,
        &[V5_PLAIN, &[("hidden_heap_v1", 96, 8), ("hidden_new", 124, 8), ("hidden_tiny", 140, 1)]]
            .concat(),
    );
    let plan = |values| Plan::with_values(&KernelInfo::new(V5, 256), listed.clone(), &NONE, values);
    let given =
        plan(&[("hidden_new", 0x0102_0304_0506_0708), ("hidden_tiny", 9), ("hidden_heap_v1", 5)]);
    let (segment, _) = launch(&given.unwrap(), &line(1), (), &NONE).unwrap();
    assert_eq!(
        (segment[96], &segment[123..142]),
        (5, &hex("00 0807060504030201 0000000000000000 09 00")[..])
    );
    assert!(matches!(plan(&[("hidden_new", 1)]), Err(PlanError::UnknownKind { offset: 140, .. })));
    assert!(matches!(
        plan(&[("hidden_new", 1), ("hidden_tiny", 256)]),
        Err(PlanError::ValueTooLarge { .. })
    ));
}

#[test]
fn local_pointers_follow_the_dynamic_array_and_cannot_be_left_out() {
    let local = |offset, pointee_align| Arg {
        offset,
        size: 4,
        kind: ArgKind::LocalPointer { pointee_align },
    };
    let listed = [vec![local(0, Some(16)), local(4, None)], args(&[], 8, &common::V5)].concat();
    let mut kernel = KernelInfo::new(V5, 264);
    kernel.properties.group_segment_fixed_size = 20;
    kernel.properties.set_limits(Processor::from_name("gfx90a").unwrap());
    let plan = Plan::new(&kernel, listed, &all_services()).unwrap();
    let dispatch = line(1).with_dynamic_lds(1024);
    for _ in 0..2 {
        let (segment, packet) = launch(&plan, &dispatch, (Local(5), Local(10)), &NONE).unwrap();
        // 20 fixed and 1,024 dynamic bytes, then 1,056 to 1,061, and 1,152 to 1,162.
        assert_eq!([&segment[..8], &segment[128..132]].concat(), hex("20040000 80040000 76040000"));
        assert_eq!(packet.ordinary().unwrap().group_segment_size, 1162);
    }
    use FillError::*;
    assert_eq!(plan.fill(&dispatch, &mut [0; 264]), Err(LocalsNotBound));
    assert_eq!(launch(&plan, &dispatch, Packed(&[0; 8]), &NONE), Err(LocalsNotBound));
    assert_eq!(launch(&plan, &dispatch, InPlace, &NONE), Err(LocalsNotBound));
    let refused =
        |second| launch(&plan, &dispatch, [ArgValue::Local(1), second], &NONE).unwrap_err();
    assert_eq!(refused(ArgValue::Bytes(&[0; 4])), IsLocal { index: 1 });
    assert_eq!(refused(ArgValue::Local(0)), EmptyLocal { index: 1 });
    assert_eq!(refused(ArgValue::Local(usize::MAX)), LocalsTooLarge);
    assert!(matches!(refused(ArgValue::Local(65_000)), Launch(LaunchError::LdsOverLimit { .. })));
}

#[test]
fn a_long_list_fits() {
    let rows: Vec<Row> = (0..3000).map(|index| ("by_value", 16 * index, 1 + index % 13)).collect();
    let plan = Plan::new(&KernelInfo::new(V5, 48_000), args(&rows, 0, &[]), &NONE).unwrap();
    assert!(
        plan.explicit_args()
            .map(|arg| (arg.offset, arg.size))
            .eq(rows.iter().map(|row| (row.1, row.2)))
    );
    let backwards = args(&rows, 0, &[]).into_iter().rev();
    let error = Plan::new(&KernelInfo::new(V5, 48_000), backwards, &NONE).unwrap_err();
    assert_eq!(error, PlanError::TooManyUnorderedArgs);
    let overlap = Plan::new(
        &KernelInfo::new(V5, 16),
        args(&[("by_value", 4, 8), ("by_value", 0, 5)], 0, &[]),
        &NONE,
    );
    assert_eq!(overlap.unwrap_err(), PlanError::ExplicitOverlap { first: 0, second: 4 });
}

proptest! {
    #![proptest_config(common::seeded(3000))]

    /// Whichever form it takes, a launch is zeroes, then each argument at its offset, then a fill.
    #[test]
    fn a_launch_is_its_arguments_and_a_fill(
        shapes in prop::collection::vec((prop_oneof![9 => prop::sample::select(&[1u32, 2, 4, 8][..]), 1 => 0..300u32], prop_oneof![20 => Just(0u32), 1 => 0..40u32]), 0..32),
        (block, slack, reversed) in (prop_oneof![Just(0), Just(256), 0..256u32], prop_oneof![3 => Just(0), 1 => 0..9u32], prop::bool::weighted(0.1)),
    ) {
        let mut end = 0u32;
        let mut rows: Vec<Row> = shapes.iter().map(|&(size, gap)| {
            let offset = end.next_multiple_of(if size.is_power_of_two() { size } else { 4 }) + gap;
            end = offset + size;
            ("by_value", offset, size)
        }).collect();
        if reversed {
            rows.reverse();
        }
        let base = end.next_multiple_of(if block > 0 { 8 } else { 4 });
        let listed = args(&rows, base, if block > 0 { &common::V5 } else { &[] });
        let plan = Plan::new(&KernelInfo::new(V5, base + block + slack), listed, &all_services()).unwrap();
        let values: Vec<_> = rows.iter().zip(1u8..).map(|(row, fill)| vec![fill; row.2 as usize]).collect();

        let mut expected = vec![0; plan.kernarg_size()];
        for (row, value) in rows.iter().zip(&values) {
            expected[row.1 as usize..][..value.len()].copy_from_slice(value);
        }
        plan.fill(&line(3), &mut expected).unwrap();
        let slices: Vec<_> = values.iter().map(Vec::as_slice).collect();
        let (segment, packet) = launch(&plan, &line(3), &slices[..], &NONE).unwrap();
        prop_assert_eq!(&segment, &expected);

        // Every other form gives the same bytes, whatever the caller left between the arguments.
        let mut written = vec![0xBB; plan.kernarg_size()];
        for (row, value) in rows.iter().zip(&values) {
            written[row.1 as usize..][..value.len()].copy_from_slice(value);
        }
        let pointers: Vec<_> = values.iter().map(|value| value.as_ptr().cast()).collect();
        // SAFETY: each points to as many bytes as the kernel takes.
        let pointers = unsafe { Pointers::new(&pointers, None) };
        prop_assert_eq!(launch(&plan, &line(3), pointers, &NONE), Ok((expected.clone(), packet)));
        prop_assert_eq!(launch(&plan, &line(3), Packed(&written[..end as usize]), &NONE), Ok((expected.clone(), packet)));
        prop_assert_eq!(plan.launch(&line(3), InPlace, &NONE, &SUBMISSION, &mut written), Ok(packet));
        prop_assert_eq!(written, expected);
    }
}
