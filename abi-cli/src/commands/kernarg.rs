use std::io::Write;
use std::path::PathBuf;

use amdgpu_abi::{FillError, HiddenKind, KindSet, LaunchError, PlanError, Services};
use amdgpu_abi_loader::Kernel;
use anyhow::{Context, Result, ensure};

use crate::args::number;
use crate::launch_options::LaunchOptions;
use crate::lookup::KernelChoice;
use crate::terminal::{Level, complain};
use crate::{describe, input, refused};

#[derive(clap::Args)]
#[command(after_help = "\
The launch has as many dimensions as --grid or --blocks has sizes. Numbers may be hexadecimal.

Examples:
  amdgpu-abi kernarg k.co --kernel saxpy --blocks 4 --group 256
  amdgpu-abi kernarg libfoo.so --target gfx942 --kernel log --grid 100,8 --group 64,1 \\
      --set hidden_hostcall_buffer=0x7f0000001000 --out kernarg.bin")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelChoice,
    #[command(flatten)]
    launch: LaunchOptions,
    /// Lay out LDS of these sizes for the kernel's `local` pointer arguments
    #[arg(long, value_name = "N[,N]...", value_parser = number::<u32>, value_delimiter = ',')]
    local: Vec<u32>,
    /// Supply a service; 0 is an explicit null
    #[arg(long, value_name = "hidden_KIND=VALUE", value_parser = service)]
    set: Vec<(HiddenKind, u64)>,
    /// Start from these bytes, which hold at least the explicit arguments, instead of zeroes
    #[arg(long, value_name = "FILE")]
    initial: Option<PathBuf>,
    /// Write the segment here instead of showing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn service(text: &str) -> Result<(HiddenKind, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected hidden_KIND=VALUE")?;
    let kind = HiddenKind::from_name(name)
        .ok_or_else(|| format!("no such kind; the services are {}", KindSet::SERVICES))?;
    Ok((kind, number(value)?))
}

impl Args {
    fn initial(&self, kernel: &Kernel, size: usize) -> Result<Vec<u8>> {
        let Some(path) = &self.initial else { return Ok(vec![0; size]) };
        let mut bytes = input::read_start(path, size)?;
        let (given, needed) = (bytes.len(), kernel.explicit_end());
        ensure!(
            given as u64 >= needed,
            "{}: it has {given} bytes, but the explicit arguments take {needed}",
            input::name(path)
        );
        bytes.resize(size, 0);
        Ok(bytes)
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let real = |path: &PathBuf| path.canonicalize().ok();
    if let Some(out) = args.out.as_ref().and_then(real) {
        ensure!(
            Some(&out) != real(&args.kernel.file).as_ref(),
            "--out would overwrite {}",
            input::name(&out)
        );
    }
    let mut services = Services::new();
    for &(kind, value) in &args.set {
        services.set(kind, value).context("--set")?;
    }
    args.kernel.with(|kernel| {
        let file = input::name(&args.kernel.file);
        let plan = kernel.plan(&services).map_err(|error| {
            let missing = matches!(error.cause, PlanError::MissingServices(_));
            refused(format!(
                "{file}: {error}{}",
                if missing { "; use --set KIND=VALUE" } else { "" }
            ))
        })?;
        let mut bytes = args.initial(kernel, plan.kernarg_size())?;
        let mut launch = || {
            let mut dispatch = args.launch.dispatch()?;
            if !args.local.is_empty() {
                dispatch = plan.bind_locals(&dispatch, &args.local, &mut bytes)?;
            }
            // A launch that no packet can describe is refused too. Without --local, the pointers
            // are the caller's to set, like any explicit argument.
            match plan.packet(&dispatch) {
                Ok(_) | Err(FillError::LocalsNotBound) => plan.fill(&dispatch, &mut bytes),
                Err(error) => Err(error),
            }
        };
        let name = kernel.name().escape_debug();
        launch().map_err(|error| {
            let hint = match error {
                FillError::Launch(
                    LaunchError::SizeInUnusedDimension(_) | LaunchError::OffsetInUnusedDimension(_),
                ) => "\n  the launch has as many dimensions as --grid or --blocks has sizes".into(),
                FillError::Launch(_) if args.launch.dispatch().is_ok() => {
                    format!("\n  the kernel states: {}", describe::properties(kernel).join("; "))
                }
                _ => String::new(),
            };
            refused(format!("{file}: kernel {name}: {error}{hint}"))
        })?;
        if plan.local_args() > args.local.len() && args.initial.is_none() {
            complain(
                Level::Warning,
                "the local pointers are 0, like every explicit argument; --local lays them out",
            );
        }
        match &args.out {
            Some(path) => std::fs::write(path, bytes).with_context(|| input::name(path)),
            None => Ok(describe::arguments(out, kernel, Some(&bytes))?),
        }
    })
}
