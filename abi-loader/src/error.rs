//! What is wrong with a file, and where.

use std::{fmt, io};

use amdgpu_abi::VersionError;

use crate::location::Location;
use crate::no_match::NoMatch;

/// Why a file did not open, or one entry of it cannot be read. It is displayed with the file, the entry
/// and the cause, and with names escaped.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(Location, Option<u64>, ErrorKind)>);

/// Why a file or an entry cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It is sound, and has code for other devices only.
    #[error("{0}")]
    NoMatch(Box<NoMatch>),
    /// It is LLVM bitcode, as `-fgpu-rdc` and `-fopenmp` objects hold.
    #[error("LLVM bitcode: the device code is not linked yet")]
    Bitcode,
    /// It is a code object of a version that the spec does not have.
    #[error(transparent)]
    Version(VersionError),
    /// It is a library whose device code AMD's kpack has moved to archives beside it, and it was given
    /// as bytes, which have no folder.
    #[error("split by kpack: its device code is in archives beside it, so open it by its path")]
    KpackSplit,
    /// It is a library that kpack has split, and for this reason none of its archives was found.
    #[error("split by kpack, and its device package is missing: {0}")]
    NoDevicePackage(String),
    /// It is compressed by this program, whose format this crate does not read.
    #[error("compressed with {0}: unpack it first")]
    Compressed(&'static str),
    /// It is in the format of this name, and this crate's Cargo feature of the same name is off.
    #[error("packed with {0}: unpack it first, or build amdgpu-abi-loader with its `{0}` feature")]
    NeedsFeature(&'static str),
    /// It is sound, but not an AMD HSA code object.
    #[error("{0}, not an AMD HSA code object")]
    Foreign(&'static str),
    /// Its container labels it for a device that is not AMD's.
    #[error("code for another vendor's device")]
    OtherVendor,
    /// It is a host file or an archive with no device code.
    #[error("holds no AMDGPU code")]
    NoCode,
    /// It is in no format that this crate knows, and has no device code among its data.
    #[error(
        "not a code object, bundle, archive or host file, and no AMDGPU code is among its data"
    )]
    Unrecognised,
    /// It breaks its format in this way.
    #[error("{0}")]
    Malformed(String),
    /// It is past one of the [`limits`](crate::limits).
    #[error("{0}")]
    Limit(String),
    /// It is a compressed bundle that does not expand to what was compressed.
    #[error(
        "the hash of the decompressed bundle is not the one in its header, so its code is corrupt"
    )]
    WrongHash,
    /// There was no memory for this many more bytes.
    #[error("out of memory for {0} more bytes")]
    OutOfMemory(usize),
    /// The system could not read it.
    #[error("{1}")]
    Io(io::ErrorKind, String),
}

impl ErrorKind {
    /// Whether it only says that a file has no device code, as most files of a folder have none.
    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::NoCode | Self::Unrecognised)
    }

    /// Whether the entry may well be sound, and is only not something that this crate can launch.
    pub fn is_unsupported(&self) -> bool {
        use ErrorKind::*;
        matches!(self, Bitcode | Version(_) | Foreign(_) | OtherVendor) || self.is_unopened()
    }

    /// Whether the file could not be looked into, and so may have any code.
    pub(crate) fn is_unopened(&self) -> bool {
        use ErrorKind::*;
        matches!(self, Compressed(_) | KpackSplit | NeedsFeature(_) | NoDevicePackage(_))
    }
}

impl Error {
    #[cold]
    pub(crate) fn malformed(offset: usize, cause: impl fmt::Display) -> Self {
        let kind = ErrorKind::Malformed(cause.to_string());
        Self(Box::new((Location::default(), Some(offset as u64), kind)))
    }

    /// For a header or a table at `offset` that is not all there.
    pub(crate) fn cut_short(offset: u64, cause: object::Error) -> Self {
        Self::malformed(offset as usize, format_args!("{cause}: is it cut short?"))
    }

    /// The same error, with its offset counted from `start`.
    pub(crate) fn after(mut self, start: usize) -> Self {
        self.0.1 = self.0.1.map(|offset| offset.saturating_sub(start as u64));
        self
    }

    /// Whether the reading failed, as opposed to the bytes being at fault.
    pub(crate) fn is_of_reading(&self) -> bool {
        matches!(self.kind(), ErrorKind::Limit(_) | ErrorKind::OutOfMemory(_) | ErrorKind::Io(..))
    }

    pub(crate) fn within(mut self, location: &Location) -> Self {
        self.0.0 = location.clone();
        self
    }

    /// The file, and the containers around the entry at fault.
    pub fn location(&self) -> &Location {
        &self.0.0
    }

    /// Where the fault is, in bytes from the start of that entry.
    pub fn offset(&self) -> Option<u64> {
        self.0.1
    }

    /// What the fault is.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.2
    }

    /// Whether the entry is SPIR-V for AMD GPUs, which HIP compiles for a device that has no other code.
    pub fn is_amd_spirv(&self) -> bool {
        *self.kind() == ErrorKind::Foreign("SPIR-V")
            && self.location().label().is_some_and(|id| id.ends_with("amdgcnspirv"))
    }

    /// What the file was built for, if it is sound and has code for other devices only.
    pub fn no_match(&self) -> Option<&NoMatch> {
        if let ErrorKind::NoMatch(no_match) = self.kind() { Some(no_match) } else { None }
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((Location::default(), None, kind)))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Io(error.kind(), error.to_string()).into()
    }
}

/// Makes room in `items` for `more`, whose number a file decides.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), Error> {
    items.try_reserve(more).map_err(|_| {
        ErrorKind::OutOfMemory(more.max(items.len()).saturating_mul(size_of::<T>())).into()
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location().write_file(f)?;
        if !self.location().is_whole_file() {
            write!(f, "{}: ", self.location())?;
        }
        if let Some(offset) = self.offset() {
            write!(f, "at offset {offset:#x}: ")?;
        }
        self.kind().fmt(f)
    }
}

impl std::error::Error for Error {}
