//! One code object: its metadata, its symbols and its kernels.

pub mod argument;
pub mod code_object;
pub mod descriptor;
pub mod dump;
pub mod kernel;
pub mod metadata;
pub mod shared;
pub mod symbols;
