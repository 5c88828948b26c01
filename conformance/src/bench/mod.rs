//! `cargo xtask bench`. Every figure is the best of many rounds, and every ratio is from one run.

mod command;
mod compressed;
mod fill;
mod heap;
mod hip;
mod hostcall;
mod inputs;
mod launch;
mod lds;
mod module;
mod parse;
mod shapes;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;

use crate::stand_in::Hip;
use crate::tools::{Library, Run, Scratch, cargo, source};
pub use module::open;

/// Nanoseconds in a millisecond.
const MILLI: f64 = 1e6;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these benchmarks
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = BENCHES.map(|bench| bench.0))]
    only: Vec<String>,
    /// Time this library too; may be repeated
    #[arg(long, value_name = "PATH")]
    library: Vec<PathBuf>,
    /// Also print the launch benchmark's figures for each signature
    #[arg(long)]
    each_signature: bool,
    /// Use the comgr under this prefix instead of the system's
    #[arg(long, value_name = "PREFIX")]
    comgr: Option<PathBuf>,
    #[command(flatten)]
    hip: Hip,
}

pub struct Context<'a> {
    args: &'a Args,
    scratch: Scratch,
    /// The folder with the release builds of the command and the C library.
    built: PathBuf,
    /// The libraries that this program was built from, by their crates' names.
    rlibs: HashMap<String, PathBuf>,
}

type Bench = fn(&Context) -> Result<()>;

const BENCHES: [(&str, Bench); 9] = [
    ("fill", fill::run),
    ("launch", launch::run),
    ("parse", parse::run),
    ("module", module::run),
    ("hip", hip::run),
    ("compressed", compressed::run),
    ("hostcall", hostcall::run),
    ("command", command::run),
    ("lds", lds::run),
];

pub fn run(args: &Args) -> Result<()> {
    let chosen = |name: &str| args.only.is_empty() || args.only.iter().any(|only| only == name);
    // With no package named, the features are those of `cargo xtask bench`, so nothing is built twice.
    let command = if chosen("command") || chosen("lds") { "--bin amdgpu-abi" } else { "" };
    let messages = cargo("build", "--lib --message-format=json").words(command).text()?;
    let rlib = |line: &str| {
        let message: Value = serde_json::from_str(line).ok()?;
        let mut files = message["filenames"].as_array()?.iter().filter_map(Value::as_str);
        let file = files.find(|file| file.ends_with(".rlib"))?;
        Some((message["target"]["name"].as_str()?.to_owned(), PathBuf::from(file)))
    };
    let rlibs: HashMap<_, _> = messages.lines().filter_map(rlib).collect();
    let built = rlibs.get("amdgpu_abi_capi").and_then(|file| file.parent());
    let built = built.context("cargo built no C library")?.to_owned();
    let context = Context { args, scratch: Scratch::new()?, built, rlibs };
    BENCHES.iter().filter(|bench| chosen(bench.0)).try_for_each(|bench| bench.1(&context))
}

impl Context<'_> {
    fn command(&self, words: &str) -> Run {
        Run::new(self.built.join("amdgpu-abi"), words)
    }

    /// The libraries that were given, each with its name.
    fn libraries(&self) -> impl Iterator<Item = (String, PathBuf)> {
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
        self.args.library.iter().map(move |path| (name(path), path.clone()))
    }

    /// A C file of `peers`, with the loader linked as a plugin would link it.
    fn c_side(&self, compiler: &str, name: &str) -> Result<Library> {
        self.c_side_with(compiler, name, "")
    }

    fn c_side_with(&self, compiler: &str, name: &str, options: &str) -> Result<Library> {
        let compile = Run::new(compiler, "-O2 -shared -fPIC -Wl,--exclude-libs,ALL").with_headers();
        let compile = compile.words(options).arg(source(&format!("conformance/peers/{name}.c")));
        Library::open(
            &compile.arg(self.built.join("libamdgpu_abi_capi.a")).make(&self.scratch, "fill.so")?,
        )
    }
}

/// The least nanoseconds that each of `jobs` takes. They take turns, so that noise hits them alike.
fn race(millis: u64, jobs: &mut [&mut dyn FnMut()]) -> Vec<f64> {
    let mut best = vec![Duration::MAX; jobs.len()];
    let deadline = Instant::now() + Duration::from_millis(millis);
    for _ in (0..).take_while(|&round| round < 3 || Instant::now() < deadline) {
        for (job, best) in jobs.iter_mut().zip(&mut best) {
            let start = Instant::now();
            job();
            *best = start.elapsed().min(*best);
        }
    }
    best.iter().map(|time| time.as_nanos() as f64).collect()
}

fn time(millis: u64, mut job: impl FnMut()) -> f64 {
    race(millis, &mut [&mut job])[0]
}

/// The least nanoseconds from a program's start to its exit, with its output discarded.
fn time_program(run: Run) -> Result<f64> {
    let mut command = run.command();
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut succeeded = true;
    let nanos = time(500, || succeeded &= command.status().is_ok_and(|status| status.success()));
    ensure!(succeeded, "{command:?} failed");
    Ok(nanos)
}

/// The most megabytes that a program has in memory. GNU time starts it, since a child of this process
/// would count this one's pages.
fn peak_memory(run: Run) -> Result<f64> {
    let command = run.command();
    let timed =
        command.get_args().fold(Run::new("time", "-f %M").arg(command.get_program()), Run::arg);
    let (_, said) = timed.both()?;
    Ok(said.lines().last().context("time said nothing")?.parse::<f64>()? * 1024.0 / 1e6)
}
