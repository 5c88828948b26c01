//! The stores of one launch.

use core::mem::MaybeUninit;

use super::{FillError, Plan};
use crate::{Dispatch, HiddenKind, KindSet, Listed, spec_launch};

/// The computed kinds that a compiler lists in every kernel with a block.
pub(super) const ALWAYS_LISTED: KindSet = {
    let (mut set, mut rest) = (KindSet::EMPTY, HiddenKind::ALL);
    while let [kind, later @ ..] = rest {
        if !kind.is_service()
            && kind.attribute().is_none()
            && matches!(kind.listed(), Listed::Always)
        {
            set = set.with(*kind);
        }
        rest = later;
    }
    set
};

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
        self.admit(dispatch, kernarg)?;
        match self.standard_block {
            Some(base) => self.write_block(dispatch, &mut kernarg[base as usize..]),
            None => self.write_pieces(*dispatch, kernarg),
        }
        Ok(())
    }

    #[inline(always)]
    fn write_block(&self, dispatch: &Dispatch, block: &mut [MaybeUninit<u8>]) {
        // A standard block lists all of the first set, and a plan's other services are 0. Saying so
        // takes their tests out of the fill, which is then 28% faster.
        let (version, listed) =
            (self.kernel.version, self.listed | ALWAYS_LISTED | KindSet::SERVICES);
        spec_launch::with_block(version, listed, dispatch, &self.services, |bytes| {
            copy(block, bytes)
        });
    }

    #[inline(always)]
    pub(super) fn admit(
        &self,
        dispatch: &Dispatch,
        kernarg: &[MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        self.kernel.properties.admit(dispatch)?;
        if kernarg.len() < self.kernarg_size() {
            let (needed, given) = (self.kernarg_size, kernarg.len() as u32);
            return Err(FillError::BufferTooShort { needed, given });
        }
        Ok(())
    }

    #[inline(never)]
    fn write_pieces(&self, dispatch: Dispatch, kernarg: &mut [MaybeUninit<u8>]) {
        for piece in self.pieces.as_slice() {
            if let Some((kind, bytes)) = piece.value() {
                store(&mut kernarg[bytes], kind.value(&dispatch, &self.services));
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
        8 => copy(field, &bytes),
        4 => copy(field, &bytes[..4]),
        2 => copy(field, &bytes[..2]),
        _ => copy(field, &bytes[..1]),
    }
}

/// Stores `bytes` at the start of `to`.
#[inline(always)]
fn copy(to: &mut [MaybeUninit<u8>], bytes: &[u8]) {
    // SAFETY: both types have one layout, and the bytes are only read.
    let bytes = unsafe { core::slice::from_raw_parts(bytes.as_ptr().cast(), bytes.len()) };
    to[..bytes.len()].copy_from_slice(bytes);
}

/// # Safety
///
/// Nothing uninitialised may be stored through the result.
#[inline(always)]
pub(super) unsafe fn as_uninit(bytes: &mut [u8]) -> &mut [MaybeUninit<u8>] {
    // SAFETY: both types have one layout, and the caller keeps the bytes initialised.
    unsafe { core::slice::from_raw_parts_mut(bytes.as_mut_ptr().cast(), bytes.len()) }
}
