//! The argument list and the segment that a kernel's metadata must declare.

use core::fmt;

use super::Inference;
use crate::spec_tables::FALLBACK;
use crate::{Arg, ArgKind, CodeObjectVersion, HiddenKind, KernelInfo, KindSet, Listed, Member};

/// The least alignment of a kernarg segment, and the unit of its size.
const SEGMENT_UNIT: u32 = 4;

/// An explicit argument of a kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Parameter {
    size: u32,
    align: u32,
    value_kind: &'static str,
    address_space: Option<&'static str>,
    pointee_align: Option<u32>,
}

impl Parameter {
    /// A pointer to global memory.
    pub const GLOBAL_BUFFER: Self =
        Self { value_kind: "global_buffer", address_space: Some("global"), ..Self::by_value(8, 8) };

    /// A scalar, vector or struct of this size and alignment.
    pub const fn by_value(size: u32, align: u32) -> Self {
        Self { size, align, value_kind: "by_value", address_space: None, pointee_align: None }
    }

    /// An OpenCL `local` pointer to memory of this alignment.
    pub const fn local_pointer(pointee_align: u32) -> Self {
        Self {
            value_kind: ArgKind::LOCAL_POINTER,
            address_space: Some("local"),
            pointee_align: Some(pointee_align),
            ..Self::by_value(4, 4)
        }
    }
}

/// What the module around a kernel says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ModuleFacts {
    /// Whether the module uses buffered printf (`llvm.printf.fmts`).
    pub printf: bool,
    /// Whether the kernel reaches a dynamic LDS variable.
    pub dynamic_lds: bool,
    /// The block's size, if not the version's (`amdgpu-implicitarg-num-bytes`).
    pub implicit_size: Option<u32>,
}

/// A kernel's arguments and segment, as LLVM would declare them.
///
/// It is displayed as the entries of `.args` in an `.amdgpu_metadata` block. A width, as in
/// `{:6}`, indents them.
#[derive(Debug, Clone, Copy)]
pub struct Declaration<'a> {
    version: CodeObjectVersion,
    parameters: &'a [Parameter],
    /// The members of the block that are listed at all, and where the block starts.
    members: &'static [Member],
    base: u32,
    listed: KindSet,
    segment_size: u32,
    segment_align: u32,
}

impl<'a> Declaration<'a> {
    /// Declares a kernel with these explicit `parameters`, in order.
    pub fn new(
        inference: &Inference,
        parameters: &'a [Parameter],
        module: ModuleFacts,
    ) -> Result<Self, DeclareError> {
        let version = inference.target.version;
        let (mut end, mut align) = (0u64, SEGMENT_UNIT);
        for (index, parameter) in parameters.iter().enumerate() {
            let aligns = [parameter.align, parameter.pointee_align.unwrap_or(1)];
            if !aligns.into_iter().all(u32::is_power_of_two) {
                return Err(DeclareError::BadAlignment { index });
            }
            end = end.next_multiple_of(parameter.align.into()) + u64::from(parameter.size);
            align = align.max(parameter.align);
        }
        let size = module.implicit_size.unwrap_or(version.block_size());
        let size = if inference.uses_block { size } else { 0 };
        if size > 0 {
            end = version.block_offset(end);
            align = align.max(version.block_align());
        }
        let total = (end + u64::from(size)).next_multiple_of(SEGMENT_UNIT.into());
        // A short block still lists the full one's offsets.
        if total.max(end + u64::from(version.block_size())) > u32::MAX.into() {
            return Err(DeclareError::TooLarge);
        }

        let all = version.members();
        let members = match size {
            0 => &[],
            _ if version.lists_unused_slots() => {
                &all[..all.partition_point(|member| member.offset + member.size <= size)]
            }
            _ => all,
        };
        let has_local = parameters.iter().any(|parameter| parameter.pointee_align.is_some());
        let module = ModuleFacts { dynamic_lds: module.dynamic_lds || has_local, ..module };
        let listed = choose(inference, module, members)?;
        let fits = |kind: HiddenKind| match kind.place(version) {
            Some(place) => listed.contains(kind) && place.offset + place.size <= size,
            None => kind == FALLBACK,
        };
        if let Some(kind) = inference.named.iter().find(|&kind| !fits(kind)) {
            return Err(DeclareError::NotProvided { kind, version });
        }
        let (base, segment_size) = (end as u32, total as u32);
        Ok(Self { version, parameters, members, base, listed, segment_size, segment_align: align })
    }

    /// Its `.kernarg_segment_size`.
    pub const fn segment_size(&self) -> u32 {
        self.segment_size
    }

    /// Its `.kernarg_segment_align`.
    pub const fn segment_align(&self) -> u32 {
        self.segment_align
    }

    /// The kernel as [`Plan::new`](crate::Plan::new) takes it, as yet without launch limits.
    pub fn kernel_info(&self) -> KernelInfo {
        KernelInfo::new(self.version, self.segment_size)
    }

    /// Its `.args`: the explicit ones, then the hidden ones.
    pub fn args(&self) -> impl Iterator<Item = Arg<'static>> + Clone + use<'a> {
        let Self { version, base, listed, .. } = *self;
        let explicit = self.parameters.iter().scan(0u32, |end, parameter| {
            let offset = end.next_multiple_of(parameter.align);
            *end = offset + parameter.size;
            let kind = ArgKind::from_metadata(parameter.value_kind, parameter.pointee_align);
            Some(Arg { offset, size: parameter.size, kind })
        });
        let hidden = self.members.iter().filter_map(move |member| {
            let kind = match member.kinds.iter().find(|&&kind| listed.contains(kind)) {
                Some(&kind) => ArgKind::Hidden(kind),
                None if version.lists_unused_slots() && !member.kinds.is_empty() => {
                    ArgKind::Padding
                }
                None => return None,
            };
            Some(Arg { offset: base + member.offset, size: member.size, kind })
        });
        explicit.chain(hidden)
    }
}

/// The kind that each of `members` is listed as, if any.
fn choose(
    inference: &Inference,
    module: ModuleFacts,
    members: &[Member],
) -> Result<KindSet, DeclareError> {
    let wanted = |kind: &HiddenKind| {
        (kind.attribute().is_none() || inference.lost.contains(*kind))
            && match kind.listed() {
                Listed::Always => true,
                Listed::WithPrintf => module.printf,
                Listed::WithDynamicLds => module.dynamic_lds,
                Listed::WithoutApertureRegisters => !inference.target.aperture_registers,
            }
    };
    let mut listed = KindSet::EMPTY;
    for member in members {
        let mut kinds = member.kinds.iter().copied().filter(wanted);
        let Some(kept) = kinds.next() else { continue };
        let known = inference.named | inference.read;
        if let Some(dropped) = kinds.find(|&kind| known.contains(kind)) {
            let (version, offset) = (inference.target.version, member.offset);
            return Err(DeclareError::SharedSlot { kept, dropped, version, offset });
        }
        listed = listed.with(kept);
    }
    Ok(listed)
}

impl fmt::Display for Declaration<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let indent = f.width().unwrap_or(0);
        for (index, Arg { offset, size, kind }) in self.args().enumerate() {
            let parameter = self.parameters.get(index);
            let name = match (parameter, kind) {
                (Some(parameter), _) => parameter.value_kind,
                (None, ArgKind::Hidden(kind)) => kind.name(),
                (None, _) => ArgKind::PADDING,
            };
            write!(f, "{:indent$}- {{ .offset: {offset}, .size: {size}, .value_kind: {name}", "")?;
            if let Some(space) = parameter.and_then(|parameter| parameter.address_space) {
                write!(f, ", .address_space: {space}")?;
            }
            if let Some(align) = parameter.and_then(|parameter| parameter.pointee_align) {
                write!(f, ", .pointee_align: {align}")?;
            }
            f.write_str(" }\n")?;
        }
        Ok(())
    }
}

/// A kernel that cannot be declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeclareError {
    /// It is known to use a kind whose slot another kind has taken.
    SharedSlot {
        /// The kind that has the slot.
        kept: HiddenKind,
        /// The kind that LLVM would silently drop.
        dropped: HiddenKind,
        /// The version in which they share it.
        version: CodeObjectVersion,
        /// The slot's offset in the block.
        offset: u32,
    },
    /// It [`uses`](super::Usage::uses) a kind that its declaration would not give it.
    NotProvided {
        /// The kind.
        kind: HiddenKind,
        /// The version compiled for.
        version: CodeObjectVersion,
    },
    /// A parameter's alignment is not a power of two.
    BadAlignment {
        /// The parameter's index.
        index: usize,
    },
    /// Its arguments end past 4 GiB.
    TooLarge,
}

impl fmt::Display for DeclareError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SharedSlot { kept, dropped, version, offset } => write!(
                f,
                "in code object version {version}, {kept} and {dropped} share the slot at offset \
                 {offset}; the module takes it for {kept}, so the kernel cannot use {dropped}. \
                 Compile for a later version, or, if what reads the slot wants {kept}, describe \
                 it with Usage::uses"
            ),
            Self::NotProvided { kind, version } => write!(
                f,
                "the kernel uses {kind}, but would not get it: version {version} lacks it, the \
                 block is too short, or the module's facts and the processor leave it unlisted"
            ),
            Self::BadAlignment { index } => {
                write!(f, "parameter {index}: its alignment is not a power of two")
            }
            Self::TooLarge => f.write_str("the kernel's arguments end past 4 GiB"),
        }
    }
}

impl core::error::Error for DeclareError {}
