//! What a runtime does for kernels while they run: printing, and memory for `malloc`.

mod conversion;
mod digits;
mod error;
pub mod heap;
pub mod hostcall;
mod number;
pub mod printf;
