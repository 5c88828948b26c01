//! A code object whose metadata has been read.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use amdgpu_abi_loader::{CodeObject, Image};

use crate::boundary::{Status, fail, give, in_range, need, string, unreadable};
use crate::{File, Kernel};

/// A code object with its kernels read.
pub struct Object {
    /// Borrows from `_image`, and is declared first so that it is dropped first.
    object: CodeObject<'static>,
    _image: Arc<Image<'static>>,
}

impl Object {
    pub(crate) fn code(&self) -> &CodeObject<'static> {
        &self.object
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

/// Reads the kernels of the file's code object at `index`. Release it with `amdgpu_object_close`;
/// it may outlive the file.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_open(
    file: Option<&File>,
    index: usize,
    object: Option<&mut MaybeUninit<*mut Object>>,
) -> Status {
    give(object, || {
        let images = need(file, "file")?.binary.images();
        let image = Arc::new(in_range(images.get(index), index, images.len())?.clone());
        // SAFETY: the image stays where it is on the heap, and `Object` keeps it for longer than
        // the borrow. C may keep what it is given from the borrow only until it closes the object.
        let pinned: &'static Image = unsafe { &*Arc::as_ptr(&image) };
        let object = pinned.parse().map_err(|error| unreadable(&error))?;
        Ok(Box::into_raw(Box::new(Object { object, _image: image })))
    })
}

/// Releases an object and its kernels. Their plans stay valid. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_close(object: Option<Box<Object>>) {
    drop(object);
}

/// What the object holds.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_describe(
    object: Option<&Object>,
    info: Option<&mut MaybeUninit<ObjectInfo>>,
) -> Status {
    give(info, || {
        let object = &need(object, "object")?.object;
        Ok(ObjectInfo {
            kernel_count: object.kernels().len(),
            needs: object.needs().bits(),
            note_count: object.metadata_notes().count(),
        })
    })
}

/// The kernel at `index`, in the order of the file. It lasts as long as the object.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_kernel(
    object: Option<&Object>,
    index: usize,
    kernel: Option<&mut MaybeUninit<*const Kernel>>,
) -> Status {
    give(kernel, || {
        let kernels = need(object, "object")?.object.kernels();
        in_range(kernels.get(index), index, kernels.len()).map(Kernel::handle)
    })
}

/// The kernel of this (mangled) name, found by hashing. It lasts as long as the object.
///
/// # Safety
///
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_object_find_kernel(
    object: Option<&Object>,
    name: *const c_char,
    kernel: Option<&mut MaybeUninit<*const Kernel>>,
) -> Status {
    give(kernel, || {
        // SAFETY: the caller vouches for it, and it is not used after this call.
        let name = unsafe { string(name, "name") }?;
        let found = need(object, "object")?.object.kernel(&name).map(Kernel::handle);
        found.ok_or_else(|| fail(Status::AmdgpuLoaderNotFound, format_args!("no kernel {name:?}")))
    })
}
