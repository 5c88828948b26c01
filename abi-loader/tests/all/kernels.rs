//! Kernels from real compilers and from hand-written metadata: reading, filling, checking, decoding.

use crate::common::{self, fixture};
use amdgpu_abi::{ArgKind, Dispatch, HiddenKind, Local, Services, Submission};
use amdgpu_abi_loader::{CodeObject, DescriptorError, Kernel, KernelKind};

fn with_kernel<T>(file: &str, name: &str, then: impl FnOnce(&Kernel) -> T) -> T {
    let bytes = fixture(file);
    let images = common::images(&bytes);
    then(images[0].parse().unwrap().kernel(name).unwrap())
}

fn launch() -> Dispatch {
    Dispatch::from_blocks([2, 1, 1], [64, 1, 1]).unwrap().with_global_offset([7, 0, 0]).unwrap()
}

fn packet(plan: &amdgpu_abi::Plan) -> amdgpu_abi::packet::DispatchPacket {
    let zeroes = [0; 64];
    let arguments: Vec<_> = plan.explicit_args().map(|arg| &zeroes[..arg.size as usize]).collect();
    let (services, submission) = (Services::new(), Submission::new(64, 256));
    let packet = plan.launch(&launch(), &arguments[..], &services, &submission, &mut [0; 512]);
    packet.unwrap().ordinary().unwrap()
}

/// The segment after a fill of bytes that were 0xAA, with each service that is needed at 0x55.
fn filled(kernel: &Kernel) -> Vec<u8> {
    let mut services = Services::new();
    kernel.needs().iter().for_each(|kind| services.set(kind, 0x55).unwrap());
    let plan = kernel.plan(&services).unwrap();
    let mut segment = vec![0xAA; plan.kernarg_size()];
    match plan.local_args() {
        0 => plan.fill(&launch(), &mut segment).unwrap(),
        _ => {
            let (arguments, submission) = ((0u64, Local(4)), Submission::new(64, 16));
            plan.launch(&launch(), arguments, &services, &submission, &mut segment).unwrap();
        }
    }
    segment
}

#[test]
fn what_a_kernel_declares() {
    with_kernel("v5.o", "copy", |kernel| {
        assert_eq!(
            (&*kernel.symbol(), kernel.kernarg_segment_size(), kernel.kernarg_segment_align()),
            ("copy.kd", 272, 8)
        );
        assert_eq!((kernel.args().len(), kernel.wavefront_size()), (24, 64));
        let needs = "hidden_hostcall_buffer, hidden_heap_v1, hidden_private_base, hidden_shared_base, hidden_queue_ptr";
        assert_eq!(kernel.needs().to_string(), needs);
        let scratch = kernel.arg(1).unwrap();
        assert_eq!(
            (scratch.offset(), scratch.size(), scratch.kind()),
            (8, 4, ArgKind::LocalPointer { pointee_align: Some(4) })
        );
        assert_eq!(
            (scratch.type_name().unwrap(), scratch.address_space().unwrap()),
            ("int*".into(), "local".into())
        );
    });
    let properties = |file, name| with_kernel(file, name, |kernel| *kernel.properties());
    assert_eq!(properties("v6.o", "tiled").reqd_workgroup_size, [8, 4, 2]);
    assert_eq!(properties("attributes.o", "few_groups").max_num_workgroups, [4, 2, 1]);
    assert_eq!(properties("attributes.o", "few_groups").max_flat_workgroup_size, 128);
    assert_eq!(properties("oddities.o", "manual_spelling").max_num_workgroups, [3, 0, 0]);
    assert!(
        properties("hip-host.o", "deep").uses_dynamic_stack
            && properties("hip-host.o", "saxpy").uniform_work_group_size
    );
    assert_eq!(properties("hip-host.o", "_ZN4demo5stageIfEEvPT_i").group_segment_fixed_size, 64);
}

#[test]
fn a_missing_service_names_the_kernel() {
    let bytes = fixture("hip-host.o");
    let images = common::images(&bytes);
    let object = images[0].parse().unwrap();
    assert_eq!(object.needs().iter().collect::<Vec<_>>(), [HiddenKind::HostcallBuffer]);
    let error = object.kernel("report").unwrap().plan(&Services::default()).unwrap_err();
    assert!(
        error.to_string().starts_with("kernel report: needs hidden_hostcall_buffer"),
        "{error}"
    );
    assert!(object.kernel("repor").is_none());
}

#[test]
fn compiled_kernels_are_filled() {
    let one_int = with_kernel("attributes.o", "one_int", filled);
    assert_eq!(
        (one_int.len(), &one_int[4..12], one_int[8 + 80]),
        (264, &b"\xaa\xaa\xaa\xaa\x02\0\0\0"[..], 0x55)
    );
    assert_eq!(with_kernel("hip-host.o", "clear", filled), [0xAA; 8]);
    with_kernel("attributes.o", "short_block", |kernel| {
        assert!(kernel.needs().is_empty());
        assert_eq!((filled(kernel).len(), filled(kernel)[8 + 40]), (64, 7));
    });
    // Clang 14 leaves the shared slot unused, and clang 22 lists hostcall there.
    for (file, slot) in [("v3.o", 0), ("v4.o", 0x55)] {
        let segment = with_kernel(file, "copy", filled);
        assert_eq!((segment.len(), segment[15], segment[16], segment[16 + 24]), (72, 0, 7, slot));
    }
}

#[test]
fn hand_written_kernels_are_filled() {
    const A: u8 = 0xAA;
    let check = |name, expected: &[&[u8]]| {
        assert_eq!(with_kernel("oddities.o", name, filled), expected.concat(), "{name}")
    };
    check("slack", &[&[A; 64]]);
    check("v4_shaped", &[&[A; 8], &[7], &[0; 31]]);
    check("padded", &[&[A, 0, 0, 0], &[A; 4], &[0; 4], &[A; 12]]);
    check("overhang", &[&[A; 16]]);
    check("hidden_first", &[&[2, 0, 0, 0], &[A; 4], &[64], &[0; 7]]);
}

fn findings(file: &str) -> Vec<String> {
    let bytes = fixture(file);
    let findings = CodeObject::parse(&bytes).unwrap().check();
    let line = |f: amdgpu_abi_loader::Finding| {
        format!("{} {}: {}", if f.flaw.is_error() { "E" } else { "W" }, f.kernel, f.flaw)
    };
    findings.into_iter().filter(|finding| !finding.kernel.is_empty()).map(line).collect()
}

#[test]
fn what_cannot_be_launched_is_an_error() {
    let mut errors = findings("faults.o");
    errors.retain(|line| line.starts_with('E'));
    assert_eq!(
        errors,
        [
            "E overlap: hidden_global_offset_x at offset 4 overlaps the argument at offset 0",
            "E explicit_overlap: the explicit arguments at offsets 0 and 4 overlap",
            "E wrong_size: hidden_global_offset_x at offset 0 has size 4, but must have size 8",
            "E unknown_kind: unknown hidden kind hidden_heap_v9 at offset 0",
            "E shared_slot: hidden_printf_buffer and hidden_hostcall_buffer overlap in the slot at offset 24, which holds only one",
        ]
    );
}

#[test]
fn a_dump_is_read_back() {
    with_kernel("hip-host.o", "report", |kernel| {
        let good = filled(kernel);
        let decoded = kernel.decode(&good).unwrap();
        assert_eq!((decoded.dispatch, decoded.inconsistencies), (Some(launch()), vec![]));
        assert!(kernel.decode(&good[..96]).is_ok() && kernel.decode(&good[..95]).is_err());

        let after = |offset: usize, byte: u8| {
            let mut dump = good.clone();
            dump[8 + offset] = byte;
            let found = kernel.decode(&dump).unwrap().inconsistencies;
            found.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
        };
        assert_eq!(after(12, 0), "hidden_group_size_x is zero");
        assert_eq!(after(80, 0), "hidden_hostcall_buffer is null, but the kernel needs it");
        let dirty = kernel.decode(&[&good[..41], &[1], &good[42..]].concat()).unwrap();
        assert_eq!(
            (dirty.inconsistencies.len(), dirty.dirty_reserved.first()),
            (0, Some(&(41..42)))
        );
        assert_eq!(after(64, 9), "the launch is not valid: dims must be at most 3");
        assert!(after(18, 5).contains("not a multiple of the group"));
        assert!(after(18, 64).contains("hidden_remainder_x is 64, but the other fields imply 0"));
        // Other runtimes write fields that the kernel does not list.
        assert_eq!(after(120, 1), "");
    });
}

#[test]
fn a_plan_is_safe_for_both_descriptor_and_metadata() {
    with_kernel("descriptors.co", "more_lds", |kernel| {
        let packet = packet(&kernel.plan(&Services::new()).unwrap());
        assert_eq!(
            (kernel.properties().group_segment_fixed_size, packet.group_segment_size),
            (0, 32768)
        );
        assert_eq!((kernel.registers().vgprs, kernel.registers().vgpr_spills), (6, 3));
    });
    with_kernel("descriptors.co", "more_else", |kernel| {
        let plan = kernel.plan(&Services::new()).unwrap();
        assert_eq!((plan.kernarg_size(), plan.kernarg_align()), (24, 256));
        assert_eq!(packet(&plan).private_segment_size, 16384);
        assert_eq!(kernel.arg(1).unwrap().access().as_deref(), Some("read_only"));
        assert_eq!(kernel.get(".sgpr_count").unwrap().number(), Some(8));
    });
    with_kernel("descriptors.co", "start", |kernel| assert_eq!(kernel.kind(), KernelKind::Init));
}

#[test]
fn a_descriptor_is_found_with_or_without_sections_or_a_link() {
    let find = |file, name| with_kernel(file, name, |kernel| kernel.descriptor());
    let (linked, stripped) =
        (find("two-notes.co", "tiled").unwrap(), find("no-sections.co", "tiled").unwrap());
    assert_eq!(linked, stripped);
    let unlinked = find("v6.o", "tiled").unwrap();
    assert_eq!(
        (unlinked.address, unlinked.fields.compute_pgm_rsrc1),
        (None, linked.fields.compute_pgm_rsrc1)
    );
    assert_eq!(find("unloadable.co", "no_descriptor"), Err(DescriptorError::Missing));

    // The addresses that llvm-nm gives for more_else.kd and more_else.
    let found = find("descriptors.co", "more_else").unwrap();
    assert_eq!((found.address, found.entry()), (Some(0x700), Some(0xa00)));
    assert_eq!(fixture("descriptors.co")[found.file_offset + 8], 24);
}

#[test]
fn accessors_that_would_read_something_else_are_refused() {
    let error = |file| {
        with_kernel(file, "ask", |kernel| {
            kernel
                .plan(&Services::new().with_null(HiddenKind::PrintfBuffer))
                .unwrap_err()
                .to_string()
        })
    };
    assert!(error("wrong-version.o").contains("AMDGPU_CODE_OBJECT_VERSION=5"));
    assert!(error("wrong-pointer.o").contains("accessor for hidden_hostcall_buffer"));
}

#[test]
fn a_name_that_is_not_utf8_hides_no_other() {
    let mut bytes = fixture("descriptors.co");
    let at = bytes.windows(9).position(|window| window == b"\xa8more_lds").unwrap();
    bytes[at + 5] = 0xff;
    let object = CodeObject::parse(&bytes).unwrap();
    assert_eq!(object.kernels()[0].name_bytes(), b"more\xfflds");
    assert!(object.kernel("more").is_none() && object.kernel("start").is_some());
}
