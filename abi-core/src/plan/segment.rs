//! Stores into a kernarg segment, which is never read.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::slots::Slot;
use crate::spec_launch::unlikely;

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
        // SAFETY: the caller promises the room, and no access needs alignment.
        unsafe {
            let (to, from) = (self.start.add(offset as usize), bytes.as_ptr());
            if bytes.len() == 8 {
                to.cast::<u64>().write_unaligned(from.cast::<u64>().read_unaligned());
            } else if bytes.len() == 4 {
                to.cast::<u32>().write_unaligned(from.cast::<u32>().read_unaligned());
            } else if !(1..8).contains(&bytes.len()) {
                unlikely();
                to.copy_from_nonoverlapping(from, bytes.len());
            } else if bytes.len() < 4 {
                [0, bytes.len() / 2, bytes.len() - 1]
                    .into_iter()
                    .for_each(|at| *to.add(at) = *from.add(at));
            } else {
                [0, bytes.len() - 4]
                    .into_iter()
                    .for_each(|at| to.add(at).copy_from_nonoverlapping(from.add(at), 4));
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
                ..=8 => self.copy(slot.offset, &[0; 8][..slot.size as usize]),
                size => self.start.add(slot.offset as usize).write_bytes(0, size as usize),
            }
        }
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
