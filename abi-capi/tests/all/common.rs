//! Calls that most tests start with.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use amdgpu_abi::CServices;
use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

pub fn fixture(name: &str) -> &'static [u8] {
    let path = format!("{}/../abi-loader/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(path).unwrap().leak()
}

/// The output of a call, or its status and message once it is known to have left the output alone.
pub fn output<T>(
    call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> Status,
) -> Result<T, (Status, String)> {
    let mut slot = MaybeUninit::<T>::uninit();
    // SAFETY: the bytes are the slot's own, and they are read only while they are as written here,
    // or as a `T` after a call has stored one.
    unsafe {
        slot.as_mut_ptr().write_bytes(0xC5, 1);
        match call(Some(&mut slot)) {
            AmdgpuLoaderOk => Ok(slot.assume_init()),
            status => {
                let bytes = std::slice::from_raw_parts(slot.as_ptr().cast::<u8>(), size_of::<T>());
                assert!(bytes.iter().all(|&byte| byte == 0xC5));
                Err((status, CStr::from_ptr(amdgpu_loader_last_error()).to_str().unwrap().into()))
            }
        }
    }
}

pub fn open(bytes: &[u8], device: &CStr) -> Result<Box<Module>, (Status, String)> {
    // SAFETY: the size is the slice's, and the name ends in a zero.
    output(|out| unsafe {
        amdgpu_module_open_bytes(bytes.as_ptr().cast(), bytes.len(), device.as_ptr(), None, out)
    })
}

pub fn module(file: &str, device: &CStr) -> Result<&'static Module, (Status, String)> {
    open(fixture(file), device).map(|module| &*Box::leak(module))
}

pub fn text(text: Text) -> String {
    // SAFETY: each caller's handle is still open.
    String::from_utf8(unsafe { std::slice::from_raw_parts(text.data.cast(), text.size) }.to_vec())
        .unwrap()
}

/// A kernel of a fixture's first code object for gfx90a, or else for gfx1100.
pub fn find(file: &str, name: &CStr) -> Result<&'static Kernel<'static>, (Status, String)> {
    let module =
        Box::leak(open(fixture(file), c"gfx90a").or_else(|_| open(fixture(file), c"gfx1100"))?);
    let object = output(|out| amdgpu_module_object(Some(module), 0, out))?;
    // SAFETY: the module is never closed, and the name ends in a zero.
    unsafe {
        output(|out| amdgpu_object_find_kernel(object.as_ref(), name.as_ptr(), out))
            .map(|kernel| &*kernel)
    }
}

pub fn plan(kernel: &Kernel, services: CServices) -> Result<Box<Plan>, (Status, String)> {
    // SAFETY: the handle is a box.
    output(|out| amdgpu_plan_create(Some(kernel), Some(&services), out))
        .map(|plan| unsafe { Box::from_raw(plan) })
}

/// As [`output`], without the message.
pub fn outcome<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> Status) -> Result<T, Status> {
    output(call).map_err(|failure| failure.0)
}
