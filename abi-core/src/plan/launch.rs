//! A launch: every check first, then the segment's bytes, then the packet.

use core::mem::MaybeUninit;

use super::arguments::Expected;
use super::segment::{Segment, as_uninit};
use super::signature::ALWAYS_LISTED;
use super::slots::{Content, Slot};
use super::{Arguments, FillError, Packet, Plan};
use crate::{Dispatch, KernelInfo, KindSet, Services, Submission, spec_launch};

impl<const ROOM: usize> Plan<ROOM> {
    /// Defines every byte of the kernarg segment, which starts `kernarg`, and makes the packet.
    ///
    /// Each of `services` takes the place of the plan's, whose others stay. `kernarg` is never read
    /// and may have any alignment, so it can be write-combined device memory or a staging buffer.
    ///
    /// # Errors
    ///
    /// A deferred service is missing, the arguments are not the kernel's, the launch breaks a rule,
    /// or the buffer is too short. Nothing was written.
    #[inline(always)]
    pub fn launch(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [u8],
    ) -> Result<Packet, FillError> {
        // SAFETY: a launch stores only initialised bytes.
        self.launch_into(dispatch, arguments, services, submission, unsafe { as_uninit(kernarg) })
    }

    /// As [`launch`](Self::launch), for memory that has not been initialised. If it succeeds, the
    /// first [`kernarg_size`](Self::kernarg_size) bytes are, so the arguments cannot be
    /// [`InPlace`](crate::InPlace):
    ///
    /// ```compile_fail,E0080
    /// # use amdgpu_abi::*;
    /// # let (none, at) = (Services::new(), Submission::new(64, 16));
    /// # let plan = Plan::new(&KernelInfo::new(CodeObjectVersion::V5, 0), [], &none).unwrap();
    /// # let dispatch = Dispatch::from_grid([1; 3], [1; 3]).unwrap();
    /// plan.launch_uninit(&dispatch, InPlace, &none, &at, &mut []);
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    pub fn launch_uninit<A: Arguments>(
        &self,
        dispatch: &Dispatch,
        arguments: A,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        const { assert!(!A::IS_IN_PLACE, "arguments that are in place take `launch`") };
        self.launch_into(dispatch, arguments, services, submission, kernarg)
    }

    /// Few kernels have `local` pointers, so the inlined copy of a launch is compiled without them,
    /// which takes 13% off the median launch of an inference library.
    #[inline(always)]
    fn launch_into(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        // Passing on each result as it is would put both through memory.
        Ok(match self.signature.has_locals {
            false => {
                self.check_and_write(false, dispatch, arguments, services, submission, kernarg)?
            }
            true => self.launch_with_locals(dispatch, arguments, services, submission, kernarg)?,
        })
    }

    #[cold]
    #[inline(never)]
    fn launch_with_locals(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        self.check_and_write(true, dispatch, arguments, services, submission, kernarg)
    }

    #[inline(always)]
    fn check_and_write(
        &self,
        has_locals: bool,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        let Self { kernel: KernelInfo { properties, version, .. }, terms, signature, .. } = self;
        self.check_services(services)?;
        // An array of unknown size starts where the fixed LDS ends, so the pointers' memory follows it.
        let fixed_lds = u64::from(properties.group_segment_fixed_size);
        let expected = Expected {
            slots: signature.split().0,
            packed_sizes: [signature.explicit_end, self.packed_limit],
            has_locals,
            lds_start: fixed_lds + u64::from(dispatch.dynamic_lds()),
        };
        let lds_end = arguments.check(&expected)?;
        let with_locals =
            has_locals.then(|| dispatch.with_dynamic_lds((lds_end - fixed_lds) as u32));
        let dispatch @ Dispatch(inputs) = with_locals.as_ref().unwrap_or(dispatch);
        spec_launch::admit(inputs, properties, terms, *version)?;
        spec_launch::check_packet(inputs, properties, terms, *version, submission)?;
        if submission.kernarg_address == 0 && self.kernarg_size() > 0 {
            return Err(FillError::NullKernarg);
        }
        let mut segment = self.segment_in(kernarg)?;

        let packet = Packet(spec_launch::packet(inputs, properties, terms, *version, submission));
        // SAFETY: the arguments have passed their check, and the segment is this plan's.
        unsafe {
            arguments.write(&expected, &mut segment);
            self.write_others(dispatch, services, &mut segment, true);
        }
        Ok(packet)
    }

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
        // SAFETY: a fill stores only initialised bytes.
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
        let (Self { kernel, terms, signature, .. }, none) = (self, &Services::new());
        self.check_services(none)?;
        if signature.has_locals {
            return Err(FillError::LocalsNotBound);
        }
        spec_launch::admit(&dispatch.0, &kernel.properties, terms, kernel.version)?;
        // SAFETY: the segment is this plan's.
        unsafe { self.write_others(dispatch, none, &mut self.segment_in(kernarg)?, false) };
        Ok(())
    }

    #[inline(always)]
    fn check_services(&self, services: &Services) -> Result<(), FillError> {
        let deferred = self.services.deferred();
        if deferred.is_empty() {
            return Ok(());
        }
        match deferred - services.supplied() {
            missing if missing.is_empty() => Ok(()),
            missing => Err(FillError::MissingServices(missing)),
        }
    }

    #[inline(always)]
    fn segment_in<'k>(&self, kernarg: &'k mut [MaybeUninit<u8>]) -> Result<Segment<'k>, FillError> {
        let (needed, given) = (self.signature.kernarg_size, kernarg.len() as u32);
        Segment::new(kernarg, needed as usize).ok_or(FillError::BufferTooShort { needed, given })
    }

    /// Writes every byte outside the explicit arguments, but their padding only if it `pads`. `own`
    /// are this launch's services.
    ///
    /// # Safety
    ///
    /// `segment` is this plan's.
    #[inline(always)]
    unsafe fn write_others(
        &self,
        dispatch: &Dispatch,
        own: &Services,
        segment: &mut Segment,
        pads: bool,
    ) {
        let Self { kernel, signature, services, .. } = self;
        if let Some(base) = signature.block {
            // Adding these constant sets changes no byte: a whole block always lists
            // `ALWAYS_LISTED`, and a service that is not listed is 0 here. It lets the compiler
            // drop the test of each of their bits, which makes a fill 28% faster.
            let listed = signature.listed | ALWAYS_LISTED | KindSet::SERVICES;
            let services = services.overridden(own, signature.listed);
            // SAFETY: a signature has a block only if all of it is within the segment.
            let write = |bytes: &[u8]| unsafe { segment.copy(base, bytes) };
            spec_launch::with_block(kernel.version, listed, dispatch, &services, write);
        }
        for slot in signature.split().1 {
            // SAFETY: the slot is this plan's.
            unsafe {
                match slot.content {
                    Content::Padding if !pads => {}
                    Content::Padding | Content::Reserved => segment.zero(slot),
                    _ => segment.store(slot, self.hidden_value(slot, dispatch, own)),
                }
            }
        }
    }

    /// One hidden argument of a kernel whose block is not the spec's.
    #[cold]
    #[inline(never)]
    fn hidden_value(&self, slot: &Slot, dispatch: &Dispatch, own: &Services) -> u64 {
        match slot.content {
            Content::Hidden(kind) => own.get(kind).unwrap_or(kind.value(dispatch, &self.services)),
            Content::Constant(bytes) => u64::from_le_bytes(bytes),
            _ => unreachable!("the explicit arguments come first in the list"),
        }
    }
}
