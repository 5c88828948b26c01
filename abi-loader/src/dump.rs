//! A kernarg segment read back, as a debugger dumps it.

use std::ops::Range;

use amdgpu_abi::HiddenKind::{self, *};
use amdgpu_abi::{Dispatch, LaunchError, Plan, Services};

use crate::bytes::little_endian;
use crate::{Kernel, KernelError};

const COUNTS: [HiddenKind; 3] = [BlockCountX, BlockCountY, BlockCountZ];
const GROUP: [HiddenKind; 3] = [GroupSizeX, GroupSizeY, GroupSizeZ];
const REMAINDERS: [HiddenKind; 3] = [RemainderX, RemainderY, RemainderZ];
const OFFSETS: [HiddenKind; 3] = [GlobalOffsetX, GlobalOffsetY, GlobalOffsetZ];

/// What a dump of a kernarg segment holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Each hidden argument within the segment, with its value.
    pub values: Vec<(HiddenKind, u64)>,
    /// The launch, if the kernel lists its sizes and they make a valid one.
    pub dispatch: Option<Dispatch>,
    /// What no correct runtime would have written.
    pub inconsistencies: Vec<Inconsistency>,
}

/// Something in a dump that no correct runtime would have written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Inconsistency {
    /// A group size is zero.
    #[error("{0} is zero")]
    ZeroSize(HiddenKind),
    /// A service that the kernel needs is null.
    #[error("{0} is null, but the kernel needs it")]
    NullService(HiddenKind),
    /// The sizes are not those of a launch that the kernel allows.
    #[error("the launch is not valid: {0}")]
    Launch(LaunchError),
    /// A field disagrees with the launch that the others describe.
    #[error("{kind} is {found}, but the other fields imply {expected}")]
    Disagrees {
        /// The field.
        kind: HiddenKind,
        /// Its value.
        found: u64,
        /// The value that a fill gives it.
        expected: u64,
    },
    /// These reserved bytes of the segment are not zero.
    #[error("reserved bytes {} to {} are not zero", .0.start, .0.end - 1)]
    DirtyReserved(Range<usize>),
}

/// A dump that cannot be decoded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DumpError {
    /// The kernel's own metadata is at fault.
    #[error(transparent)]
    Kernel(#[from] KernelError),
    /// The dump is shorter than the segment.
    #[error("the dump has {given} bytes, but the kernarg segment has {needed}")]
    TooShort {
        /// The segment's bytes.
        needed: usize,
        /// The dump's bytes.
        given: usize,
    },
}

impl Kernel<'_> {
    /// Reads the hidden arguments back from `dump`, which starts with the kernarg segment.
    pub fn decode(&self, dump: &[u8]) -> Result<Decoded, DumpError> {
        let plan = self.plan_with_nulls()?;
        if dump.len() < plan.kernarg_size() {
            return Err(DumpError::TooShort { needed: plan.kernarg_size(), given: dump.len() });
        }
        let values: Vec<_> = (self.args().map(|argument| argument.layout()))
            .filter_map(|arg| {
                let kind = arg.hidden_within(self.kernarg_segment_size())?;
                Some((kind, little_endian(&dump[arg.offset as usize..arg.end() as usize])))
            })
            .collect();
        let mut inconsistencies: Vec<_> = (values.iter())
            .filter_map(|&(kind, value)| match value {
                0 if kind.is_required() => Some(Inconsistency::NullService(kind)),
                0 if GROUP.contains(&kind) => Some(Inconsistency::ZeroSize(kind)),
                _ => None,
            })
            .collect();

        let launch = launch(&values);
        let refusal =
            launch.and_then(|launch| launch.and_then(|d| self.properties().admit(&d)).err());
        inconsistencies.extend(refusal.map(Inconsistency::Launch));
        let dispatch = launch.and_then(Result::ok);
        for &(kind, found) in values.iter().filter(|(kind, _)| !kind.is_service()) {
            let expected = dispatch.map_or(found, |d| kind.value(&d, &Services::new()));
            if found != expected {
                inconsistencies.push(Inconsistency::Disagrees { kind, found, expected });
            }
        }
        inconsistencies.extend(dirty(&plan, dump).map(Inconsistency::DirtyReserved));
        Ok(Decoded { values, dispatch, inconsistencies })
    }
}

/// The launch that `values` describe, if they have all the sizes and no group size is zero.
fn launch(values: &[(HiddenKind, u64)]) -> Option<Result<Dispatch, LaunchError>> {
    let get = |kind| values.iter().find(|(listed, _)| *listed == kind).map(|&(_, value)| value);
    let all = |[x, y, z]: [HiddenKind; 3]| Some([get(x)?, get(y)?, get(z)?]);
    let (counts, remainders) = (all(COUNTS)?, all(REMAINDERS)?);
    let group = all(GROUP).filter(|group| !group.contains(&0))?;
    let grid = [0, 1, 2].map(|axis| counts[axis] * group[axis] + remainders[axis]);
    Some(Dispatch::from_wide_grid(grid, group).and_then(|dispatch| {
        let dims = get(GridDims).map_or(dispatch.dims(), |dims| dims as u32);
        (dispatch.with_dynamic_lds(get(DynamicLdsSize).unwrap_or(0) as u32))
            .with_global_offset(OFFSETS.map(|kind| get(kind).unwrap_or(0)))?
            .with_dims(dims)
    }))
}

/// From the first to the last byte that is not zero, in each range that a fill zeroes. A field of
/// the spec that the kernel does not list is not reserved: other runtimes write those.
fn dirty(plan: &Plan, dump: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_field = move |byte: usize| {
        let offset = plan.block_offset().map(|base| byte as u32 - base);
        let member = offset.and_then(|offset| plan.kernel().version.member_at(offset));
        member.is_some_and(|member| !member.kinds.is_empty())
    };
    plan.reserved().filter_map(move |range| {
        let mut dirty = range.filter(|&byte| dump[byte] != 0 && !is_field(byte));
        let first = dirty.next()?;
        Some(first..dirty.next_back().unwrap_or(first) + 1)
    })
}
