//! A file as a tree of containers.

mod home;
mod open;
pub mod part;
mod split;

pub use home::Home;
