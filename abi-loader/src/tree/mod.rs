//! A file as a tree of parts, and the one walk over it.
//!
//! Each file in `formats` has its headers and an iterator over its entries. `open` and `files` turn
//! those entries into parts, and `traverse` opens parts until only code objects and errors are left.

mod files;
mod open;
mod origin;
mod part;
mod split;
mod traverse;

pub use part::Part;
pub use traverse::{Event, Threads, Traversal};
