//! What a runtime does for kernels while they run: printing, and memory for `malloc`.

mod conversion;
mod number;
pub mod printf;
