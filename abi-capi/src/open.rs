//! From a path or from bytes to modules.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;

use amdgpu_abi_loader::{self as loader, File, Options, Target, Threads};

use crate::boundary::{Outcome, Status, c_string, call, contents, give, items, need};
use crate::boundary::{target, unreadable};
use crate::module::Module;
use crate::threads::{LentThreads, ThreadsCallback};

/// How to read a file. All zeroes are the defaults.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct OpenOptions {
    /// The most bytes that one compressed bundle may expand to, or 0 for 8 GiB.
    pub max_bundle: u64,
    /// The most bytes that the whole file may expand to, or 0 for 32 GiB.
    pub max_total: u64,
    /// Whether to take compressed bundles on trust, which is several times faster.
    pub skip_hashes: bool,
    /// Threads on which to expand and hash bundles side by side, or null for the calling thread alone.
    pub threads: ThreadsCallback,
    /// What `threads` is given.
    pub threads_context: *mut c_void,
}

/// Called once, on any thread, when the library has no more use for some bytes.
pub type ReleaseCallback = Option<unsafe extern "C" fn(context: *mut c_void)>;

/// A file: on the disk if `bytes` is null, and else in memory.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Source {
    /// Its path. With `bytes` it may be null, and only names the file and says where its kpack archives are.
    pub path: *const c_char,
    /// Its contents.
    pub bytes: *const c_void,
    /// Their size.
    pub size: usize,
    /// If it is not null, modules share `bytes` and copy none of them. It is called when the last of those
    /// modules closes, or sooner if none needs them, as after a failure.
    pub release: ReleaseCallback,
    /// What `release` is given.
    pub context: *mut c_void,
}

/// A source whose bytes are released when this is dropped.
struct Held(Source);

// SAFETY: the bytes are only read, and C has promised that `release` may be called on any thread.
unsafe impl Send for Held {}
// SAFETY: a shared `Held` only reads the bytes.
unsafe impl Sync for Held {}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `file` shares only bytes that are not null, and C keeps those until `release`.
        unsafe { std::slice::from_raw_parts(self.0.bytes.cast(), self.0.size) }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: C gave the function for this context, and nothing reads the bytes after this.
            unsafe { release(self.0.context) }
        }
    }
}

fn path_of(text: &CStr) -> Outcome<&Path> {
    #[cfg(unix)]
    let path = Ok(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(text.to_bytes()));
    #[cfg(not(unix))]
    let path = text.to_str().map_err(|_| {
        crate::boundary::fail(Status::AmdgpuLoaderInvalidArgument, "the path is not UTF-8")
    });
    path.map(Path::new)
}

fn settings(given: Option<&OpenOptions>) -> Options {
    let Some(&OpenOptions { max_bundle, max_total, skip_hashes, .. }) = given else {
        return Options::new();
    };
    let options = Options::new().verify_hashes(!skip_hashes);
    let options = if max_bundle == 0 { options } else { options.max_bundle(max_bundle) };
    if max_total == 0 { options } else { options.max_total(max_total) }
}

/// # Safety
///
/// The source is as `amdgpu_modules_open` demands, and the result is dropped before that call ends.
unsafe fn file<'a>(source: Held, options: Options) -> Outcome<File<'a>> {
    let Source { path, bytes, size, release, .. } = source.0;
    // SAFETY: the caller promises the zero byte.
    let named = || path_of(unsafe { c_string(path, "path") }?);
    let file = match release {
        _ if bytes.is_null() => return options.open(named()?).map_err(unreadable),
        Some(_) => options.share(source),
        // SAFETY: the caller promises the size, and the bytes for as long as the result lasts.
        None => options.borrow(unsafe { contents(bytes, size) }?),
    };
    Ok(if path.is_null() { file } else { file.with_path(named()?) })
}

/// # Safety
///
/// The options' `threads` is as its type demands.
unsafe fn read(
    file: &File,
    devices: &[Target],
    options: Option<&OpenOptions>,
) -> Outcome<Vec<Outcome<Box<Module>>>> {
    // SAFETY: this function's own contract is the same.
    let lent =
        options.and_then(|given| unsafe { LentThreads::new(given.threads, given.threads_context) });
    let run = lent.map(|lent| move |count, job: &(dyn Fn(usize) + Sync)| lent.run(count, job));
    let threads = run.as_ref().map(|run| run as Threads);
    let modules = loader::Module::for_devices(file, devices, threads).map_err(unreadable)?;
    let handle = |module: Result<_, _>| module.map(Module::new).map(Box::new).map_err(unreadable);
    Ok(modules.into_iter().map(handle).collect())
}

/// Reads the code for a device, such as "gfx90a:sramecc+:xnack-", from the file at `path`. `options`
/// may be null. Damage to anything that the device needs is refused. A file opens even if some of its
/// translation units have no code for the device, which `amdgpu_module_describe` counts. Release the
/// module with `amdgpu_module_close`.
///
/// # Safety
///
/// `path` and `device` end in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_open(
    path: *const c_char,
    device: *const c_char,
    options: Option<&OpenOptions>,
    module: Option<&mut MaybeUninit<Box<Module>>>,
) -> Status {
    // SAFETY: the caller promises the zero bytes and the threads, and none is used after this call.
    give(module, || unsafe {
        let (path, device) = (path_of(c_string(path, "path")?)?, target(device)?);
        read(&settings(options).open(path).map_err(unreadable)?, &[device], options)?.remove(0)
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
    module: Option<&mut MaybeUninit<Box<Module>>>,
) -> Status {
    // SAFETY: the caller promises the size, the zero byte and the threads, and none is used after this call.
    give(module, || unsafe {
        let file = settings(options).borrow(contents(bytes, size)?);
        read(&file, &[target(device)?], options)?.remove(0)
    })
}

/// Reads a file once, and makes a module for each of `count` devices, as `amdgpu_module_open` does.
///
/// If `statuses` is null, a device that gets no module fails the call. Otherwise its module is null,
/// and its status says why.
///
/// # Safety
///
/// The source's path and each device end in a zero byte. Its `size` bytes stay as they are until its
/// `release` is called, or without one until this call ends. The three arrays have `count` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_modules_open(
    source: Option<&Source>,
    devices: *const *const c_char,
    count: usize,
    options: Option<&OpenOptions>,
    modules: *mut *mut Module,
    statuses: *mut Status,
) -> Status {
    call(|| {
        let source = Held(*need(source, "source")?);
        need(items(modules, count), "modules")?;
        // SAFETY: the caller promises the source, the devices and the threads. A module keeps only `Held`.
        let opened = unsafe {
            let devices = (*need(items(devices.cast_mut(), count), "devices")?).iter();
            let devices = devices.map(|&device| target(device)).collect::<Outcome<Vec<_>>>()?;
            read(&file(source, settings(options))?, &devices, options)?
        };
        if let Some(Err(status)) =
            opened.iter().rfind(|module| module.is_err() && statuses.is_null())
        {
            return Err(*status);
        }
        for (index, module) in opened.into_iter().enumerate() {
            let status = module.as_ref().err().copied().unwrap_or(Status::AmdgpuLoaderOk);
            // SAFETY: `modules` is not null, and the caller promises room in both arrays.
            unsafe {
                modules.add(index).write(module.map_or(std::ptr::null_mut(), Box::into_raw));
                if !statuses.is_null() {
                    statuses.add(index).write(status);
                }
            }
        }
        Ok(())
    })
}
