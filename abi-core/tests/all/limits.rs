//! What each processor cannot do is refused, and what it can is not.

use crate::common::hex;
use crate::common::launches::{NONE, SUBMISSION, launch, line, on};
use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::*;

fn refusal(plan: &Plan, dispatch: Dispatch) -> String {
    launch(plan, &dispatch, (), &NONE).unwrap_err().to_string()
}

#[test]
fn what_the_hardware_cannot_do_is_refused_with_the_numbers() {
    let any = KernelProperties::default();
    let lds = KernelProperties { group_segment_fixed_size: 48 << 10, ..any };
    assert_eq!(
        refusal(&on("gfx942", lds), line(1).with_dynamic_lds(32 << 10)),
        "a work-group needs more LDS than the processor has (group_segment_fixed_size 49152, dynamic_lds 32768, lds_limit 65536)"
    );
    assert!(on("gfx942", lds).fill(&line(1).with_dynamic_lds(16385), &mut [0; 256]).is_err());
    assert!(launch(&on("gfx942", lds), &line(1).with_dynamic_lds(16384), (), &NONE).is_ok());
    assert!(launch(&on("gfx950", lds), &line(1).with_dynamic_lds(32 << 10), (), &NONE).is_ok());

    let private =
        KernelProperties { private_segment_fixed_size: 200_000, wavefront_size: 64, ..any };
    assert!(
        refusal(&on("gfx90a", private), line(1))
            .ends_with("(private_size 200000, private_limit 131056)")
    );
    assert!(
        launch(
            &on("gfx1030", KernelProperties { wavefront_size: 32, ..private }),
            &line(1),
            (),
            &NONE
        )
        .is_ok()
    );
    let stack = KernelProperties { uses_dynamic_stack: true, ..any };
    assert!(
        refusal(&on("gfx90a", stack), line(1).with_stack_size(131_057))
            .contains("private_size 131057")
    );

    let large = Dispatch::from_blocks([1; 3], [32, 33, 1]);
    assert_eq!(large, Err(LaunchError::GroupOverHardwareLimit { group_work_items: 1056 }));
    let wraps =
        LaunchError::GlobalIdWraps { axis: Axis::X, global_offset: u64::MAX - 254, grid: 256 };
    assert_eq!(line(4).with_global_offset([u64::MAX - 254, 0, 0]), Err(wraps));
    assert!(line(4).with_global_offset([u64::MAX - 255, u64::MAX, 0]).is_ok());
}

#[test]
fn a_cluster_kernel_gets_the_extended_packet_and_never_the_ordinary_one() {
    let clusters = |cluster_dims| KernelProperties { cluster_dims, ..Default::default() };
    let (plan, groups) = (on("gfx1250", clusters([2, 2, 1])), |x, y| {
        Dispatch::from_blocks([x, y, 1], [64, 2, 1]).unwrap()
    });
    let (segment, packet) = launch(&plan, &groups(4, 6).with_dynamic_lds(9), (), &NONE).unwrap();
    let whole = "0015 03 03 4000 0200 0100 0000 02000000 0300 0100 020201 00 00000000 09000000
                 4011000000000000 0022000000000000 0000000000000000 5500000000000000";
    assert_eq!(
        (&packet.as_bytes()[..], &segment[..8]),
        (&hex(whole)[..], &hex("04000000 06000000")[..])
    );
    assert_eq!(packet.ordinary(), None);
    assert!(refusal(&plan, groups(3, 2)).ends_with("(grid 192, group 64, cluster_size 2)"));
    assert!(
        refusal(&plan, Dispatch::from_grid([250, 4, 1], [64, 2, 1]).unwrap()).contains("clusters")
    );
    assert!(refusal(&plan, groups(2, 1 << 17)).contains("cluster_count_y must be at most 65535"));
    assert!(refusal(&on("gfx1250", clusters([6, 3, 1])), groups(6, 3)).contains("at most 16"));
    assert!(refusal(&on("gfx942", clusters([2, 1, 1])), groups(2, 2)).contains("has none"));
}

#[test]
fn a_launch_can_choose_its_clusters() {
    let with = |processor, cluster_dims| {
        on(processor, KernelProperties { cluster_dims, ..Default::default() })
    };
    let clusters = |size| line(32).with_cluster(size).unwrap();
    let made = |plan: &Plan, dispatch| launch(plan, &dispatch, (), &NONE).unwrap().1;
    let (free, fixed) = (with("gfx1250", [0; 3]), with("gfx1250", [4, 1, 1]));
    let packet = made(&free, clusters([4, 1, 1]));
    assert_eq!(
        packet.as_bytes()[..24],
        hex("0015 03 03 4000 0100 0100 0000 08000000 0100 0100 040101 00")
    );
    assert_eq!([made(&fixed, line(32)), made(&fixed, clusters([4, 1, 1]))], [packet; 2]);
    assert!(refusal(&fixed, clusters([2, 1, 1])).ends_with("(cluster 2, cluster_dims 4)"));
    assert!(refusal(&fixed, clusters([1; 3])).ends_with("(cluster 1, cluster_dims 4)"));
    assert_eq!(made(&with("gfx1250", [16, 1, 1]), line(32)).as_bytes()[20], 16);
    assert!(line(34).with_cluster([17, 1, 1]).is_err());
    assert!(refusal(&with("gfx942", [0; 3]), clusters([2, 1, 1])).contains("has none"));

    let ordinary = made(&with("gfx942", [0; 3]), line(32));
    assert!(ordinary.ordinary().is_some());
    assert_eq!(
        [made(&with("gfx942", [1; 3]), line(32)), made(&free, clusters([1; 3]))],
        [ordinary; 2]
    );
}

#[test]
fn group_ids_wrap_from_gfx12_on() {
    let takes = |processor, grid| {
        let dispatch = Dispatch::from_grid(grid, [1, 2, 2]).unwrap();
        launch(&on(processor, KernelProperties::default()), &dispatch, (), &NONE).is_ok()
    };
    for processor in ["gfx1201", "gfx12-generic", "gfx1250", "gfx1310"] {
        assert!(takes(processor, [1 << 20, 131_072, 131_072]));
        assert!(!takes(processor, [1, 131_073, 1]) && !takes(processor, [1, 1, 131_073]));
    }
    assert!(takes("gfx1100", [1, 131_073, 131_073]));
}

#[test]
fn a_group_must_fit_the_register_file() {
    for (name, wave32, wgp, vgprs, largest) in [
        ("gfx906", 0, 0, 201, 256),
        ("gfx900", 0, 0, 64, 1024),
        ("gfx900", 0, 0, 65, 768),
        ("gfx90a", 0, 0, 128, 1024),
        ("gfx90a", 0, 0, 512, 256),
        ("gfx1030", 1, 1, 128, 1024),
        ("gfx1030", 1, 0, 128, 512),
        ("gfx1030", 0, 1, 129, 768),
        ("gfx1010", 1, 1, 200, 640),
        ("gfx1030", 1, 1, 200, 512),
        ("gfx1100", 1, 1, 192, 1024),
        ("gfx1100", 1, 0, 97, 768),
        ("gfx1102", 1, 1, 192, 640),
        ("gfx1250", 1, 0, 129, 896),
    ] {
        let (processor, mut descriptor) =
            (Processor::from_name(name).unwrap(), KernelDescriptor::ZERO);
        assert!(wave32 == 0 || descriptor.set_wavefront_size32(processor, 1).is_ok());
        assert!(wgp == 0 || descriptor.set_workgroup_processor_mode(processor, 1).is_ok());
        descriptor.set_next_free_vgpr(processor, vgprs).unwrap();
        let mut kernel = KernelInfo::new(CodeObjectVersion::V5, 0);
        kernel.reconcile(&descriptor, Some(processor));
        let plan = on(name, kernel.properties);
        let group = |size| Dispatch::from_blocks([1; 3], [size, 1, 1]).unwrap();
        assert!(launch(&plan, &group(largest), (), &NONE).is_ok(), "{name} {vgprs}");
        if largest < 1024 {
            let said = refusal(&plan, group(largest + 1));
            assert!(said.ends_with(&format!("largest_group {largest})")), "{name}: {said}");
        }
    }
}

#[test]
fn an_unknown_processor_gets_what_every_processor_can_give() {
    let plan = Plan::new(&KernelInfo::new(CodeObjectVersion::V5, 0), [], &NONE).unwrap();
    assert!(launch(&plan, &line(1).with_dynamic_lds(32_768), (), &NONE).is_ok());
    assert!(refusal(&plan, line(1).with_dynamic_lds(32_769)).ends_with("lds_limit 32768)"));
    assert!(refusal(&plan, line(2).with_cluster([2, 1, 1]).unwrap()).contains("has none"));
    assert!(refusal(&plan, Dispatch::from_grid([1, 65_537, 1], [1; 3]).unwrap()).contains("wrap"));
}

#[test]
fn a_stack_or_a_fence_that_was_left_zero_is_refused() {
    let plan = on("gfx90a", KernelProperties { uses_dynamic_stack: true, ..Default::default() });
    assert!(refusal(&plan, line(1).with_stack_size(0)).contains("stack_size is 0"));
    let submit =
        |submission| plan.launch(&line(1), (), &NONE, &submission, &mut [0; 256]).map(drop);
    let unfenced = Submission { barrier: 0, acquire_scope: 0, release_scope: 0, ..SUBMISSION };
    assert_eq!(submit(unfenced), Ok(()));
    let zeroed = Submission { is_initialized: 0, ..unfenced };
    assert_eq!(submit(zeroed), Err(LaunchError::UninitializedSubmission.into()));
    assert_eq!(submit(Submission { is_initialized: 0, ..SUBMISSION }), Ok(()));
}
