//! The command line's grammar. Each command's own options are in its module.

use amdgpu_abi::{HiddenKind, KindSet};
use clap::{Parser, Subcommand};

use crate::commands::{
    check, decode, extract, generate, inspect, kernarg, kernels, layout, lds, printf,
};

/// The implicit ("hidden") arguments of AMD GPU kernels: their layout, and what real files declare.
#[derive(Parser)]
#[command(
    name = "amdgpu-abi",
    version,
    after_help = "Examples:
  amdgpu-abi inspect libfoo.so
  amdgpu-abi check --target gfx942 --target gfx1100 foo.whl
  amdgpu-abi kernels --sort spills libfoo.so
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
    /// List each kernel with its registers, spills, memory and needs
    Kernels(kernels::Args),
    /// Say why code will not load or launch, and fail if a device has no code
    Check(check::Args),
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

/// A number of bytes, perhaps followed by K, M, G or T for that power of 1,024.
pub fn size(text: &str) -> Result<u64, String> {
    let unit = text.chars().next_back().and_then(|last| "KMGT".find(last.to_ascii_uppercase()));
    let Some(unit) = unit else { return number(text) };
    number::<u64>(&text[..text.len() - 1])?
        .checked_mul(1 << (10 * (unit + 1)))
        .ok_or("it does not fit 64 bits".into())
}

/// A service, by its name in metadata or by the start of that: `hostcall` is `hidden_hostcall_buffer`.
pub fn service(text: &str) -> Result<HiddenKind, String> {
    let wanted = text.trim_start_matches("hidden_").replace('-', "_");
    let mut found = KindSet::SERVICES.iter().filter(|kind| short_name(*kind).starts_with(&wanted));
    let exact = KindSet::SERVICES.iter().find(|kind| short_name(*kind) == wanted);
    let all = || KindSet::SERVICES.iter().map(short_name).collect::<Vec<_>>().join(", ");
    exact
        .or(found.next().filter(|_| found.next().is_none()))
        .ok_or_else(|| format!("the services are {}", all()))
}

pub fn short_name(kind: HiddenKind) -> &'static str {
    kind.name().trim_start_matches("hidden_")
}
