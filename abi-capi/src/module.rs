//! The code in a file for one device.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use amdgpu_abi_loader::{self as loader, Image, LookupError, ModuleKernel};

use crate::boundary::{Outcome, Status, Text, c_string, fail, give, in_range, need, text_at};
use crate::kernel::Kernel;
use crate::object::Object;

/// The code in a file for one device. It owns what it read.
pub struct Module {
    pub(crate) module: loader::Module,
    /// Each image's target id and location, for C to borrow.
    labels: Vec<(String, String)>,
    /// The messages for each missing unit and each unread entry, for C to borrow.
    missing: Vec<String>,
    unread: Vec<String>,
}

impl Module {
    pub(crate) fn new(module: loader::Module) -> Self {
        let labels = |image: &Image| (image.target().to_string(), image.location().to_string());
        Self {
            labels: module.objects().iter().map(|parsed| labels(parsed.image())).collect(),
            missing: module.coverage().missing.iter().map(ToString::to_string).collect(),
            unread: module.unread().iter().map(ToString::to_string).collect(),
            module,
        }
    }
}

/// A code object in a file. The pointers last as long as the module.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct ImageInfo {
    /// Its ELF file, to hand to the HSA runtime.
    pub bytes: *const c_void,
    /// The size of that.
    pub size: usize,
    /// Its code object version.
    pub version: u32,
    /// What it was built for, such as "gfx90a:xnack-".
    pub target_id: Text,
    /// Where in the file it is, for messages.
    pub location: Text,
}

/// What a module holds.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct ModuleInfo {
    /// How many code objects there are to load.
    pub object_count: usize,
    /// How many translation units the file has.
    pub unit_count: usize,
    /// How many of those have no code for the device.
    pub missing_count: usize,
    /// How many of the file's entries are sound and cannot be loaded, such as bitcode.
    pub unread_count: usize,
    /// The `AMDGPU_HIDDEN_` bits of the services that any kernel cannot run without.
    pub needs: u64,
}

/// A kernel of a module. The pointer lasts as long as the module.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FoundKernel<'a> {
    /// The kernel.
    pub kernel: *const Kernel<'a>,
    /// Which of the module's code objects to load for it.
    pub object_index: usize,
}

impl<'a> From<ModuleKernel<'a>> for FoundKernel<'a> {
    fn from(found: ModuleKernel<'a>) -> Self {
        Self { kernel: Kernel::handle(found.kernel()), object_index: found.object_index() }
    }
}

/// Releases a module with its objects and kernels. Their plans stay valid. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_close(module: Option<Box<Module>>) {
    drop(module);
}

/// What the module holds.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_describe(
    module: Option<&Module>,
    info: Option<&mut MaybeUninit<ModuleInfo>>,
) -> Status {
    give(info, || {
        let Module { module, missing, unread, .. } = need(module, "module")?;
        Ok(ModuleInfo {
            object_count: module.objects().len(),
            unit_count: module.coverage().units,
            missing_count: missing.len(),
            unread_count: unread.len(),
            needs: module.needs().bits(),
        })
    })
}

/// The bytes of the code object at `index`, to hand to the HSA runtime.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_image(
    module: Option<&Module>,
    index: usize,
    info: Option<&mut MaybeUninit<ImageInfo>>,
) -> Status {
    give(info, || {
        let Module { module, labels, .. } = need(module, "module")?;
        let (target_id, location) = in_range(labels.get(index), index, labels.len())?;
        let image = module.objects()[index].image();
        Ok(ImageInfo {
            bytes: image.bytes().as_ptr().cast(),
            size: image.bytes().len(),
            version: image.version().number(),
            target_id: Text::new(target_id),
            location: Text::new(location),
        })
    })
}

/// The kernels of the code object at `index`. The object lasts as long as the module.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_object(
    module: Option<&Module>,
    index: usize,
    object: Option<&mut MaybeUninit<*const Object>>,
) -> Status {
    give(object, || {
        let objects = need(module, "module")?.module.objects();
        in_range(objects.get(index), index, objects.len()).map(Object::handle)
    })
}

/// Where the translation unit at `index` of those with no code for the device is, and what it has.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_missing(
    module: Option<&Module>,
    index: usize,
    text: Option<&mut MaybeUninit<Text>>,
) -> Status {
    give(text, || text_at(&need(module, "module")?.missing, index))
}

/// Where the entry at `index` of those that cannot be loaded is, and what it is.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_unread(
    module: Option<&Module>,
    index: usize,
    text: Option<&mut MaybeUninit<Text>>,
) -> Status {
    give(text, || text_at(&need(module, "module")?.unread, index))
}

/// The kernel with this mangled name, or else with this symbol for its descriptor. The status is
/// `AMDGPU_LOADER_NO_MATCH` if only other targets have it, and `AMDGPU_LOADER_AMBIGUOUS` if several
/// differ. Choose among those with `amdgpu_module_kernel_named`.
///
/// # Safety
///
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_find_kernel<'a>(
    module: Option<&'a Module>,
    name: *const c_char,
    found: Option<&mut MaybeUninit<FoundKernel<'a>>>,
) -> Status {
    give(found, || {
        // SAFETY: the caller promises the zero byte, and the name is not used after this call.
        let name = unsafe { c_string(name, "name") }?.to_bytes();
        need(module, "module")?.module.kernel(name).map(Into::into).map_err(|error| match error {
            LookupError::OtherTargets { .. } => fail(Status::AmdgpuLoaderNoMatch, error),
            LookupError::Ambiguous { .. } => fail(Status::AmdgpuLoaderAmbiguous, error),
            _ => fail(Status::AmdgpuLoaderNotFound, error),
        })
    })
}

fn nth<'a>(
    mut kernels: impl Iterator<Item = ModuleKernel<'a>>,
    index: usize,
) -> Outcome<FoundKernel<'a>> {
    let absent =
        || fail(Status::AmdgpuLoaderNotFound, format_args!("no such kernel has index {index}"));
    kernels.nth(index).map(Into::into).ok_or_else(absent)
}

/// The kernel at `index` of those with this name. Past the last, the status is `AMDGPU_LOADER_NOT_FOUND`.
///
/// # Safety
///
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_kernel_named<'a>(
    module: Option<&'a Module>,
    name: *const c_char,
    index: usize,
    found: Option<&mut MaybeUninit<FoundKernel<'a>>>,
) -> Status {
    give(found, || {
        // SAFETY: the caller promises the zero byte, and the name is not used after this call.
        let name = unsafe { c_string(name, "name") }?.to_bytes();
        nth(need(module, "module")?.module.kernels_named(name), index)
    })
}

/// The kernel at `index` of those that a loader must launch after it loads the code objects. Past the
/// last, the status is `AMDGPU_LOADER_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_init_kernel<'a>(
    module: Option<&'a Module>,
    index: usize,
    found: Option<&mut MaybeUninit<FoundKernel<'a>>>,
) -> Status {
    give(found, || nth(need(module, "module")?.module.init_kernels(), index))
}

/// As `amdgpu_module_init_kernel`, for the kernels that it must launch before it unloads them.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_module_fini_kernel<'a>(
    module: Option<&'a Module>,
    index: usize,
    found: Option<&mut MaybeUninit<FoundKernel<'a>>>,
) -> Status {
    give(found, || nth(need(module, "module")?.module.fini_kernels(), index))
}
