use std::collections::BTreeMap;
use std::io::{self, Write};

use amdgpu_abi::{CodeObjectVersion, HiddenKind};
use amdgpu_abi_loader::{Kernel, Resources, Target};
use anyhow::Result;

use crate::args::{Targets, is_for};
use crate::names::{self, Pattern};
use crate::read::{self, Item, Object, Paths, Request, Share, Totals};
use crate::status::Status;
use crate::table::{Launch, Origin};
use crate::terminal::{self, BOLD, DIM, Escaped, Level, bytes, count, join};
use crate::{describe, json, object_json};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amdgpu-abi inspect libfoo.so
  amdgpu-abi inspect --target gfx90a --kernel 'gemm*' libfoo.so
  amdgpu-abi inspect --target gfx90a --variable '*' libfoo.so
  amdgpu-abi inspect --json libfoo.so | jq '.code_objects[].target_id'")]
pub struct Args {
    /// Print every kernel and argument as JSON
    #[arg(long)]
    pub json: bool,
    /// Only the code objects that a loader would choose for these devices, such as gfx90a,gfx1100
    #[arg(long, value_name = "IDS")]
    target: Vec<Targets>,
    /// Detail the kernels whose mangled or demangled name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<Pattern>,
    /// List the device variables whose name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN", conflicts_with = "kernel")]
    variable: Option<Pattern>,
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    launch: Launch,
}

impl Args {
    /// What was asked for by name.
    fn pattern(&self) -> Option<(&'static str, &Pattern)> {
        let variable = self.variable.as_ref().map(|pattern| ("variable", pattern));
        self.kernel.as_ref().map(|pattern| ("kernel", pattern)).or(variable)
    }

    fn summarises(&self) -> bool {
        !self.json && self.pattern().is_none()
    }
}

/// What is made of one code object.
enum Described {
    Counted((Target, CodeObjectVersion), Counts),
    /// Its output, and how many of the kernels or variables asked for that has.
    Text(Vec<u8>, usize),
}

fn describe(args: &Args, targets: &[Target], object: &Object) -> Result<Described> {
    if args.summarises() {
        let key = (object.code.target().clone(), object.code.version());
        return Ok(Described::Counted(key, Counts::of(object)));
    }
    let (mut kernels, mut variables, mut text) = (Vec::new(), Vec::new(), Vec::new());
    if args.json || args.kernel.is_some() {
        kernels = names::matching(object.code, args.kernel.as_ref())?;
    }
    if args.json || args.variable.is_some() {
        variables = names::matching_variables(object.code, args.variable.as_ref())?;
    }
    if args.json {
        let json = object_json::object(object, &kernels, &variables, args.kernel.is_some());
        json::write(&mut text, &json)?;
    } else if variables.is_empty() {
        let origin = Origin::new(object, targets);
        for (kernel, name) in &kernels {
            detail(&mut text, object, kernel, name, &origin.resources(kernel), args.launch)?;
        }
    } else {
        let place = format!("{}: {}", object.file, object.image.location());
        writeln!(text, "{BOLD}{}{BOLD:#} in {}", object.code.target(), Escaped(&place))?;
        describe::variables(&mut text, &variables)?;
    }
    Ok(Described::Text(text, if args.variable.is_some() { variables.len() } else { kernels.len() }))
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let (targets, surveys) = (Targets::all(&args.target), args.summarises());
    let request = Request { surveys, ..Request::new(&args.paths, &targets) };
    let (mut objects, mut shown, mut messages, mut summary) = (0, 0, Vec::new(), Summary::new());
    if args.json {
        out.write_all(b"{\"code_objects\":[")?;
    }
    let totals = read::each_object(
        &request,
        |object| describe(args, &targets, object),
        |item| {
            match item {
                Item::Object(Described::Counted(key, counts)) => {
                    summary.entry(key).or_default().add(counts)
                }
                Item::Object(Described::Text(text, kernels)) => {
                    if args.json {
                        out.write_all(if objects == 0 { b"\n" } else { b",\n" })?;
                    }
                    out.write_all(&text)?;
                    (objects, shown) = (objects + 1, shown + kernels);
                }
                Item::Problem(problem) => {
                    problem.report(status, out)?;
                    messages.push(problem.message);
                }
                Item::End { name, totals, shares, .. } if surveys && totals.files > 0 => {
                    summarise(out, &name, totals, &std::mem::take(&mut summary), &shares)?
                }
                Item::End { .. } => {}
            }
            Ok(())
        },
    )?;
    if args.json {
        write!(out, "\n],\"files_without_code\":{},\"unread\":", totals.passed_over)?;
        json::write(out, &messages)?;
        out.write_all(b"}\n")?;
    } else if totals.files > 0
        && totals.passed_over > 0
        && (args.paths.all.len() > 1 || args.pattern().is_some())
    {
        out.flush()?;
        terminal::complain(Level::Note, format_args!("there is code{}", totals.suffix()));
    }
    if let Some((what, Pattern(text, _))) = args.pattern().filter(|_| shown == 0 && objects > 0) {
        terminal::complain(Level::Warning, format_args!("no {what} matches {text:?}"));
    }
    Ok(())
}

type Summary = BTreeMap<(Target, CodeObjectVersion), Counts>;

#[derive(Default)]
struct Counts {
    objects: usize,
    kernels: usize,
    stored: u64,
    expanded: u64,
    needs: BTreeMap<HiddenKind, usize>,
}

impl Counts {
    fn of(Object { image, code: object, .. }: &Object) -> Self {
        let (stored, expanded) = (image.stored_size(), image.bytes().len() as u64);
        let needing =
            |kind| object.kernels().iter().filter(|kernel| kernel.needs().contains(kind)).count();
        let needs = object.needs().iter().map(|kind| (kind, needing(kind))).collect();
        Self { objects: 1, kernels: object.kernels().len(), stored, expanded, needs }
    }

    fn add(&mut self, more: Self) {
        self.objects += more.objects;
        self.kernels += more.kernels;
        self.stored += more.stored;
        self.expanded += more.expanded;
        more.needs
            .into_iter()
            .for_each(|(kind, count)| *self.needs.entry(kind).or_default() += count);
    }
}

fn or_none(list: String) -> String {
    if list.is_empty() { "none".into() } else { list }
}

fn summarise(
    out: &mut impl Write,
    file: &str,
    totals: Totals,
    summary: &Summary,
    shares: &[(Target, Share)],
) -> io::Result<()> {
    // Code that was taken for a device of another name has the share of that device.
    let share = |target: &Target| {
        let fits =
            |(device, share): &&(Target, Share)| *share != Share::None && is_for(target, device);
        let own = shares.iter().filter(fits).find(|(device, _)| device == target);
        own.or(shares.iter().find(fits)).map_or("-".into(), |found| found.1.to_string())
    };
    let total = |part: fn(&Counts) -> usize| summary.values().map(part).sum();
    let (objects, kernels) = (total(|counts| counts.objects), total(|counts| counts.kernels));
    let (objects, kernels) = (count(objects, "code object"), count(kernels, "kernel"));
    writeln!(out, "{BOLD}{}{BOLD:#}: {objects}, {kernels}{}", Escaped(file), totals.suffix())?;
    let row = |((target, version), counts): (&(Target, CodeObjectVersion), &Counts)| {
        let needs =
            or_none(join(counts.needs.iter().map(|(kind, n)| format!("{kind}: {n}")), ", "));
        let (objects, kernels) = (counts.objects.to_string(), counts.kernels.to_string());
        let (stored, expanded) = (bytes(counts.stored), bytes(counts.expanded));
        let (id, version, has) = (target.to_string(), version.to_string(), share(target));
        vec![id, has, version, objects, kernels, stored, expanded, needs]
    };
    let mut rows: Vec<_> = summary.iter().map(row).collect();
    for (target, share) in shares.iter().filter(|found| found.1 == Share::None) {
        let cells =
            [&*target.to_string(), &*share.to_string(), "-", "0", "0", "0 B", "0 B", "none"]
                .map(String::from);
        rows.push(cells.into());
    }
    let heads =
        ["target", "code", ">version", ">objects", ">kernels", ">stored", ">expanded", "needs"];
    terminal::table(out, &heads, &rows)
}

fn detail(
    out: &mut impl Write,
    object: &Object,
    kernel: &Kernel,
    name: &str,
    resources: &Resources,
    launch: Launch,
) -> io::Result<()> {
    let Object { file, image, .. } = object;
    let (used, stated) = (resources.registers, kernel.registers());
    let descriptor = kernel.descriptor();
    let addresses = descriptor.as_ref().ok().and_then(|it| it.address.zip(it.entry()));
    let place = addresses.map(|(address, entry)| format!(", at {address:#x}, entry {entry:#x}"));
    let registers = vec![
        format!("{} VGPRs ({} AGPRs), {} SGPRs", used.vgprs, used.agprs, used.sgprs),
        format!("its metadata states {} VGPRs and {} SGPRs in use", stated.vgprs, stated.sgprs),
    ];
    let code = kernel.code().map_or("not known".into(), |code| format!("{} bytes", code.len()));
    let fields = match descriptor {
        Ok(found) => {
            let set = describe::descriptor(&found, kernel).filter(|field| field.1 != 0);
            set.map(|(name, value)| format!("{name} {value}")).collect()
        }
        Err(error) => vec![error.to_string()],
    };
    let sections = [
        ("symbol", vec![format!("{}{}", kernel.symbol(), place.unwrap_or_default())]),
        ("target", vec![format!("{}, version {}", image.target(), image.version())]),
        ("in", vec![format!("{file}: {}", image.location())]),
        ("kind", vec![kernel.kind().name().into()]),
        ("kernarg", vec![format!("{} bytes", kernel.kernarg_segment_size())]),
        ("registers", registers),
        ("spills", vec![format!("{} of VGPRs, {} of SGPRs", used.vgpr_spills, used.sgpr_spills)]),
        ("code", vec![code]),
        ("occupancy", describe::occupancy(resources, launch)),
        ("needs", vec![or_none(kernel.needs().to_string())]),
        ("states", describe::properties(kernel)),
        ("descriptor", fields),
    ];
    writeln!(out, "{BOLD}{}{BOLD:#}", Escaped(name))?;
    for (mut label, lines) in sections {
        for line in lines {
            writeln!(out, "  {DIM}{label:11}{DIM:#}{}", Escaped(line))?;
            label = "";
        }
    }
    describe::arguments(out, kernel, None)?;
    writeln!(out)
}
