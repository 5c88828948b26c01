//! MessagePack, which the metadata and kpack's tables are written in.

mod entries;
pub mod reader;

pub use entries::{MetadataValue, entries, map_of};
