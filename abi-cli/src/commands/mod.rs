//! The command line's grammar. Each command's own options are in its module.

pub mod check;
pub mod decode;
pub mod diff;
pub mod extract;
pub mod generate;
pub mod inspect;
pub mod kernarg;
pub mod kernels;
pub mod layout;
pub mod lds;
pub mod printf;

use clap::{Parser, Subcommand};

/// The implicit ("hidden") arguments of AMD GPU kernels: their layout, and what real files declare.
#[derive(Parser)]
#[command(
    name = "amdgpu-abi",
    version,
    after_help = "Examples:
  amdgpu-abi inspect libfoo.so
  amdgpu-abi check --target gfx942 --target gfx1100 foo.whl
  amdgpu-abi kernels --sort spills libfoo.so
  amdgpu-abi diff old.whl new.whl
  amdgpu-abi extract --target gfx942 --out code libfoo.so
  amdgpu-abi layout --cov 5 --at 80
  amdgpu-abi kernarg k.co --kernel saxpy --blocks 4 --group 256

Exit status: 0 fine, 1 a fault found or a launch refused, 2 bad usage or unreadable input."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print a file that is generated from the spec
    Generate(generate::Args),
    /// Show a version's block byte by byte, or what is at one offset
    Layout(layout::Args),
    /// Summarise the code objects in files, or detail their kernels
    Inspect(inspect::Args),
    /// List each kernel with its registers, spills, memory, occupancy and needs
    Kernels(kernels::Args),
    /// Say why code will not load or launch, and fail if a device has no code
    Check(check::Args),
    /// Compare the kernels of two builds, and fail if they got worse
    Diff(diff::Args),
    /// Write the code objects in files as plain ELF files
    Extract(extract::Args),
    /// Make the kernarg segment for a launch
    Kernarg(Box<kernarg::Args>),
    /// Read a dump of a kernarg segment, and point out what is inconsistent
    Decode(decode::Args),
    /// Print the text in a dump of a printf buffer
    Printf(printf::Args),
    /// Lay out each kernel's LDS frame
    Lds(lds::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(amdgpu-abi completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
