//! A file, and the code objects in it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use amdgpu_abi_loader::{Binary, NoMatch, Target};

use crate::boundary::{
    Outcome, Status, Text, call, fail, give, in_range, items, need, string, unreadable,
};

/// The code objects in a file, none of whose metadata has been read yet.
pub struct File {
    pub(crate) binary: Binary<'static>,
    /// Each image's target id and location, and each unread entry's message, for C to borrow.
    labels: Vec<(String, String)>,
    unread: Vec<String>,
}

impl File {
    fn handle(binary: Binary<'static>) -> *mut Self {
        let images = binary.images().iter();
        let labels = images.map(|i| (i.target().to_string(), i.location().to_string())).collect();
        let unread = binary.errors().iter().map(ToString::to_string).collect();
        Box::into_raw(Box::new(Self { binary, labels, unread }))
    }
}

/// # Safety
///
/// `bytes` is null, or its `size` bytes stay as they are for as long as the result is used.
unsafe fn contents(bytes: *const c_void, size: usize) -> Outcome<&'static [u8]> {
    need((!bytes.is_null()).then_some(()), "bytes")?;
    // SAFETY: it is not null, and the caller vouches for the rest.
    Ok(unsafe { std::slice::from_raw_parts(bytes.cast(), size) })
}

/// # Safety
///
/// `device` is null, or ends in a zero byte.
unsafe fn target(device: *const c_char) -> Outcome<Target> {
    // SAFETY: the caller vouches for it, and it is not used after this call.
    let id = unsafe { string(device, "device") }?;
    id.parse().map_err(|error| fail(Status::AmdgpuLoaderInvalidArgument, error))
}

fn no_match(error: NoMatch) -> Status {
    error.only_error().map_or_else(|| fail(Status::AmdgpuLoaderNoMatch, &error), unreadable)
}

/// A code object in a file. The pointers last as long as the file.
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

/// Finds the code objects in a code object, bundle, offload binary, host file or archive. There is
/// at least one. Release the file with `amdgpu_file_close`.
///
/// # Safety
///
/// The `size` bytes at `bytes` stay as they are until the file and its objects are closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_file_open(
    bytes: *const c_void,
    size: usize,
    file: Option<&mut MaybeUninit<*mut File>>,
) -> Status {
    give(file, || {
        // SAFETY: the caller vouches for the bytes.
        let binary = Binary::parse(unsafe { contents(bytes, size) }?);
        binary.map(File::handle).map_err(|error| unreadable(&error))
    })
}

/// As `amdgpu_file_open`, but the file has just the code objects that `amdgpu_file_select` would
/// give for `device`. Of a compressed library, only that code stays in memory.
///
/// # Safety
///
/// As for `amdgpu_file_open`, and `device` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_file_open_for(
    bytes: *const c_void,
    size: usize,
    device: *const c_char,
    file: Option<&mut MaybeUninit<*mut File>>,
) -> Status {
    give(file, || {
        // SAFETY: the caller vouches for both.
        let binary = unsafe { Binary::parse_for(contents(bytes, size)?, &target(device)?) };
        binary.map(File::handle).map_err(no_match)
    })
}

/// Releases a file. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_file_close(file: Option<Box<File>>) {
    drop(file);
}

/// How many code objects the file has.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_file_image_count(
    file: Option<&File>,
    count: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(count, || Ok(need(file, "file")?.labels.len()))
}

/// The code object at `index`, in the order of the file.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_file_image(
    file: Option<&File>,
    index: usize,
    info: Option<&mut MaybeUninit<ImageInfo>>,
) -> Status {
    give(info, || {
        let File { binary, labels, .. } = need(file, "file")?;
        let (target_id, location) = in_range(labels.get(index), index, labels.len())?;
        let image = &binary.images()[index];
        Ok(ImageInfo {
            bytes: image.bytes().as_ptr().cast(),
            size: image.bytes().len(),
            version: image.version().number(),
            target_id: Text::new(target_id),
            location: Text::new(location),
        })
    })
}

/// How many of the file's entries could not be read, such as bitcode beside code objects.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_file_unread_count(
    file: Option<&File>,
    count: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(count, || Ok(need(file, "file")?.unread.len()))
}

/// Which entry the one at `index` of those is, and why it could not be read.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_file_unread(
    file: Option<&File>,
    index: usize,
    message: Option<&mut MaybeUninit<Text>>,
) -> Status {
    give(message, || {
        let unread = &need(file, "file")?.unread;
        Ok(Text::new(in_range(unread.get(index), index, unread.len())?))
    })
}

/// The indices of the code objects to load on a device such as "gfx90a:sramecc+:xnack-": the best
/// of each translation unit, most specific first. Room for the file's image count always suffices.
///
/// # Safety
///
/// `device` ends in a zero byte, and `indices` has room for `capacity` entries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_file_select(
    file: Option<&File>,
    device: *const c_char,
    indices: *mut usize,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> Status {
    let invalid = Status::AmdgpuLoaderInvalidArgument;
    call(|| {
        let (binary, count) = (&need(file, "file")?.binary, need(count, "count")?);
        // SAFETY: the caller vouches for both, and neither is used after this call.
        let (device, indices) = unsafe {
            let indices = need(items(indices.cast::<MaybeUninit<usize>>(), capacity), "indices")?;
            (target(device)?, &mut *indices)
        };
        let chosen = binary.select(&device).map_err(no_match)?;
        if chosen.len() > capacity {
            let needed = chosen.len();
            return Err(fail(invalid, format_args!("{needed} indices do not fit in {capacity}")));
        }
        let first = binary.images().as_ptr().addr();
        let positions =
            chosen.iter().map(|&image| (ptr::from_ref(image).addr() - first) / size_of_val(image));
        for (slot, position) in indices.iter_mut().zip(positions) {
            slot.write(position);
        }
        count.write(chosen.len());
        Ok(())
    })
}
