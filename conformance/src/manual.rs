//! Compiles and runs the Rust in the manual as doc tests.

#[cfg(doctest)]
#[doc = concat!(
    include_str!("../../README.md"),
    include_str!("../../docs/runtimes.md"),
    include_str!("../../docs/files.md"),
    include_str!("../../docs/compilers.md"),
)]
struct Manual;
