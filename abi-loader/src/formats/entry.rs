//! What the formats' tables give.

use std::ops::Range;

use crate::error::Error;
use crate::location::MAX_NAME;

/// An entry of a container, as its header gives it.
pub struct Entry {
    pub name: Vec<u8>,
    /// An error here concerns this entry alone.
    pub range: Result<Range<usize>, Error>,
}

impl Entry {
    pub fn new(name: &[u8], range: Result<Range<usize>, Error>) -> Self {
        Self { name: name[..name.len().min(MAX_NAME)].to_vec(), range }
    }
}
