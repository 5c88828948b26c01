//! Where bytes come from: memory, a file, or the files beside one.

mod buffer;
mod data;
mod window;

pub use buffer::{Bytes, Pool};
pub use data::Data;
pub use window::Window;
