//! The types that every spec has, over the tables that the macro generates.
//!
//! `define_abi!` also splices this folder and `fixed_launch` into a user's crate. So code here uses only
//! `core` and `super`, and its docs hold no examples, which would run as the user's tests.

mod bits;
mod kind;
mod kind_set;
mod processor;
mod record;
mod version;

pub use self::{bits::*, kind::*, kind_set::*, processor::*, record::*, version::*};
use super::{CodeObjectVersion, HiddenKind, spec_tables};
