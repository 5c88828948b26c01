//! x
#![no_std]
amdgpu_abi_derive::define_abi!();
