//! The hidden bytes of one launch, and the packet's sizes, for a runtime that does the rest itself.

use core::mem::MaybeUninit;

use super::steps::Content;
use super::{FillError, Head, Plan};
use crate::constants::KERNARG_ALIGNMENT;
use crate::{Dispatch, HiddenKind, KernelProperties, KindSet, Listed, Services, spec_launch};

/// The computed kinds that a compiler lists in every kernel with a block.
pub(super) const ALWAYS_LISTED: KindSet = {
    let (mut set, mut rest) = (KindSet::EMPTY, HiddenKind::ALL);
    while let [kind, later @ ..] = rest {
        let is_always = matches!(kind.listed(), Listed::Always) && kind.attribute().is_none();
        if is_always && !kind.is_service() {
            set = set.with(*kind);
        }
        rest = later;
    }
    set
};

/// The same properties, with constants for those that few kernels set. A plan notes whether that
/// changes nothing, and if so the rules on them fold away: a launch is 21% faster.
#[inline(always)]
pub(super) fn usual_limits(properties: &KernelProperties) -> KernelProperties {
    KernelProperties {
        reqd_workgroup_size: [0; 3],
        max_num_workgroups: [0; 3],
        cluster_dims: [0; 3],
        uses_dynamic_stack: false,
        kernarg_segment_align: KERNARG_ALIGNMENT as u32,
        ..*properties
    }
}

impl<const ROOM: usize> Plan<ROOM> {
    /// Writes every hidden byte of a launch into `kernarg`, the whole kernarg segment.
    ///
    /// The kernel gets the hidden arguments that it lists. Every other byte from a hidden argument up
    /// to the next explicit one, or to the end of the segment, is zero. Explicit arguments and bytes
    /// past the segment are left alone. `kernarg` is never read and may have any alignment, so it can
    /// be write-combined device memory.
    ///
    /// # Errors
    ///
    /// The kernel does not allow the launch, the buffer is too short, or the kernel has `local`
    /// pointers or deferred services, which take a [`launch`](Self::launch). Nothing was written.
    #[inline(always)]
    pub fn fill(&self, dispatch: &Dispatch, kernarg: &mut [u8]) -> Result<(), FillError> {
        // SAFETY: `fill_uninit` stores only initialised bytes.
        self.fill_uninit(dispatch, unsafe { as_uninit(kernarg) })
    }

    /// As [`fill`](Self::fill), for memory that has not been initialised.
    ///
    /// # Errors
    ///
    /// As for [`fill`](Self::fill).
    #[inline(always)]
    pub fn fill_uninit(
        &self,
        dispatch: &Dispatch,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        let Head { kernel, standard_block, is_plain, .. } = &self.head;
        match standard_block {
            Some(base) if *is_plain && kernarg.len() >= self.kernarg_size() => {
                spec_launch::admit(&dispatch.0, &usual_limits(&kernel.properties), kernel.version)?;
                self.head.write_block(dispatch, &Services::new(), &mut kernarg[*base as usize..]);
                Ok(())
            }
            _ => self.fill_any(*dispatch, kernarg),
        }
    }

    #[inline(never)]
    fn fill_any(
        &self,
        dispatch: Dispatch,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<(), FillError> {
        self.head.check_no_locals()?;
        self.head.check_services(&Services::new())?;
        self.head.kernel.admit(&dispatch)?;
        self.write_hidden(&dispatch, &Services::new(), self.head.segment_in(kernarg)?);
        Ok(())
    }

    /// `services` are this launch's, which take the place of the plan's.
    pub(super) fn write_hidden(
        &self,
        dispatch: &Dispatch,
        services: &Services,
        segment: &mut [MaybeUninit<u8>],
    ) {
        if let Some(base) = self.head.standard_block {
            return self.head.write_block(dispatch, services, &mut segment[base as usize..]);
        }
        for slot in self.steps.iter() {
            let field = &mut segment[slot.bytes()];
            match slot.content {
                Content::Hidden(kind) => {
                    store(
                        field,
                        services.get(kind).unwrap_or(kind.value(dispatch, &self.head.services)),
                    );
                }
                Content::Constant(value) => store(field, value),
                Content::Zero => zero(field),
                Content::Value | Content::Local { .. } => {}
            }
        }
    }
}

impl Head {
    #[inline]
    fn check_no_locals(&self) -> Result<(), FillError> {
        if self.has_locals { Err(FillError::LocalsNotBound) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn check_services(&self, services: &Services) -> Result<(), FillError> {
        let missing = self.services.deferred() - services.supplied();
        if missing.is_empty() { Ok(()) } else { Err(FillError::MissingServices(missing)) }
    }

    #[inline]
    pub fn segment_in<'k>(
        &self,
        kernarg: &'k mut [MaybeUninit<u8>],
    ) -> Result<&'k mut [MaybeUninit<u8>], FillError> {
        let (needed, given) = (self.kernarg_size, kernarg.len() as u32);
        kernarg.get_mut(..needed as usize).ok_or(FillError::BufferTooShort { needed, given })
    }

    #[inline(always)]
    pub fn write_block(&self, dispatch: &Dispatch, own: &Services, block: &mut [MaybeUninit<u8>]) {
        // A standard block lists all of the first set, and a plan's other services are 0. Saying so
        // takes their tests out of the fill, which is then 28% faster.
        let listed = self.listed | ALWAYS_LISTED | KindSet::SERVICES;
        let (version, services) = (self.kernel.version, self.services.with_own(own, self.listed));
        spec_launch::with_block(version, listed, dispatch, &services, |bytes| copy(block, bytes));
    }
}

/// Stores the low bytes of `value` in a field of at most 8.
#[inline(always)]
pub(super) fn store(field: &mut [MaybeUninit<u8>], value: u64) {
    copy_small(field, &value.to_le_bytes()[..field.len()]);
}

/// As [`copy`], with one store for each usual size where a length that varies would call memcpy.
#[inline(always)]
pub(super) fn copy_small(to: &mut [MaybeUninit<u8>], bytes: &[u8]) {
    if let Ok(word) = <[u8; 8]>::try_from(bytes) {
        copy(to, &word);
    } else if let Ok(word) = <[u8; 4]>::try_from(bytes) {
        copy(to, &word);
    } else {
        copy(to, bytes);
    }
}

/// Zeroes padding, which is seldom other than 0 or 4 bytes, so that those need no call of memset.
#[inline(always)]
pub(super) fn zero(padding: &mut [MaybeUninit<u8>]) {
    match padding.len() {
        0 => {}
        4 => copy(padding, &[0; 4]),
        _ => padding.fill(MaybeUninit::new(0)),
    }
}

/// Stores `bytes` at the start of `to`.
#[inline(always)]
pub(super) fn copy(to: &mut [MaybeUninit<u8>], bytes: &[u8]) {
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
