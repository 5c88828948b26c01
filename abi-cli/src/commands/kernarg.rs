use std::io::Write;
use std::path::PathBuf;

use amdgpu_abi::{Dispatch, FillError, HiddenKind, LaunchError, PlanError, Services};
use amdgpu_abi_loader::Kernel;
use anyhow::{Context, Result, ensure};

use crate::args::number;
use crate::lookup::KernelChoice;
use crate::terminal::{Level, complain};
use crate::{describe, input, refused};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("size").required(true)), after_help = "\
The launch has as many dimensions as --grid or --blocks has sizes. Numbers may be hexadecimal.

Examples:
  amdgpu-abi kernarg k.co --kernel saxpy --blocks 4 --group 256
  amdgpu-abi kernarg libfoo.so --target gfx942 --kernel log --grid 100,8 --group 64,1 \\
      --set hidden_hostcall_buffer=0x7f0000001000 --out kernarg.bin")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelChoice,
    /// The launch's size in work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Sizes::parse, group = "size")]
    grid: Option<Sizes>,
    /// The launch's size in groups
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Sizes::parse, group = "size")]
    blocks: Option<Sizes>,
    /// A group's size in work-items
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Sizes::parse)]
    group: Sizes,
    /// The global id of the first work-item
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Sizes::parse)]
    global_offset: Option<Sizes>,
    /// Bytes of dynamic LDS
    #[arg(long, value_name = "N", value_parser = number::<u32>, default_value = "0")]
    dynamic_lds: u32,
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

/// One to three numbers.
#[derive(Clone)]
struct Sizes(Vec<u64>);

impl Sizes {
    fn parse(text: &str) -> Result<Self, String> {
        let sizes = text.split(',').map(number).collect::<Result<Vec<_>, _>>()?;
        if sizes.len() > 3 {
            Err("a launch has at most three dimensions".into())
        } else {
            Ok(Self(sizes))
        }
    }

    fn or(&self, rest: u64) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.0.get(axis).copied().unwrap_or(rest))
    }
}

fn service(text: &str) -> Result<(HiddenKind, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected hidden_KIND=VALUE")?;
    let kind = HiddenKind::from_name(name).ok_or_else(|| {
        let services = HiddenKind::ALL.into_iter().filter(|kind| kind.is_service());
        format!("no such kind; the services are {}", services.collect::<amdgpu_abi::KindSet>())
    })?;
    Ok((kind, number(value)?))
}

impl Args {
    fn dispatch(&self) -> Result<Dispatch, LaunchError> {
        let group = self.group.or(1);
        let sizes = self.grid.as_ref().or(self.blocks.as_ref()).expect("clap requires one");
        let unit = if self.blocks.is_some() { group } else { [1; 3] };
        let grid = [0, 1, 2].map(|axis| sizes.or(1)[axis].saturating_mul(unit[axis]));
        (Dispatch::from_wide_grid(grid, group)?.with_dynamic_lds(self.dynamic_lds))
            .with_global_offset(self.global_offset.as_ref().map_or([0; 3], |offset| offset.or(0)))?
            .with_dims(sizes.0.len() as u32)
    }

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
            let mut dispatch = args.dispatch()?;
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
                FillError::Launch(_) if args.dispatch().is_ok() => {
                    format!("\n  its limits: {}", describe::limits(kernel))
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
