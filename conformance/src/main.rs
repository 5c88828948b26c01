//! What `cargo xtask verify` and `cargo xtask bench` run.
//!
//! What a compiler emitted is always read from its assembly or from llvm-readelf, never through our
//! own loader.

mod bench;
mod ir;
mod lds_module;
mod metadata;
mod tools;
mod verify;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Hold the spec, the header and the crates against real compilers
    Verify(verify::Args),
    /// Time the crates against their peers
    Bench(bench::Args),
    /// A baseline that the benchmarks start as a program
    #[command(hide = true)]
    Decompress { file: std::path::PathBuf },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Verify(args) => verify::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Decompress { file } => bench::decompress(&file),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
