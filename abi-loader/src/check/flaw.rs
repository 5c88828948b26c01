//! Everything that a check can find.

use std::fmt;

use amdgpu_abi::{HiddenKind, KindSet, LaunchError, PlanError};

use crate::object::layout::LoadError;
use crate::target::Target;

/// A flaw, and the kernel that has it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding<'a> {
    /// The kernel's name, which is empty for a flaw of the whole code object.
    pub kernel: &'a str,
    /// What is wrong or odd.
    pub flaw: Flaw,
}

impl fmt::Display for Finding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.kernel.is_empty() {
            write!(f, "kernel {}: ", self.kernel.escape_debug())?;
        }
        self.flaw.fmt(f)
    }
}

/// Something wrong or odd in a code object or in one of its kernels.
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
    /// An error: its metadata lacks a key that LLVM's verifier requires.
    #[error("its metadata lacks the required key {0}")]
    MissingKey(&'static str),
    /// An error: the code object does not define this symbol, which is to be its descriptor.
    #[error("it has no descriptor: the code object does not define its .symbol, {}", .0.escape_debug())]
    MissingDescriptor(String),
    /// An error: its descriptor allocates fewer registers than its own other fields take.
    #[error("its descriptor allocates {allocated} {registers}, and its other fields need {needed}")]
    TooFewRegisters {
        /// "user SGPRs", "SGPRs" or "VGPRs".
        registers: &'static str,
        /// How many a wavefront gets.
        allocated: u32,
        /// How many it starts with, or has before its accumulators.
        needed: u32,
    },
    /// An error: its descriptor or its first instruction is where the processor cannot start it.
    #[error("its {what} is at {address:#x}, which is not a multiple of {align}")]
    Misaligned {
        /// "descriptor" or "entry".
        what: &'static str,
        /// Its address in the code object.
        address: u64,
        /// The alignment that it needs.
        align: u64,
    },
    /// An error: its machine code is not all in the file.
    #[error("its machine code is cut off, or its descriptor does not point at it")]
    CodeCutOff,
    /// An error: even its smallest launch is refused.
    #[error("it can never be launched: {0}")]
    NeverLaunches(LaunchError),
    /// A warning: it allows larger groups than any processor does.
    #[error("its .max_flat_workgroup_size of {0} is more than a work-group can have")]
    GroupLimitTooLarge(u32),
    /// A warning: its descriptor and its metadata disagree. Runtimes differ in which they believe.
    #[error("its descriptor has {descriptor} for {key}, and its metadata {metadata}")]
    DescriptorDiffers {
        /// The metadata's key.
        key: &'static str,
        /// The descriptor's value.
        descriptor: u64,
        /// The metadata's value.
        metadata: u64,
    },
    /// A warning: the code object is the input to a linker, as only some runtimes want it.
    #[error("it is not linked, so HSA and HIP will not load it; link it with `ld.lld -shared`")]
    Unlinked,
    /// A warning: only a runtime that has AMD's newer hostcall can run it.
    #[error(
        "it uses hostcall's phase transport, which runtimes up to ROCm 10.1 and this library do not serve"
    )]
    OtherTransport,
    /// The code object uses a symbol that it does not define: an error, unless it is yet to be linked.
    #[error("undefined symbol {}", name.escape_debug())]
    UndefinedSymbol {
        /// The symbol.
        name: String,
        /// Whether the code object is linked.
        is_linked: bool,
    },
    /// An error: no kernel's metadata names this descriptor.
    #[error("the descriptor {} has no metadata, so its arguments are unknown", .0.escape_debug())]
    DescriptorWithoutMetadata(String),
    /// An error: [`CodeObject::load_into`](crate::CodeObject::load_into) fails so, or its symbols are damaged.
    #[error(transparent)]
    Unloadable(LoadError),
    /// An error: the code object has no section headers.
    #[error("it has no section headers, so AMD's loader refuses it")]
    NoSectionHeaders,
    /// An error: the code object has kernels and no `.symtab`.
    #[error(
        "it is stripped of its .symtab, so AMD's loader finds no kernel in it; link it without -s"
    )]
    Stripped,
    /// An error: this descriptor's symbol is no `STT_OBJECT`.
    #[error("the descriptor {} is no STT_OBJECT, so AMD's loader does not find it", .0.escape_debug())]
    UntypedDescriptor(String),
    /// An error: a relocation uses this symbol, which is defined as neither data nor a function.
    #[error("the symbol {} is neither an STT_OBJECT nor an STT_FUNC, so AMD's loader does not resolve it", .0.escape_debug())]
    UntypedSymbol(String),
    /// An error: a section or a segment ends past the code object's end.
    #[error("it is truncated: it has {size} bytes, and its contents end at {end}")]
    Truncated {
        /// Its size.
        size: usize,
        /// Where its last section or segment ends.
        end: u64,
    },
    /// An error: AMD's loader refuses its ELF header's flags for this reason.
    #[error("no device will load it: {0}")]
    RunsNowhere(&'static str),
    /// Its bundle lists it for another target than its ELF header has. HIP chooses by that label.
    #[error("its bundle labels it {label}, and its ELF header says {header}")]
    LabelDiffers {
        /// The label's target.
        label: Target,
        /// The ELF header's.
        header: Target,
        /// Whether it runs on every device that the label fits. If not, this is an error.
        runs: bool,
    },
    /// A warning: `amdhsa.target` is not the target in the ELF header, which is what counts.
    #[error("its metadata's amdhsa.target is {metadata}, and its ELF header says {header}")]
    MetadataTargetDiffers {
        /// The metadata's target.
        metadata: Target,
        /// The ELF header's.
        header: Target,
    },
    /// A note: `amdhsa.version` is not the one that goes with the ELF header's version.
    #[error("its metadata's amdhsa.version is {}.{}, which is not that of code object version {version}", stated[0], stated[1])]
    MetadataVersionDiffers {
        /// The metadata's version.
        stated: [u64; 2],
        /// The code object version.
        version: u32,
    },
}

impl Flaw {
    /// Whether it is less than a warning: usual in hand-written code, which runs all the same.
    pub fn is_note(&self) -> bool {
        matches!(self, Self::MetadataVersionDiffers { .. })
    }

    /// Whether something cannot be loaded or launched right, as opposed to its only being odd.
    pub fn is_error(&self) -> bool {
        use Flaw::*;
        match self {
            UndefinedSymbol { is_linked, .. } => *is_linked,
            LabelDiffers { runs, .. } => !runs,
            HiddenPastSegment { .. } | ExplicitPastSegment { .. } | OffsetDiffers { .. } => false,
            Unlinked | DescriptorDiffers { .. } | MetadataTargetDiffers { .. } => false,
            MetadataVersionDiffers { .. } | GroupLimitTooLarge(_) | OtherTransport => false,
            _ => true,
        }
    }
}
