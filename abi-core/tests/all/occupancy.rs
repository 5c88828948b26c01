//! Occupancy, on literal figures. `cargo xtask verify` holds thousands of kernels against LLVM.

use amdgpu_abi::{KernelProperties, Limiter, Processor};
use proptest::prelude::*;

/// A kernel on `processor`, in wave32 and WGP mode from gfx10 on.
fn kernel(processor: &str, vgprs: u16, sgprs: u8, lds: u32) -> KernelProperties {
    let is_rdna = processor.len() > "gfx90a".len();
    let mut kernel = KernelProperties {
        allocated_vgprs: vgprs,
        allocated_sgprs: sgprs,
        group_segment_fixed_size: lds,
        wavefront_size: if is_rdna { 32 } else { 64 },
        workgroup_processor_mode: is_rdna,
        ..Default::default()
    };
    kernel.set_limits(Processor::from_name(processor).unwrap());
    kernel
}

fn summary(kernel: KernelProperties, group: u32, dynamic_lds: u32) -> String {
    let found = kernel.occupancy(group, dynamic_lds);
    let limiters: Vec<_> = found.limiters().map(Limiter::name).collect();
    let next =
        found.next.map(|next| [next.vgprs, next.sgprs, next.lds].map(|most| most.unwrap_or(0)));
    format!(
        "{} waves, {} groups, {} {:?}",
        found.waves,
        found.groups,
        limiters.join("+"),
        next.unwrap_or_default()
    )
}

#[test]
fn each_limiter() {
    let cases = [
        (kernel("gfx90a", 64, 16, 0), 256, 0, "8 waves, 8 groups, slots [0, 0, 0]"),
        (kernel("gfx90a", 512, 16, 0), 256, 0, "1 waves, 1 groups, vgprs [256, 0, 0]"),
        (kernel("gfx90a", 512, 16, 0), 1024, 0, "1 waves, 0 groups, vgprs [256, 0, 0]"),
        (kernel("gfx900", 8, 104, 0), 256, 0, "6 waves, 6 groups, sgprs [0, 96, 0]"),
        (kernel("gfx900", 8, 16, 16384), 256, 1, "3 waves, 3 groups, lds [0, 0, 16384]"),
        (kernel("gfx900", 128, 16, 32768), 256, 0, "2 waves, 2 groups, vgprs+lds [84, 0, 21504]"),
        (kernel("gfx900", 8, 16, 0), 128, 0, "8 waves, 16 groups, barriers [0, 0, 0]"),
        (kernel("gfx900", 8, 16, 0), 1024, 0, "8 waves, 2 groups, group [0, 0, 0]"),
        (kernel("gfx1100", 104, 8, 0), 256, 0, "12 waves, 6 groups, vgprs [96, 0, 0]"),
        (kernel("gfx1102", 104, 8, 0), 256, 0, "9 waves, 4 groups, vgprs [96, 0, 0]"),
        (kernel("gfx1100", 8, 8, 65536), 256, 0, "4 waves, 2 groups, lds [0, 0, 43520]"),
        (kernel("gfx1100", 8, 8, 65536), 256, 1, "0 waves, 0 groups, lds [0, 0, 65536]"),
    ];
    for (kernel, group, dynamic_lds, expected) in cases {
        assert_eq!(summary(kernel, group, dynamic_lds), expected);
    }
}

#[test]
fn a_group_that_the_kernel_does_not_allow_has_no_occupancy() {
    let any = kernel("gfx90a", 8, 16, 0);
    let bounded = KernelProperties { max_flat_workgroup_size: 256, ..any };
    let required = KernelProperties { reqd_workgroup_size: [8, 8, 2], ..bounded };
    assert_eq!([any, bounded, required].map(|kernel| kernel.default_group()), [1024, 256, 128]);
    let huge = KernelProperties { reqd_workgroup_size: [2048, 1, 1], ..any };
    assert_eq!(huge.occupancy(huge.default_group(), 0).groups, 0);
    for (kernel, group) in [(any, 0), (any, 1025), (any, u32::MAX), (bounded, 257), (required, 64)]
    {
        assert_eq!(summary(kernel, group, 0), "0 waves, 0 groups, group [0, 0, 0]");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(19), failure_persistence: None, cases: 4000, ..ProptestConfig::default() })]

    #[test]
    fn the_next_wave_needs_just_what_it_says(
        processor in prop::sample::select(&["gfx803", "gfx90a", "gfx950", "gfx1010", "gfx1100"][..]),
        (vgprs, sgprs, lds, group) in (1..=256u16, 8..=104u8, 0..70_000u32, 1..=1024u32),
    ) {
        let now = kernel(processor, vgprs, sgprs, lds).occupancy(group, 0);
        let Some(next) = now.next else { return Ok(()) };
        let waves = |[more_vgprs, more_sgprs, more_lds]: [u32; 3]| {
            let vgprs = next.vgprs.map_or(vgprs, |most| (most + more_vgprs) as u16);
            let sgprs = next.sgprs.map_or(sgprs, |most| (most + more_sgprs) as u8);
            kernel(processor, vgprs, sgprs, next.lds.map_or(lds, |most| most + more_lds)).occupancy(group, 0).waves
        };
        prop_assert!(waves([0; 3]) > now.waves);
        for (more, most) in [([1, 0, 0], next.vgprs), ([0, 1, 0], next.sgprs), ([0, 0, 1], next.lds)] {
            prop_assert!(most.is_none() || waves(more) <= now.waves);
        }
    }
}
