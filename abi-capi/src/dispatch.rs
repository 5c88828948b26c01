//! The constructors of `amdgpu_abi.h` as symbols, for languages that cannot call its inline ones.
//!
//! They have the header's names and return its `amdgpu_status`. C uses the header's own, so the
//! library's header does not declare them.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use amdgpu_abi::{Dispatch, Inputs, LaunchError, Submission};

use crate::boundary::{Status, fail};

/// `AMDGPU_ERROR_NULL_OR_UNKNOWN_PARAMETER`, whose number never changes.
const BAD_PARAMETER: u32 = 72;

fn refuse(cause: &str) -> u32 {
    fail(Status::AmdgpuLoaderInvalidArgument, cause);
    BAD_PARAMETER
}

fn finish(
    out: Option<&mut MaybeUninit<Inputs>>,
    made: Option<Result<Dispatch, LaunchError>>,
) -> u32 {
    match (out, made) {
        (Some(out), Some(Ok(dispatch))) => {
            out.write(dispatch.into());
            0
        }
        (_, Some(Err(error))) => {
            fail(Status::AmdgpuLoaderLaunchRefused, error);
            error.status()
        }
        _ => refuse("a pointer is null"),
    }
}

macro_rules! constructor {
    ($name:ident, $method:ident, $size:ty) => {
        #[doc = concat!("As the header's function of this name, and `Dispatch::", stringify!($method), "`.")]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(
            dispatch: Option<&mut MaybeUninit<Inputs>>,
            size: Option<&[$size; 3]>,
            group: Option<&[$size; 3]>,
        ) -> u32 {
            finish(dispatch, size.zip(group).map(|(size, group)| Dispatch::$method(*size, *group)))
        }
    };
}
constructor!(amdgpu_dispatch_from_blocks, from_blocks, u32);
constructor!(amdgpu_dispatch_from_grid, from_grid, u32);
constructor!(amdgpu_dispatch_from_wide_grid, from_wide_grid, u64);

/// Sets the input of this `name`, such as "dynamic_lds", to the `count` `values`: three for one that
/// has an axis, and else one. Returns an `amdgpu_status`.
///
/// # Safety
///
/// `name` ends in a zero byte, and `values` has `count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_dispatch_set(
    dispatch: Option<&mut Inputs>,
    name: *const c_char,
    values: *const u64,
    count: usize,
) -> u32 {
    let Some(dispatch) = dispatch.filter(|_| !name.is_null() && !values.is_null()) else {
        return refuse("a pointer is null");
    };
    // SAFETY: neither is null, and the caller promises the zero byte and the count.
    let (name, values) =
        unsafe { (CStr::from_ptr(name), std::slice::from_raw_parts(values, count)) };
    let mut draft = *dispatch;
    let input =
        Inputs::ALL.iter().find(|i| i.name.as_bytes() == name.to_bytes() && i.axes() == count);
    let set = input.and_then(|input| {
        (0..count).try_for_each(|axis| input.set(&mut draft, axis, values[axis]))
    });
    if set.is_none() {
        return refuse(&format!("there is no input {name:?} that holds these {count} value(s)"));
    }
    let status = finish(Some(&mut MaybeUninit::uninit()), Some(draft.try_into()));
    if status == 0 {
        *dispatch = draft;
    }
    status
}

/// Sets `submission` to what `amdgpu_submission_of` gives. Returns an `amdgpu_status`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_submission_init(
    submission: Option<&mut MaybeUninit<Submission>>,
    kernel_object: u64,
    kernarg_address: u64,
) -> u32 {
    let written = submission.map(|out| out.write(Submission::new(kernel_object, kernarg_address)));
    written.map_or_else(|| refuse("a pointer is null"), |_| 0)
}
