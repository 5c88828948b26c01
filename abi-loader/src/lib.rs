#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod argument;
mod binary;
mod bytes;
mod check;
mod code_object;
mod container;
mod descriptor;
mod dump;
mod elf;
mod error;
mod kernel;
mod location;
mod metadata;
mod module;
mod options;
pub mod printf;
mod select;
mod shared;
mod source;
mod symbols;
mod target;

pub use amdgpu_abi;
pub use argument::Argument;
pub use binary::Binary;
pub use check::{Finding, Flaw};
pub use code_object::CodeObject;
pub use container::{ArchiveEntry, Contents, Image, ParsedImage, Part, walk};
pub use descriptor::{Descriptor, DescriptorError};
pub use dump::{Decoded, DumpError, Inconsistency};
pub use error::{Error, ErrorKind};
pub use kernel::{Kernel, KernelError, KernelKind, Registers};
pub use location::Location;
pub use metadata::MetadataValue;
pub use module::{LookupError, Module, ModuleKernel, OpenError, Twin};
pub use options::{Options, limits};
pub use select::{Choice, Coverage, MissingUnit, NoMatch, Sighting};
pub use target::{BadTargetId, Mismatch, Setting, Target};
