//! One file for each format: its headers, and an iterator over its entries.

pub mod archive;
pub mod bundle;
pub mod compressed;
pub mod elf;
pub mod entry;
pub mod expand;
pub mod format;
pub mod host;
pub mod kpack;
pub mod marker;
pub mod msgpack;
pub mod offload;
pub mod package;
pub mod scan;
pub mod script;
pub mod sequence;
pub mod stream;
#[cfg(feature = "tar")]
pub mod tar;
#[cfg(feature = "tar")]
pub mod tarball;
pub mod zip;
