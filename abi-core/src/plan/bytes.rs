//! Stores into a kernarg segment, which is never read.

use core::mem::MaybeUninit;

/// Memory that may not be initialised.
pub type Segment = [MaybeUninit<u8>];

/// Stores `bytes` in `to`, which is as long.
///
/// Most arguments have at most 8 bytes. Storing those with no call of memcpy is what pays for the checks.
#[inline(always)]
pub fn copy(to: &mut Segment, bytes: &[u8]) {
    // SAFETY: both types have one layout, and the bytes are only read.
    let from: &Segment = unsafe { core::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) };
    let (len, to) = (from.len(), &mut to[..from.len()]);
    if len == 8 {
        to[..8].copy_from_slice(&from[..8]);
    } else if len == 4 {
        to[..4].copy_from_slice(&from[..4]);
    } else if len > 8 {
        to.copy_from_slice(from);
    } else if len > 4 {
        to[..4].copy_from_slice(&from[..4]);
        to[len - 4..].copy_from_slice(&from[len - 4..]);
    } else if len > 0 {
        (to[0], to[len / 2], to[len - 1]) = (from[0], from[len / 2], from[len - 1]);
    }
}

/// Stores the low bytes of `value` in a field of at most 8.
#[inline(always)]
pub fn store(field: &mut Segment, value: u64) {
    copy(field, &value.to_le_bytes()[..field.len()]);
}

#[inline(always)]
pub fn zero(to: &mut Segment) {
    match [0; 8].get(..to.len()) {
        Some(zeroes) => copy(to, zeroes),
        None => to.fill(MaybeUninit::new(0)),
    }
}

/// # Safety
///
/// Nothing uninitialised may be stored through the result.
#[inline(always)]
pub unsafe fn as_segment(bytes: &mut [u8]) -> &mut Segment {
    // SAFETY: both types have one layout, and the caller keeps the bytes initialised.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}
