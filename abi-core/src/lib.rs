#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A [`Plan`] is made once for each kernel, from its [`KernelInfo`] and your [`Services`]. Each
//! [launch](Plan::launch) gives it a [`Dispatch`], [`Arguments`] and a [`Submission`], and gets a [`Packet`].
//! The structs are in [`v4`], [`v5`], [`packet`] and [`kernel_descriptor`]. [`Occupancy`] says how many
//! wavefronts run at once, [`compiler`] has a compiler's rules, and [`define_abi!`] takes your own spec.
#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;

pub mod compiler;
mod fixed_code;
mod fixed_launch;
mod kernel;
#[cfg(feature = "alloc")]
pub mod lds;
mod occupancy;
mod plan;

pub use amdgpu_abi_derive::{ByValue, define_abi};
pub use fixed_code::*;
pub use fixed_launch::*;
pub use kernel::{Arg, ArgKind, KernelInfo};
pub use occupancy::{Limiter, NextWave, Occupancy};
pub use plan::{ArgValue, Arguments, ByValue, InPlace, IntoValue, Local, Packed, Pointers};
pub use plan::{ExplicitArg, FillError, KindName, Packet, Plan, PlanError, Signature};

amdgpu_abi_derive::built_in_tables!();
