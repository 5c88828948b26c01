//! Why a module does not give a kernel.

use super::candidate::Candidate;
use crate::target::{Target, list};

/// How many kernels of one name an error displays.
const SHOWN: usize = 8;

/// Why a module gives no kernel for a name.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LookupError {
    /// No code object has it.
    #[error("no kernel {name:?}{}", match (mangled, is_whole) {
        (Some(mangled), _) => format!("; a C++ kernel goes by its mangled name, such as {mangled:?}"),
        (None, true) => String::new(),
        (None, false) => ", unless it is in code that is not linked, not supported or not installed".into(),
    })]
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
    #[error("kernel {name:?} has no code for {device}; it was built for {}", list(targets))]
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
    #[error("{name:?} is ambiguous: {} kernels have that name, and they differ{}", choices.len(), listed(choices))]
    #[non_exhaustive]
    Ambiguous {
        /// The name.
        name: String,
        /// Each of them, in the order of [`Module::kernels_named`](crate::Module::kernels_named).
        choices: Vec<Candidate>,
    },
}

fn listed(choices: &[Candidate]) -> String {
    choices.iter().take(SHOWN).map(|choice| format!("\n  {choice}")).collect()
}
