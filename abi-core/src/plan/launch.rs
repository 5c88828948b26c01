//! A whole launch: the explicit arguments, the hidden ones and the packet.

use core::hint::black_box;
use core::mem::MaybeUninit;
use core::num::NonZeroU64;

use super::fill::{as_uninit, copy, copy_small, store, usual_limits};
use super::steps::Scalars;
use super::{ArgValue, Arguments, ExplicitArg, FillError, Head, Packet, Plan};
use crate::{Dispatch, Services, Submission, spec_launch};

impl<const ROOM: usize> Plan<ROOM> {
    /// Defines every byte of the kernarg segment, which starts `kernarg`, and makes the packet.
    ///
    /// `services` are this launch's own, which take the place of the plan's. `kernarg` is never read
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
        let head @ Head { kernel, .. } = &self.head;
        // Where the arguments are scalars, one comparison checks them all, and for a tuple their
        // offsets are constants. That is GAIN times faster than the walk.
        let (signature, end) = signature(&arguments);
        if signature.is_none() || signature != head.signature || kernarg.len() < self.kernarg_size()
        {
            // Taking the result apart keeps the other path's out of memory too, where a copy of it
            // would wait for its stores: GAIN faster.
            return match self.launch_any(*dispatch, arguments, *services, *submission, kernarg) {
                Ok(packet) => Ok(Packet(packet.0.map(black_box))),
                Err(error) => Err(black_box(error)),
            };
        }
        head.check_services(services)?;
        let limits = usual_limits(&kernel.properties);
        let packet = spec_launch::packet_bytes(dispatch, &limits, kernel.version, submission)?;

        let explicit = &mut kernarg[..end.next_multiple_of(4)];
        let mut cursor = 0;
        arguments.each(
            #[inline(always)]
            |value| {
                let ArgValue::Bytes(bytes) = value else { return };
                let offset = (cursor + bytes.len() - 1) & !(bytes.len() - 1);
                if offset > cursor {
                    explicit[cursor..offset].fill(MaybeUninit::new(0));
                }
                copy_small(&mut explicit[offset..], bytes);
                cursor = offset + bytes.len();
            },
        );
        if end % 4 != 0 {
            explicit[end..].fill(MaybeUninit::new(0));
        }
        if head.standard_block.is_some() {
            let (padding, block) = (end.next_multiple_of(4), end.next_multiple_of(8));
            if padding < block {
                copy(&mut kernarg[padding..], &[0; 4]);
            }
            head.write_block(dispatch, services, &mut kernarg[block..]);
        }
        Ok(Packet::from_bytes(packet))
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
        let packet =
            spec_launch::packet_bytes(&dispatch, &kernel.properties, kernel.version, &submission)?;

        let segment = self.head.segment_in(kernarg)?;
        let (before, rest) = segment.split_at_mut(self.head.standard_block.unwrap_or(0) as usize);
        let block = self.head.standard_block.map_or(0, |_| kernel.version.block_size() as usize);
        before.fill(MaybeUninit::new(0));
        rest[block..].fill(MaybeUninit::new(0));
        self.pair(&arguments, start, |parameter, value| {
            let field = &mut segment[parameter.offset as usize..][..parameter.size as usize];
            match value {
                Bound::Bytes(bytes) => copy_small(field, bytes),
                Bound::Address(address) => store(field, address),
            }
        })?;
        self.write_hidden(&dispatch, &services, segment);
        Ok(Packet::from_bytes(packet))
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

/// A plan's `signature` if the arguments are scalars, and where they then end.
#[inline(always)]
fn signature(arguments: &impl Arguments) -> (Option<NonZeroU64>, usize) {
    let (mut run, mut end) = (Some(Scalars::NONE), 0usize);
    arguments.each(
        #[inline(always)]
        |value| {
            let size = if let ArgValue::Bytes(bytes) = value { bytes.len() } else { 0 };
            run = run.and_then(|run| run.with(size));
            let mask = size.wrapping_sub(1);
            end = (end.wrapping_add(mask) & !mask).wrapping_add(size);
        },
    );
    (run.map(|run| NonZeroU64::MIN.saturating_add(run.digits)), end)
}
