//! From a file to the code objects in it, through containers in any nesting.
//!
//! Each format's file has its headers and an iterator over its entries, and knows nothing of the
//! others. `open` turns those entries into [`Part`]s.

mod archive;
mod budget;
mod bundle;
mod compressed;
mod expand;
mod format;
mod host;
mod image;
mod kpack;
mod offload;
mod open;
mod part;
mod scan;
mod sequence;
mod split;
mod zip;

use std::ops::Range;

pub(crate) use budget::Budget;
pub(crate) use bundle::MAGIC as BUNDLE_MAGIC;
pub(crate) use format::not_a_code_object;
pub use image::{Image, ParsedImage};
pub use part::{ArchiveEntry, Contents, Part, walk};
pub(crate) use zip::Zip;

use crate::Error;
use crate::location::MAX_NAME;

/// An entry of a container, as its header gives it.
pub struct Entry {
    name: Vec<u8>,
    /// An error here concerns this entry alone.
    range: Result<Range<usize>, Error>,
}

impl Entry {
    fn new(name: &[u8], range: Result<Range<usize>, Error>) -> Self {
        Self { name: name[..name.len().min(MAX_NAME)].to_vec(), range }
    }
}
