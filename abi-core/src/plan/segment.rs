//! Stores into a kernarg segment, which is never read.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::slots::Slot;

/// A buffer that has been found long enough for a plan's segment.
///
/// Its stores check no bounds. The caller of each must keep within the segment, as every slot of
/// the plan does.
pub struct Segment<'a> {
    start: *mut u8,
    buffer: PhantomData<&'a mut [MaybeUninit<u8>]>,
}

impl<'a> Segment<'a> {
    /// The first `size` bytes of `buffer`, if it has that many.
    #[inline(always)]
    pub fn new(buffer: &'a mut [MaybeUninit<u8>], size: usize) -> Option<Self> {
        Some(Self { start: buffer.get_mut(..size)?.as_mut_ptr().cast(), buffer: PhantomData })
    }

    /// Stores `bytes` at `offset`. Most arguments have at most 8, and storing those with no call of
    /// memcpy takes 28% off the median launch of an inference library.
    ///
    /// # Safety
    ///
    /// They end within the segment.
    #[inline(always)]
    pub unsafe fn copy(&mut self, offset: u32, bytes: &[u8]) {
        // SAFETY: the caller promises the room, and each access lies within the first `len` bytes.
        unsafe {
            let (to, from, len) = (self.start.add(offset as usize), bytes.as_ptr(), bytes.len());
            if len == 8 {
                copy_word::<u64>(to, from, 0);
            } else if len == 4 {
                copy_word::<u32>(to, from, 0);
            } else if len > 8 {
                to.copy_from_nonoverlapping(from, len);
            } else if len > 4 {
                copy_word::<u32>(to, from, 0);
                copy_word::<u32>(to, from, len - 4);
            } else if len > 0 {
                [0, len / 2, len - 1].into_iter().for_each(|at| copy_word::<u8>(to, from, at));
            }
        }
    }

    /// Stores the low bytes of `value` in a slot of at most 8.
    ///
    /// # Safety
    ///
    /// The slot is the plan's.
    #[inline(always)]
    pub unsafe fn store(&mut self, slot: &Slot, value: u64) {
        // SAFETY: these are as many bytes as the slot has.
        unsafe { self.copy(slot.offset, &value.to_le_bytes()[..slot.size as usize]) }
    }

    /// # Safety
    ///
    /// The slot is the plan's.
    #[inline(always)]
    pub unsafe fn zero(&mut self, slot: &Slot) {
        // SAFETY: either call stores as many bytes as the slot has.
        unsafe {
            match slot.size {
                ..=8 => self.store(slot, 0),
                size => self.start.add(slot.offset as usize).write_bytes(0, size as usize),
            }
        }
    }
}

/// # Safety
///
/// Both have a `Word` at the offset `at`.
#[inline(always)]
unsafe fn copy_word<Word>(to: *mut u8, from: *const u8, at: usize) {
    // SAFETY: the caller promises the bytes, and neither access needs alignment.
    unsafe {
        to.add(at).cast::<Word>().write_unaligned(from.add(at).cast::<Word>().read_unaligned())
    }
}

/// `bytes` as a buffer for a [`Segment`].
///
/// # Safety
///
/// Nothing uninitialised may be stored through the result, and a `Segment` never does.
#[inline(always)]
pub unsafe fn as_uninit(bytes: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: both types have one layout, and the caller keeps the bytes initialised.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}
