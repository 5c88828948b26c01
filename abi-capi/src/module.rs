//! The code in a file for one device.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use amdgpu_abi_loader::{self as loader, LookupError, ModuleKernel, OpenError, Options};

use crate::boundary::{Outcome, Status, Text, c_string, contents, fail, give, in_range, need};
use crate::boundary::{target, text_at, unopened};
use crate::file::Labels;
use crate::{ImageInfo, Kernel, Object};

/// The code in a file for one device. It owns what it read.
pub struct Module {
    module: loader::Module,
    labels: Vec<Labels>,
    /// The messages for each missing unit and each unread entry, for C to borrow.
    missing: Vec<String>,
    unread: Vec<String>,
}

/// How to read a file. All zeroes are the defaults.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct OpenOptions {
    /// The most bytes that one compressed bundle may expand to, or 0 for 8 GiB.
    pub max_bundle: u64,
    /// The most bytes that the whole file may expand to, or 0 for 32 GiB.
    pub max_total: u64,
    /// Whether to take compressed bundles on trust, which is several times faster.
    pub skip_hashes: bool,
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

fn settings(given: Option<&OpenOptions>) -> Options {
    let OpenOptions { max_bundle, max_total, skip_hashes } = given.copied().unwrap_or_default();
    let options = Options::new().verify_hashes(!skip_hashes);
    let options = if max_bundle == 0 { options } else { options.max_bundle(max_bundle) };
    if max_total == 0 { options } else { options.max_total(max_total) }
}

fn handle(opened: Result<loader::Module, OpenError>) -> Outcome<*mut Module> {
    let module = opened.map_err(unopened)?;
    Ok(Box::into_raw(Box::new(Module {
        labels: module.objects().iter().map(|parsed| Labels::new(parsed.image())).collect(),
        missing: module.coverage().missing.iter().map(ToString::to_string).collect(),
        unread: module.unread().iter().map(ToString::to_string).collect(),
        module,
    })))
}

fn path_of(text: &CStr) -> Outcome<&Path> {
    #[cfg(unix)]
    let path = Ok(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes()));
    #[cfg(not(unix))]
    let path = text
        .to_str()
        .map_err(|_| fail(Status::AmdgpuLoaderInvalidArgument, "the path is not UTF-8"));
    path.map(Path::new)
}

/// Reads the code for a device, such as "gfx90a:sramecc+:xnack-", from the file at `path`. `options`
/// may be null. A file with any damage is refused. One opens even if some of its translation units have
/// no code for the device, which `amdgpu_module_describe` counts. Release it with `amdgpu_module_close`.
///
/// # Safety
///
/// `path` and `device` end in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_open(
    path: *const c_char,
    device: *const c_char,
    options: Option<&OpenOptions>,
    module: Option<&mut MaybeUninit<*mut Module>>,
) -> Status {
    give(module, || {
        // SAFETY: the caller promises the zero bytes, and neither text is used after this call.
        let (path, device) = unsafe { (path_of(c_string(path, "path")?)?, target(device)?) };
        let file = settings(options).open(path).map_err(OpenError::from);
        handle(
            file.and_then(|file| loader::Module::new(&file, &device))
                .map_err(|error| error.in_file(path)),
        )
    })
}

/// As `amdgpu_module_open`, for a file that is in memory. It copies what it keeps.
///
/// # Safety
///
/// There are `size` bytes at `bytes`, and `device` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_open_bytes(
    bytes: *const c_void,
    size: usize,
    device: *const c_char,
    options: Option<&OpenOptions>,
    module: Option<&mut MaybeUninit<*mut Module>>,
) -> Status {
    give(module, || {
        // SAFETY: the caller promises the size and the zero byte, and neither is used after this call.
        let (bytes, device) = unsafe { (contents(bytes, size)?, target(device)?) };
        handle(loader::Module::new(&settings(options).borrow(bytes), &device))
    })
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
        Ok(in_range(labels.get(index), index, labels.len())?
            .describe(module.objects()[index].image()))
    })
}

/// The kernels of the code object at `index`. The object belongs to the module, and is not to be closed.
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
