//! What every call shares: the status, its message, and the one place where panics stop.
//!
//! Pointers cross as `Option<&T>` and `Option<&mut MaybeUninit<T>>`, which have a pointer's ABI and
//! make a null one a case that must be handled.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use amdgpu_abi_loader::{Error, ErrorKind, Target};

/// How a call ended. The values never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
#[allow(clippy::enum_variant_names, reason = "C has no namespaces")]
pub enum Status {
    /// It worked.
    AmdgpuLoaderOk = 0,
    /// A pointer was null.
    AmdgpuLoaderNullArgument = 1,
    /// An index was out of range, an array too small, or text not a target id.
    AmdgpuLoaderInvalidArgument = 2,
    /// The bytes are corrupt, or past a limit.
    AmdgpuLoaderBadInput = 3,
    /// The bytes are sound, but bitcode, an unsupported version or not AMD HSA code.
    AmdgpuLoaderUnsupported = 4,
    /// No code object runs on the device, or the kernel was built only for others.
    AmdgpuLoaderNoMatch = 5,
    /// There is no kernel, variable or symbol of that name.
    AmdgpuLoaderNotFound = 6,
    /// The kernel needs a service that was not supplied.
    AmdgpuLoaderMissingService = 7,
    /// The kernel's metadata is such that it cannot be launched right.
    AmdgpuLoaderBadKernel = 8,
    /// The launch is not valid, the kernel does not allow it, or the buffer is too short.
    AmdgpuLoaderLaunchRefused = 9,
    /// The library has a bug.
    AmdgpuLoaderInternalError = 10,
    /// The file is sound, and holds no AMDGPU code.
    AmdgpuLoaderNoCode = 11,
    /// There was no memory for something whose size a file states.
    AmdgpuLoaderOutOfMemory = 12,
    /// The system could not read the file.
    AmdgpuLoaderIoError = 13,
    /// Several translation units have different kernels or variables of that name.
    AmdgpuLoaderAmbiguous = 14,
    /// A kernel's request was refused. It has its reply, and the server can go on.
    AmdgpuLoaderRequestRefused = 15,
}

const TEXTS: [&CStr; 16] = [
    c"success",
    c"a pointer was null",
    c"invalid argument",
    c"the input is corrupt",
    c"the input is not supported",
    c"no code object runs on the device",
    c"nothing has that name",
    c"a service that the kernel needs is missing",
    c"the kernel cannot be launched right",
    c"the launch was refused",
    c"internal error",
    c"the input holds no AMDGPU code",
    c"out of memory",
    c"the file cannot be read",
    c"several things have that name",
    c"a kernel's request was refused",
];

/// Bytes of text that belong to the handle that gave them. They need not end in a zero byte.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Text {
    /// The first byte; never null.
    pub data: *const c_char,
    /// How many bytes there are.
    pub size: usize,
}

impl Text {
    pub(crate) fn new(text: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let text = text.as_ref();
        let data = if text.is_empty() { c"".as_ptr() } else { text.as_ptr().cast() };
        Self { data, size: text.len() }
    }
}

/// A pointer that C gets back in its callbacks, on any thread. Rust never follows it.
#[derive(Clone, Copy)]
pub(crate) struct Context(usize);

impl Context {
    pub(crate) fn new(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub(crate) fn get(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// A status in a few words. The text is never null and is not to be freed.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_loader_status_text(status: u32) -> *const c_char {
    TEXTS.get(status as usize).copied().unwrap_or(c"unknown status").as_ptr()
}

/// Why this thread's last failed call failed, naming the entry, kernel or field. The text is never
/// null, has control characters escaped, and lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_loader_last_error() -> *const c_char {
    LAST_ERROR.try_with(|text| text.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(crate) type Outcome<T = ()> = Result<T, Status>;

/// Records why a call fails.
#[cold]
#[inline(never)]
pub(crate) fn fail(status: Status, cause: impl Display) -> Status {
    let text = CString::new(cause.to_string()).unwrap_or_default();
    // While the thread ends there is nowhere to keep it, and the status must do.
    let _ = LAST_ERROR.try_with(|last| last.replace(text));
    status
}

#[inline(always)]
pub(crate) fn call(body: impl FnOnce() -> Outcome) -> Status {
    // Calling the wrapper itself would not be inlined, which makes a launch a fifth slower.
    let body = AssertUnwindSafe(body);
    match catch_unwind(
        #[inline(always)]
        move || { body }.0(),
    ) {
        Ok(Ok(())) => Status::AmdgpuLoaderOk,
        Ok(Err(status)) => status,
        Err(_) => fail(Status::AmdgpuLoaderInternalError, "the loader panicked"),
    }
}

/// A call whose one output is written only if `body` succeeds.
#[inline(always)]
pub(crate) fn give<T>(
    out: Option<&mut MaybeUninit<T>>,
    body: impl FnOnce() -> Outcome<T>,
) -> Status {
    call(|| {
        need(out, "the output")?.write(body()?);
        Ok(())
    })
}

#[inline(always)]
pub(crate) fn need<T>(pointer: Option<T>, name: &str) -> Outcome<T> {
    #[cold]
    #[inline(never)]
    fn null(name: &str) -> Status {
        fail(Status::AmdgpuLoaderNullArgument, format_args!("{name} is null"))
    }
    pointer.ok_or_else(move || null(name))
}

pub(crate) fn in_range<T>(item: Option<T>, index: usize, count: usize) -> Outcome<T> {
    let invalid = Status::AmdgpuLoaderInvalidArgument;
    item.ok_or_else(|| {
        fail(invalid, format_args!("index {index} is not below the count of {count}"))
    })
}

pub(crate) fn text_at(all: &[String], index: usize) -> Outcome<Text> {
    in_range(all.get(index), index, all.len()).map(Text::new)
}

pub(crate) fn status_of(error: &Error) -> Status {
    match error.kind() {
        ErrorKind::NoMatch(_) => Status::AmdgpuLoaderNoMatch,
        ErrorKind::NoCode => Status::AmdgpuLoaderNoCode,
        ErrorKind::OutOfMemory(_) => Status::AmdgpuLoaderOutOfMemory,
        ErrorKind::Io(..) => Status::AmdgpuLoaderIoError,
        kind if kind.is_unsupported() => Status::AmdgpuLoaderUnsupported,
        _ => Status::AmdgpuLoaderBadInput,
    }
}

pub(crate) fn unreadable(error: Error) -> Status {
    fail(status_of(&error), error)
}

/// # Safety
///
/// `text` is null, or ends in a zero byte and outlives the result.
pub(crate) unsafe fn c_string<'a>(text: *const c_char, name: &str) -> Outcome<&'a CStr> {
    need((!text.is_null()).then_some(()), name)?;
    // SAFETY: it is not null, and the caller promises the zero byte.
    Ok(unsafe { CStr::from_ptr(text) })
}

/// # Safety
///
/// As for [`c_string`].
pub(crate) unsafe fn string<'a>(text: *const c_char, name: &str) -> Outcome<Cow<'a, str>> {
    // SAFETY: this function's own contract is the same.
    unsafe { c_string(text, name) }.map(CStr::to_string_lossy)
}

/// # Safety
///
/// `device` is null, or ends in a zero byte.
pub(crate) unsafe fn target(device: *const c_char) -> Outcome<Target> {
    // SAFETY: the caller promises the zero byte, and the text is not used after this call.
    let id = unsafe { string(device, "device") }?;
    id.parse().map_err(|error| fail(Status::AmdgpuLoaderInvalidArgument, error))
}

/// # Safety
///
/// `bytes` is null, or its `size` bytes stay as they are for as long as the result is used.
pub(crate) unsafe fn contents<'a>(bytes: *const c_void, size: usize) -> Outcome<&'a [u8]> {
    need((!bytes.is_null()).then_some(()), "bytes")?;
    // SAFETY: it is not null, and the caller promises the size.
    Ok(unsafe { std::slice::from_raw_parts(bytes.cast(), size) })
}

/// `count` items at `first`, which may be null if there are none.
#[inline(always)]
pub(crate) fn items<T>(first: *mut T, count: usize) -> Option<*mut [T]> {
    if first.is_null() {
        return (count == 0)
            .then_some(std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0));
    }
    Some(std::ptr::slice_from_raw_parts_mut(first, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_leaves_the_output_alone() {
        let mut output = MaybeUninit::new(7);
        let status = give(Some(&mut output), || panic!("a bug"));
        assert_eq!(status, Status::AmdgpuLoaderInternalError);
        // SAFETY: the output was initialised above, and the text lasts until the next failure.
        let seen = unsafe { (output.assume_init(), CStr::from_ptr(amdgpu_loader_last_error())) };
        assert_eq!(seen, (7, c"the loader panicked"));
    }
}
