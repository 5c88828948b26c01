//! What `cargo xtask verify` and `cargo xtask bench` run.
//!
//! What a compiler emitted is always read from its assembly or from llvm-readelf, never through our
//! own loader.

mod bench;
mod ir;
mod lds_module;
mod metadata;
mod stand_in;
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
    /// Open a module, so that a benchmark can measure the memory of that alone
    #[command(hide = true)]
    Open { file: std::path::PathBuf },
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Verify(args) => verify::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Open { file } => bench::open(&file, Default::default(), None),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
