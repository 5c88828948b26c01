//! `cargo xtask verify`.

mod accessors;
mod backend;
mod declarations;
mod descriptor;
mod device_library;
mod group_ids;
mod headers;
mod hostcall;
mod indirect;
mod inference;
mod launcher;
mod layouts;
mod lds;
mod limits;
mod load;
mod occupancy;
mod packet;
mod printf;
mod printf_calls;
mod processors;
mod python;
mod registers;
mod rocrand;
mod runtimes;
mod sgprs;

use std::path::PathBuf;
use std::time::Instant;

use amdgpu_abi::Processor;
use amdgpu_abi_spec::Model;
use anyhow::{Result, ensure};

use crate::stand_in::Hip;
use crate::tools::{Clang, Scratch, cargo};

#[derive(clap::Args)]
pub struct Args {
    /// Use this clang instead of every installed one; may be repeated
    #[arg(long, value_name = "PATH")]
    clang: Vec<PathBuf>,
    /// Run only these steps
    #[arg(long, value_name = "STEP", value_delimiter = ',', value_parser = STEPS.map(|step| step.0))]
    only: Vec<String>,
    #[command(flatten)]
    hip: Hip,
}

pub struct Context {
    model: Model,
    clangs: Vec<Clang>,
    hip: Hip,
    scratch: Scratch,
}

impl Context {
    /// The clangs from `major` on. If all are older, Debian's 22 stands in, and that is said.
    fn clangs_from(&self, major: u32) -> Result<Vec<Clang>> {
        let recent: Vec<_> = self.clangs.iter().filter(|c| c.major >= major).cloned().collect();
        if recent.is_empty() {
            println!("note    the next step needs clang {major} or later, so it uses clang-22");
            return Clang::all(&["clang-22".into()]);
        }
        Ok(recent)
    }

    /// Each processor that has a generation, with the first of LLVM 22 and the later clangs to know it.
    fn toolchains(&self) -> Result<Vec<(&'static Processor, Clang)>> {
        let mut clangs = Clang::all(&["clang-22".into()])?;
        clangs.extend(self.clangs.iter().filter(|clang| clang.major > 22).cloned());
        let known = clangs.iter().map(Clang::processors).collect::<Result<Vec<_>>>()?;
        let find = |processor: &'static Processor| {
            let at =
                known.iter().position(|names| names.iter().any(|name| name == processor.name))?;
            processor.generation.map(|_| (processor, clangs[at].clone()))
        };
        Ok(Processor::ALL.iter().filter_map(find).collect())
    }
}

/// "60 of the spec's 64 processors".
fn share_of_processors(count: usize) -> String {
    format!("{count} of the spec's {} processors", Processor::ALL.len())
}

/// A step says in one line what it confirmed.
type Step = fn(&Context) -> Result<String>;

const STEPS: [(&str, Step); 25] = [
    ("layouts", layouts::run),
    ("headers", headers::run),
    ("python", python::run),
    ("packet", packet::run),
    ("processors", processors::run),
    ("descriptor", descriptor::run),
    ("sgprs", sgprs::run),
    ("limits", limits::run),
    ("group-ids", group_ids::run),
    ("registers", registers::run),
    ("occupancy", occupancy::run),
    ("indirect", indirect::run),
    ("accessors", accessors::run),
    ("device-library", device_library::run),
    ("printf", printf::run),
    ("load", load::run),
    ("rocrand", rocrand::run),
    ("inference", inference::run),
    ("declarations", declarations::run),
    ("lds", lds::run),
    ("jit", jit),
    ("hip", runtimes::hip),
    ("offload", runtimes::offload),
    ("hostcall", hostcall::run),
    ("launcher", launcher::run),
];

pub fn run(args: &Args) -> Result<()> {
    let context = Context {
        model: Model::built_in()?,
        clangs: Clang::all(&args.clang)?,
        hip: args.hip.clone(),
        scratch: Scratch::new()?,
    };
    let mut failed = Vec::new();
    for (name, step) in STEPS {
        if !args.only.is_empty() && !args.only.iter().any(|only| only == name) {
            continue;
        }
        let start = Instant::now();
        match step(&context) {
            Ok(summary) => println!("ok      {name}: {summary} ({} s)", start.elapsed().as_secs()),
            Err(error) => {
                println!("FAILED  {name}: {error:#}");
                failed.push(name);
            }
        }
    }
    ensure!(failed.is_empty(), "verify failed: {}", failed.join(", "));
    Ok(())
}

/// Fails with the first few of `faults`, if there are any.
fn none_of(faults: Vec<String>) -> Result<()> {
    let shown = &faults[..faults.len().min(20)];
    ensure!(faults.is_empty(), "{} mismatch(es)\n  {}", faults.len(), shown.join("\n  "));
    Ok(())
}

fn jit(context: &Context) -> Result<String> {
    let clangs = context.clangs_from(15)?;
    let example = cargo("run", "--example jit --").arg(&clangs[clangs.len() - 1].path);
    Ok(example.text()?.lines().last().unwrap_or_default().into())
}
