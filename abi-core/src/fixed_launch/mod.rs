//! The types that every spec with a `launch` section has. The note in `fixed_code` holds here too.

mod axis;
mod dispatch;
mod error;
mod groups;
mod quantity;
mod services;

pub use self::{axis::*, dispatch::*, quantity::*, services::*};
pub(crate) use self::{error::*, groups::*};
use super::{
    CServices, CodeObjectVersion, HiddenKind, Inputs, KernelProperties, KindSet, LaunchError,
    spec_launch,
};
