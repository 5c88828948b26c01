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
            let (inputs, axes) = (dispatch.into(), dispatch.dims() as usize);
            let mut known = decoded.known.clone();
            known.sort_by_key(|input| input.name != "grid");
            let known: Vec<_> =
                known.iter().map(|i| describe::quantity(i, &inputs, axes)).collect();
            writeln!(out, "launch: {}", known.join(", "))?;
        }
        for inconsistency in &decoded.inconsistencies {
            writeln!(out, "{} {inconsistency}", Level::Error)?;
        }
        Ok(())
    })
}
