#![doc = include_str!("../README.md")]
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod compiler;
mod kernel;
mod kind_set;
#[cfg(feature = "alloc")]
pub mod lds;
mod plan;

pub use amdgpu_abi_derive::define_abi;
pub use kernel::{Arg, ArgKind, KernelInfo};
pub use kind_set::KindSet;
pub use plan::{FillError, KindName, Plan, PlanError};

define_abi!();
