#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod c;
mod def;
#[cfg(feature = "files")]
mod json;
mod markdown;
mod rust;
mod svg;
mod text;

pub use c::{HeaderPart, c_header, c_header_parts, c_properties, fingerprint};
pub use def::def_table;
#[cfg(feature = "files")]
pub use json::json;
pub use markdown::markdown;
#[cfg(feature = "files")]
pub use rust::{rust_snapshot, rust_source};
pub use rust::{rust_tables, rust_tokens};
pub use svg::svg;
