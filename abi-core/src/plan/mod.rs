//! Plans: a kernel's layout joined with the runtime's services, once, so that a launch only stores.

mod arguments;
mod build;
mod error;
mod fill;
mod launch;
mod packet;
mod pieces;
mod signature;
mod steps;

use core::num::NonZeroU64;
use core::ops::Range;

pub use arguments::{ArgValue, Arguments, ByValue, IntoValue, Local};
pub use error::{FillError, KindName, PlanError};
pub use packet::Packet;
pub use signature::Signature;
use steps::{Content, Slot, Steps};

use crate::{Arg, HiddenKind, KernelInfo, KindSet, Services};

/// The room that makes a plan 256 bytes. A spec that leaves less makes it larger instead.
const DEFAULT_ROOM: usize = match 254usize.saturating_sub(size_of::<Head>()) {
    ..32 => 32,
    room => room,
};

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
/// A plan keeps its kernel's arguments in `ROOM` bytes. The default holds about 80 scalars and
/// pointers, or a dozen structs. With the `alloc` feature a longer list goes to the heap. Without it,
/// such a kernel needs [`with_room`](Self::with_room).
#[derive(Debug, Clone)]
pub struct Plan<const ROOM: usize = DEFAULT_ROOM> {
    head: Head,
    /// The explicit arguments, and then the hidden ones unless they are the spec's block.
    steps: Steps<ROOM>,
}

/// The part of a plan that has one size for every kernel.
#[derive(Debug, Clone)]
struct Head {
    kernel: KernelInfo,
    kernarg_size: u32,
    /// Where the block starts, if it is whole and laid out as the spec says.
    standard_block: Option<u32>,
    /// The sizes of the explicit arguments, if the kernel is such that a launch need not walk.
    sizes: Option<NonZeroU64>,
    listed: KindSet,
    /// Only those that are listed. The deferred ones are those that each launch must bring.
    services: Services,
    /// Whether it has no limits but the usual ones, no `local` pointer and no deferred service.
    is_plain: bool,
    has_locals: bool,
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
    /// The most hidden arguments, padding included, that a kernel may list within its segment.
    pub const MAX_HIDDEN_ARGS: usize = 128;
    /// The most explicit arguments that a kernel may list other than in the order of their offsets.
    pub const MAX_UNORDERED_ARGS: usize = 256;

    /// Plans the launches of a kernel whose `.args` are `args`. A launch gives the explicit ones in
    /// that order.
    ///
    /// # Errors
    ///
    /// The kernel cannot be launched right, or it needs a service that `services` neither has, if
    /// only as an explicit null, nor [defers](Services::deferring).
    #[inline]
    pub fn new<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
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
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        Self::with_room(kernel, args, services, values)
    }
}

impl<const ROOM: usize> Plan<ROOM> {
    /// What the kernel declared.
    pub const fn kernel(&self) -> &KernelInfo {
        &self.head.kernel
    }

    /// The services that the kernel cannot run without.
    pub fn needs(&self) -> KindSet {
        self.head.listed & KindSet::REQUIRED
    }

    /// The bytes that a kernarg buffer must have: the segment's size, or more where hand-written
    /// code has explicit arguments past it or a larger size in its descriptor.
    #[inline]
    pub const fn kernarg_size(&self) -> usize {
        self.head.kernarg_size as usize
    }

    /// The alignment that the segment's address on the device must have.
    pub fn kernarg_align(&self) -> usize {
        self.head.kernel.properties.kernarg_segment_align as usize
    }

    /// Where the block starts in the segment, if it is whole and laid out as the spec says.
    pub const fn block_offset(&self) -> Option<u32> {
        self.head.standard_block
    }

    /// Where in the segment the kernel gets `kind`, if it does.
    pub fn offset_of(&self, kind: HiddenKind) -> Option<u32> {
        self.slots().find(|slot| slot.content == Content::Hidden(kind)).map(|slot| slot.offset)
    }

    /// The explicit arguments, in the order in which a launch gives them.
    pub fn explicit_args(&self) -> impl Iterator<Item = ExplicitArg> + Clone {
        self.steps.iter().map_while(|Slot { offset, size, content }| match content {
            Content::Value => Some(ExplicitArg { offset, size, local_align: None }),
            Content::Local { align_log2 } => {
                Some(ExplicitArg { offset, size, local_align: Some(1 << align_log2) })
            }
            _ => None,
        })
    }

    /// How many `local` pointer arguments the kernel has.
    pub fn local_args(&self) -> usize {
        self.explicit_args().filter(|parameter| parameter.local_align.is_some()).count()
    }

    /// The ranges of the segment that [`fill`](Self::fill) always sets to zero, in order.
    pub fn reserved(&self) -> impl Iterator<Item = Range<usize>> {
        let mut zeroes =
            self.slots().filter(|slot| slot.content == Content::Zero).map(Slot::bytes).peekable();
        core::iter::from_fn(move || {
            let mut range = zeroes.next()?;
            while let Some(next) = zeroes.next_if(|next| next.start == range.end) {
                range.end = next.end;
            }
            Some(range)
        })
    }

    /// The steps, and then those that a standard block stands for.
    fn slots(&self) -> impl Iterator<Item = Slot> {
        let Head { kernel, standard_block, listed, .. } = &self.head;
        let block = standard_block.iter().flat_map(move |base| {
            kernel.version.members().iter().map(move |member| {
                let kind = member.kinds.iter().find(|&&kind| listed.contains(kind));
                let content = kind.map_or(Content::Zero, |&kind| Content::Hidden(kind));
                Slot { offset: base + member.offset, size: member.size, content }
            })
        });
        self.steps.iter().chain(block)
    }
}
