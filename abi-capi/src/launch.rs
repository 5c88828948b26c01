//! Launches through a plan.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use amdgpu_abi::Submission;
use amdgpu_abi::{CServices, Dispatch, FillError, InPlace, Inputs, Packed, Packet, Pointers};

use crate::Plan;
use crate::boundary::{Outcome, Status, call, fail, items, need};

/// The header's `amdgpu_arguments`.
///
/// cbindgen:no-export
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct CArguments {
    /// How many there are, or which other form they have.
    pub count: usize,
    /// A pointer to each one's bytes, or for a `local` pointer to the `size_t` of its LDS.
    pub values: *const *const c_void,
    /// The size of each, or null.
    pub sizes: *const usize,
}

/// The header's `AMDGPU_ARGUMENTS_PACKED` and `AMDGPU_ARGUMENTS_IN_PLACE`, as a `count`.
const PACKED: usize = usize::MAX;
const IN_PLACE: usize = usize::MAX - 1;

impl Plan {
    /// A dispatch from C may hold anything, so it is checked again.
    #[inline(always)]
    fn checked(&self, inputs: &Inputs) -> Outcome<Dispatch> {
        Dispatch::try_from(*inputs).map_err(|error| self.refuse(FillError::Launch(error)))
    }

    #[cold]
    #[inline(never)]
    fn refuse(&self, error: FillError) -> Status {
        let status = match error {
            FillError::MissingServices(_) => Status::AmdgpuLoaderMissingService,
            FillError::NullArgument { .. } => Status::AmdgpuLoaderNullArgument,
            _ => Status::AmdgpuLoaderLaunchRefused,
        };
        let name = String::from_utf8_lossy(&self.kernel);
        fail(status, format_args!("kernel {}: {error}", name.escape_debug()))
    }
}

/// A whole launch: defines every byte of the kernarg segment, and makes the complete packet.
/// `services` may be null; each that it has takes the place of the plan's, whose others stay. The segment
/// is never read, may have any alignment, and may be null if `size` is 0.
///
/// # Safety
///
/// `arguments` are as their docs say. `kernarg` has room for `size` bytes, which nothing else here
/// points into.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_plan_launch(
    plan: Option<&Plan>,
    dispatch: Option<&Inputs>,
    arguments: Option<&CArguments>,
    services: Option<&CServices>,
    submission: Option<&Submission>,
    kernarg: *mut c_void,
    size: usize,
    packet: Option<&mut MaybeUninit<Packet>>,
) -> Status {
    call(
        #[inline(always)]
        move || {
            let (handle, dispatch) = (need(plan, "plan")?, need(dispatch, "dispatch")?);
            let (arguments, submission) =
                (need(arguments, "arguments")?, need(submission, "submission")?);
            let (kernarg, packet) =
                (need(items(kernarg.cast(), size), "kernarg")?, need(packet, "packet")?);
            let (plan, &CArguments { count, values, sizes }) = (&handle.plan, arguments);
            // SAFETY: the caller promises the segment's room, and that the arguments are as their docs say.
            let made = unsafe {
                let kernarg = &mut *kernarg;
                match count {
                    IN_PLACE => {
                        plan.launch_from_c(dispatch, InPlace, services, submission, kernarg, packet)
                    }
                    PACKED => {
                        let (buffer, size) =
                            (*need(values.as_ref(), "values")?, *need(sizes.as_ref(), "sizes")?);
                        let buffer =
                            need(items(buffer.cast_mut().cast(), size), "the packed buffer")?;
                        plan.launch_from_c(
                            dispatch,
                            Packed(&*buffer),
                            services,
                            submission,
                            kernarg,
                            packet,
                        )
                    }
                    _ => {
                        let values = &*need(items(values.cast_mut(), count), "values")?;
                        let sizes =
                            (!sizes.is_null()).then(|| std::slice::from_raw_parts(sizes, count));
                        let pointers = Pointers::new(values, sizes);
                        plan.launch_from_c(
                            dispatch, pointers, services, submission, kernarg, packet,
                        )
                    }
                }
            };
            made.map_err(|error| handle.refuse(error))
        },
    )
}

/// For a runtime that makes the packet itself: writes every hidden byte of a launch into
/// the whole kernarg segment, and no other byte. A kernel with `local` pointers is refused.
///
/// # Safety
///
/// `kernarg` has room for `size` bytes, none of which are `dispatch`'s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_plan_fill(
    plan: Option<&Plan>,
    dispatch: Option<&Inputs>,
    kernarg: *mut c_void,
    size: usize,
) -> Status {
    call(move || {
        // SAFETY: the caller promises the room, and the bytes need not be initialised.
        let kernarg = unsafe { &mut *need(items(kernarg.cast(), size), "kernarg")? };
        let plan = need(plan, "plan")?;
        plan.plan
            .fill_uninit(&plan.checked(need(dispatch, "dispatch")?)?, kernarg)
            .map_err(|error| plan.refuse(error))
    })
}
