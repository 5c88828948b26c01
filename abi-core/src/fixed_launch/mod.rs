//! The types that every spec with a `launch` section has. The note in `fixed_code` holds here too.

mod dispatch;
mod divide;
mod error;
mod quantity;
mod services;

pub(crate) use self::divide::*;
pub use self::{dispatch::*, error::*, quantity::*, services::*};
use super::{
    CServices, CodeObjectVersion, HiddenKind, Inputs, KernelProperties, KindSet, LaunchError,
    spec_launch,
};
