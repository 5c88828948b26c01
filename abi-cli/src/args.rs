//! The command line's grammar. Each command's own options are in its module.

use clap::{Parser, Subcommand};

use crate::commands::{check, decode, generate, inspect, kernarg, layout, lds};

/// The implicit ("hidden") arguments of AMD GPU kernels: their layout, and what real files declare.
#[derive(Parser)]
#[command(
    name = "amdgpu-abi",
    version,
    after_help = "Examples:
  amdgpu-abi inspect libfoo.so
  amdgpu-abi check libfoo.so kernels.co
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
    /// Find kernels that cannot be launched right, and those that are odd
    Check(check::Args),
    /// Make the kernarg segment for a launch
    Kernarg(Box<kernarg::Args>),
    /// Read a dump of a kernarg segment, and point out what is inconsistent
    Decode(decode::Args),
    /// Lay out each kernel's LDS frame
    Lds(lds::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(amdgpu-abi completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// A number in decimal, or in hexadecimal after `0x`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let text = text.trim();
    let parsed = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => text.parse(),
    };
    let value = parsed.map_err(|cause| format!("{text:?} is not a number: {cause}"))?;
    value.try_into().map_err(|_| format!("{value} does not fit {} bits", 8 * size_of::<T>()))
}
