#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A launch takes [`amdgpu_module_open`], [`amdgpu_module_find_kernel`], [`amdgpu_plan_create`] and
//! [`amdgpu_plan_launch`]. Each returns a [`Status`], and [`amdgpu_loader_last_error`] says why one failed.
//! [`amdgpu_hostcall_create`] makes a server for kernels that print or allocate.

mod boundary;
mod check;
mod dispatch;
mod heap;
mod hostcall;
mod kernel;
mod launch;
mod load;
mod metadata;
mod module;
mod object;
mod occupancy;
mod open;
mod plan;
mod printf;
mod threads;

pub use boundary::{Status, Text, amdgpu_loader_last_error, amdgpu_loader_status_text};
pub use check::*;
pub use dispatch::*;
pub use heap::*;
pub use hostcall::*;
pub use kernel::*;
pub use launch::*;
pub use load::*;
pub use metadata::*;
pub use module::*;
pub use object::*;
pub use occupancy::*;
pub use open::*;
pub use plan::*;
pub use printf::*;
pub use threads::{Job, ThreadsCallback};

/// The version of this header: major * 1000000 + minor * 1000 + patch.
pub const AMDGPU_LOADER_VERSION: u32 = 3000;

/// The version of the library, in the form of `AMDGPU_LOADER_VERSION`. The two fit together if they
/// are equal when divided by 1000.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_loader_version() -> u32 {
    AMDGPU_LOADER_VERSION
}

/// The `AMDGPU_SPEC_FINGERPRINT` that the library was built with. It must be the header's.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_loader_spec_fingerprint() -> u32 {
    amdgpu_abi::FINGERPRINT
}
