//! What cannot be launched right, and what works but is odd.

use amdgpu_abi::{Arg, ArgKind, HiddenKind, KindSet, PlanError};

use crate::{CodeObject, Kernel};

/// The explicit `.value_kind`s that LLVM defines, other than that of a `local` pointer.
const EXPLICIT_KINDS: [&str; 6] =
    ["by_value", "global_buffer", "sampler", "image", "pipe", "queue"];

/// A flaw, and the kernel that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding<'a> {
    /// The kernel's name.
    pub kernel: &'a str,
    /// What is wrong or odd.
    pub flaw: Flaw,
}

/// Something wrong or odd in a kernel's metadata.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// An error: no plan can be made, whatever the services.
    #[error(transparent)]
    Unplannable(PlanError),
    /// An error: two explicit arguments overlap.
    #[error("the explicit arguments at offsets {first} and {second} overlap")]
    ExplicitOverlap {
        /// The earlier one's offset.
        first: u32,
        /// The later one's offset.
        second: u32,
    },
    /// An error: an explicit argument is of a kind that LLVM does not define.
    #[error("unknown kind {} at offset {offset}", kind.escape_debug())]
    UnknownExplicitKind {
        /// Its `.value_kind`.
        kind: String,
        /// Its offset.
        offset: u32,
    },
    /// A warning: hidden arguments are listed past the segment, so they are never written.
    #[error("listed past the end of the {segment_size}-byte segment, so never written: {kinds}")]
    HiddenPastSegment {
        /// The kinds.
        kinds: KindSet,
        /// The `.kernarg_segment_size`.
        segment_size: u32,
    },
    /// A warning: explicit arguments end past the segment.
    #[error("the explicit arguments end at {end}, past the {segment_size}-byte segment")]
    ExplicitPastSegment {
        /// Where they end.
        end: u64,
        /// The `.kernarg_segment_size`.
        segment_size: u32,
    },
    /// A warning: a hidden argument, the first of `count`, is not where the spec has it.
    #[error("{kind} is at offset {offset}, {}{}", match expected {
        Some(expected) => format!("where the spec has it at {expected}"),
        None => "and the spec has none in this version".into(),
    }, match count - 1 {
        0 => String::new(),
        more => format!(" ({more} more differ)"),
    })]
    OffsetDiffers {
        /// Its kind.
        kind: HiddenKind,
        /// Its offset in the segment.
        offset: u32,
        /// Its offset by the spec, if this version has it.
        expected: Option<u64>,
        /// How many hidden arguments differ.
        count: usize,
    },
}

impl Flaw {
    /// Whether the kernel cannot be launched right, as opposed to its only being odd.
    pub fn is_error(&self) -> bool {
        use Flaw::{ExplicitOverlap, UnknownExplicitKind, Unplannable};
        matches!(self, Unplannable(_) | ExplicitOverlap { .. } | UnknownExplicitKind { .. })
    }
}

impl<'a> CodeObject<'a> {
    /// The flaws of all its kernels, in order.
    pub fn check(&self) -> Vec<Finding<'a>> {
        let mut findings = Vec::new();
        let same_layout = |a: &Kernel, b: &Kernel| {
            a.args.list == b.args.list && a.kernarg_segment_size() == b.kernarg_segment_size()
        };
        for kernels in self.kernels().chunk_by(same_layout) {
            let flaws = kernels[0].check();
            for kernel in kernels.iter().map(Kernel::name) {
                findings.extend(flaws.iter().map(|flaw| Finding { kernel, flaw: flaw.clone() }));
            }
        }
        findings
    }
}

impl Kernel<'_> {
    /// Its flaws: the first of each sort.
    pub fn check(&self) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        flaws.extend(self.plan_with_nulls().err().map(|error| match error.cause {
            PlanError::ExplicitOverlap { first, second } => Flaw::ExplicitOverlap { first, second },
            cause => Flaw::Unplannable(cause),
        }));
        flaws.extend(self.args().filter(|arg| arg.kind() == ArgKind::Explicit).find_map(|arg| {
            let kind = arg.value_kind();
            let unknown = !EXPLICIT_KINDS.contains(&&*kind);
            unknown.then(|| Flaw::UnknownExplicitKind { kind: kind.into(), offset: arg.offset() })
        }));

        let args = || self.args().map(|argument| argument.layout());
        let end = self.explicit_end();
        let (version, segment_size) = (self.info.version, self.kernarg_segment_size());
        if end > segment_size.into() {
            flaws.push(Flaw::ExplicitPastSegment { end, segment_size });
        }

        let hidden = args().filter_map(|arg| match arg.kind {
            ArgKind::Hidden(kind) => Some((kind, arg)),
            _ => None,
        });
        let past = hidden.clone().filter(|(_, arg)| arg.hidden_within(segment_size).is_none());
        let kinds: KindSet = past.map(|(kind, _)| kind).collect();
        if !kinds.is_empty() {
            flaws.push(Flaw::HiddenPastSegment { kinds, segment_size });
        }
        let base = version.block_offset(end);
        let by_spec = |kind: HiddenKind| Some(base + u64::from(kind.place(version)?.offset));
        let mut moved = hidden.filter(|(kind, arg)| by_spec(*kind) != Some(arg.offset.into()));
        if let Some((kind, Arg { offset, .. })) = moved.next() {
            let (expected, count) = (by_spec(kind), 1 + moved.count());
            flaws.push(Flaw::OffsetDiffers { kind, offset, expected, count });
        }
        flaws
    }
}
