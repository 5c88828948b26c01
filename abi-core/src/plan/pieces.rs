//! Which bytes of a segment are hidden, from a kernel's own offsets and sizes.

use core::ops::Range;

use super::fill::ALWAYS_LISTED;
use super::{KindName, Local, Plan, PlanError};
use crate::{Arg, ArgKind, HiddenKind};

/// A hidden argument, and the zeroes that follow it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Piece {
    pub offset: u32,
    /// Where the next explicit argument starts, until `cover_gaps` makes it where the zeroes end.
    limit: u32,
    /// Where its own bytes end within the segment.
    end: u32,
    /// `None` for padding.
    kind: Option<HiddenKind>,
    /// Whether it holds a value, which padding and a field cut by the segment's end do not.
    whole: bool,
}

impl Piece {
    /// Its kind and bytes, if it holds a value.
    #[inline]
    pub fn value(&self) -> Option<(HiddenKind, Range<usize>)> {
        Some((self.kind.filter(|_| self.whole)?, self.offset as usize..self.end as usize))
    }

    #[inline]
    pub fn zeroes(&self) -> Range<usize> {
        (if self.whole { self.end } else { self.offset }) as usize..self.limit as usize
    }
}

const NO_LIMIT: u32 = u32::MAX;

impl Plan {
    pub(super) fn add_hidden<'a>(
        &mut self,
        args: impl Iterator<Item = Arg<'a>>,
    ) -> Result<(), PlanError> {
        let (version, segment) = (self.kernel.version, self.kernel.kernarg_segment_size);
        for arg @ Arg { offset, size, .. } in args {
            let kind = match arg.kind {
                ArgKind::Explicit | ArgKind::LocalPointer { .. } => continue,
                ArgKind::UnknownHidden(name) => {
                    return Err(PlanError::UnknownKind { name: KindName::new(name), offset });
                }
                ArgKind::Hidden(kind) if size != kind.size(version) => {
                    let expected = kind.size(version);
                    return Err(PlanError::WrongSize { kind, offset, size, expected });
                }
                ArgKind::Hidden(kind) => Some(kind),
                ArgKind::Padding => None,
            };
            let written = arg.hidden_within(segment);
            self.listed |= written.into_iter().collect();
            let end = offset.saturating_add(size).min(segment);
            if offset < end {
                let piece = Piece { offset, limit: NO_LIMIT, end, kind, whole: written.is_some() };
                self.pieces.push(piece).ok_or(PlanError::TooManyHiddenArgs)?;
            }
        }
        let pieces = self.pieces.as_mut_slice();
        pieces.sort_unstable_by_key(|piece| (piece.offset, piece.kind));
        // Two that the segment's end cuts are both zero, so they do not collide.
        let is_cut = |piece: &Piece| !piece.whole && piece.end == segment;
        let collide = |(a, b): &(&Piece, &Piece)| a.end > b.offset && !(is_cut(a) && is_cut(b));
        match pieces.iter().zip(pieces.iter().skip(1)).find(collide) {
            Some((first, second)) => Err(collision(first, second, version)),
            None => Ok(()),
        }
    }

    pub(super) fn add_explicit<'a>(
        &mut self,
        args: impl Iterator<Item = Arg<'a>>,
    ) -> Result<(), PlanError> {
        let pieces = self.pieces.as_mut_slice();
        for arg @ Arg { offset, size, .. } in args {
            let end = u32::try_from(arg.end()).map_err(|_| PlanError::OutOfRange { offset })?;
            self.kernarg_size = self.kernarg_size.max(end);
            if let ArgKind::LocalPointer { pointee_align } = arg.kind {
                let local = Local::new(offset, size, pointee_align)?;
                self.locals.push(local).ok_or(PlanError::TooManyLocalArgs)?;
            }
            if size == 0 {
                continue;
            }
            let (before, after) = pieces.split_at_mut(pieces.partition_point(|p| p.end <= offset));
            if let Some(piece) = after.first().filter(|piece| piece.offset < end) {
                let hidden = piece.kind.map_or(ArgKind::PADDING, HiddenKind::name);
                return Err(PlanError::Overlap { hidden, offset: piece.offset, other: offset });
            }
            if let Some(piece) = before.last_mut() {
                piece.limit = piece.limit.min(offset);
            }
        }
        Ok(())
    }

    /// Decides how far the zeroes after each piece go, and whether that makes the spec's block.
    pub(super) fn cover_gaps(&mut self) {
        let (version, segment) = (self.kernel.version, self.kernel.kernarg_segment_size);
        let mut runs = 0;
        for run in self.pieces.as_mut_slice().chunk_by_mut(|piece, _| piece.limit == NO_LIMIT) {
            runs += 1;
            let last = run[run.len() - 1];
            // Padding alone is no block, so the slack after it is not ours.
            let is_block = run.iter().any(|piece| piece.kind.is_some());
            let mut limit = if is_block { last.limit.min(segment) } else { last.end };
            for piece in run.iter_mut().rev() {
                piece.limit = limit;
                limit = piece.offset;
            }
        }

        let pieces = self.pieces.as_slice();
        let (Some(first), Some(last)) = (pieces.first(), pieces.last()) else { return };
        let in_place = |piece: &Piece| {
            piece.value().is_none_or(|(kind, _)| {
                kind.place(version).is_some_and(|place| place.offset == piece.offset - first.offset)
            })
        };
        let standard = runs == 1
            && last.limit - first.offset == version.block_size()
            && ((ALWAYS_LISTED & version.kinds()) - self.listed).is_empty()
            && pieces.iter().all(in_place);
        self.standard_block = standard.then_some(first.offset);
    }
}

fn collision(first: &Piece, second: &Piece, version: crate::CodeObjectVersion) -> PlanError {
    let offset = first.offset;
    match (first.kind, second.kind) {
        (Some(a), Some(b))
            if a != b && a.place(version).is_some_and(|place| b.place(version) == Some(place)) =>
        {
            PlanError::SharedSlot { kinds: [a, b], offset }
        }
        (kind, _) => {
            let hidden = kind.map_or(ArgKind::PADDING, HiddenKind::name);
            PlanError::Overlap { hidden, offset, other: second.offset }
        }
    }
}
