//! A file, and the code objects in it.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use amdgpu_abi_loader::{Binary, Image, Options, Part};

use crate::boundary::{Outcome, Status, Text, call, contents, fail, give, in_range, items, need};
use crate::boundary::{target, text_at, unopened, unreadable};

/// The code objects in a file, none of whose metadata has been read yet.
pub struct File {
    pub(crate) binary: Binary<'static>,
    labels: Vec<Labels>,
    /// Each unread entry's message, for C to borrow.
    unread: Vec<String>,
}

impl File {
    fn handle(binary: Binary<'static>) -> *mut Self {
        let labels = binary.images().iter().map(Labels::new).collect();
        let unread = binary.errors().iter().map(ToString::to_string).collect();
        Box::into_raw(Box::new(Self { binary, labels, unread }))
    }
}

/// Bytes that C has promised to keep as they are until it closes the file and its objects.
struct Lent(*const u8, usize);

// SAFETY: the bytes are only read, and nothing changes them.
unsafe impl Send for Lent {}
// SAFETY: the bytes are only read, and nothing changes them.
unsafe impl Sync for Lent {}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `lent` made this of a slice, which C keeps for as long as any handle has this.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

/// # Safety
///
/// `bytes` is null, or its `size` bytes stay as they are until all that comes of the result is dropped.
unsafe fn lent(bytes: *const c_void, size: usize) -> Outcome<Part<'static>> {
    // SAFETY: the caller promises the bytes for longer than this call.
    let bytes = unsafe { contents(bytes, size) }?;
    Ok(Options::new().own(Lent(bytes.as_ptr(), bytes.len())))
}

/// An image's target id and location, for C to borrow.
pub(crate) struct Labels(String, String);

impl Labels {
    pub(crate) fn new(image: &Image) -> Self {
        Self(image.target().to_string(), image.location().to_string())
    }

    pub(crate) fn describe(&self, image: &Image) -> ImageInfo {
        ImageInfo {
            bytes: image.bytes().as_ptr().cast(),
            size: image.bytes().len(),
            version: image.version().number(),
            target_id: Text::new(&self.0),
            location: Text::new(&self.1),
        }
    }
}

/// A code object in a file. The pointers last as long as the handle that gave them.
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
/// at least one, and a file with any damage is refused. Release it with `amdgpu_file_close`.
///
/// To load the code for one device, `amdgpu_module_open` is simpler.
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
        // SAFETY: the caller promises to keep the bytes.
        let binary = Binary::new(&unsafe { lent(bytes, size) }?);
        binary.map(File::handle).map_err(unreadable)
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
        // SAFETY: the caller promises to keep the bytes, and the device's zero byte.
        let binary = unsafe { Binary::new_for(&lent(bytes, size)?, &target(device)?) };
        binary.map(File::handle).map_err(unopened)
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
        Ok(in_range(labels.get(index), index, labels.len())?.describe(&binary.images()[index]))
    })
}

/// How many of the file's entries are sound and cannot be loaded, such as bitcode beside code objects.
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
    give(message, || text_at(&need(file, "file")?.unread, index))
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
        // SAFETY: the caller promises the zero byte and the capacity, and neither is used after this call.
        let (device, indices) = unsafe {
            let indices = need(items(indices.cast::<MaybeUninit<usize>>(), capacity), "indices")?;
            (target(device)?, &mut *indices)
        };
        let chosen = binary.select(&device).map_err(unopened)?;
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
