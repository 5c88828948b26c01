use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use amdgpu_abi::{CodeObjectVersion, HiddenKind, KindSet};
use amdgpu_abi_loader::{Argument, CodeObject, Image, Kernel, Target};
use anyhow::Result;
use serde::Serialize;
use wildmatch::WildMatch;

use crate::json::{self, List};
use crate::terminal::{self, BOLD, DIM, Escaped, Level, count};
use crate::{Status, describe, input, names};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amdgpu-abi inspect libfoo.so
  amdgpu-abi inspect --target gfx90a:xnack- --kernel 'gemm*' libfoo.so
  amdgpu-abi inspect --json libfoo.so | jq '.code_objects[].target_id'")]
pub struct Args {
    /// Print every kernel and argument as JSON
    #[arg(long)]
    pub json: bool,
    /// Only the code objects that a loader would choose for this device, such as gfx90a:xnack-
    #[arg(long, value_name = "ID")]
    target: Option<Target>,
    /// Detail the kernels whose mangled or demangled name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<String>,
    /// Code objects, bundles, libraries or archives
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let pattern = args.kernel.as_deref().map(|text| (text, WildMatch::new(text)));
    let (mut objects, mut shown, mut messages) = (0, 0, Vec::new());
    if args.json {
        out.write_all(b"{\"code_objects\":[")?;
    }
    for path in &args.files {
        let file = input::name(path);
        let mut summary = Summary::new();
        let problems = input::each_object(path, args.target.as_ref(), status, |image, object| {
            let (kernels, demangled) = match &pattern {
                Some((text, glob)) => {
                    matching(object, |name| name.contains(text) || glob.matches(name))
                }
                None => (object.kernels().iter().collect(), Vec::new()),
            };
            shown += kernels.len();
            objects += 1;
            if args.json {
                out.write_all(if objects == 1 { b"\n" } else { b",\n" })?;
                as_json(out, &file, image, object, &kernels)?;
            } else if pattern.is_some() {
                for (kernel, name) in kernels.iter().zip(demangled) {
                    writeln!(out, "{BOLD}{}{BOLD:#}", Escaped(name))?;
                    detail(out, &file, image, kernel)?;
                }
            } else {
                summary.entry((object.target().clone(), object.version())).or_default().add(object);
            }
            Ok(())
        })?;
        summarise(out, &file, &summary)?;
        out.flush()?;
        for problem in problems {
            terminal::complain(problem.level, &problem.message);
            messages.push(problem.message);
        }
    }
    if args.json {
        out.write_all(b"\n],\"unread\":")?;
        json::write(out, &messages)?;
        out.write_all(b"}\n")?;
    }
    if let Some((text, _)) = pattern.as_ref().filter(|_| shown == 0 && objects > 0) {
        terminal::complain(Level::Warning, format_args!("no kernel matches {text:?}"));
    }
    Ok(())
}

/// The kernels with a mangled or demangled name that `matches`, and their demangled names.
fn matching<'o, 'a>(
    object: &'o CodeObject<'a>,
    matches: impl Fn(&str) -> bool,
) -> (Vec<&'o Kernel<'a>>, Vec<String>) {
    let demangled =
        names::demangle_all(object.kernels().iter().map(Kernel::name), names::Form::Full);
    let all = object.kernels().iter().zip(demangled);
    all.filter(|(kernel, demangled)| matches(kernel.name()) || matches(demangled)).unzip()
}

type Summary = BTreeMap<(Target, CodeObjectVersion), Counts>;

#[derive(Default)]
struct Counts {
    objects: usize,
    kernels: usize,
    needs: BTreeMap<HiddenKind, usize>,
}

impl Counts {
    fn add(&mut self, object: &CodeObject) {
        self.objects += 1;
        self.kernels += object.kernels().len();
        for kind in object.needs().iter() {
            let needing = object.kernels().iter().filter(|kernel| kernel.needs().contains(kind));
            *self.needs.entry(kind).or_default() += needing.count();
        }
    }
}

fn summarise(out: &mut impl Write, file: &str, summary: &Summary) -> io::Result<()> {
    if summary.is_empty() {
        return Ok(());
    }
    let total = |part: fn(&Counts) -> usize| summary.values().map(part).sum();
    let (objects, kernels) = (total(|counts| counts.objects), total(|counts| counts.kernels));
    let (objects, kernels) = (count(objects, "code object"), count(kernels, "kernel"));
    writeln!(out, "{BOLD}{}{BOLD:#}: {objects}, {kernels}", Escaped(file))?;
    let row = |((target, version), counts): (&(Target, CodeObjectVersion), &Counts)| {
        let needs: Vec<_> = counts.needs.iter().map(|(kind, n)| format!("{kind}: {n}")).collect();
        let needs = if needs.is_empty() { "none".into() } else { needs.join(", ") };
        let (objects, kernels) = (counts.objects.to_string(), counts.kernels.to_string());
        vec![target.to_string(), version.to_string(), objects, kernels, needs]
    };
    let heads = ["target", ">version", ">objects", ">kernels", "kernels that need a service"];
    terminal::table(out, &heads, &summary.iter().map(row).collect::<Vec<_>>())
}

fn detail(out: &mut impl Write, file: &str, image: &Image, kernel: &Kernel) -> io::Result<()> {
    for (label, text) in [
        ("symbol", kernel.symbol().into_owned()),
        ("target", format!("{}, version {}", image.target(), image.version())),
        ("in", format!("{file}: {}", image.location())),
        ("kernarg", format!("{} bytes", kernel.kernarg_segment_size())),
        ("needs", kernel.needs().to_string()),
    ] {
        let text = if text.is_empty() { "none" } else { &text };
        writeln!(out, "  {DIM}{label:9}{DIM:#}{}", Escaped(text))?;
    }
    for (index, property) in describe::properties(kernel).iter().enumerate() {
        writeln!(out, "  {DIM}{:9}{DIM:#}{property}", if index == 0 { "states" } else { "" })?;
    }
    describe::arguments(out, kernel, None)?;
    writeln!(out)
}

#[derive(Serialize)]
struct ObjectJson<'a, N, K> {
    file: &'a str,
    location: String,
    processor: &'a str,
    target_id: String,
    code_object_version: u32,
    size: usize,
    needs: N,
    kernels: K,
}

#[derive(Serialize)]
struct KernelJson<'a, N, A> {
    name: &'a str,
    symbol: Cow<'a, str>,
    kernarg_segment_size: u32,
    #[serde(flatten)]
    properties: json::Properties<'a>,
    needs: N,
    args: A,
}

#[derive(Serialize)]
struct ArgJson<'a> {
    kind: Cow<'a, str>,
    offset: u32,
    size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Cow<'a, str>>,
}

fn as_json(
    out: &mut impl Write,
    file: &str,
    image: &Image,
    object: &CodeObject,
    kernels: &[&Kernel],
) -> io::Result<()> {
    let object = ObjectJson {
        file,
        location: image.location().to_string(),
        processor: object.target().processor(),
        target_id: object.target().to_string(),
        code_object_version: object.version().number(),
        size: image.bytes().len(),
        needs: kinds_json(object.needs()),
        kernels: List(|| kernels.iter().copied().map(kernel_json)),
    };
    json::write(out, &object)
}

fn kinds_json(kinds: KindSet) -> impl Serialize {
    List(move || kinds.iter().map(HiddenKind::name))
}

fn kernel_json<'a>(kernel: &'a Kernel<'a>) -> impl Serialize {
    let arg = |arg: Argument<'a>| ArgJson {
        kind: arg.value_kind(),
        offset: arg.offset(),
        size: arg.size(),
        name: arg.kind().is_explicit().then(|| arg.name()).flatten(),
    };
    KernelJson {
        name: kernel.name(),
        symbol: kernel.symbol(),
        kernarg_segment_size: kernel.kernarg_segment_size(),
        properties: json::Properties(kernel.properties()),
        needs: kinds_json(kernel.needs()),
        args: List(move || kernel.args().map(arg)),
    }
}
