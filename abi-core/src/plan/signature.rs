//! A kernel's arguments, checked and turned into a list of slots that cover its segment.

use super::slots::{Builder, Content, Slot, Slots};
use super::{DEFAULT_ROOM, KindName, Plan, PlanError};
use crate::constants::LOCAL_POINTEE_ALIGNMENT;
use crate::spec_plan::ALWAYS_LISTED;
use crate::{Arg, ArgKind, CodeObjectVersion, KernelInfo, KindSet};

/// The part of a [`Plan`] that follows from a kernel's arguments alone.
///
/// The instances of a template often list the same arguments. A metadata reader that sees so can check
/// them once, and make each kernel's plan with [`plan`](Self::plan).
#[derive(Debug, Clone)]
pub struct Signature<const ROOM: usize = DEFAULT_ROOM> {
    /// The explicit arguments in the kernel's order, and then all other bytes but the `block`'s.
    pub(super) slots: Slots<ROOM>,
    pub(super) listed: KindSet,
    /// Where the block starts, if it is whole and laid out as the spec says.
    pub(super) block: Option<u32>,
    pub(super) explicit_count: u32,
    pub(super) explicit_end: u32,
    /// Where the first hidden argument is, or else where the segment ends.
    pub(super) hidden_start: u32,
    pub(super) kernarg_size: u32,
    pub(super) has_locals: bool,
    /// Whether each slot is an argument's bytes or zeroes, as for nearly every compiled kernel.
    pub(super) is_usual: bool,
    version: CodeObjectVersion,
    segment_size: u32,
}

impl<const ROOM: usize> Signature<ROOM> {
    /// Checks the `.args` of `kernel`. `values` are for hidden kinds that are newer than the spec.
    ///
    /// # Errors
    ///
    /// No kernel with these arguments can be launched right.
    pub fn new<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>>,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        let (version, segment_size) = (kernel.version, kernel.kernarg_segment_size);
        let mut list = Builder::<ROOM>::new();
        let (mut explicit_count, mut explicit_end, mut is_ordered) = (0, 0, true);
        let (mut listed, mut hidden_start, mut cut_at) = (KindSet::EMPTY, u32::MAX, segment_size);
        for arg @ Arg { offset, size, kind } in args {
            if kind.is_explicit() {
                let slot = Slot { offset, size, content: explicit(arg, explicit_count)? };
                is_ordered &= offset >= explicit_end;
                (explicit_count, explicit_end) = (explicit_count + 1, explicit_end.max(slot.end()));
                list.push(slot)?;
                continue;
            }
            let content = hidden(arg, version, values)?;
            // With a small `amdgpu-implicitarg-num-bytes`, LLVM shortens the segment but still
            // lists every hidden argument. One that does not fit whole is left zero.
            if arg.end() > segment_size.into() {
                cut_at = cut_at.min(offset);
                continue;
            }
            if let Content::Hidden(kind) = content {
                listed = listed.with(kind);
            }
            if content != Content::Reserved {
                hidden_start = hidden_start.min(offset);
            }
            list.push(Slot { offset, size, content })?;
        }
        if !is_ordered && explicit_count as usize > Plan::MAX_UNORDERED_ARGS {
            return Err(PlanError::TooManyUnorderedArgs);
        }
        push_gap(&mut list, cut_at, segment_size, Content::Reserved)?;

        list.slots().sort_unstable_by_key(|slot| (slot.offset, slot.size));
        let block = Some(hidden_start).filter(|&base| take_block(&mut list, base, listed, kernel));
        let (kernarg_size, arg_count) = (kernel.kernarg_size(explicit_end), list.slots().len());
        cover_gaps(&mut list, kernel, block, kernarg_size)?;
        let slots = list.slots();
        slots[..arg_count].sort_unstable_by_key(|s| (s.position().unwrap_or(u32::MAX), s.offset));
        Ok(Self {
            has_locals: slots.iter().any(|slot| matches!(slot.content, Content::Local { .. })),
            is_usual: slots.iter().all(|slot| {
                matches!(slot.content, Content::Value { .. } | Content::Padding | Content::Reserved)
            }),
            slots: list.finish(),
            listed,
            block,
            explicit_count,
            explicit_end,
            hidden_start: hidden_start.min(kernarg_size),
            kernarg_size,
            version,
            segment_size,
        })
    }

    /// Whether `kernel` has the version and the sizes that this was made for.
    #[inline]
    pub(super) fn fits(&self, kernel: &KernelInfo) -> bool {
        (self.version, self.segment_size) == (kernel.version, kernel.kernarg_segment_size)
            && self.kernarg_size == kernel.kernarg_size(self.explicit_end)
    }

    /// The explicit arguments, and the other slots.
    #[inline(always)]
    pub(super) fn split(&self) -> (&[Slot], &[Slot]) {
        // SAFETY: the list has a slot for each explicit argument.
        unsafe { self.slots.split_at_unchecked(self.explicit_count as usize) }
    }
}

#[inline]
fn explicit(arg @ Arg { offset, size, kind }: Arg, position: u32) -> Result<Content, PlanError> {
    // Room for the padding that follows keeps every later sum within 32 bits.
    u32::try_from(arg.end() + 8).map_err(|_| PlanError::OutOfRange { offset })?;
    let ArgKind::LocalPointer { pointee_align } = kind else {
        return Ok(Content::Value { position });
    };
    let align = pointee_align.unwrap_or(LOCAL_POINTEE_ALIGNMENT as u32);
    if !matches!(size, 4 | 8) || !align.is_power_of_two() {
        return Err(PlanError::BadLocalPointer { offset, size, align });
    }
    Ok(Content::Local { position, align })
}

#[inline]
fn hidden(
    Arg { offset, size, kind }: Arg,
    version: CodeObjectVersion,
    values: &[(&str, u64)],
) -> Result<Content, PlanError> {
    match kind {
        ArgKind::Hidden(kind) => match kind.size(version) {
            expected if expected == size => Ok(Content::Hidden(kind)),
            expected => Err(PlanError::WrongSize { kind, offset, size, expected }),
        },
        ArgKind::UnknownHidden(name) => match values.iter().find(|given| given.0 == name) {
            Some(&(_, value)) if size <= 8 && u128::from(value) >> (8 * size) == 0 => {
                Ok(Content::Constant(value.to_le_bytes()))
            }
            Some(_) => Err(PlanError::value_too_large(name)),
            None => Err(PlanError::UnknownKind { name: KindName::new(name), offset }),
        },
        _ => Ok(Content::Reserved),
    }
}

#[inline]
fn push_gap<const ROOM: usize>(
    list: &mut Builder<ROOM>,
    offset: u32,
    end: u32,
    content: Content,
) -> Result<(), PlanError> {
    if offset < end { list.push(Slot { offset, size: end - offset, content }) } else { Ok(()) }
}

/// Refuses arguments that overlap, and adds a slot for each gap but the `block`. The list is sorted by offset.
fn cover_gaps<const ROOM: usize>(
    list: &mut Builder<ROOM>,
    kernel: &KernelInfo,
    block: Option<u32>,
    kernarg_size: u32,
) -> Result<(), PlanError> {
    let mut last = Slot { offset: 0, size: 0, content: Content::Padding };
    let mut gap = Content::Padding;
    for index in 0..list.slots().len() {
        let slot = list.slots()[index];
        if slot.size == 0 {
            continue;
        }
        if slot.offset < last.end() {
            return Err(overlap(&last, &slot, kernel.version));
        }
        let within = kernel.kernarg_segment_size.clamp(last.end(), slot.offset);
        push_gap(list, last.end(), within, gap)?;
        push_gap(list, within, slot.offset, Content::Padding)?;
        gap = match slot.content {
            Content::Value { .. } | Content::Local { .. } => Content::Padding,
            // `hidden_none` alone is no block, so the slack after it is not the block's.
            Content::Reserved | Content::Padding => gap,
            Content::Hidden(_) | Content::Constant(_) => Content::Reserved,
        };
        last = slot;
    }
    let segment_end = kernel.kernarg_segment_size.max(last.end());
    push_gap(list, last.end(), block.unwrap_or(segment_end), gap)?;
    push_gap(list, segment_end, kernarg_size, Content::Padding)
}

#[cold]
fn overlap(first: &Slot, second: &Slot, version: CodeObjectVersion) -> PlanError {
    if let (Content::Hidden(a), Content::Hidden(b)) = (first.content, second.content) {
        if a != b && a.place(version).is_some() && a.place(version) == b.place(version) {
            return PlanError::SharedSlot { kinds: [a.min(b), a.max(b)], offset: first.offset };
        }
    }
    let (hidden, other) = match (first.position(), second.position()) {
        (Some(_), Some(_)) => {
            return PlanError::ExplicitOverlap { first: first.offset, second: second.offset };
        }
        (Some(_), None) => (second, first),
        (None, _) => (first, second),
    };
    let name = match hidden.content {
        Content::Hidden(kind) => kind.name(),
        Content::Reserved => ArgKind::PADDING,
        _ => "a hidden argument",
    };
    PlanError::Overlap { hidden: name, offset: hidden.offset, other: other.offset }
}

/// Whether the segment has the spec's whole block from `base` to its end, as a compiler lays it out. If
/// so, its slots leave the list, which is sorted by offset.
fn take_block<const ROOM: usize>(
    list: &mut Builder<ROOM>,
    base: u32,
    listed: KindSet,
    kernel: &KernelInfo,
) -> bool {
    let (version, end, slots) = (kernel.version, kernel.kernarg_segment_size, list.slots());
    let (before, mut free) = (slots.iter().take_while(|slot| slot.end() <= base).count(), base);
    let mut fits = |slot: &Slot| {
        slot.offset >= core::mem::replace(&mut free, slot.end())
            && match slot.content {
                Content::Hidden(kind) => {
                    kind.place(version).is_some_and(|at| at.offset == slot.offset - base)
                }
                content => content == Content::Reserved,
            }
    };
    let is_whole = end.checked_sub(base) == Some(version.block_size())
        && ((ALWAYS_LISTED & version.kinds()) - listed).is_empty()
        && slots[before..].iter().all(&mut fits);
    if is_whole {
        list.truncate(before);
    }
    is_whole
}
