//! LDS for OpenCL's `local` pointer arguments.

use core::mem::MaybeUninit;

use super::fill::{as_uninit, store};
use super::{FillError, Plan, PlanError};
use crate::Dispatch;
use crate::constants::LOCAL_POINTEE_ALIGNMENT;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Local {
    offset: u32,
    size: u8,
    align_log2: u8,
}

impl Local {
    pub fn new(offset: u32, size: u32, pointee_align: Option<u32>) -> Result<Self, PlanError> {
        let align = pointee_align.unwrap_or(LOCAL_POINTEE_ALIGNMENT as u32);
        if !matches!(size, 4 | 8) || !align.is_power_of_two() {
            return Err(PlanError::BadLocalPointer { offset, size, align });
        }
        Ok(Self { offset, size: size as u8, align_log2: align.ilog2() as u8 })
    }
}

impl Plan {
    /// How many `local` pointer arguments the kernel has.
    #[inline]
    pub const fn local_args(&self) -> usize {
        self.locals.len
    }

    /// Lays out LDS for the kernel's `local` pointer arguments, of `sizes` bytes each, and stores
    /// their addresses in `kernarg`.
    ///
    /// Returns `dispatch` with that memory added to its dynamic LDS. Pass the result to both
    /// [`fill`](Self::fill) and [`packet`](Self::packet).
    pub fn bind_locals(
        &self,
        dispatch: &Dispatch,
        sizes: &[u32],
        kernarg: &mut [u8],
    ) -> Result<Dispatch, FillError> {
        // SAFETY: `bind_locals_uninit` stores only initialised bytes.
        self.bind_locals_uninit(dispatch, sizes, unsafe { as_uninit(kernarg) })
    }

    /// As [`bind_locals`](Self::bind_locals), for memory that has not been initialised.
    pub fn bind_locals_uninit(
        &self,
        dispatch: &Dispatch,
        sizes: &[u32],
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Dispatch, FillError> {
        self.admit(dispatch, kernarg)?;
        let locals = self.locals.as_slice();
        if sizes.len() != locals.len() {
            return Err(FillError::WrongLocalCount { expected: locals.len() as u32 });
        }
        if let Some(index) = sizes.iter().position(|&size| size == 0) {
            return Err(FillError::EmptyLocal { index: index as u32 });
        }
        let fixed = u64::from(self.kernel.properties.group_segment_fixed_size);
        let spans = locals.iter().zip(sizes).scan(fixed, |cursor, (local, &size)| {
            let start = cursor.next_multiple_of(1 << local.align_log2);
            *cursor = start + u64::from(size);
            Some(start..*cursor)
        });
        let end = spans.clone().last().map_or(fixed, |span| span.end);
        let total = end + u64::from(dispatch.dynamic_lds());
        if total > u32::MAX.into() {
            return Err(FillError::LocalsTooLarge);
        }
        for (local, span) in locals.iter().zip(spans) {
            store(&mut kernarg[local.offset as usize..][..local.size.into()], span.start);
        }
        Ok(dispatch.with_dynamic_lds((total - fixed) as u32))
    }
}
