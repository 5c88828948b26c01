//! A code object whose metadata has been read.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use amdgpu_abi_loader::{CodeObject, ParsedImage};

use crate::boundary::{Status, fail, give, in_range, need, string};
use crate::kernel::Kernel;

/// A code object with its kernels read.
///
/// cbindgen:no-export
#[repr(transparent)]
pub struct Object(pub(crate) ParsedImage);

impl Object {
    pub(crate) fn handle(parsed: &ParsedImage) -> *const Self {
        std::ptr::from_ref(parsed).cast()
    }

    pub(crate) fn code(&self) -> &CodeObject<'_> {
        self.0.object()
    }
}

/// What a code object holds.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct ObjectInfo {
    /// How many kernels it has.
    pub kernel_count: usize,
    /// The `AMDGPU_HIDDEN_` bits of the services that any of them cannot run without.
    pub needs: u64,
    /// How many metadata notes it has.
    pub note_count: usize,
}

/// What the object holds.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_describe(
    object: Option<&Object>,
    info: Option<&mut MaybeUninit<ObjectInfo>>,
) -> Status {
    give(info, || {
        let object = need(object, "object")?.code();
        Ok(ObjectInfo {
            kernel_count: object.kernels().len(),
            needs: object.needs().bits(),
            note_count: object.metadata_notes().count(),
        })
    })
}

/// The kernel at `index`, in the order of the file. It lasts as long as the object.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_kernel<'a>(
    object: Option<&'a Object>,
    index: usize,
    kernel: Option<&mut MaybeUninit<*const Kernel<'a>>>,
) -> Status {
    give(kernel, || {
        let kernels = need(object, "object")?.code().kernels();
        in_range(kernels.get(index), index, kernels.len()).map(Kernel::handle)
    })
}

/// The kernel of this (mangled) name, found by hashing. It lasts as long as the object.
///
/// # Safety
///
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_object_find_kernel<'a>(
    object: Option<&'a Object>,
    name: *const c_char,
    kernel: Option<&mut MaybeUninit<*const Kernel<'a>>>,
) -> Status {
    give(kernel, || {
        // SAFETY: the caller promises the zero byte, and the name is not used after this call.
        let name = unsafe { string(name, "name") }?;
        let found = need(object, "object")?.code().kernel(&name).map(Kernel::handle);
        found.ok_or_else(|| fail(Status::AmdgpuLoaderNotFound, format_args!("no kernel {name:?}")))
    })
}
