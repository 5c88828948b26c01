use std::io::Write;
use std::path::PathBuf;

use amdgpu_abi_loader::DumpError;
use anyhow::{Result, anyhow};

use crate::lookup::KernelChoice;
use crate::status::{Status, refused};
use crate::terminal::{Level, join};
use crate::{describe, input};

#[derive(clap::Args)]
#[command(after_help = "Example:
  (gdb) pipe x/35gx ADDRESS | cat > dump.txt
  amdgpu-abi decode k.co --kernel saxpy dump.txt")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelChoice,
    /// The kernarg segment from its start: raw, or as gdb or xxd prints it; - is standard input
    dump: PathBuf,
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    args.kernel.with(|kernel| {
        let dump = input::read_dump(&args.dump, input::MAX_SEGMENT)?;
        let decoded = kernel.decode(&dump).map_err(|error| match error {
            DumpError::Kernel(_) => refused(error).context(args.kernel.from.name()),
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
            let known = known.iter().map(|input| describe::quantity(input, &inputs, axes));
            writeln!(out, "launch: {}", join(known, ", "))?;
        }
        if !decoded.dirty_reserved.is_empty() {
            let ranges = decoded.dirty_reserved.iter();
            let dirty = join(ranges.map(|it| format!("{} to {}", it.start, it.end - 1)), ", ");
            let note = format!("reserved bytes {dirty} are not zero, as HIP may leave them");
            writeln!(out, "{} {note}", Level::Note)?;
        }
        for inconsistency in &decoded.inconsistencies {
            writeln!(out, "{} {inconsistency}", Level::Error)?;
        }
        Ok(())
    })
}
