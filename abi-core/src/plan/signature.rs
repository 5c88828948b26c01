//! A kernel's arguments, checked. One pass is enough for a kernel that a compiler laid out.

use core::num::NonZeroU64;

use super::fill::ALWAYS_LISTED;
use super::pieces::Pieces;
use super::steps::{Content, Run, Slot, Steps, Writer};
use super::{DEFAULT_ROOM, Plan, PlanError};
use crate::constants::LOCAL_POINTEE_ALIGNMENT;
use crate::{Arg, ArgKind, CodeObjectVersion, KernelInfo, KindSet};

/// The part of a [`Plan`] that follows from a kernel's arguments alone.
///
/// The instances of a template often list the same arguments. A metadata reader that sees so can check
/// them once, and make each kernel's plan with [`plan`](Self::plan).
#[derive(Debug, Clone)]
pub struct Signature<const ROOM: usize = DEFAULT_ROOM> {
    version: CodeObjectVersion,
    segment_size: u32,
    pub(super) explicit_end: u32,
    pub(super) standard_block: Option<u32>,
    /// The sizes of the explicit arguments and the bytes that a launch writes, if it need not walk.
    pub(super) straight: Option<(NonZeroU64, u32)>,
    pub(super) listed: KindSet,
    pub(super) has_locals: bool,
    pub(super) steps: Steps<ROOM>,
}

/// What one pass over a kernel's arguments finds.
struct Survey {
    explicit_end: u32,
    explicit_is_ordered: bool,
    has_locals: bool,
    /// Where the first hidden argument is.
    base: Option<u32>,
    listed: KindSet,
    /// Whether the hidden arguments come last, in order, each where the spec has it after `base`.
    hidden_is_standard: bool,
}

impl<const ROOM: usize> Signature<ROOM> {
    /// Checks the `.args` of `kernel`. `values` are for hidden kinds that are newer than the spec.
    ///
    /// # Errors
    ///
    /// No kernel with these arguments can be launched right.
    #[inline]
    pub fn new<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        let (args, version) = (args.into_iter(), kernel.version);
        let mut steps = Writer::new(version);
        let survey = survey(kernel, args.clone(), &mut steps)?;
        if !survey.explicit_is_ordered {
            check_apart(args.clone().filter(|arg| arg.kind.is_explicit() && arg.size > 0))?;
        }
        let (segment_size, explicit_end) = (kernel.kernarg_segment_size, survey.explicit_end);
        let is_standard = survey.hidden_is_standard
            && survey.base.is_none_or(|base| {
                base >= explicit_end
                    && segment_size.checked_sub(base) == Some(version.block_size())
                    && ((ALWAYS_LISTED & version.kinds()) - survey.listed).is_empty()
                    && !survey.listed.is_empty()
            });
        let (listed, standard_block) = match is_standard {
            true => (survey.listed, survey.base),
            false => Pieces::plan(kernel, args, values, &mut steps)?,
        };
        // A launch that does not walk writes the arguments, in whole words, and then the block.
        let written = match standard_block {
            Some(base) if base == explicit_end.next_multiple_of(8) => segment_size,
            _ => explicit_end.next_multiple_of(4),
        };
        let sizes = steps.only_run().filter(|_| is_standard).map(Run::sizes);
        Ok(Self {
            version,
            segment_size,
            explicit_end,
            standard_block,
            straight: sizes.map(|sizes| (sizes, written)),
            listed,
            has_locals: survey.has_locals,
            steps: steps.finish().map_err(|needed| PlanError::NoRoom { needed })?,
        })
    }

    /// Whether `kernel` has the version and the segment size that this was made for.
    #[inline]
    pub(super) fn fits(&self, kernel: &KernelInfo) -> bool {
        (self.version, self.segment_size) == (kernel.version, kernel.kernarg_segment_size)
    }
}

/// Writes the explicit arguments' steps, and looks at the hidden ones.
#[inline(always)]
fn survey<'a, const ROOM: usize>(
    kernel: &KernelInfo,
    args: impl Iterator<Item = Arg<'a>>,
    steps: &mut Writer<ROOM>,
) -> Result<Survey, PlanError> {
    let mut found = Survey {
        explicit_end: 0,
        explicit_is_ordered: true,
        has_locals: false,
        base: None,
        listed: KindSet::EMPTY,
        hidden_is_standard: true,
    };
    let mut hidden_end = 0;
    for arg @ Arg { offset, size, kind } in args {
        if kind.is_explicit() {
            // Room for the padding that follows keeps every later sum within 32 bits.
            let end =
                u32::try_from(arg.end() + 8).map_err(|_| PlanError::OutOfRange { offset })? - 8;
            found.explicit_is_ordered &= offset >= found.explicit_end;
            found.explicit_end = found.explicit_end.max(end);
            let content = match kind {
                ArgKind::LocalPointer { pointee_align } => local(arg, pointee_align)?,
                _ => Content::Value,
            };
            found.has_locals |= content != Content::Value;
            steps.push(Slot { offset, size, content });
            continue;
        }
        let within = offset.wrapping_sub(*found.base.get_or_insert(offset));
        let is_in_place = match kind {
            ArgKind::Hidden(kind) => {
                found.listed = found.listed.with(kind);
                kind.place(kernel.version)
                    .is_some_and(|place| (place.offset, place.size) == (within, size))
            }
            _ => kind == ArgKind::Padding,
        };
        found.hidden_is_standard &= is_in_place && u64::from(offset) >= hidden_end;
        hidden_end = arg.end();
    }
    Ok(found)
}

fn local(Arg { offset, size, .. }: Arg, pointee_align: Option<u32>) -> Result<Content, PlanError> {
    let align = pointee_align.unwrap_or(LOCAL_POINTEE_ALIGNMENT as u32);
    if !matches!(size, 4 | 8) || !align.is_power_of_two() {
        return Err(PlanError::BadLocalPointer { offset, size, align });
    }
    Ok(Content::Local { align_log2: align.ilog2() as u8 })
}

/// Compares every two explicit arguments, since there is no allocator to sort them with.
#[cold]
fn check_apart<'a>(args: impl Iterator<Item = Arg<'a>>) -> Result<(), PlanError> {
    let mut spans = [(0, 0); Plan::MAX_UNORDERED_ARGS];
    for (count, arg) in args.enumerate() {
        let (earlier, rest) = spans.split_at_mut(count);
        if let Some(&(other, _)) = earlier
            .iter()
            .find(|(start, end)| arg.end() > u64::from(*start) && u64::from(arg.offset) < *end)
        {
            let (first, second) = (other.min(arg.offset), other.max(arg.offset));
            return Err(PlanError::ExplicitOverlap { first, second });
        }
        *rest.first_mut().ok_or(PlanError::TooManyUnorderedArgs)? = (arg.offset, arg.end());
    }
    Ok(())
}
