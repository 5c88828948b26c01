//! What a kernel declares, whoever read it from the metadata.

use core::ops::Range;

use crate::kernel_descriptor::KernelDescriptor;
use crate::{CodeObjectVersion, Dispatch, HiddenKind, KernelProperties, KindSet, LaunchError};
use crate::{LaunchRef, Processor, spec_launch};

/// What an argument is to whoever fills the kernarg segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArgKind<'a> {
    /// An argument that the caller passes.
    Explicit,
    /// An OpenCL `local` pointer (`dynamic_shared_pointer`), whose memory the launch provides.
    LocalPointer {
        /// Its `.pointee_align`, if the metadata gives one.
        pointee_align: Option<u32>,
    },
    /// A hidden argument.
    Hidden(HiddenKind),
    /// `hidden_none`: bytes that hold nothing.
    Padding,
    /// A hidden argument of this name, which the spec does not have.
    UnknownHidden(&'a str),
}

impl<'a> ArgKind<'a> {
    /// The `.value_kind` of [`Padding`](Self::Padding).
    pub const PADDING: &'static str = "hidden_none";
    /// The `.value_kind` of a [`LocalPointer`](Self::LocalPointer).
    pub const LOCAL_POINTER: &'static str = "dynamic_shared_pointer";

    /// The kind for an argument's `.value_kind` and `.pointee_align`.
    #[inline(always)]
    pub fn from_metadata(
        value_kind: &'a (impl AsRef<[u8]> + ?Sized),
        pointee_align: Option<u32>,
    ) -> Self {
        let name = value_kind.as_ref();
        if !name.starts_with(b"hidden_") {
            let local = name == Self::LOCAL_POINTER.as_bytes();
            if local { Self::LocalPointer { pointee_align } } else { Self::Explicit }
        } else if let Some(kind) = HiddenKind::from_name(name) {
            Self::Hidden(kind)
        } else if name == Self::PADDING.as_bytes() {
            Self::Padding
        } else {
            Self::UnknownHidden(name.utf8_chunks().next().map_or("", |chunk| chunk.valid()))
        }
    }

    /// Whether the caller passes it.
    pub const fn is_explicit(self) -> bool {
        matches!(self, Self::Explicit | Self::LocalPointer { .. })
    }
}

/// One entry of a kernel's `.args`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arg<'a> {
    /// Bytes from the start of the kernarg segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// What it is.
    pub kind: ArgKind<'a>,
}

impl Arg<'_> {
    /// The offset just past it.
    #[inline]
    pub const fn end(&self) -> u64 {
        self.offset as u64 + self.size as u64
    }

    /// The hidden kind that a launch must write for it. An argument that is listed past the end of
    /// the segment has none: a short block shortens the segment and not the list.
    #[inline]
    pub const fn hidden_within(&self, segment_size: u32) -> Option<HiddenKind> {
        match self.kind {
            ArgKind::Hidden(kind) if self.end() <= segment_size as u64 => Some(kind),
            _ => None,
        }
    }
}

/// What a kernel declares, other than its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The version of its code object.
    pub version: CodeObjectVersion,
    /// Its `.kernarg_segment_size`.
    pub kernarg_segment_size: u32,
    /// Its launch limits and fixed segment sizes.
    pub properties: KernelProperties,
}

impl KernelInfo {
    /// A kernel that states no launch limits and no fixed segments. Until you call
    /// [`KernelProperties::set_limits`], its launches get only what every processor can give.
    pub fn new(version: CodeObjectVersion, kernarg_segment_size: u32) -> Self {
        Self { version, kernarg_segment_size, properties: KernelProperties::default() }
    }

    /// Takes what is safe for both the metadata and the kernel's `descriptor`: the larger of each
    /// size, and either stack flag. AMD's HSA runtime reads the one, and HIP mostly the other.
    #[inline]
    pub fn reconcile(&mut self, descriptor: &KernelDescriptor, processor: Option<&Processor>) {
        descriptor.raise(&mut self.properties, processor);
    }

    /// Checks that the kernel can be launched this way.
    ///
    /// # Errors
    ///
    /// The first rule that the launch breaks.
    #[inline]
    pub const fn admit(&self, dispatch: &Dispatch) -> Result<(), LaunchError> {
        let terms = spec_launch::KernelTerms::of(&self.properties);
        spec_launch::admit(LaunchRef::of(dispatch), &self.properties, &terms, self.version)
    }

    /// The bytes that a kernarg buffer must have. Hand-written code can have explicit arguments past
    /// its segment, or a larger size in its descriptor.
    #[inline]
    pub(crate) fn kernarg_size(&self, explicit_end: u32) -> u32 {
        let KernelProperties { kernarg_size, preload_end, .. } = self.properties;
        self.kernarg_segment_size.max(explicit_end).max(kernarg_size).max(preload_end.into())
    }

    /// The services that a kernel with these arguments cannot run without. Ask before allocating
    /// any of them.
    pub fn needs<'a>(&self, args: impl IntoIterator<Item = Arg<'a>>) -> KindSet {
        let listed =
            args.into_iter().filter_map(|arg| arg.hidden_within(self.kernarg_segment_size));
        listed.collect::<KindSet>() & KindSet::REQUIRED
    }
}

impl KernelDescriptor {
    /// The bytes of the kernarg segment that are loaded into SGPRs before the kernel starts. A runtime
    /// that sets those registers itself copies them after the fill, since some may be hidden.
    #[inline]
    pub fn preloaded(&self, processor: &Processor) -> Range<usize> {
        match self.user_sgpr_kernarg_preload_length(processor).unwrap_or(0) as usize {
            0 => 0..0,
            length => {
                let first = self.user_sgpr_kernarg_preload_offset(processor).unwrap_or(0) as usize;
                4 * first..4 * (first + length)
            }
        }
    }

    /// Work-items in a wavefront.
    #[inline]
    pub fn wavefront_size(&self, processor: &Processor) -> u32 {
        if self.wavefront_size32(processor) == Some(1) { 32 } else { 64 }
    }
}
