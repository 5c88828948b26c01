//! Plans, and launches through them.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use amdgpu_abi::packet::DispatchPacket;
use amdgpu_abi::{CServices, Dispatch, FillError, PlanError};

use crate::Kernel;
use crate::boundary::{Outcome, Status, call, fail, give, items, need};

/// How to launch one kernel. It borrows nothing.
pub struct Plan {
    plan: amdgpu_abi::Plan,
    kernel: Box<str>,
}

impl Plan {
    /// Does `step` with a dispatch from C, which may hold anything, once it is known to be valid.
    #[inline(always)]
    fn launch<T>(
        plan: Option<&Self>,
        dispatch: Option<&Dispatch>,
        step: impl FnOnce(&amdgpu_abi::Plan, &Dispatch) -> Result<T, FillError>,
    ) -> Outcome<T> {
        let (plan, dispatch) = (need(plan, "plan")?, need(dispatch, "dispatch")?);
        dispatch.validate().map_err(|error| plan.refuse(error.into()))?;
        step(&plan.plan, dispatch).map_err(|error| plan.refuse(error))
    }

    #[cold]
    #[inline(never)]
    fn refuse(&self, error: FillError) -> Status {
        let name = self.kernel.escape_debug();
        fail(Status::AmdgpuLoaderLaunchRefused, format_args!("kernel {name}: {error}"))
    }
}

/// Plans the kernel's launches, and refuses it if a service that it needs is missing. Release the
/// plan with `amdgpu_plan_destroy`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_create(
    kernel: Option<&Kernel>,
    services: Option<&CServices>,
    plan: Option<&mut MaybeUninit<*mut Plan>>,
) -> Status {
    give(plan, || {
        let (Kernel(kernel), services) = (need(kernel, "kernel")?, need(services, "services")?);
        let plan = kernel.plan(&services.into()).map_err(|error| match error.cause {
            PlanError::MissingServices(_) => fail(Status::AmdgpuLoaderMissingService, error),
            _ => fail(Status::AmdgpuLoaderBadKernel, error),
        })?;
        Ok(Box::into_raw(Box::new(Plan { plan, kernel: kernel.name().into() })))
    })
}

/// Releases a plan. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_destroy(plan: Option<Box<Plan>>) {
    drop(plan);
}

/// The bytes that a kernarg buffer must have.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_kernarg_size(
    plan: Option<&Plan>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(size, || Ok(need(plan, "plan")?.plan.kernarg_size()))
}

/// Writes every hidden byte of a launch into the whole kernarg segment, and no other byte. The
/// segment is never read, may have any alignment, and may be null if `size` is 0.
///
/// # Safety
///
/// `kernarg` has room for `size` bytes, none of which are `dispatch`'s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_plan_fill(
    plan: Option<&Plan>,
    dispatch: Option<&Dispatch>,
    kernarg: *mut c_void,
    size: usize,
) -> Status {
    call(|| {
        // SAFETY: the caller vouches for the bytes, which need not be initialised.
        let kernarg = unsafe { &mut *need(items(kernarg.cast(), size), "kernarg")? };
        Plan::launch(plan, dispatch, |plan, dispatch| plan.fill_uninit(dispatch, kernarg))
    })
}

/// The AQL packet for a launch, with its dimensions and sizes. Its other fields are zero, for the
/// caller to set before copying it into a queue.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_packet(
    plan: Option<&Plan>,
    dispatch: Option<&Dispatch>,
    packet: Option<&mut MaybeUninit<DispatchPacket>>,
) -> Status {
    give(packet, || Plan::launch(plan, dispatch, amdgpu_abi::Plan::packet))
}

/// For OpenCL: lays out LDS for the kernel's `count` `local` pointer arguments, of `sizes` bytes
/// each, stores their addresses in the kernarg segment, and adds that memory to `dispatch`.
///
/// # Safety
///
/// `sizes` has `count` entries, `kernarg` has room for `size` bytes, and no arguments overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_plan_bind_locals(
    plan: Option<&Plan>,
    dispatch: Option<&mut Dispatch>,
    sizes: *const u32,
    count: usize,
    kernarg: *mut c_void,
    size: usize,
) -> Status {
    call(|| {
        // SAFETY: the caller vouches for both, and `sizes` is only read.
        let (sizes, kernarg) = unsafe {
            (
                &*need(items(sizes.cast_mut(), count), "sizes")?,
                &mut *need(items(kernarg.cast(), size), "kernarg")?,
            )
        };
        let dispatch = need(dispatch, "dispatch")?;
        *dispatch = Plan::launch(plan, Some(dispatch), |plan, dispatch| {
            plan.bind_locals_uninit(dispatch, sizes, kernarg)
        })?;
        Ok(())
    })
}
