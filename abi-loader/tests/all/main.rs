//! Most of the tests, as one program, which builds in a fraction of the time of one for each file.

#[path = "../common/mod.rs"]
mod common;

mod bad_input;
mod check;
mod containers;
mod finding;
mod hostcall;
mod kernels;
mod load;
mod module;
mod opening;
#[cfg(feature = "packages")]
mod packages;
mod printf;
mod printf_numbers;
mod same_name;
