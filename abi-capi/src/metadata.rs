//! Any key of the metadata.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use amdgpu_abi_loader::MetadataValue;

use crate::boundary::{Outcome, Status, Text, fail, give, in_range, need, string};
use crate::{Kernel, Object};

/// The value of a key in the metadata. The bytes last as long as the kernel.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct MetadataItem {
    /// Its MessagePack.
    pub raw: Text,
    /// It as a string, or empty if it is none.
    pub text: Text,
    /// It as an integer or a boolean, or the first entries of a list of those.
    pub numbers: [u64; 4],
    /// How many of `numbers` it has set.
    pub number_count: usize,
}

fn item(found: Option<MetadataValue>, key: &str) -> Outcome<MetadataItem> {
    let value =
        found.ok_or_else(|| fail(Status::AmdgpuLoaderNotFound, format_args!("no key {key:?}")))?;
    let listed = value.items().into_iter().flatten().map_while(MetadataValue::number);
    let mut numbers = [0; 4];
    let given = numbers.iter_mut().zip(value.number().into_iter().chain(listed));
    let number_count = given.map(|(slot, number)| *slot = number).count();
    let text = Text::new(value.text().unwrap_or_default());
    Ok(MetadataItem { raw: Text::new(value.raw()), text, numbers, number_count })
}

/// The value of any key of the kernel's metadata, such as ".workgroup_size_hint".
///
/// # Safety
///
/// `key` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_kernel_get(
    kernel: Option<&Kernel>,
    key: *const c_char,
    value: Option<&mut MaybeUninit<MetadataItem>>,
) -> Status {
    give(value, || {
        // SAFETY: the caller promises the zero byte, and the key is not used after this call.
        let key = unsafe { string(key, "key") }?;
        item(need(kernel, "kernel")?.0.get(&key), &key)
    })
}

/// The value of any key of the metadata of the kernel's argument at `index`, such as ".is_const".
///
/// # Safety
///
/// `key` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_kernel_argument_get(
    kernel: Option<&Kernel>,
    index: usize,
    key: *const c_char,
    value: Option<&mut MaybeUninit<MetadataItem>>,
) -> Status {
    give(value, || {
        // SAFETY: the caller promises the zero byte, and the key is not used after this call.
        let (Kernel(kernel), key) = (need(kernel, "kernel")?, unsafe { string(key, "key") }?);
        item(in_range(kernel.arg(index), index, kernel.args().len())?.get(&key), &key)
    })
}

/// The MessagePack of the object's metadata note at `index`. It lasts as long as the object.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_note(
    object: Option<&Object>,
    index: usize,
    note: Option<&mut MaybeUninit<Text>>,
) -> Status {
    give(note, || {
        let notes = || need(object, "object").map(|object| object.code().metadata_notes());
        in_range(notes()?.nth(index), index, notes()?.count()).map(Text::new)
    })
}
