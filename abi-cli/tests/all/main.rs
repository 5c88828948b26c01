//! The command as people run it.

mod cli;
#[path = "../../../abi-loader/tests/common/mod.rs"]
mod common;
mod dumps;
mod files;
mod installs;
mod kernarg;
mod shell;
mod table;
mod variables;
