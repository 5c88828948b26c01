//! Plans: a kernel's layout joined with the runtime's services, once, so that a launch only stores.

mod error;
mod fill;
mod locals;
mod pieces;

use core::ops::Range;

pub use error::{FillError, KindName, PlanError};
use locals::Local;
use pieces::Piece;

use crate::packet::DispatchPacket;
use crate::{Arg, Dispatch, KernelInfo, KindSet, Services};

/// How to launch one kernel. It borrows nothing, allocates nothing and can be shared by threads.
///
/// A kernel gets the hidden arguments that it lists, each at its own offset. Every other byte from
/// a hidden argument up to the next explicit one, or to the end of the segment, is zero.
///
/// ```
/// use amdgpu_abi::{Arg, ArgKind, CodeObjectVersion, Dispatch, KernelInfo, Plan, Services};
///
/// // From your own metadata reader; amdgpu-abi-loader has one.
/// let arg = |kind, offset, size| Arg { offset, size, kind: ArgKind::from_metadata(kind, None) };
/// let args = [arg("global_buffer", 0, 8), arg("hidden_block_count_x", 8, 4)];
/// let kernel = KernelInfo::new(CodeObjectVersion::V5, 12);
/// let plan = Plan::new(&kernel, args, &Services::default())?;
///
/// let mut kernarg = [0xAA; 12];
/// plan.fill(&Dispatch::from_grid([1024, 1, 1], [256, 1, 1])?, &mut kernarg)?;
/// assert_eq!(kernarg[7..], [0xAA, 4, 0, 0, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plan {
    kernel: KernelInfo,
    kernarg_size: u32,
    /// Where the block starts, if it is whole and laid out as the spec says.
    standard_block: Option<u32>,
    listed: KindSet,
    /// Only those that are listed.
    services: Services,
    pieces: Bounded<Piece, { Plan::MAX_HIDDEN_ARGS }>,
    locals: Bounded<Local, { Plan::MAX_LOCAL_ARGS }>,
}

impl Plan {
    /// The most hidden arguments, padding included, that a kernel may list within its segment.
    pub const MAX_HIDDEN_ARGS: usize = 128;
    /// The most `local` pointer arguments that a kernel may have.
    pub const MAX_LOCAL_ARGS: usize = 64;

    /// Plans the launches of a kernel whose `.args` are `args`, in any order.
    ///
    /// A service that the kernel needs must be in `services`, if only as an explicit null.
    pub fn new<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
        services: &Services,
    ) -> Result<Self, PlanError> {
        let args = args.into_iter();
        let mut plan = Self {
            kernel: *kernel,
            kernarg_size: kernel.kernarg_segment_size,
            standard_block: None,
            listed: KindSet::EMPTY,
            services: Services::new(),
            pieces: Bounded::new(),
            locals: Bounded::new(),
        };
        plan.add_hidden(args.clone())?;
        plan.add_explicit(args.filter(|arg| arg.kind.is_explicit()))?;
        plan.cover_gaps();

        let mut missing = KindSet::EMPTY;
        for kind in plan.listed.iter() {
            match services.get(kind) {
                Some(value) => plan.services.store(kind, value),
                None if kind.is_required() => missing = missing.with(kind),
                None => {}
            }
        }
        if missing.is_empty() { Ok(plan) } else { Err(PlanError::MissingServices(missing)) }
    }

    /// What the kernel declared.
    pub const fn kernel(&self) -> &KernelInfo {
        &self.kernel
    }

    /// The services that the kernel cannot run without.
    pub fn needs(&self) -> KindSet {
        self.listed & KindSet::REQUIRED
    }

    /// The bytes that a kernarg buffer must have: the segment's size, or more where hand-written
    /// metadata has explicit arguments past it.
    #[inline]
    pub const fn kernarg_size(&self) -> usize {
        self.kernarg_size as usize
    }

    /// Where the block starts in the segment, if it is whole and laid out as the spec says.
    pub const fn block_offset(&self) -> Option<u32> {
        self.standard_block
    }

    /// The ranges of the segment that [`fill`](Self::fill) always sets to zero, in order.
    pub fn reserved(&self) -> impl Iterator<Item = Range<usize>> {
        self.pieces.as_slice().iter().map(Piece::zeroes).filter(|range| !range.is_empty())
    }

    /// The AQL packet for a launch, with its dimensions and its group, grid and segment sizes.
    ///
    /// The runtime sets the other fields. A kernel with `local` pointer arguments takes the
    /// dispatch that [`bind_locals`](Self::bind_locals) returned.
    #[inline(always)]
    pub fn packet(&self, dispatch: &Dispatch) -> Result<DispatchPacket, FillError> {
        if self.local_args() > 0 && dispatch.dynamic_lds() == 0 {
            return Err(FillError::LocalsNotBound);
        }
        Ok(DispatchPacket::new(dispatch, &self.kernel.properties, self.kernel.version)?)
    }
}

/// A list with a fixed capacity, since this crate has no allocator and no dependency.
#[derive(Clone)]
struct Bounded<T, const N: usize> {
    len: usize,
    items: [T; N],
}

impl<T: Copy + Default, const N: usize> Bounded<T, N> {
    fn new() -> Self {
        Self { len: 0, items: [T::default(); N] }
    }

    fn push(&mut self, item: T) -> Option<()> {
        *self.items.get_mut(self.len)? = item;
        self.len += 1;
        Some(())
    }
}

impl<T, const N: usize> Bounded<T, N> {
    fn as_slice(&self) -> &[T] {
        &self.items[..self.len]
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}

impl<T: core::fmt::Debug, const N: usize> core::fmt::Debug for Bounded<T, N> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.as_slice().fmt(f)
    }
}
