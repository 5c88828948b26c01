//! Why a module does not open, and why it does not give a kernel.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::module::candidate::Candidate;
use crate::{Error, NoMatch, Target};

/// How many kernels of one name an error displays.
const SHOWN: usize = 8;

/// A file that gives no [`Module`](crate::Module).
#[derive(Clone, PartialEq, Eq)]
pub struct OpenError {
    path: Option<PathBuf>,
    cause: Result<Box<NoMatch>, Error>,
}

impl OpenError {
    /// The same error, with `path` at the start of its message.
    #[must_use]
    pub fn in_file(self, path: &Path) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    /// What is wrong with the file, unless that is only that it was built for other devices.
    pub fn unreadable(&self) -> Option<&Error> {
        self.cause.as_ref().err()
    }

    /// What the file was built for, if it is sound and has code for other devices only.
    pub fn no_match(&self) -> Option<&NoMatch> {
        self.cause.as_deref().ok()
    }
}

impl From<Error> for OpenError {
    fn from(error: Error) -> Self {
        Self { path: None, cause: Err(error) }
    }
}

impl From<NoMatch> for OpenError {
    fn from(no_match: NoMatch) -> Self {
        no_match
            .only_error()
            .cloned()
            .map_or_else(|| Self { path: None, cause: Ok(no_match.into()) }, Self::from)
    }
}

impl fmt::Display for OpenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = self.path.as_ref().map(|path| format!("{}: ", path.display()));
        for c in start.unwrap_or_default().chars() {
            if c.is_control() { c.escape_debug().fmt(f) } else { c.fmt(f) }?;
        }
        match &self.cause {
            Ok(no_match) => no_match.fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for OpenError {}

/// Why a module gives no kernel for a name.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum LookupError {
    /// No code object has it.
    #[non_exhaustive]
    NotFound {
        /// The name.
        name: String,
        /// Whether all the file's kernels are known. Those of bitcode, for example, are not.
        is_whole: bool,
        /// The mangled name of a C++ kernel that has this name in the source.
        mangled: Option<String>,
    },
    /// Its translation unit has no code for the device.
    #[non_exhaustive]
    OtherTargets {
        /// The name.
        name: String,
        /// The device.
        device: Target,
        /// The targets that have it.
        targets: Vec<Target>,
    },
    /// Several translation units have different kernels of this name.
    #[non_exhaustive]
    Ambiguous {
        /// The name.
        name: String,
        /// Each of them, in the order of [`Module::kernels_named`](crate::Module::kernels_named).
        choices: Vec<Candidate>,
    },
}

impl fmt::Display for LookupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound { name, mangled: Some(mangled), .. } => {
                write!(
                    f,
                    "no kernel {name:?}; a C++ kernel goes by its mangled name, such as {mangled:?}"
                )
            }
            Self::NotFound { name, is_whole: true, .. } => write!(f, "no kernel {name:?}"),
            Self::NotFound { name, .. } => {
                write!(
                    f,
                    "no kernel {name:?}, unless it is in code that is not linked, not supported or not installed"
                )
            }
            Self::OtherTargets { name, device, targets } => {
                write!(
                    f,
                    "kernel {name:?} has no code for {device}; it was built for {}",
                    crate::target::list(targets)
                )
            }
            Self::Ambiguous { name, choices } => {
                write!(
                    f,
                    "{name:?} is ambiguous: {} kernels have that name, and they differ",
                    choices.len()
                )?;
                choices.iter().take(SHOWN).try_for_each(|choice| write!(f, "\n  {choice}"))
            }
        }
    }
}

impl std::error::Error for LookupError {}
