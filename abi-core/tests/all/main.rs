//! Most of the tests, as one program, which builds in a fraction of the time of one for each file.

#[path = "../common/mod.rs"]
mod common;

mod compiler;
mod descriptor;
mod division;
mod header;
mod launch;
mod lds;
mod limits;
mod occupancy;
mod whole_launch;
