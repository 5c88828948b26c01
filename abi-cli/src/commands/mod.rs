//! One module for each command: its options, and what it prints.

pub mod check;
pub mod decode;
pub mod extract;
pub mod generate;
pub mod inspect;
pub mod kernarg;
pub mod kernels;
pub mod layout;
pub mod lds;
pub mod printf;
