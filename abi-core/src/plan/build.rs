//! Making a plan. One pass is enough for a kernel that a compiler laid out.

use core::num::NonZeroU64;

use super::fill::{ALWAYS_LISTED, usual_limits};
use super::pieces::Pieces;
use super::steps::{Content, Slot, Writer};
use super::{Head, Plan, PlanError};
use crate::constants::{KERNARG_ALIGNMENT, LOCAL_POINTEE_ALIGNMENT};
use crate::{Arg, ArgKind, HiddenKind, KernelInfo, KindSet, Services};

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

impl<const ROOM: usize> Plan<ROOM> {
    /// As [`Plan::with_values`], for a plan of any size, as in `Plan::<1024>::with_room`.
    ///
    /// # Errors
    ///
    /// As for [`Plan::with_values`].
    #[inline]
    pub fn with_room<'a>(
        kernel: &KernelInfo,
        args: impl IntoIterator<Item = Arg<'a>, IntoIter: Clone>,
        services: &Services,
        values: &[(&str, u64)],
    ) -> Result<Self, PlanError> {
        let (args, version) = (args.into_iter(), kernel.version);
        let mut steps = Writer::new(version);
        let survey = survey(kernel, args.clone(), &mut steps)?;
        if !survey.explicit_is_ordered {
            check_apart(args.clone().filter(|arg| arg.kind.is_explicit() && arg.size > 0))?;
        }
        let size = kernel.kernarg_segment_size;
        let is_standard = survey.hidden_is_standard
            && survey.base.is_none_or(|base| {
                base >= survey.explicit_end
                    && size.checked_sub(base) == Some(version.block_size())
                    && ((ALWAYS_LISTED & version.kinds()) - survey.listed).is_empty()
                    && !survey.listed.is_empty()
            });
        let (listed, standard_block) = match is_standard {
            true => (survey.listed, survey.base),
            false => Pieces::plan(kernel, args, values, &mut steps)?,
        };

        let mut kernel = *kernel;
        let align = &mut kernel.properties.kernarg_segment_align;
        if *align != 0 && !align.is_power_of_two() {
            return Err(PlanError::BadAlignment { align: *align });
        }
        *align = (*align).max(KERNARG_ALIGNMENT as u32);
        let kernarg_size = size.max(survey.explicit_end).max(kernel.descriptor_kernarg_size);
        let services = choose(services, values, listed)?;
        let is_usual = usual_limits(&kernel.properties) == kernel.properties;
        // A launch that does not walk writes the scalars, in whole words, and then the block.
        let written = match standard_block {
            Some(base) if base == survey.explicit_end.next_multiple_of(8) => {
                base + version.block_size()
            }
            _ => survey.explicit_end.next_multiple_of(4),
        };
        let scalars =
            steps.only_scalars().filter(|_| is_standard && is_usual && written == kernarg_size);
        let head = Head {
            kernel,
            kernarg_size,
            standard_block,
            signature: scalars.map(|run| NonZeroU64::MIN.saturating_add(run.digits)),
            listed,
            is_plain: is_usual && !survey.has_locals && services.deferred().is_empty(),
            has_locals: survey.has_locals,
            services,
        };
        Ok(Self { head, steps: steps.finish().map_err(|needed| PlanError::NoRoom { needed })? })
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

/// The services that a kernel lists. Any that it needs and does not get is deferred, or refused.
#[inline]
fn choose(
    offered: &Services,
    values: &[(&str, u64)],
    listed: KindSet,
) -> Result<Services, PlanError> {
    let mut chosen = Services::new();
    for kind in (listed & offered.supplied()).iter() {
        chosen.store(kind, offered.value(kind));
    }
    for &(name, value) in values {
        if let Some(kind) =
            HiddenKind::from_name(name).filter(|&k| k.is_service() && listed.contains(k))
        {
            chosen.set(kind, value).map_err(|_| PlanError::value_too_large(name))?;
        }
    }
    let missing = (listed & KindSet::REQUIRED) - chosen.supplied() - offered.deferred();
    if !missing.is_empty() {
        return Err(PlanError::MissingServices(missing));
    }
    Ok((listed & offered.deferred()).iter().fold(chosen, Services::deferring))
}
