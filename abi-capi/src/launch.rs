//! Launches through a plan.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use amdgpu_abi::{ArgValue, Arguments, CServices, Dispatch, ExplicitArg, FillError, Inputs};
use amdgpu_abi::{Packet, Services, Submission};

use crate::Plan;
use crate::boundary::{Outcome, Status, call, fail, give, items, need};

/// The header's `amdgpu_arguments`.
///
/// cbindgen:no-export
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct CArguments {
    /// How many there are.
    pub count: usize,
    /// A pointer to each one's bytes, or for a `local` pointer to the `size_t` of its LDS.
    pub values: *const *const c_void,
    /// The size of each, or null.
    pub sizes: *const usize,
}

/// Pointers that are not null, each to a value of the size that its parameter has.
#[derive(Clone, Copy)]
struct Pointers<'a>(&'a [*const c_void], &'a [ExplicitArg]);

impl Arguments for Pointers<'_> {
    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(ArgValue<'_>)) {
        for (&pointer, parameter) in self.0.iter().zip(self.1) {
            // SAFETY: this type is made only of such pointers.
            visit(unsafe {
                match parameter.local_align {
                    Some(_) => ArgValue::Local(pointer.cast::<usize>().read_unaligned()),
                    None => ArgValue::Bytes(std::slice::from_raw_parts(
                        pointer.cast(),
                        parameter.size as usize,
                    )),
                }
            });
        }
    }
}

impl Plan {
    /// A dispatch from C may hold anything, so it is checked again.
    #[inline(always)]
    fn checked(&self, dispatch: Option<&Inputs>) -> Outcome<Dispatch> {
        Dispatch::try_from(*need(dispatch, "dispatch")?).map_err(|error| self.refuse(error.into()))
    }

    #[cold]
    #[inline(never)]
    fn refuse(&self, error: FillError) -> Status {
        let status = match error {
            FillError::MissingServices(_) => Status::AmdgpuLoaderMissingService,
            _ => Status::AmdgpuLoaderLaunchRefused,
        };
        let name = String::from_utf8_lossy(&self.kernel);
        fail(status, format_args!("kernel {}: {error}", name.escape_debug()))
    }

    /// # Safety
    ///
    /// `arguments` are as their docs say.
    #[inline(always)]
    unsafe fn pointers<'a>(&'a self, arguments: &CArguments) -> Outcome<Pointers<'a>> {
        let (expected, given) = (self.explicit.len(), arguments.count);
        if given != expected {
            return Err(self.refuse(FillError::ArgumentCount { expected, given }));
        }
        // SAFETY: the caller promises that there are `count` values.
        let values = unsafe { &*need(items(arguments.values.cast_mut(), given), "values")? };
        need((!values.contains(&std::ptr::null())).then_some(()), "an argument's value")?;
        if !arguments.sizes.is_null() {
            // SAFETY: the caller promises that there are as many sizes.
            let sizes = unsafe { std::slice::from_raw_parts(arguments.sizes, given) };
            for (index, (&given, parameter)) in sizes.iter().zip(&self.explicit).enumerate() {
                let expected =
                    parameter.local_align.map_or(parameter.size, |_| size_of::<usize>() as u32);
                if given != expected as usize {
                    return Err(self.refuse(FillError::ArgumentSize { index, expected, given }));
                }
            }
        }
        Ok(Pointers(values, &self.explicit))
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
    give(packet, || {
        let (plan, submission) = (need(plan, "plan")?, need(submission, "submission")?);
        let (dispatch, services) =
            (plan.checked(dispatch)?, services.map_or(Services::new(), Services::from));
        // SAFETY: the caller promises both, and the segment's bytes need not be initialised.
        let (arguments, kernarg) = unsafe {
            (
                plan.pointers(need(arguments, "arguments")?)?,
                &mut *need(items(kernarg.cast(), size), "kernarg")?,
            )
        };
        let launched =
            plan.plan.launch_uninit(&dispatch, arguments, &services, submission, kernarg);
        launched.map_err(|error| plan.refuse(error))
    })
}

/// For a runtime that writes the explicit arguments itself: writes every hidden byte of a launch into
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
    call(|| {
        // SAFETY: the caller promises the room, and the bytes need not be initialised.
        let kernarg = unsafe { &mut *need(items(kernarg.cast(), size), "kernarg")? };
        let plan = need(plan, "plan")?;
        plan.plan.fill_uninit(&plan.checked(dispatch)?, kernarg).map_err(|error| plan.refuse(error))
    })
}
