#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! Each function takes a [`Model`](amdgpu_abi_spec::Model). [`c_header`], [`c_header_parts`] and [`def_table`]
//! print C, [`rust_tokens`] Rust, [`python()`] Python, and [`markdown()`] and [`svg()`] the layout reference.
#![forbid(unsafe_code)]

mod c;
mod def;
#[cfg(feature = "files")]
mod json;
mod markdown;
mod python;
mod rust;
mod svg;
mod text;

pub use c::{HeaderPart, c_header, c_header_parts, c_properties, fingerprint};
pub use def::def_table;
#[cfg(feature = "files")]
pub use json::json;
pub use markdown::markdown;
pub use python::python;
#[cfg(feature = "files")]
pub use rust::{rust_snapshot, rust_source};
pub use rust::{rust_tables, rust_tokens};
pub use svg::svg;
