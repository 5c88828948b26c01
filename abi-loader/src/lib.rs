#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod binary;
mod budget;
mod bytes;
mod check;
mod error;
mod formats;
mod image;
mod io;
mod location;
mod module;
mod object;
mod options;
pub mod printf;
mod select;
mod target;
mod tree;

pub use crate::object::argument::Argument;
pub use crate::object::code_object::CodeObject;
pub use crate::object::descriptor::{Descriptor, DescriptorError};
pub use crate::object::dump::{Decoded, DumpError, Inconsistency};
pub use crate::object::kernel::{Kernel, KernelError, KernelKind, Registers};
pub use amdgpu_abi;
pub use binary::Binary;
pub use check::{Finding, Flaw};
pub use error::{Error, ErrorKind};
pub use formats::msgpack::MetadataValue;
pub use image::{Image, ParsedImage};
pub use location::Location;
pub use module::{Candidate, LookupError, Module, ModuleKernel, OpenError};
pub use options::{Options, limits};
pub use select::{Choice, Coverage, MissingUnit, NoMatch, Sighting};
pub use target::{BadTargetId, Mismatch, Setting, Target};
pub use tree::part::{ArchiveEntry, Contents, Part, walk};
