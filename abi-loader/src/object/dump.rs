//! A kernarg segment read back, as a debugger dumps it.

use std::ops::Range;

use amdgpu_abi::{Dispatch, HiddenKind, Inputs, LaunchError, Plan, Quantity, Services};

use crate::bytes::little_endian;
use crate::object::kernel::{Kernel, KernelError};

/// What a dump of a kernarg segment holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Each hidden argument within the segment, with its value.
    pub values: Vec<(HiddenKind, u64)>,
    /// The launch, if the kernel lists its sizes and they make a valid one.
    pub dispatch: Option<Dispatch>,
    /// The inputs of that launch which the dump tells. It has the others at their defaults.
    pub known: Vec<&'static Quantity<Inputs>>,
    /// What no correct runtime would have written.
    pub inconsistencies: Vec<Inconsistency>,
    /// The reserved bytes that are not zero. No kernel reads them, and HIP leaves there whatever was.
    pub dirty_reserved: Vec<Range<usize>>,
}

/// Something in a dump that no correct runtime would have written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Inconsistency {
    /// A group size is zero.
    #[error("{0} is zero")]
    ZeroSize(HiddenKind),
    /// The fields give an input a value that its type cannot hold.
    #[error("the fields make {input} {value}, which is too large")]
    TooLarge {
        /// The input's name.
        input: &'static str,
        /// Its value.
        value: u64,
    },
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
}

/// A dump that cannot be decoded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DumpError {
    /// The kernel's own metadata is at fault.
    #[error(transparent)]
    Kernel(#[from] KernelError),
    /// The dump ends before the kernel's last argument.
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
    ///
    /// # Errors
    ///
    /// The kernel cannot be planned, or the dump is too short.
    pub fn decode(&self, dump: &[u8]) -> Result<Decoded, DumpError> {
        let plan = self.plan_with_nulls()?;
        // HIP writes up to the last argument that is listed, so a dump may end there too.
        let ends = self.args().map(|argument| argument.layout().end());
        if (dump.len() as u64) < ends.max().unwrap_or(0).min(plan.kernarg_size() as u64) {
            return Err(DumpError::TooShort { needed: plan.kernarg_size(), given: dump.len() });
        }
        let values: Vec<_> = (self.args().map(|argument| argument.layout()))
            .filter_map(|arg| {
                let kind = arg.hidden_within(self.kernarg_segment_size())?;
                Some((kind, little_endian(&dump[arg.offset as usize..arg.end() as usize])))
            })
            .collect();
        let nulls = values.iter().filter(|(kind, value)| kind.is_required() && *value == 0);
        let inconsistencies = nulls.map(|&(kind, _)| Inconsistency::NullService(kind)).collect();
        let mut decoded = Decoded {
            values,
            dispatch: None,
            known: Vec::new(),
            inconsistencies,
            dirty_reserved: dirty(&plan, dump).collect(),
        };
        if let Some(inputs) = decoded.recover() {
            decoded.compare(self, inputs);
        }
        Ok(decoded)
    }
}

impl Decoded {
    /// The inputs that the values tell, or `None` if those do not include sizes that make sense.
    fn recover(&mut self) -> Option<Inputs> {
        let get = |kind| self.values.iter().find(|listed| listed.0 == kind).map(|listed| listed.1);
        let mut inputs = Inputs::new([0; 3], [0; 3]);
        for input in Inputs::ALL {
            let values: Option<Vec<_>> =
                (0..input.axes()).map(|axis| input.recover(axis, get)).collect();
            let Some(values) = values else {
                input.default?;
                continue;
            };
            for (axis, value) in values.into_iter().enumerate() {
                if input.set(&mut inputs, axis, value).is_none() {
                    self.inconsistencies.push(Inconsistency::TooLarge { input: input.name, value });
                    return None;
                }
            }
            self.known.push(input);
        }
        let group = [HiddenKind::GroupSizeX, HiddenKind::GroupSizeY, HiddenKind::GroupSizeZ];
        let zeroes = group.into_iter().filter(|&kind| get(kind) == Some(0));
        self.inconsistencies.extend(zeroes.map(Inconsistency::ZeroSize));
        (!inputs.group.contains(&0)).then_some(inputs)
    }

    /// Holds the values against the launch. Whatever depends on an unknown input proves nothing.
    fn compare(&mut self, kernel: &Kernel, inputs: Inputs) {
        let unknown = || Inputs::ALL.iter().filter(|input| !self.known.contains(input));
        let launch = Dispatch::try_from(inputs);
        let refusal = launch.and_then(|dispatch| kernel.info().admit(&dispatch)).err();
        let refusal = refusal.filter(|error| !unknown().any(|input| error.depends_on(input)));
        self.inconsistencies.extend(refusal.map(Inconsistency::Launch));
        let Ok(dispatch) = launch else { return };
        for &(kind, found) in self.values.iter().filter(|(kind, _)| !kind.is_service()) {
            let expected = kind.value(&dispatch, &Services::new());
            if found != expected && !unknown().any(|input| input.reaches(kind)) {
                self.inconsistencies.push(Inconsistency::Disagrees { kind, found, expected });
            }
        }
        self.dispatch = Some(dispatch);
    }
}

/// From the first to the last byte that is not zero, in each range that a fill zeroes. A field of
/// the spec that the kernel does not list is not reserved: other runtimes write those.
fn dirty(plan: &Plan, dump: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_field = move |byte: usize| {
        let offset = plan.block_offset().and_then(|base| (byte as u32).checked_sub(base));
        let member = offset.and_then(|offset| plan.kernel().version.member_at(offset));
        member.is_some_and(|member| !member.kinds.is_empty())
    };
    plan.reserved().filter_map(move |range| {
        let mut dirty = range
            .filter(|&byte| dump.get(byte).is_some_and(|&value| value != 0) && !is_field(byte));
        let first = dirty.next()?;
        Some(first..dirty.next_back().unwrap_or(first) + 1)
    })
}
