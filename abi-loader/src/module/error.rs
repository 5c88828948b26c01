//! Why a module does not give a kernel.

use std::fmt;

use super::candidate::Candidate;
use crate::target::Target;

/// How many kernels of one name an error displays.
const SHOWN: usize = 8;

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
