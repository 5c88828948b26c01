//! Why a code object will not load or launch.

use std::ffi::c_void;

use crate::Object;
use crate::boundary::{Status, Text, call, need};

/// Something wrong or odd in a code object. The texts last until the callback returns.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Finding {
    /// The name of the kernel that has it, which is empty for the whole code object.
    pub kernel: Text,
    /// What it is, with control characters escaped.
    pub message: Text,
    /// Whether something will not load or cannot be launched right, as opposed to its being odd.
    pub is_error: bool,
}

/// Takes a finding, and the `context` that was given with this function. It must not throw.
pub type FindingCallback = Option<extern "C" fn(finding: &Finding, context: *mut c_void)>;

/// Calls `report` for each thing that `amdgpu-abi check` would find in the object.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_check(
    object: Option<&Object>,
    report: FindingCallback,
    context: *mut c_void,
) -> Status {
    call(|| {
        let (Object(parsed), report) = (need(object, "object")?, need(report, "report")?);
        for found in parsed.image().check(parsed.object()) {
            let (message, is_error) = (found.flaw.to_string(), found.flaw.is_error());
            report(
                &Finding {
                    kernel: Text::new(found.kernel),
                    message: Text::new(&message),
                    is_error,
                },
                context,
            );
        }
        Ok(())
    })
}
