//! The stores of one launch.

use core::hint::{black_box, cold_path};
use core::mem::MaybeUninit;

use super::{FillError, Plan};
use crate::Dispatch;

impl Plan {
    /// Writes every hidden byte of a launch into `kernarg`, the whole kernarg segment.
    ///
    /// Explicit arguments and bytes past the segment are left alone, and a launch that is refused
    /// writes nothing. `kernarg` is never read and may have any alignment, so it can be
    /// write-combined device memory.
    #[inline(always)]
    pub fn fill(&self, dispatch: &Dispatch, kernarg: &mut [u8]) -> Result<(), FillError> {
        // SAFETY: `fill_uninit` stores only initialised bytes.
        self.fill_uninit(dispatch, unsafe { as_uninit(kernarg) })
    }

    /// As [`fill`](Self::fill), for memory that has not been initialised.
    #[inline(always)]
    pub fn fill_uninit(
        &self,
        dispatch: &Dispatch,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        if kernarg.len() < self.usual_size {
            cold_path();
            // A copy that is made only here lets the usual path keep the dispatch in registers.
            return self.fill_unusual(&black_box(*dispatch), kernarg);
        }
        self.kernel.properties.admit_usual(dispatch)?;
        if let Some(base) = self.standard_block {
            self.write_block(dispatch, &mut kernarg[base as usize..]);
        }
        Ok(())
    }

    /// For hand-written layouts, short blocks, limits per axis, and buffers that are too short.
    #[inline(never)]
    fn fill_unusual(
        &self,
        dispatch: &Dispatch,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        self.admit(dispatch, kernarg)?;
        match self.standard_block {
            Some(base) => self.write_block(dispatch, &mut kernarg[base as usize..]),
            None => self.write_pieces(dispatch, kernarg),
        }
        Ok(())
    }

    #[inline(always)]
    fn write_block(&self, dispatch: &Dispatch, block: &mut [MaybeUninit<u8>]) {
        self.kernel.version.write_block(dispatch, &self.services, self.listed.bits(), block);
    }

    #[inline(always)]
    pub(super) fn admit(
        &self,
        dispatch: &Dispatch,
        kernarg: &[MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        self.kernel.properties.admit(dispatch)?;
        if kernarg.len() < self.kernarg_size() {
            cold_path();
            let (needed, given) = (self.kernarg_size, kernarg.len() as u32);
            return Err(FillError::BufferTooShort { needed, given });
        }
        Ok(())
    }

    fn write_pieces(&self, dispatch: &Dispatch, kernarg: &mut [MaybeUninit<u8>]) {
        for piece in self.pieces.as_slice() {
            if let Some((kind, bytes)) = piece.value() {
                store(&mut kernarg[bytes], kind.value(dispatch, &self.services));
            }
            let zeroes = piece.zeroes();
            if !zeroes.is_empty() {
                kernarg[zeroes].fill(MaybeUninit::new(0));
            }
        }
    }
}

/// Stores the low bytes of `value` in a field of 1, 2, 4 or 8 bytes.
#[inline]
pub(super) fn store(field: &mut [MaybeUninit<u8>], value: u64) {
    let bytes = value.to_le_bytes();
    // Constant lengths become single stores, not calls to memcpy.
    match field.len() {
        8 => field.write_copy_of_slice(&bytes),
        4 => field.write_copy_of_slice(&bytes[..4]),
        2 => field.write_copy_of_slice(&bytes[..2]),
        _ => field.write_copy_of_slice(&bytes[..1]),
    };
}

/// # Safety
///
/// Nothing uninitialised may be stored through the result.
#[inline(always)]
pub(super) unsafe fn as_uninit(bytes: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: both types have one layout, and the caller keeps the bytes initialised.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}
