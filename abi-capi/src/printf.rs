//! Buffered printf: a buffer for kernels to write, and the text in it.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use amdgpu_abi_loader::printf::{self, Formats};

use crate::Object;
use crate::boundary::{Status, Text, call, contents, fail, give, in_range, items, need};

/// The format strings of a code object. It borrows nothing.
pub struct PrintfFormats {
    formats: Formats,
    /// In the order of their ids.
    listed: Vec<(u64, Vec<u8>)>,
}

/// One format string, which lasts as long as the handle that gave it.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct PrintfFormat {
    /// What a record calls it: an id in OpenCL, and a hash in HIP.
    pub id: u64,
    /// The string, as the source has it.
    pub text: Text,
}

/// Takes text that a kernel printed, which lasts until it returns, and the `context` that was given
/// with this function. It must not throw.
pub type PrintCallback = Option<extern "C" fn(text: Text, is_stderr: bool, context: *mut c_void)>;

/// Makes the `size` bytes at `buffer` an empty printf buffer. Its address on the device is a launch's
/// `printf_buffer` service.
///
/// # Safety
///
/// `buffer` has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_printf_prepare(buffer: *mut c_void, size: usize) -> Status {
    call(|| {
        let buffer = need(items(buffer.cast::<u8>(), size), "buffer")?;
        let invalid = |error| fail(Status::AmdgpuLoaderInvalidArgument, error);
        printf::capacity(size).map_err(invalid)?;
        // SAFETY: the caller promises the room, and the bytes are initialised before they are borrowed.
        let buffer = unsafe {
            buffer.cast::<u8>().write_bytes(0, size);
            &mut *buffer
        };
        printf::prepare(buffer).map_err(invalid)
    })
}

/// Reads the object's format strings, of which there may be none. Release them with
/// `amdgpu_printf_formats_destroy`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_printf_formats_create(
    object: Option<&Object>,
    formats: Option<&mut MaybeUninit<*mut PrintfFormats>>,
) -> Status {
    give(formats, || {
        let formats = Formats::of(need(object, "object")?.code())
            .map_err(|error| fail(Status::AmdgpuLoaderBadInput, error))?;
        let mut listed: Vec<_> = formats.iter().map(|(id, text)| (id, text.to_vec())).collect();
        listed.sort();
        Ok(Box::into_raw(Box::new(PrintfFormats { formats, listed })))
    })
}

/// Releases format strings. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_printf_formats_destroy(formats: Option<Box<PrintfFormats>>) {
    drop(formats);
}

/// How many format strings there are.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_printf_format_count(
    formats: Option<&PrintfFormats>,
    count: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(count, || Ok(need(formats, "formats")?.listed.len()))
}

/// The format string at `index`, in the order of their ids.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_printf_format_at(
    formats: Option<&PrintfFormats>,
    index: usize,
    format: Option<&mut MaybeUninit<PrintfFormat>>,
) -> Status {
    give(format, || {
        let listed = &need(formats, "formats")?.listed;
        in_range(listed.get(index), index, listed.len())
            .map(|(id, text)| PrintfFormat { id: *id, text: Text::new(text) })
    })
}

/// Calls `print` with the text of each record in a buffer that kernels have written, in order. At a
/// damaged record the status is `AMDGPU_LOADER_BAD_INPUT`, and the text before it has been given.
///
/// # Safety
///
/// There are `size` bytes at `buffer`, which nothing writes meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_printf_decode(
    formats: Option<&PrintfFormats>,
    buffer: *const c_void,
    size: usize,
    print: PrintCallback,
    context: *mut c_void,
) -> Status {
    call(|| {
        // SAFETY: the caller promises the bytes, and they are not used after this call.
        let (buffer, print) = (unsafe { contents(buffer, size) }?, need(print, "print")?);
        for printed in need(formats, "formats")?.formats.decode(buffer) {
            let printed = printed.map_err(|error| fail(Status::AmdgpuLoaderBadInput, error))?;
            print(Text::new(&printed.text), printed.is_stderr, context);
        }
        Ok(())
    })
}
