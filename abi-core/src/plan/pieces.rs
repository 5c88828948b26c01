//! Which bytes of a segment are hidden, for a kernel whose layout is not a compiler's usual one.

use super::fill::ALWAYS_LISTED;
use super::steps::{Content, Slot, Writer};
use super::{KindName, Plan, PlanError};
use crate::{Arg, ArgKind, CodeObjectVersion, HiddenKind, KernelInfo, KindSet};

/// A hidden argument, and the zeroes that follow it.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    /// Where its own bytes end within the segment.
    end: u32,
    /// Where the next explicit argument starts, until `cover_gaps` makes it where the zeroes end.
    limit: u32,
    /// `None` for padding, and for a kind that the spec does not have.
    kind: Option<HiddenKind>,
    /// Zero for padding, and for a field that the segment's end cuts.
    content: Content,
}

const NO_LIMIT: u32 = u32::MAX;

impl Piece {
    fn name(&self) -> &'static str {
        let other =
            if self.content == Content::Zero { ArgKind::PADDING } else { "a hidden argument" };
        self.kind.map_or(other, HiddenKind::name)
    }
}

pub(super) struct Pieces<'p>(&'p mut [Piece]);

impl Pieces<'_> {
    /// The kinds that the kernel gets, and where its block starts if that is the spec's after all.
    /// If it is not, this writes the steps for every hidden byte.
    #[inline(never)]
    pub fn plan<'a, const ROOM: usize>(
        kernel: &KernelInfo,
        args: impl Iterator<Item = Arg<'a>> + Clone,
        values: &[(&str, u64)],
        steps: &mut Writer<ROOM>,
    ) -> Result<(KindSet, Option<u32>), PlanError> {
        let none = Piece { offset: 0, end: 0, limit: NO_LIMIT, kind: None, content: Content::Zero };
        let (mut room, mut count) = ([none; Plan::MAX_HIDDEN_ARGS], 0);
        for arg in args.clone().filter(|arg| !arg.kind.is_explicit()) {
            let piece = piece(kernel, arg, values)?;
            if piece.offset < piece.end {
                *room.get_mut(count).ok_or(PlanError::TooManyHiddenArgs)? = piece;
                count += 1;
            }
        }
        let mut pieces = Pieces(&mut room[..count]);
        pieces.sort(kernel)?;
        args.filter(|arg| arg.kind.is_explicit() && arg.size > 0)
            .try_for_each(|arg| pieces.keep_out(arg))?;
        let runs = pieces.cover_gaps(kernel.kernarg_segment_size);

        let valued = pieces.0.iter().filter(|piece| piece.content != Content::Zero);
        let listed = valued.filter_map(|piece| piece.kind).collect();
        let standard = pieces.standard(kernel.version, listed).filter(|_| runs == 1);
        for &Piece { offset, end, limit, content, .. } in
            pieces.0.iter().filter(|_| standard.is_none())
        {
            let end = if content == Content::Zero { offset } else { end };
            let slots = [(offset, end, content), (end, limit, Content::Zero)];
            for (offset, end, content) in slots.into_iter().filter(|slot| slot.0 < slot.1) {
                steps.push(Slot { offset, size: end - offset, content });
            }
        }
        Ok((listed, standard))
    }

    fn sort(&mut self, kernel: &KernelInfo) -> Result<(), PlanError> {
        self.0.sort_unstable_by_key(|piece| (piece.offset, piece.kind));
        // Two that the segment's end cuts are both zero, so they do not collide.
        let is_cut = |piece: &Piece| {
            piece.content == Content::Zero && piece.end == kernel.kernarg_segment_size
        };
        let mut pairs = self.0.iter().zip(self.0.iter().skip(1));
        let Some((first, second)) =
            pairs.find(|(a, b)| a.end > b.offset && !(is_cut(a) && is_cut(b)))
        else {
            return Ok(());
        };
        let (offset, place) = (first.offset, |kind: HiddenKind| kind.place(kernel.version));
        Err(match (first.kind, second.kind) {
            (Some(a), Some(b)) if a != b && place(a).is_some() && place(a) == place(b) => {
                PlanError::SharedSlot { kinds: [a, b], offset }
            }
            _ => PlanError::Overlap { hidden: first.name(), offset, other: second.offset },
        })
    }

    /// Stops the zeroes before an explicit argument.
    fn keep_out(&mut self, arg: Arg) -> Result<(), PlanError> {
        let (before, after) = self.0.split_at_mut(self.0.partition_point(|p| p.end <= arg.offset));
        if let Some(piece) = after.first().filter(|piece| u64::from(piece.offset) < arg.end()) {
            return Err(PlanError::Overlap {
                hidden: piece.name(),
                offset: piece.offset,
                other: arg.offset,
            });
        }
        if let Some(piece) = before.last_mut() {
            piece.limit = piece.limit.min(arg.offset);
        }
        Ok(())
    }

    /// Decides how far the zeroes after each piece go, and counts the runs that no explicit argument
    /// interrupts.
    fn cover_gaps(&mut self, segment: u32) -> usize {
        let mut runs = 0;
        for run in self.0.chunk_by_mut(|piece, _| piece.limit == NO_LIMIT) {
            runs += 1;
            let last = run[run.len() - 1];
            // Padding alone is no block, so the slack after it is not ours.
            let is_block = run.iter().any(|piece| piece.name() != ArgKind::PADDING);
            let mut limit = if is_block { last.limit.min(segment) } else { last.end };
            for piece in run.iter_mut().rev() {
                piece.limit = limit;
                limit = piece.offset;
            }
        }
        runs
    }

    fn standard(&self, version: CodeObjectVersion, listed: KindSet) -> Option<u32> {
        let (base, end) = (self.0.first()?.offset, self.0.last()?.limit);
        let in_place = |piece: &Piece| match piece.content {
            Content::Hidden(kind) => {
                kind.place(version).is_some_and(|at| at.offset == piece.offset - base)
            }
            content => content == Content::Zero,
        };
        let is_whole = end - base == version.block_size()
            && ((ALWAYS_LISTED & version.kinds()) - listed).is_empty();
        (is_whole && self.0.iter().all(in_place)).then_some(base)
    }
}

fn piece(kernel: &KernelInfo, arg: Arg, values: &[(&str, u64)]) -> Result<Piece, PlanError> {
    let (Arg { offset, size, .. }, segment) = (arg, kernel.kernarg_segment_size);
    let (kind, content) = match arg.kind {
        ArgKind::Hidden(kind) if size != kind.size(kernel.version) => {
            return Err(PlanError::WrongSize {
                kind,
                offset,
                size,
                expected: kind.size(kernel.version),
            });
        }
        ArgKind::Hidden(kind) => (Some(kind), Content::Hidden(kind)),
        ArgKind::UnknownHidden(name) => match values.iter().find(|given| given.0 == name) {
            Some(&(_, value)) if size <= 8 && u128::from(value) >> (8 * size) == 0 => {
                (None, Content::Constant(value))
            }
            Some(_) => return Err(PlanError::value_too_large(name)),
            None => return Err(PlanError::UnknownKind { name: KindName::new(name), offset }),
        },
        _ => (None, Content::Zero),
    };
    let content = if arg.end() <= segment.into() { content } else { Content::Zero };
    Ok(Piece {
        offset,
        end: offset.saturating_add(size).min(segment),
        limit: NO_LIMIT,
        kind,
        content,
    })
}
