//! Choosing a file's code for one device.

mod choice;
mod coverage;
mod gather;
mod no_match;
mod sighting;

pub use choice::Choice;
pub use coverage::{Coverage, MissingUnit};
pub(crate) use gather::Gathered;
pub use no_match::NoMatch;
pub use sighting::Sighting;
