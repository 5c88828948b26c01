use std::io::Write;
use std::path::PathBuf;

use amdgpu_abi_loader::DumpError;
use anyhow::{Result, anyhow};

use crate::lookup::KernelChoice;
use crate::terminal::Level;
use crate::{Status, describe, input, refused};

#[derive(clap::Args)]
#[command(after_help = "Example:
  (gdb) dump binary memory dump.bin ADDRESS ADDRESS+264
  amdgpu-abi decode k.co --kernel saxpy dump.bin")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelChoice,
    /// The raw bytes, from the start of the kernarg segment
    dump: PathBuf,
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    args.kernel.with(|kernel| {
        let dump = input::read_start(&args.dump, input::MAX_SEGMENT)?;
        let decoded = kernel.decode(&dump).map_err(|error| match error {
            DumpError::Kernel(_) => refused(error).context(input::name(&args.kernel.file)),
            DumpError::TooShort { .. } => anyhow!(error).context(input::name(&args.dump)),
        })?;
        if !decoded.inconsistencies.is_empty() {
            *status = Status::Fault;
        }
        describe::arguments(out, kernel, Some(&dump))?;
        if let Some(dispatch) = decoded.dispatch {
            let sizes =
                |all: [u32; 3]| all.map(|n| n.to_string())[..dispatch.dims() as usize].join(",");
            writeln!(
                out,
                "launch: grid {}, group {}",
                sizes(dispatch.grid()),
                sizes(dispatch.group())
            )?;
        }
        for inconsistency in &decoded.inconsistencies {
            writeln!(out, "{} {inconsistency}", Level::Error)?;
        }
        Ok(())
    })
}
