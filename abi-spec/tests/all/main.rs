//! Reading specs, and comparing them.

mod diff;
mod errors;
mod formats;
