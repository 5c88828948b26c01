//! A launch: every check first, then the segment's bytes, then the packet.

use core::hint::black_box;
use core::mem::MaybeUninit;

use super::segment::as_uninit;
use super::{Arguments, FillError, Packet, Plan};
use crate::spec_launch::{self, unlikely};
use crate::{CServices, Dispatch, Inputs, KernelInfo, LaunchRef, Services, Submission, spec_plan};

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

    /// As [`launch_uninit`](Self::launch_uninit), for a library that C code calls. It checks `inputs`
    /// as a [`Dispatch`] is checked, and stores the packet. The arguments may be in place.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    pub fn launch_from_c(
        &self,
        inputs: &Inputs,
        arguments: impl Arguments,
        services: Option<&CServices>,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
        packet: &mut MaybeUninit<Packet>,
    ) -> Result<(), FillError> {
        let own = move || services.map_or(Services::new(), Services::from);
        let launch = LaunchRef::bare(inputs);
        if self.launch_usual(launch, arguments, own, submission, kernarg, packet).is_none() {
            unlikely();
            packet.write(self.launch_any(*inputs, arguments, own(), *submission, kernarg)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn launch_into(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        let (own, packet) = (move || *services, &mut MaybeUninit::uninit());
        let launch = LaunchRef::of(dispatch);
        // Passing on the second result as it is would put both through memory.
        Ok(match self.launch_usual(launch, arguments, own, submission, kernarg, packet) {
            Some(packet) => *packet,
            None => {
                unlikely();
                // With a copy here, the usual path keeps the dispatch in registers: up to 30% faster.
                self.launch_any(black_box(dispatch.inputs), arguments, own(), *submission, kernarg)?
            }
        })
    }

    /// Makes a launch if it is valid and of the usual sort: it sets no input that the spec calls rare,
    /// and its kernel has no `local` pointer, cluster or hand-made block. With those cases and the
    /// errors left to [`launch_any`](Self::launch_any), a launch through C is a fifth faster.
    #[inline(always)]
    fn launch_usual<'p>(
        &self,
        launch: LaunchRef,
        arguments: impl Arguments,
        own: impl Fn() -> Services + Copy,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
        packet: &'p mut MaybeUninit<Packet>,
    ) -> Option<&'p Packet> {
        let Self { kernel: KernelInfo { properties, version, .. }, terms, signature, .. } = self;
        let expected = self.expected(false, 0);
        if !signature.is_usual || submission.kernarg_address == 0 {
            return None;
        }
        self.check_services(own).ok()?;
        arguments.check(&expected).ok()?;
        let mut segment = self.segment_in(kernarg).ok()?;
        if !spec_plan::is_usual(launch, properties, terms, *version, submission) {
            return None;
        }

        let words = spec_plan::usual_packet(launch, properties, terms, *version, submission);
        let packet = packet.write(Packet(words));
        // SAFETY: the inputs and the arguments have passed their checks, and the segment is this plan's.
        unsafe {
            self.write_block(launch, own, &mut segment);
            arguments.write(&expected, &mut segment);
            for slot in signature.split().1 {
                segment.zero(slot);
            }
        }
        Some(packet)
    }

    /// Makes any launch, or finds the first thing that is wrong with it.
    #[inline(never)]
    fn launch_any(
        &self,
        inputs: Inputs,
        arguments: impl Arguments,
        own: Services,
        submission: Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        let Self { kernel: KernelInfo { properties, version, .. }, terms, signature, .. } = self;
        let mut dispatch = Dispatch::try_from(inputs)?;
        self.check_services(|| own)?;
        // An array of unknown size starts where the fixed LDS ends, so the pointers' memory follows it.
        let fixed_lds = u64::from(properties.group_segment_fixed_size);
        let expected =
            self.expected(signature.has_locals, fixed_lds + u64::from(inputs.dynamic_lds));
        dispatch = dispatch.with_dynamic_lds((arguments.check(&expected)? - fixed_lds) as u32);
        let launch = LaunchRef::of(&dispatch);
        spec_launch::admit(launch, properties, terms, *version)?;
        spec_launch::check_packet(launch, properties, terms, *version, &submission)?;
        if submission.kernarg_address == 0 && self.kernarg_size() > 0 {
            return Err(FillError::NullKernarg);
        }
        let mut segment = self.segment_in(kernarg)?;

        // SAFETY: the arguments have passed their check, and the segment is this plan's.
        unsafe {
            arguments.write(&expected, &mut segment);
            self.write_block(launch, || own, &mut segment);
            self.write_others(&dispatch, &own, &mut segment, true);
        }
        Ok(Packet(spec_launch::packet(launch, properties, terms, *version, &submission)))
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
        let (Self { kernel, terms, signature, .. }, none) = (self, Services::new);
        self.check_services(none)?;
        if signature.has_locals {
            return Err(FillError::LocalsNotBound);
        }
        spec_launch::admit(LaunchRef::of(dispatch), &kernel.properties, terms, kernel.version)?;
        let mut segment = self.segment_in(kernarg)?;
        // SAFETY: the segment is this plan's.
        unsafe {
            self.write_block(LaunchRef::of(dispatch), none, &mut segment);
            if !signature.split().1.is_empty() {
                unlikely();
                // With a copy here, the usual fill is a third faster.
                self.write_others(&black_box(*dispatch), &none(), &mut segment, false);
            }
        }
        Ok(())
    }
}
