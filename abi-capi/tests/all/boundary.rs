//! What all calls share: statuses, messages and null pointers.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use amdgpu_abi::{CServices, Inputs};
use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

use crate::common::{find, fixture, open, plan};

#[test]
fn failures_have_a_status_and_a_message() {
    assert_eq!(open(b"junk", c"gfx90a").err().unwrap().0, AmdgpuLoaderBadInput);
    assert_eq!(open(fixture("v2.o"), c"gfx90a").err().unwrap().0, AmdgpuLoaderUnsupported);
    assert_eq!(
        find("v6.o", c"nope").err(),
        Some((AmdgpuLoaderNotFound, "no kernel \"nope\"".into()))
    );
    let error = |file, name| plan(find(file, name).unwrap(), CServices::default()).err().unwrap();
    assert_eq!(error("faults.o", c"overlap").0, AmdgpuLoaderBadKernel);
    let (status, message) = error("hip-host.o", c"report");
    assert!(
        status == AmdgpuLoaderMissingService
            && message.contains("report: needs hidden_hostcall_buffer")
    );
    // SAFETY: the texts are literals.
    let texts = [7, 99].map(|status| unsafe { CStr::from_ptr(amdgpu_loader_status_text(status)) });
    assert_eq!(texts, [c"a service that the kernel needs is missing", c"unknown status"]);
}

#[test]
fn null_arguments_are_refused() {
    let kernel = find("hip-host.o", c"saxpy").unwrap();
    let (plan, dispatch) =
        (plan(kernel, CServices::default()).unwrap(), Inputs::new([1; 3], [1; 3]));
    // SAFETY: each pointer is null or valid.
    let statuses = unsafe {
        [
            amdgpu_module_open_bytes(
                null(),
                8,
                c"gfx90a".as_ptr(),
                None,
                Some(&mut MaybeUninit::uninit()),
            ),
            amdgpu_module_describe(None, Some(&mut MaybeUninit::uninit())),
            amdgpu_object_find_kernel(None, null(), Some(&mut MaybeUninit::uninit())),
            amdgpu_kernel_describe(Some(kernel), None),
            amdgpu_plan_create(Some(kernel), None, Some(&mut MaybeUninit::uninit())),
            amdgpu_plan_fill(Some(&plan), Some(&dispatch), null_mut(), 280),
            amdgpu_plan_fill(Some(&plan), None, null_mut(), 0),
        ]
    };
    assert_eq!(statuses, [AmdgpuLoaderNullArgument; 7]);
    amdgpu_plan_destroy(None);
}

#[test]
fn the_version_is_the_crates() {
    let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
    assert_eq!(amdgpu_loader_version(), parts.fold(0, |version, part| version * 1000 + part));
}
