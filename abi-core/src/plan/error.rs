//! Why a kernel cannot be planned, or a launch is refused.

use core::fmt;

use super::Plan;
use crate::spec_launch::status;
use crate::{HiddenKind, KindSet, LaunchError};

/// A kernel that cannot be launched right. An `offset` is an argument's, in the kernarg segment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum PlanError {
    /// It needs these services, and the runtime did not supply them.
    MissingServices(KindSet),
    /// It lists a hidden kind whose `name` the spec does not have.
    UnknownKind { name: KindName, offset: u32 },
    /// It lists a hidden `kind` with a `size` other than the `expected` one.
    WrongSize { kind: HiddenKind, offset: u32, size: u32, expected: u32 },
    /// An argument whose `.value_kind` is `hidden` overlaps the one at the `other` offset.
    Overlap { hidden: &'static str, offset: u32, other: u32 },
    /// It lists both `kinds` of a field that can hold only one.
    SharedSlot { kinds: [HiddenKind; 2], offset: u32 },
    /// A `local` pointer's `size` is not 4 or 8, or its `.pointee_align` is not a power of two.
    BadLocalPointer { offset: u32, size: u32, align: u32 },
    /// An explicit argument ends past 4 GiB.
    OutOfRange { offset: u32 },
    /// The explicit arguments at these two offsets overlap.
    ExplicitOverlap { first: u32, second: u32 },
    /// It lists more than [`Plan::MAX_UNORDERED_ARGS`] out of order.
    TooManyUnorderedArgs,
    /// Its `.kernarg_segment_align` is not a power of two.
    BadAlignment { align: u32 },
    /// The value that was given for the hidden kind of this `name` does not fit the argument.
    ValueTooLarge { name: KindName },
    /// The `alloc` feature is off, and its arguments need more `room`: see [`Plan::with_room`].
    NoRoom { room: usize },
    /// Its descriptor is there but cannot be read, for this reason.
    BadDescriptor(&'static str),
    /// Its code object has device code that was built for this other version.
    BuiltForVersion(u32),
    /// Its code object has device code that asks for this service, which the compiler did not give it.
    ReadsUnlisted(HiddenKind),
}

impl PlanError {
    /// The value of the `amdgpu_status` that stands for it in C.
    pub fn status(&self) -> u32 {
        match *self {
            Self::MissingServices(kinds) => missing_status(kinds),
            Self::SharedSlot { kinds: [kind, _], .. } => status::shared(kind),
            Self::UnknownKind { .. } | Self::WrongSize { .. } => status::FOREIGN_HIDDEN_ARGUMENT,
            Self::Overlap { .. } | Self::ExplicitOverlap { .. } => status::OVERLAPPING_ARGUMENTS,
            _ => status::BAD_KERNEL_METADATA,
        }
    }

    pub(super) fn value_too_large(name: &str) -> Self {
        Self::ValueTooLarge { name: KindName::new(name) }
    }
}

fn missing_status(kinds: KindSet) -> u32 {
    kinds.iter().find_map(status::missing).unwrap_or(status::NULL_OR_UNKNOWN_PARAMETER)
}

impl fmt::Display for PlanError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::MissingServices(kinds) => write!(
                f,
                "needs {kinds}, which the runtime did not supply (0 counts as missing, and a null on purpose is accepted)"
            ),
            Self::UnknownKind { name, offset } => {
                write!(f, "unknown hidden kind {name} at offset {offset}")
            }
            Self::WrongSize { kind, offset, size, expected } => {
                write!(
                    f,
                    "{kind} at offset {offset} has size {size}, but must have size {expected}"
                )
            }
            Self::Overlap { hidden, offset, other } => {
                write!(f, "{hidden} at offset {offset} overlaps the argument at offset {other}")
            }
            Self::SharedSlot { kinds: [first, second], offset } => write!(
                f,
                "{first} and {second} overlap in the slot at offset {offset}, which holds only one"
            ),
            Self::BadLocalPointer { offset, size, align } => write!(
                f,
                "the local pointer at offset {offset} has size {size} and pointee alignment \
                 {align}, but must have size 4 or 8 and a power of two"
            ),
            Self::OutOfRange { offset } => {
                write!(f, "the argument at offset {offset} ends past 4 GiB")
            }
            Self::ExplicitOverlap { first, second } => {
                write!(f, "the explicit arguments at offsets {first} and {second} overlap")
            }
            Self::TooManyUnorderedArgs => {
                write!(
                    f,
                    "lists more than the limit of {} arguments out of order",
                    Plan::MAX_UNORDERED_ARGS
                )
            }
            Self::BadAlignment { align } => {
                write!(f, ".kernarg_segment_align is {align}, which is no power of two")
            }
            Self::ValueTooLarge { name } => {
                write!(f, "the value for {name} does not fit its argument")
            }
            Self::NoRoom { room } => {
                write!(
                    f,
                    "its arguments and their gaps are more than the plan's room for {room}: call Plan::with_room, or turn the alloc feature on"
                )
            }
            Self::BadDescriptor(cause) => write!(f, "its descriptor cannot be read: {cause}"),
            Self::BuiltForVersion(version) => write!(
                f,
                "its device code was built with AMDGPU_CODE_OBJECT_VERSION={version}, which is not its version"
            ),
            Self::ReadsUnlisted(kind) => write!(
                f,
                "its device code calls the accessor for {kind}, but the compiler put something else there"
            ),
        }
    }
}

impl core::error::Error for PlanError {}

/// The first 64 bytes of a `.value_kind`, copied so that an error need not borrow the metadata.
/// It is displayed with control characters escaped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct KindName {
    len: u8,
    bytes: [u8; 64],
}

impl KindName {
    pub(super) fn new(name: &str) -> Self {
        let mut bytes = [0; 64];
        let len = (0..=bytes.len()).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
        bytes[..len].copy_from_slice(&name.as_bytes()[..len]);
        Self { len: len as u8, bytes }
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

impl fmt::Debug for KindName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for KindName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.as_str().escape_debug())
    }
}

/// A launch that a plan refuses. Nothing was written. An `index` counts the explicit arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's doc names its fields")]
pub enum FillError {
    /// The kernel does not allow this launch.
    Launch(LaunchError),
    /// The buffer that was `given` has fewer bytes than are `needed`, which is [`Plan::kernarg_size`].
    BufferTooShort { needed: u32, given: u32 },
    /// The plan deferred these services, and the launch did not bring them.
    MissingServices(KindSet),
    /// The kernel has `expected` explicit arguments, and another number was `given`.
    ArgumentCount { expected: usize, given: usize },
    /// An argument has `expected` bytes in the kernel, and another number was `given`.
    ArgumentSize { index: usize, expected: u32, given: usize },
    /// The packed buffer that was `given` is shorter than the `expected` bytes of the explicit
    /// arguments, or longer than they and their padding.
    PackedSize { expected: u32, given: usize },
    /// The pointer to an argument is null.
    NullArgument { index: usize },
    /// A `local` pointer was given bytes, and not a size of LDS.
    IsLocal { index: usize },
    /// An argument that is no `local` pointer was given a size of LDS.
    IsNotLocal { index: usize },
    /// The kernel has `local` pointer arguments, which only a launch with a list of arguments can give memory.
    LocalsNotBound,
    /// A `local` pointer argument was given no memory.
    EmptyLocal { index: usize },
    /// With the `local` pointer arguments, the group segment is past 4 GiB.
    LocalsTooLarge,
    /// The submission's `kernarg_address` is null, which only an empty segment's may be.
    NullKernarg,
}

impl FillError {
    /// The value of the `amdgpu_status` that stands for it in C.
    pub fn status(&self) -> u32 {
        match *self {
            Self::Launch(error) => error.status(),
            Self::BufferTooShort { .. } => status::BLOCK_TOO_SHORT,
            Self::MissingServices(kinds) => missing_status(kinds),
            Self::NullKernarg => status::NULL_KERNARG_ADDRESS,
            _ => status::ARGUMENTS_MISMATCH,
        }
    }
}

impl From<LaunchError> for FillError {
    #[inline]
    fn from(error: LaunchError) -> Self {
        Self::Launch(error)
    }
}

impl fmt::Display for FillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Launch(error) => error.fmt(f),
            Self::BufferTooShort { needed, given } => {
                write!(f, "the kernarg buffer has {given} bytes, but the kernel needs {needed}")
            }
            Self::MissingServices(kinds) => write!(f, "needs {kinds}, which this launch did not supply"),
            Self::ArgumentCount { expected, given } => {
                write!(f, "the kernel has {expected} explicit argument(s), but the launch gives {given}")
            }
            Self::ArgumentSize { index, expected, given } => {
                write!(f, "argument {index} has {expected} bytes, but the launch gives {given}")
            }
            Self::PackedSize { expected, given } => {
                write!(f, "the explicit arguments take {expected} bytes, but the packed buffer has {given}")
            }
            Self::NullArgument { index } => write!(f, "the pointer to argument {index} is null"),
            Self::IsLocal { index } => {
                write!(f, "argument {index} is a local pointer, so it takes a size of LDS")
            }
            Self::IsNotLocal { index } => write!(f, "argument {index} is no local pointer"),
            Self::LocalsNotBound => {
                f.write_str("the kernel's local pointer arguments have no LDS: give each a size in a list of arguments")
            }
            Self::EmptyLocal { index } => write!(f, "argument {index}, a local pointer, has a size of 0"),
            Self::NullKernarg => f.write_str("the kernarg segment's address is null, and the kernel has arguments"),
            Self::LocalsTooLarge => f.write_str("the local pointers' memory ends past 4 GiB"),
        }
    }
}

impl core::error::Error for FillError {}
