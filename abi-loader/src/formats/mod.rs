//! From a file to the code objects in it, through containers in any nesting.
//!
//! Each format's file has its headers and an iterator over its entries, and knows nothing of the
//! others. `open` turns those entries into [`Part`]s.

pub mod archive;
pub mod bundle;
pub mod compressed;
pub mod elf;
pub mod expand;
pub mod format;
pub mod host;
pub mod kpack;
pub mod msgpack;
pub mod offload;
pub mod scan;
pub mod sequence;
pub mod zip;

use std::ops::Range;

pub use bundle::MAGIC as BUNDLE_MAGIC;
pub use zip::Zip;

use crate::Error;
use crate::budget::{self, Budget};
use crate::location::MAX_NAME;

/// An entry of a container, as its header gives it.
pub struct Entry {
    pub name: Vec<u8>,
    /// An error here concerns this entry alone.
    pub range: Result<Range<usize>, Error>,
}

impl Entry {
    fn new(name: &[u8], range: Result<Range<usize>, Error>) -> Self {
        Self { name: name[..name.len().min(MAX_NAME)].to_vec(), range }
    }
}
