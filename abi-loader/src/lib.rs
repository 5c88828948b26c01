#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod binary;
mod bytes;
mod check;
mod code_object;
mod container;
mod dump;
mod elf;
mod error;
mod kernel;
mod location;
mod metadata;
mod target;

pub use amdgpu_abi;
pub use binary::{Binary, NoMatch};
pub use check::{Finding, Flaw};
pub use code_object::CodeObject;
pub use container::{Image, limits, walk};
pub use dump::{Decoded, DumpError, Inconsistency};
pub use error::{Error, ErrorKind};
pub use kernel::{Argument, Kernel, KernelError};
pub use location::Location;
pub use target::{BadTargetId, Mismatch, Setting, Target};
