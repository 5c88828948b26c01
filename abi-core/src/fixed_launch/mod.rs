//! The types that every spec with a `launch` section has. The note in `fixed_code` holds here too.

mod axis;
mod dispatch;
mod divide;
mod error;
mod quantity;
mod services;

pub use self::{axis::*, dispatch::*, quantity::*, services::*};
pub(crate) use self::{divide::*, error::*};
use super::{
    CServices, CodeObjectVersion, HiddenKind, Inputs, KernelProperties, KindSet, LaunchError,
    spec_launch,
};
