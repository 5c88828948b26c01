//! The parts of the generated structs.

use super::HiddenKind;

/// A field or a reserved range of a block or of another record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Its name in the struct.
    pub name: &'static str,
    /// Bytes from the start of the struct.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it holds: nothing if it is reserved or no hidden argument, and several kinds if they share it.
    pub kinds: &'static [HiddenKind],
}

/// The value of a field whose offset is not a multiple of its size.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Unaligned<T: Copy>(pub T);

/// A generated struct of `SIZE` bytes.
///
/// # Safety
///
/// Its members are integers and byte arrays whose sizes add up to `SIZE`.
pub(crate) unsafe trait Plain<const SIZE: usize>: Copy {
    /// The right size shows that there is no padding, so that each member is at the spec's offset.
    const UNPADDED: () = core::assert!(size_of::<Self>() == SIZE);
}

#[inline]
pub(crate) const fn from_host_bytes<T: Plain<SIZE>, const SIZE: usize>(bytes: &[u8; SIZE]) -> T {
    let () = T::UNPADDED;
    // SAFETY: the sizes are equal, and every bit pattern is valid for each member.
    unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }
}

#[inline]
pub(crate) const fn as_host_bytes<T: Plain<SIZE>, const SIZE: usize>(record: &T) -> &[u8; SIZE] {
    let () = T::UNPADDED;
    // SAFETY: all SIZE bytes belong to members, and any alignment suits bytes.
    unsafe { &*core::ptr::from_ref(record).cast() }
}
