#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A [`Module`] holds a file's code for one [`Target`], and gives each [`Kernel`] and [`CodeObject`].
//! [`Options`] say how to read the file, and an [`Error`] why it did not open. A [`Walk`] lists files for a
//! tool. While kernels run, [`hostcall`], [`heap`] and [`printf`] serve them.
#![forbid(unsafe_code)]

mod budget;
mod bytes;
mod check;
mod error;
mod file;
mod formats;
mod image;
mod io;
pub mod limits;
mod location;
mod module;
mod no_match;
mod object;
mod options;
mod select;
mod services;
mod target;
mod tree;
mod walk;

pub use amdgpu_abi;
pub use check::{Finding, Flaw};
pub use error::{Error, ErrorKind};
pub use file::File;
pub use formats::msgpack::MetadataValue;
pub use image::{Image, ParsedImage};
pub use location::Location;
pub use module::{Candidate, LookupError, Module, ModuleKernel};
pub use no_match::NoMatch;
pub use options::Options;
pub use select::{Coverage, MissingUnit};
pub use services::{heap, hostcall, printf};
pub use target::{BadTargetId, Mismatch, Setting, Target};
pub use tree::Threads;
pub use walk::{Listing, Step, Walk};

pub use crate::object::argument::Argument;
pub use crate::object::code_object::CodeObject;
pub use crate::object::descriptor::{Descriptor, DescriptorError};
pub use crate::object::dump::{Decoded, DumpError, Inconsistency};
pub use crate::object::kernel::{Kernel, KernelError, KernelKind, Registers};
pub use crate::object::layout::LoadError;
pub use crate::object::resources::Resources;
pub use crate::object::variable::{Variable, VariableError};

/// Makes `Debug` print the message, since that is what `?` in `main` and `unwrap` show.
macro_rules! debug_as_display {
    ($($error:ty),+) => {$(
        impl std::fmt::Debug for $error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    )+};
}
debug_as_display!(
    Error,
    BadTargetId,
    KernelError,
    LoadError,
    LookupError,
    VariableError,
    printf::PrintfError
);
