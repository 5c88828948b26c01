//! `cargo xtask`: the project's own chores.

mod codegen;
mod diff;
mod files;
mod fixtures;
mod install;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use amdgpu_abi_spec::Model;
use anyhow::{Context, Result};
use clap::Parser;
use xshell::{Shell, cmd};

const SPEC: &str = "abi-spec/spec/amdgpu.yaml";

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Rewrite every generated file that is out of date
    Codegen {
        /// Change nothing; show the differences and fail if there are any
        #[arg(long)]
        check: bool,
    },
    /// List the spec's changes since a git revision, and fail on a breaking one
    Diff {
        /// The revision
        #[arg(default_value = "HEAD")]
        rev: String,
    },
    /// Hold the spec, the header and the crates against real compilers
    #[command(disable_help_flag = true)]
    Verify(Forwarded),
    /// Time the crates against their peers
    #[command(disable_help_flag = true)]
    Bench(Forwarded),
    /// Rebuild the loader's test fixtures from xtask/fixtures
    Fixtures,
    /// Install the headers, the libraries, the command, and CMake and pkg-config files
    Install {
        /// Where to; DESTDIR goes before it if that is set
        #[arg(long, default_value = "/usr/local")]
        prefix: PathBuf,
    },
}

#[derive(clap::Args)]
struct Forwarded {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    args: Vec<OsString>,
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Whether the task passed. An error means that it could not be done.
fn run(task: Task) -> Result<bool> {
    // Read at run time, since a target folder that checkouts share could hold another's build.
    let manifest = std::env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?;
    let root = Path::new(&manifest).parent().context("xtask is not in a workspace")?;
    let sh = Shell::new()?;
    let model = || Model::read(&root.join(SPEC));
    let conformance = |task: &str, Forwarded { args }| {
        model()?;
        let manifest = root.join("Cargo.toml");
        let release = (task == "bench").then_some("--release");
        let command = cmd!(
            sh,
            "{CARGO} run --quiet {release...} --manifest-path {manifest} --bin conformance"
        );
        let status = std::process::Command::from(command).args(["--", task]).args(args).status()?;
        // With an exit code it has said why it failed, and with a signal it has not.
        status.code().with_context(|| format!("{task} ended with {status}")).map(|code| code == 0)
    };
    match task {
        Task::Codegen { check } => codegen::run(root, &model()?, check),
        Task::Diff { rev } => diff::run(root, &model()?, &rev),
        Task::Verify(args) => conformance("verify", args),
        Task::Bench(args) => conformance("bench", args),
        Task::Fixtures => fixtures::run(root).map(|()| true),
        Task::Install { prefix } => {
            install::run(root, &std::path::absolute(prefix)?).map(|()| true)
        }
    }
}

const CARGO: &str = env!("CARGO");
