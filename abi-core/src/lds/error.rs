//! Why a module's LDS cannot be laid out.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use super::input::MAX_ENTRIES;

/// How many calls at each end of a chain an error displays.
const ENDS_SHOWN: usize = 4;

/// A module whose LDS cannot be laid out. Names are displayed with control characters escaped.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Two variables have this name.
    DuplicateVariable(String),
    /// Two functions have this name.
    DuplicateFunction(String),
    /// A variable's alignment is not a power of two.
    BadAlignment {
        /// The variable.
        variable: String,
        /// Its alignment.
        align: u32,
    },
    /// A function uses a variable that the module lacks.
    UnknownVariable {
        /// The function.
        function: String,
        /// The name that it uses.
        variable: String,
    },
    /// A function calls one that the module lacks.
    UnknownFunction {
        /// The caller.
        function: String,
        /// The name that it calls.
        callee: String,
    },
    /// A function calls a kernel.
    CallsKernel {
        /// The caller.
        function: String,
        /// The kernel.
        kernel: String,
    },
    /// A kernel's frame is over the limit.
    FrameTooLarge {
        /// The kernel.
        kernel: String,
        /// The frame's size.
        size: u64,
        /// The limit.
        limit: u32,
        /// Its largest variables, largest first.
        largest: Vec<Reached>,
    },
    /// The frames or the table would have more than [`MAX_ENTRIES`].
    TooManyEntries,
}

/// A variable, and how a kernel comes to reach it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reached {
    /// The variable.
    pub variable: String,
    /// Its size.
    pub size: u32,
    /// A shortest chain of calls from the kernel to a function that uses it. A call through a
    /// pointer is a step named `(indirect call)`.
    pub path: Vec<String>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DuplicateVariable(name) => write!(f, "duplicate variable {name:?}"),
            Self::DuplicateFunction(name) => write!(f, "duplicate function {name:?}"),
            Self::BadAlignment { variable, align } => {
                write!(f, "variable {variable:?}: alignment {align} is not a power of two")
            }
            Self::UnknownVariable { function, variable } => {
                write!(f, "function {function:?} uses the unknown variable {variable:?}")
            }
            Self::UnknownFunction { function, callee } => {
                write!(f, "function {function:?} calls the unknown function {callee:?}")
            }
            Self::CallsKernel { function, kernel } => {
                write!(f, "function {function:?} calls {kernel:?}, but a kernel cannot be called")
            }
            Self::FrameTooLarge { kernel, size, limit, largest } => {
                write!(
                    f,
                    "kernel {kernel:?} needs {size} bytes of LDS, over the limit of {limit}"
                )?;
                largest.iter().try_for_each(|reached| write!(f, "\n  {reached}"))
            }
            Self::TooManyEntries => {
                write!(f, "the frames or the table would pass the limit of {MAX_ENTRIES} entries")
            }
        }
    }
}

impl fmt::Display for Reached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} has {} bytes and is reached by", self.variable, self.size)?;
        let hidden = self.path.len().saturating_sub(2 * ENDS_SHOWN);
        self.path.iter().enumerate().try_for_each(|(step, name)| match step {
            ENDS_SHOWN if hidden > 0 => write!(f, " -> ({hidden} more)"),
            _ if (ENDS_SHOWN..ENDS_SHOWN + hidden).contains(&step) => Ok(()),
            _ => write!(f, "{} {}", if step == 0 { "" } else { " ->" }, name.escape_debug()),
        })
    }
}

impl core::error::Error for Error {}
