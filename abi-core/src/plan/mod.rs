//! Plans: a kernel's layout joined with the runtime's services, once, so that a launch only stores.

mod arguments;
mod error;
mod launch;
mod packet;
mod segment;
mod signature;
mod slots;
mod steps;
mod value;

use core::ops::Range;

pub use arguments::{Arguments, InPlace, Packed, Pointers};
pub use error::{FillError, KindName, PlanError};
pub use packet::Packet;
pub use signature::Signature;
use slots::{Content, Slot};
pub use value::{ArgValue, ByValue, IntoValue, Local};

use crate::constants::KERNARG_ALIGNMENT;
use crate::spec_launch::KernelTerms;
use crate::{Arg, HiddenKind, KernelInfo, KindSet, Services};

const DEFAULT_ROOM: usize = 160;

/// How to launch one kernel. It borrows nothing and can be shared by threads.
///
/// ```
/// use amdgpu_abi::*;
///
/// // From your own metadata reader; amdgpu-abi-loader has one.
/// let arg = |kind, offset, size| Arg { offset, size, kind: ArgKind::from_metadata(kind, None) };
/// let args = [arg("by_value", 0, 4), arg("hidden_block_count_x", 4, 4)];
/// let plan = Plan::new(&KernelInfo::new(CodeObjectVersion::V5, 8), args, &Services::new())?;
///
/// let dispatch = Dispatch::from_grid([1024, 1, 1], [256, 1, 1])?;
/// let (mut kernarg, submission) = ([0xAA; 8], Submission::new(0x7000, 0x8000));
/// let packet = plan.launch(&dispatch, (7u32,), &Services::new(), &submission, &mut kernarg)?;
/// assert_eq!((kernarg, packet.first_word()), ([7, 0, 0, 0, 4, 0, 0, 0], 0x0003_1502));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A plan keeps a list with an entry for each argument, explicit or hidden, and for each gap between
/// them. With the `alloc` feature that list is on the heap. Without it the plan has `ROOM` for 160
/// entries, and [`with_room`](Self::with_room) makes a larger or a smaller one.
#[derive(Debug, Clone)]
pub struct Plan<const ROOM: usize = DEFAULT_ROOM> {
    kernel: KernelInfo,
    terms: KernelTerms,
    /// The most bytes that a packed buffer may have.
    packed_limit: u32,
    /// Only those that are listed. The deferred ones are those that each launch must bring.
    services: Services,
    signature: Signature<ROOM>,
}

/// An explicit argument of a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExplicitArg {
    /// Bytes from the start of the kernarg segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// For a `local` pointer, the alignment of its memory.
    pub local_align: Option<u32>,
}

impl Plan {
    /// The most explicit arguments that a kernel may list other than in the order of their offsets.
    /// The C header has the same limit, since it compares each with every other.
    pub const MAX_UNORDERED_ARGS: usize = 256;

    /// Plans the launches of a kernel whose `.args` are `args`. A launch gives the explicit ones in
    /// that order.
    ///
    /// # Errors
    ///
    /// The kernel cannot be launched right, or it needs a service that `services` neither has, if
    /// only as a [null](Services::with_null), nor [defers](Services::deferring).
    #[inline]
    pub fn new<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>>,
        services: &Services,
    ) -> Result<Self, PlanError> {
        Self::with_room(kernel, args, services, &[])
    }

    /// As [`new`](Self::new), with values by `.value_kind` for hidden kinds that are newer than the
    /// spec. Once the spec has such a kind as a service, the same call supplies that service.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or a value does not fit its argument.
    #[inline]
    pub fn with_values<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>>,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        Self::with_room(kernel, args, services, values)
    }
}

impl<const ROOM: usize> Signature<ROOM> {
    /// The plan for a kernel with these arguments, or `None` if its version or its segment's size is
    /// not the one that this was made for.
    ///
    /// # Errors
    ///
    /// As for [`Plan::new`].
    #[inline(always)]
    pub fn plan(
        &self,
        kernel: &KernelInfo,
        services: &Services,
    ) -> Option<Result<Plan<ROOM>, PlanError>> {
        if !self.fits(kernel) {
            return None;
        }
        Some(match check_alignment(kernel) {
            Ok(()) => Plan::join(kernel, self.clone(), services),
            Err(error) => Err(error),
        })
    }
}

#[inline(always)]
fn check_alignment(kernel: &KernelInfo) -> Result<(), PlanError> {
    match kernel.properties.kernarg_segment_align {
        align if align == 0 || align.is_power_of_two() => Ok(()),
        align => Err(PlanError::BadAlignment { align }),
    }
}

impl<const ROOM: usize> Plan<ROOM> {
    /// As [`Plan::with_values`], for a plan of any size, as in `Plan::<1024>::with_room`.
    ///
    /// # Errors
    ///
    /// As for [`Plan::with_values`].
    pub fn with_room<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>>,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        check_alignment(kernel)?;
        let (signature, mut services) = (Signature::new(kernel, args, values)?, *services);
        for &(name, value) in values {
            let is_taken =
                |kind: &HiddenKind| kind.is_service() && signature.listed.contains(*kind);
            if let Some(kind) = HiddenKind::from_name(name).filter(is_taken) {
                services.set(kind, value).map_err(|_| PlanError::value_too_large(name))?;
            }
        }
        Self::join(kernel, signature, &services)
    }

    #[inline(always)]
    fn join(
        kernel: &KernelInfo,
        signature: Signature<ROOM>,
        offered: &Services,
    ) -> Result<Self, PlanError> {
        let services = offered.only(signature.listed);
        let missing =
            (signature.listed & KindSet::REQUIRED) - services.supplied() - services.deferred();
        if !missing.is_empty() {
            return Err(PlanError::MissingServices(missing));
        }
        // A C struct of the arguments ends at their alignment. Hand-written code may take more.
        let mask = kernel.properties.kernarg_segment_align.max(8) - 1;
        let padded = signature.explicit_end.saturating_add(mask) & !mask;
        let packed_limit = padded.max(signature.explicit_end).max(signature.hidden_start);
        let terms = KernelTerms::of(&kernel.properties);
        Ok(Self { kernel: *kernel, terms, packed_limit, services, signature })
    }

    /// What the kernel declared.
    pub const fn kernel(&self) -> &KernelInfo {
        &self.kernel
    }

    /// The services that the kernel cannot run without.
    pub fn needs(&self) -> KindSet {
        self.signature.listed & KindSet::REQUIRED
    }

    /// The hidden arguments that the kernel gets.
    #[inline]
    pub const fn listed(&self) -> KindSet {
        self.signature.listed
    }

    /// The bytes that a kernarg buffer must have: the segment's size, or more where hand-written
    /// code has explicit arguments past it or a larger size in its descriptor.
    #[inline]
    pub const fn kernarg_size(&self) -> usize {
        self.signature.kernarg_size as usize
    }

    /// The alignment that the segment's address on the device must have.
    pub fn kernarg_align(&self) -> usize {
        KERNARG_ALIGNMENT.max(self.kernel.properties.kernarg_segment_align as usize)
    }

    /// Where the block starts in the segment, if it is whole and laid out as the spec says.
    pub const fn block_offset(&self) -> Option<u32> {
        self.signature.block
    }

    /// Where in the segment the kernel gets `kind`, if it does.
    pub fn offset_of(&self, kind: HiddenKind) -> Option<u32> {
        self.slots().find(|slot| slot.content == Content::Hidden(kind)).map(|slot| slot.offset)
    }

    /// The explicit arguments, in the order in which a launch gives them.
    pub fn explicit_args(&self) -> impl ExactSizeIterator<Item = ExplicitArg> + Clone {
        self.signature.split().0.iter().map(|&Slot { offset, size, content }| {
            let local_align =
                if let Content::Local { align, .. } = content { Some(align) } else { None };
            ExplicitArg { offset, size, local_align }
        })
    }

    /// How many `local` pointer arguments the kernel has.
    pub fn local_args(&self) -> usize {
        self.explicit_args().filter(|parameter| parameter.local_align.is_some()).count()
    }

    /// The ranges of the segment that [`fill`](Self::fill) always sets to zero.
    pub fn reserved(&self) -> impl Iterator<Item = Range<usize>> {
        let reserved = self.slots().filter(|slot| slot.content == Content::Reserved);
        let mut ranges = reserved.map(|slot| slot.bytes()).peekable();
        core::iter::from_fn(move || {
            let mut range = ranges.next()?;
            while let Some(next) = ranges.next_if(|next| next.start == range.end) {
                range.end = next.end;
            }
            Some(range)
        })
    }

    /// The slots in the plan's list, and then those of a whole block, which the list leaves out.
    fn slots(&self) -> impl Iterator<Item = Slot> {
        let Signature { slots, block, listed, .. } = &self.signature;
        let block = block.iter().flat_map(move |base| {
            self.kernel.version.members().iter().map(move |member| {
                let kind = member.kinds.iter().find(|&&kind| listed.contains(kind));
                let content = kind.map_or(Content::Reserved, |&kind| Content::Hidden(kind));
                Slot { offset: base + member.offset, size: member.size, content }
            })
        });
        slots.iter().copied().chain(block)
    }
}
