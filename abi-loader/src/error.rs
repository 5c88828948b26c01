//! What is wrong with a file, and where.

use std::fmt;

use amdgpu_abi::VersionError;

use crate::Location;

/// A file, or one entry of it, that cannot be read. Names in it are displayed escaped.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(Location, Option<u64>, ErrorKind)>);

/// Why a file or an entry cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It is LLVM bitcode, as `-fgpu-rdc` and `-fopenmp` objects hold.
    #[error("LLVM bitcode: the device code is not linked yet")]
    Bitcode,
    /// It is a code object of a version that the spec does not have.
    #[error(transparent)]
    Version(VersionError),
    /// It is a library whose device code AMD's kpack has moved elsewhere.
    #[error("split by kpack: its device code is in the archives that .rocm_kpack_ref names")]
    KpackSplit,
    /// It is sound, but not an AMD HSA code object.
    #[error("{0}, not an AMD HSA code object")]
    Foreign(&'static str),
    /// It is a host file or an archive with no device code.
    #[error("holds no AMDGPU code")]
    NoCode,
    /// It is in no format that this crate reads.
    #[error("not a code object, offload bundle, offload binary, archive, or host ELF or PE file")]
    Unrecognised,
    /// It breaks its format in this way.
    #[error("{0}")]
    Malformed(String),
    /// It is past one of the [`limits`](crate::limits).
    #[error("{0}")]
    Limit(String),
}

impl ErrorKind {
    /// Whether the entry may well be sound, and is only not something that this crate can launch.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Bitcode | Self::Version(_) | Self::KpackSplit | Self::Foreign(_))
    }
}

impl Error {
    #[cold]
    pub(crate) fn malformed(offset: usize, cause: impl fmt::Display) -> Self {
        Self::at(offset, ErrorKind::Malformed(cause.to_string()))
    }

    #[cold]
    pub(crate) fn at(offset: usize, kind: ErrorKind) -> Self {
        Self(Box::new((Location::default(), Some(offset as u64), kind)))
    }

    pub(crate) fn within(mut self, location: &Location) -> Self {
        self.0.0 = location.clone();
        self
    }

    /// The containers around the entry at fault.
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
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new((Location::default(), None, kind)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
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

/// Makes `Debug` print the message, since that is what `?` in `main` and `unwrap` show.
macro_rules! debug_as_display {
    ($($error:ty),+) => {$(
        impl fmt::Debug for $error {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )+};
}
debug_as_display!(Error, crate::BadTargetId, crate::KernelError, crate::NoMatch);
