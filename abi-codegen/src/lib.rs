#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod c;
mod def;
mod expr;
mod fingerprint;
#[cfg(feature = "files")]
mod json;
mod markdown;
mod rust;
mod svg;
mod text;
mod words;

pub use c::c_header;
pub use def::def_table;
pub use fingerprint::fingerprint;
#[cfg(feature = "files")]
pub use json::json;
pub use markdown::markdown;
#[cfg(feature = "files")]
pub use rust::rust_source;
pub use rust::rust_tokens;
pub use svg::svg;
