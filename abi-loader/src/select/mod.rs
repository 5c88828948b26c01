//! Choosing a file's code for a device.

mod build;
mod choice;
mod coverage;
mod place;
mod request;
mod sets;

pub use build::Build;
pub use choice::Choice;
pub use coverage::{Coverage, MissingUnit};
pub use request::Request;
