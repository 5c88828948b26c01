use std::io::Write;
use std::path::PathBuf;

use amdgpu_abi::{ArgValue, ExplicitArg, FillError, HiddenKind, KindSet, LaunchError, Plan};
use amdgpu_abi::{Packet, PlanError, Services};
use amdgpu_abi_loader::{Argument, Kernel};
use anyhow::{Context, Result, anyhow, ensure};

use crate::args::{number, service};
use crate::launch_options::LaunchOptions;
use crate::lookup::KernelChoice;
use crate::output::{self, Output};
use crate::status::refused;
use crate::{describe, input, value};

#[derive(clap::Args)]
#[command(after_help = "\
The launch has as many dimensions as --grid or --blocks has sizes. Integers may be hexadecimal.
An --arg is converted to the type that the metadata gives. Where it gives none, as in HIP, 2 is an
integer and 2.0 a float.

Examples:
  amdgpu-abi kernarg k.co --kernel saxpy --blocks 4 --group 256 --arg 0x7f00 --arg 2.5 --arg 1024
  amdgpu-abi kernarg libfoo.so --target gfx942 --kernel log --grid 100,8 --group 64,1 \\
      --set hidden_hostcall_buffer=0x7f0000001000 --out kernarg.bin --packet packet.bin")]
pub struct Args {
    #[command(flatten)]
    kernel: KernelChoice,
    #[command(flatten)]
    launch: LaunchOptions,
    /// One explicit argument, given for each or for none: a number, TYPE:NUMBER such as half:2.5,
    /// hex:BYTES in memory order, or for a `local` pointer its bytes of LDS
    #[arg(long = "arg", value_name = "VALUE", allow_hyphen_values = true)]
    values: Vec<String>,
    /// Without --arg, the bytes of LDS for each `local` pointer argument
    #[arg(long, value_name = "N[,N]...", value_parser = number::<usize>, value_delimiter = ',', conflicts_with = "values")]
    local: Vec<usize>,
    /// Supply a service, or a kind that is newer than this release; 0 is an explicit null
    #[arg(long, value_name = "hidden_KIND=VALUE", value_parser = assignment)]
    set: Vec<(String, u64)>,
    /// Start from this dump, raw or as gdb or xxd prints it; without --arg they hold the explicit arguments
    #[arg(long, value_name = "FILE")]
    initial: Option<PathBuf>,
    /// Write the segment here instead of showing it; - is standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the packet's 64 bytes here; - is standard output
    #[arg(long, value_name = "FILE")]
    packet: Option<PathBuf>,
}

fn assignment(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected hidden_KIND=VALUE")?;
    Ok((name.into(), number(value)?))
}

/// An explicit argument that owns its bytes.
enum Given {
    Bytes(Vec<u8>),
    Local(usize),
}

impl Args {
    pub fn writes_data_to_stdout(&self) -> bool {
        [&self.out, &self.packet].into_iter().flatten().any(|path| input::is_dash(path))
    }

    fn plan(&self, kernel: &Kernel) -> Result<Plan> {
        let (mut services, mut values) = (Services::new(), Vec::new());
        for (name, value) in &self.set {
            match HiddenKind::from_name(name).or_else(|| service(name).ok()) {
                Some(kind) if *value == 0 && kind.is_service() => {
                    services = services.with_null(kind)
                }
                Some(kind) => services.set(kind, *value).context("--set")?,
                None => {
                    let is_listed =
                        kernel.args().any(|a| !a.kind().is_explicit() && a.value_kind() == *name);
                    ensure!(
                        is_listed,
                        "--set {name}: no such kind; the services are {}",
                        KindSet::SERVICES
                    );
                    values.push((name.as_str(), *value));
                }
            }
        }
        kernel.plan_with_values(&services, &values).map_err(|error| {
            let lacks = matches!(
                error.cause,
                PlanError::MissingServices(_) | PlanError::UnknownKind { .. }
            );
            let hint = if lacks { "; use --set KIND=VALUE" } else { "" };
            refused(format!("{}: {error}{hint}", self.kernel.from.name()))
        })
    }

    fn initial(&self, kernel: &Kernel, size: usize) -> Result<Vec<u8>> {
        let Some(path) = &self.initial else { return Ok(vec![0; size]) };
        let mut bytes = input::read_dump(path, size)?;
        let (given, needed) = (bytes.len(), kernel.explicit_end());
        ensure!(
            given as u64 >= needed || !self.values.is_empty(),
            "{}: it has {given} bytes, but the explicit arguments take {needed}",
            input::name(path)
        );
        bytes.resize(size, 0);
        Ok(bytes)
    }

    fn arguments(&self, kernel: &Kernel, plan: &Plan, initial: &[u8]) -> Result<Vec<Given>> {
        let declared = kernel.args().filter(|arg| arg.kind().is_explicit());
        let parameters: Vec<(ExplicitArg, Argument)> = plan.explicit_args().zip(declared).collect();
        if self.values.is_empty() {
            let (locals, given) = (plan.local_args(), self.local.len());
            ensure!(
                given == 0 || given == locals,
                refused(format!(
                    "--local has {given} size(s), but the kernel has {locals} local pointer(s)"
                ))
            );
            let mut sizes = self.local.iter();
            let each = parameters.iter().map(|(at, _)| match at.local_align {
                Some(_) => {
                    sizes.next().map(|&size| Given::Local(size)).ok_or(FillError::LocalsNotBound)
                }
                None => Ok(Given::Bytes(initial[at.offset as usize..][..at.size as usize].into())),
            });
            return each.collect::<Result<_, _>>().map_err(|error| self.refusal(error, kernel));
        }
        let (expected, given) = (parameters.len(), self.values.len());
        ensure!(
            given == expected,
            self.refusal(FillError::ArgumentCount { expected, given }, kernel)
        );
        let parse = |(index, text): (usize, &String)| {
            let (at, declared) = &parameters[index];
            let given = match at.local_align {
                Some(_) => number(text).map(Given::Local),
                None => value::parse(text, declared).map(Given::Bytes),
            };
            given.map_err(|cause| anyhow!("--arg {text}: argument {index}: {cause}"))
        };
        self.values.iter().enumerate().map(parse).collect()
    }

    fn launch(&self, plan: &Plan, given: &[Given], bytes: &mut [u8]) -> Result<Packet, FillError> {
        let values: Vec<_> = given
            .iter()
            .map(|given| match given {
                Given::Bytes(bytes) => ArgValue::Bytes(bytes),
                Given::Local(size) => ArgValue::Local(*size),
            })
            .collect();
        let (dispatch, submission) = (self.launch.dispatch()?, self.launch.submission());
        let packet = plan.launch(&dispatch, &values[..], &Services::new(), &submission, bytes)?;
        Ok(self.launch.without_stand_ins(packet))
    }

    fn refusal(&self, error: FillError, kernel: &Kernel) -> anyhow::Error {
        let hint = match error {
            FillError::Launch(
                LaunchError::SizeInUnusedDimension(_) | LaunchError::OffsetInUnusedDimension(_),
            ) => "\n  the launch has as many dimensions as --grid or --blocks has sizes".into(),
            FillError::Launch(error)
                if self.launch.dispatch().is_ok() && error.figures().count() == 0 =>
            {
                format!("\n  the kernel states: {}", describe::properties(kernel).join("; "))
            }
            FillError::LocalsNotBound => "\n  use --local, or --arg for every argument".into(),
            _ => String::new(),
        };
        let (file, name) = (self.kernel.from.name(), kernel.name().escape_debug());
        refused(format!("{file}: kernel {name}: {error}{hint}"))
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let paths = [&args.out, &args.packet].map(Option::as_deref);
    output::check_distinct(paths.into_iter().flatten(), &args.kernel.from.file)?;
    args.kernel.with(|kernel| {
        let plan = args.plan(kernel)?;
        ensure!(
            plan.kernarg_size() <= input::MAX_SEGMENT,
            "the kernel's segment is past the limit of {} bytes",
            input::MAX_SEGMENT
        );
        let initial = args.initial(kernel, plan.kernarg_size())?;
        let given = args.arguments(kernel, &plan, &initial)?;
        let mut bytes = initial.clone();
        let packet =
            args.launch(&plan, &given, &mut bytes).map_err(|error| args.refusal(error, kernel))?;
        let bytes = keep_gaps(kernel, &plan, initial, &bytes);

        let files = paths.into_iter().zip([&bytes[..], packet.as_bytes()]);
        Output::write_all(files.filter_map(|(path, bytes)| Some((path?, bytes))), out)?;
        if args.out.is_none() && !args.writes_data_to_stdout() {
            describe::arguments(out, kernel, Some(&bytes))?;
            describe::packet(out, &packet)?;
        }
        Ok(())
    })
}

/// The launch's bytes, except that those of no argument and no block stay as `--initial` has them.
fn keep_gaps(kernel: &Kernel, plan: &Plan, mut initial: Vec<u8>, launched: &[u8]) -> Vec<u8> {
    let args = kernel.args().filter(|arg| describe::has_bytes(kernel, arg)).map(|arg| arg.layout());
    for range in args.map(|arg| arg.offset as usize..arg.end() as usize).chain(plan.reserved()) {
        initial[range.clone()].copy_from_slice(&launched[range]);
    }
    initial
}
