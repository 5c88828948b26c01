//! The oddities of a kernel's `.args` that do not stop a plan.

use amdgpu_abi::{Arg, ArgKind, HiddenKind, KindSet};

use crate::check::flaw::Flaw;
use crate::object::kernel::Kernel;

/// The explicit `.value_kind`s that LLVM defines, other than that of a `local` pointer.
const EXPLICIT_KINDS: [&str; 6] =
    ["by_value", "global_buffer", "sampler", "image", "pipe", "queue"];

pub fn flaws(kernel: &Kernel) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    flaws.extend(kernel.args().filter(|arg| arg.kind() == ArgKind::Explicit).find_map(|arg| {
        let kind = arg.value_kind();
        let unknown = !EXPLICIT_KINDS.contains(&&*kind);
        unknown.then(|| Flaw::UnknownExplicitKind { kind: kind.into(), offset: arg.offset() })
    }));

    let args = || kernel.args().map(|argument| argument.layout());
    let end = kernel.explicit_end();
    let (version, segment_size) = (kernel.info.version, kernel.kernarg_segment_size());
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
