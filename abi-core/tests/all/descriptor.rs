//! The kernel descriptor's bit fields, against words that llvm-mc 22 and LLVM's manual give.

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{BitFieldError, CodeObjectVersion, KernelInfo, Processor};

fn processor(name: &str) -> &'static Processor {
    Processor::from_name(name).unwrap()
}

#[test]
fn a_field_has_its_processors_place_and_unit() {
    for (name, wave32, blocks, rounded) in [
        ("gfx900", 0, 8, 36),
        ("gfx90a", 0, 4, 40),
        ("gfx1100", 0, 8, 36),
        ("gfx1100", 1, 4, 40),
        ("gfx1250", 1, 2, 48),
    ] {
        let mut descriptor =
            KernelDescriptor { kernel_code_properties: wave32 << 10, ..KernelDescriptor::ZERO };
        descriptor.set_next_free_vgpr(processor(name), 33).unwrap();
        assert_eq!(
            (descriptor.compute_pgm_rsrc1, descriptor.next_free_vgpr(processor(name))),
            (blocks, Some(rounded))
        );
    }
    for (name, units) in [("gfx600", 20), ("gfx90a", 10), ("gfx950", 4), ("gfx1250", 3)] {
        let mut descriptor = KernelDescriptor { compute_pgm_rsrc2: !0, ..KernelDescriptor::ZERO };
        descriptor.set_lds_size(processor(name), 5000).unwrap();
        assert_eq!(descriptor.compute_pgm_rsrc2, 0xff00_7fff | units << 15);
    }
}

#[test]
fn a_setter_refuses_what_does_not_fit_and_changes_nothing() {
    let (mut descriptor, gfx1100) = (KernelDescriptor::ZERO, processor("gfx1100"));
    let too_large = BitFieldError::TooLarge { field: "user_sgpr_count", value: 32, max: 31 };
    assert_eq!(descriptor.set_user_sgpr_count(gfx1100, 32), Err(too_large));
    assert_eq!(
        descriptor.set_tg_split(gfx1100, 1),
        Err(BitFieldError::Absent { field: "tg_split" })
    );
    assert_eq!((descriptor, descriptor.tg_split(gfx1100)), (KernelDescriptor::ZERO, None));
    descriptor.set_user_sgpr_count(processor("gfx1250"), 32).unwrap();
    assert_eq!(descriptor.to_bytes()[52], 0x40);
}

#[test]
fn system_sgprs_start_at_the_stated_count() {
    // The scratch buffer, the kernarg pointer, 3 preloaded dwords, 12 user SGPRs, and group ids x and z.
    let descriptor = KernelDescriptor {
        kernel_code_properties: 0b1001,
        kernarg_preload: 2 << 7 | 3,
        compute_pgm_rsrc2: 0b101 << 7 | 12 << 1 | 1,
        ..KernelDescriptor::ZERO
    };
    let found: Vec<_> =
        descriptor.initial_sgprs(processor("gfx90a")).map(|s| (s.name, s.registers)).collect();
    let expected = [
        ("private_segment_buffer", 0..4),
        ("kernarg_segment_ptr", 4..6),
        ("kernarg_preload", 6..9),
        ("workgroup_id_x", 12..13),
        ("workgroup_id_z", 13..14),
        ("private_segment_wavefront_offset", 14..15),
    ];
    assert_eq!(found, expected);
    let last_user = descriptor.initial_sgprs(processor("gfx90a")).filter(|s| s.is_user).last();
    assert_eq!(last_user.unwrap().name, "kernarg_preload");
    assert_eq!(descriptor.preloaded(processor("gfx90a")), 8..20);
}

#[test]
fn a_kernel_takes_the_larger_size_and_either_flag() {
    let mut kernel = KernelInfo::new(CodeObjectVersion::V4, 8);
    kernel.properties.private_segment_fixed_size = 100;
    let descriptor = KernelDescriptor {
        group_segment_fixed_size: 32768,
        private_segment_fixed_size: 4,
        kernel_code_properties: 1 << 11,
        ..KernelDescriptor::ZERO
    };
    kernel.reconcile(&descriptor, None);
    let found = kernel.properties;
    assert_eq!(
        (
            found.group_segment_fixed_size,
            found.private_segment_fixed_size,
            found.uses_dynamic_stack
        ),
        (32768, 100, true)
    );
}
