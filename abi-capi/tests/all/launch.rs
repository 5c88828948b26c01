//! Dispatches, plans and launches.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::null;

use amdgpu_abi::{CServices, HiddenKind, Inputs, KindSet, Submission};
use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

use crate::common::{find, output, plan, text};

#[test]
fn one_plan_serves_many_threads() {
    let kernel = find("library.so", c"report").unwrap();
    let details = output(|out| amdgpu_kernel_describe(Some(kernel), out)).unwrap();
    let hostcall = KindSet::EMPTY.with(HiddenKind::HostcallBuffer).bits();
    assert_eq!(
        (text(details.symbol), details.needs, details.argument_count),
        ("report.kd".into(), hostcall, 15)
    );
    let last = output(|out| amdgpu_kernel_argument(Some(kernel), 14, out)).unwrap();
    assert_eq!((last.hidden, last.offset, last.is_explicit), (hostcall, 88, false));

    let plan = plan(kernel, CServices { explicit_nulls: hostcall, ..Default::default() }).unwrap();
    assert_eq!(output(|out| amdgpu_plan_kernarg_size(Some(&plan), out)), Ok(264));
    std::thread::scope(|scope| {
        for (blocks, plan) in (1..9).zip(std::iter::repeat(&*plan)) {
            scope.spawn(move || {
                let dispatch = Inputs::new([64 * blocks, 1, 1], [64, 1, 1]);
                for size in [263, 264].repeat(500) {
                    let mut kernarg = [0xAAu8; 264];
                    // SAFETY: the buffer has at least that size.
                    let status = unsafe {
                        amdgpu_plan_fill(
                            Some(plan),
                            Some(&dispatch),
                            kernarg.as_mut_ptr().cast(),
                            size,
                        )
                    };
                    let expected = if size == 264 {
                        (AmdgpuLoaderOk, blocks as u8)
                    } else {
                        (AmdgpuLoaderLaunchRefused, 0xAA)
                    };
                    assert_eq!((status, kernarg[8]), expected);
                }
            });
        }
    });
}

#[test]
fn a_whole_launch_with_a_local_pointer_and_this_queues_services() {
    let (kernel, hostcall) = (find("v6.o", c"copy").unwrap(), 1 << 14);
    let services = CServices { explicit_nulls: !hostcall, ..Default::default() };
    let options = PlanOptions { deferred: hostcall, values: null(), value_count: 0 };
    // SAFETY: the options point to nothing, and the handle is never freed.
    let plan = unsafe {
        &*output(|out| amdgpu_plan_create_with(Some(kernel), Some(&services), Some(&options), out))
            .unwrap()
    };
    let info = output(|out| amdgpu_plan_describe(Some(plan), out)).unwrap();
    assert_eq!(
        (info.properties.kernarg_size, info.kernarg_align, info.explicit_count, info.block_offset),
        (272, 16, 2, 16)
    );
    assert_eq!(output(|out| amdgpu_plan_offset_of(Some(plan), hostcall, out)), Ok(96));

    let (pointer, lds) = (0x1122u64, 40usize);
    let values = [(&raw const pointer).cast(), (&raw const lds).cast()];
    let launch = |dispatch: Inputs, count, sizes: Option<[usize; 2]>, hostcall_buffer| {
        let sizes = sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        let (arguments, mut kernarg) =
            (CArguments { count, values: values.as_ptr(), sizes }, [0xAAu8; 272]);
        let (queue, submission) =
            (CServices { hostcall_buffer, ..Default::default() }, Submission::new(64, 16));
        // SAFETY: no count here is above 2, and the segment has that size.
        let packet = output(|out| unsafe {
            amdgpu_plan_launch(
                Some(plan),
                Some(&dispatch),
                Some(&arguments),
                Some(&queue),
                Some(&submission),
                kernarg.as_mut_ptr().cast(),
                272,
                out,
            )
        });
        packet
            .map(|packet| (kernarg[0], kernarg[96], packet.ordinary().unwrap().group_segment_size))
    };
    let one = Inputs::new([1; 3], [1; 3]);
    assert_eq!(launch(one, 2, None, 5), Ok((0x22, 5, 40)));
    assert_eq!(launch(one, 2, Some([8, size_of::<usize>()]), 6), Ok((0x22, 6, 40)));
    assert_eq!(launch(one, 2, None, 0).unwrap_err().0, AmdgpuLoaderMissingService);
    assert!(launch(one, 1, None, 5).unwrap_err().1.contains("has 2 explicit"));
    assert!(launch(one, 2, Some([4, 8]), 5).unwrap_err().1.contains("argument 0 has 8 bytes"));
    assert!(launch(Inputs::new([0; 3], [0; 3]), 2, None, 5).unwrap_err().1.contains("at least 1"));
}

#[test]
fn the_constructors_give_the_headers_statuses() {
    let mut slot = MaybeUninit::uninit();
    assert_eq!(amdgpu_dispatch_from_blocks(Some(&mut slot), Some(&[2; 3]), Some(&[1, 0, 1])), 5);
    let null_status = amdgpu_dispatch_from_blocks(Some(&mut slot), None, Some(&[1; 3]));
    assert!(amdgpu_abi::C_HEADER.contains(&format!("NULL_OR_UNKNOWN_PARAMETER = {null_status}")));
    assert_eq!(amdgpu_dispatch_from_blocks(Some(&mut slot), Some(&[2; 3]), Some(&[4; 3])), 0);
    // SAFETY: the last call set it, the names end in a zero, and each has one value.
    let (statuses, dispatch) = unsafe {
        let mut dispatch = slot.assume_init();
        let mut set =
            |name: &CStr, value| amdgpu_dispatch_set(Some(&mut dispatch), name.as_ptr(), &value, 1);
        (
            [
                set(c"dynamic_lds", 9),
                set(c"dims", 4),
                set(c"grid", 1),
                set(c"dynamic_lds", 1 << 32),
            ],
            dispatch,
        )
    };
    assert_eq!(
        (statuses, dispatch.grid, dispatch.dynamic_lds, dispatch.dims),
        ([0, 17, null_status, null_status], [8; 3], 9, 3)
    );
}
