//! A whole launch: the explicit arguments, the hidden ones and the packet.

use core::mem::MaybeUninit;
use core::num::NonZeroU64;

use super::fill::{as_uninit, copy_small, store, usual_limits, zero};
use super::steps::{Run, usual_offset};
use super::{ArgValue, Arguments, ExplicitArg, FillError, Head, Packet, Plan};
use crate::{Dispatch, Services, Submission};

impl<const ROOM: usize> Plan<ROOM> {
    /// Defines every byte of the kernarg segment, which starts `kernarg`, and makes the packet.
    ///
    /// Each of `services` takes the place of the plan's, whose others stay. `kernarg` is never read
    /// and may have any alignment, so it can be write-combined device memory or a staging buffer.
    ///
    /// # Errors
    ///
    /// The arguments are not the kernel's, a deferred service is missing, the buffer is too short, or
    /// the launch breaks a rule. Nothing was written.
    #[inline(always)]
    pub fn launch(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [u8],
    ) -> Result<Packet, FillError> {
        // SAFETY: `launch_uninit` stores only initialised bytes.
        self.launch_uninit(dispatch, arguments, services, submission, unsafe { as_uninit(kernarg) })
    }

    /// As [`launch`](Self::launch), for memory that has not been initialised.
    ///
    /// # Errors
    ///
    /// As for [`launch`](Self::launch).
    #[inline(always)]
    pub fn launch_uninit(
        &self,
        dispatch: &Dispatch,
        arguments: impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        // Returning each arm's result as it is would pass this one through memory: 20% slower.
        let packet = match self.launch_usual(dispatch, &arguments, services, submission, kernarg) {
            Some(packet) => packet,
            None => self.launch_any(*dispatch, arguments, *services, *submission, kernarg)?,
        };
        Ok(packet)
    }

    /// A launch that is valid, of a kernel whose plan has `sizes`. One comparison then checks all the
    /// arguments, and for a tuple their offsets are constants: five times faster than the walk.
    #[inline(always)]
    fn launch_usual(
        &self,
        dispatch: &Dispatch,
        arguments: &impl Arguments,
        services: &Services,
        submission: &Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Option<Packet> {
        let head @ Head { kernel, .. } = &self.head;
        let (sizes, end) = sizes(arguments)?;
        if Some(sizes) != head.sizes
            || kernarg.len() < self.kernarg_size()
            || submission.kernarg_address == 0
        {
            return None;
        }
        head.check_services(services).ok()?;
        let limits = usual_limits(&kernel.properties);
        let packet = Packet::make(dispatch, &limits, kernel.version, submission).ok()?;

        let explicit = &mut kernarg[..end.next_multiple_of(4)];
        let mut cursor = 0;
        arguments.each(
            #[inline(always)]
            |value| {
                let ArgValue::Bytes(bytes) = value else { return };
                let offset = usual_offset(cursor as u64, bytes.len() as u64) as usize;
                zero(&mut explicit[cursor..offset]);
                copy_small(&mut explicit[offset..], bytes);
                cursor = offset + bytes.len();
            },
        );
        zero(&mut explicit[end..]);
        if head.standard_block.is_some() {
            let (padding, block) = (end.next_multiple_of(4), end.next_multiple_of(8));
            zero(&mut kernarg[padding..block]);
            head.write_block(dispatch, services, &mut kernarg[block..]);
        }
        Some(packet)
    }

    #[inline(never)]
    fn launch_any(
        &self,
        dispatch: Dispatch,
        arguments: impl Arguments,
        services: Services,
        submission: Submission,
        kernarg: &mut [MaybeUninit<u8>],
    ) -> Result<Packet, FillError> {
        let kernel = &self.head.kernel;
        self.head.check_services(&services)?;
        // An array of unknown size starts where the fixed LDS ends, so the pointers' memory follows it.
        let fixed = u64::from(kernel.properties.group_segment_fixed_size);
        let start = fixed + u64::from(dispatch.dynamic_lds());
        let end = self.pair(&arguments, start, |_, _| ())?;
        let dispatch = dispatch.with_dynamic_lds((end - fixed) as u32);
        let packet = Packet::make(&dispatch, &kernel.properties, kernel.version, &submission)?;
        if submission.kernarg_address == 0 && self.kernarg_size() > 0 {
            return Err(FillError::NullKernarg);
        }

        let segment = self.head.segment_in(kernarg)?;
        let (before, rest) = segment.split_at_mut(self.head.standard_block.unwrap_or(0) as usize);
        let block = self.head.standard_block.map_or(0, |_| kernel.version.block_size() as usize);
        zero(before);
        zero(&mut rest[block..]);
        self.pair(&arguments, start, |parameter, value| {
            let field = &mut segment[parameter.offset as usize..][..parameter.size as usize];
            match value {
                Bound::Bytes(bytes) => copy_small(field, bytes),
                Bound::Address(address) => store(field, address),
            }
        })?;
        self.write_hidden(&dispatch, &services, segment);
        Ok(packet)
    }

    /// Checks each argument against its parameter and visits the two. The memory of `local` pointers
    /// starts at `lds`, and this returns where it ends.
    #[inline(always)]
    fn pair(
        &self,
        arguments: &impl Arguments,
        mut lds: u64,
        mut visit: impl FnMut(ExplicitArg, Bound),
    ) -> Result<u64, FillError> {
        let (mut parameters, mut given, mut outcome) = (self.explicit_args(), 0, Ok(()));
        let mut is_surplus = false;
        arguments.each(|value| {
            match parameters
                .next()
                .map(|parameter| (parameter, bind(parameter, value, given, &mut lds)))
            {
                Some((parameter, Ok(bound))) => visit(parameter, bound),
                Some((_, Err(error))) => outcome = outcome.and(Err(error)),
                None => is_surplus = true,
            }
            given += 1;
        });
        if is_surplus || parameters.next().is_some() {
            return Err(FillError::ArgumentCount { expected: self.explicit_args().count(), given });
        }
        outcome.map(|()| lds)
    }
}

/// What an explicit argument's bytes are to hold.
enum Bound<'a> {
    Bytes(&'a [u8]),
    Address(u64),
}

#[inline(always)]
fn bind<'a>(
    parameter: ExplicitArg,
    value: ArgValue<'a>,
    index: usize,
    lds: &mut u64,
) -> Result<Bound<'a>, FillError> {
    match (value, parameter.local_align) {
        (ArgValue::Bytes(bytes), None) if bytes.len() == parameter.size as usize => {
            Ok(Bound::Bytes(bytes))
        }
        (ArgValue::Bytes(bytes), None) => {
            Err(FillError::ArgumentSize { index, expected: parameter.size, given: bytes.len() })
        }
        (ArgValue::Local(0), Some(_)) => Err(FillError::EmptyLocal { index }),
        (ArgValue::Local(size), Some(align)) => {
            let address = lds.next_multiple_of(align.into());
            let end = address.checked_add(size as u64).filter(|&end| end <= u32::MAX.into());
            *lds = end.ok_or(FillError::LocalsTooLarge)?;
            Ok(Bound::Address(address))
        }
        (ArgValue::Bytes(_), Some(_)) => Err(FillError::IsLocal { index }),
        (ArgValue::Local(_), None) => Err(FillError::IsNotLocal { index }),
    }
}

/// The `sizes` of a plan that takes these arguments, and where they then end.
#[inline(always)]
fn sizes(arguments: &impl Arguments) -> Option<(NonZeroU64, usize)> {
    let mut so_far = Some((Run::EMPTY, 0));
    arguments.each(
        #[inline(always)]
        |value| {
            let size = if let ArgValue::Bytes(bytes) = value { bytes.len() } else { 0 };
            so_far = so_far.and_then(|(run, end)| {
                Some((run.with(size)?, usual_offset(end, size as u64) + size as u64))
            });
        },
    );
    so_far.map(|(run, end)| (run.sizes(), end as usize))
}
