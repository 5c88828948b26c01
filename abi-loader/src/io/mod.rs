//! Where bytes come from: memory, a file, or the files of a folder.

mod buffer;
mod data;
pub mod folder;
mod window;

pub use buffer::{Bytes, Pool};
pub use data::Data;
pub use window::Window;
