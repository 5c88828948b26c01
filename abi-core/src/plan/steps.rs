//! The steps that launches and fills share.
//!
//! `own` gives a launch's own services. It is a function so that those from C are converted only for a
//! kernel that lists some.

use core::mem::MaybeUninit;

use super::arguments::Expected;
use super::segment::Segment;
use super::slots::Content;
use super::{FillError, Plan};
use crate::spec_launch::SERVICE_KINDS;
use crate::{Dispatch, LaunchRef, Services, spec_plan};

impl<const ROOM: usize> Plan<ROOM> {
    #[inline(always)]
    pub(super) fn expected(&self, has_locals: bool, lds_start: u64) -> Expected<'_> {
        let packed_sizes = [self.signature.explicit_end, self.packed_limit];
        Expected { slots: self.signature.split().0, packed_sizes, has_locals, lds_start }
    }

    #[inline(always)]
    pub(super) fn check_services(&self, own: impl Fn() -> Services) -> Result<(), FillError> {
        let deferred = self.services.deferred();
        let is_missing = |&kind| deferred.contains(kind) && own().get(kind).is_none();
        match !deferred.is_empty() && SERVICE_KINDS.iter().any(is_missing) {
            true => Err(FillError::MissingServices(deferred - own().supplied())),
            false => Ok(()),
        }
    }

    #[inline(always)]
    pub(super) fn segment_in<'k>(
        &self,
        kernarg: &'k mut [MaybeUninit<u8>],
    ) -> Result<Segment<'k>, FillError> {
        let (needed, given) = (self.signature.kernarg_size, kernarg.len() as u32);
        Segment::new(kernarg, needed as usize).ok_or(FillError::BufferTooShort { needed, given })
    }

    /// Writes the block, if it is the spec's.
    ///
    /// # Safety
    ///
    /// `segment` is this plan's.
    #[inline(always)]
    pub(super) unsafe fn write_block(
        &self,
        launch: LaunchRef,
        own: impl Fn() -> Services,
        segment: &mut Segment,
    ) {
        let Self { kernel, signature, services, .. } = self;
        let Some(base) = signature.block else { return };
        // Adding this constant set changes no byte, since a whole block always lists it. It lets the
        // compiler drop the test of each of its bits, which makes a fill 28% faster.
        let listed = signature.listed | spec_plan::ALWAYS_LISTED;
        spec_plan::write_block(
            kernel.version,
            listed,
            launch,
            #[inline(always)]
            |kind| own().get(kind).unwrap_or(services.value(kind)),
            // SAFETY: a signature has a block only if all of it is within the segment.
            #[inline(always)]
            |offset, bytes| unsafe { segment.copy(base + offset, bytes) },
        );
    }

    /// Writes what is neither an explicit argument nor the spec's block, but padding only if it `pads`.
    ///
    /// # Safety
    ///
    /// `segment` is this plan's.
    pub(super) unsafe fn write_others(
        &self,
        dispatch: &Dispatch,
        own: &Services,
        segment: &mut Segment,
        pads: bool,
    ) {
        for slot in self.signature.split().1 {
            // SAFETY: the slot is this plan's.
            unsafe {
                match slot.content {
                    Content::Padding if pads => segment.zero(slot),
                    Content::Reserved => segment.zero(slot),
                    Content::Hidden(kind) => segment
                        .store(slot, own.get(kind).unwrap_or(kind.value(dispatch, &self.services))),
                    Content::Constant(bytes) => segment.store(slot, u64::from_le_bytes(bytes)),
                    Content::Padding | Content::Value { .. } | Content::Local { .. } => {}
                }
            }
        }
    }
}
