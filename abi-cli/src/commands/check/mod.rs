mod finding;
mod folded;

use std::collections::{HashMap, HashSet};
use std::io::Write;

use amdgpu_abi_loader::{Location, Target};
use anyhow::Result;
use finding::{Finding, Kind};
use folded::Folded;
use serde::Serialize;

use crate::args::{Targets, is_for};
use crate::json;
use crate::read::{self, Item, Object, Paths, Request};
use crate::status::Status;
use crate::table::{Bound, COLUMNS_HELP, Launch, Origin, Row};
use crate::terminal::count;

#[derive(clap::Args)]
#[command(after_help = format!("\
Errors are what will not load or cannot be launched right, such as an undefined symbol, a missing \
descriptor or more LDS than the processor has. Warnings are what works but is odd, and leave the exit \
status 0.

{COLUMNS_HELP}

Examples:
  amdgpu-abi check build/lib
  amdgpu-abi check --target gfx942,gfx1100 --deny hostcall dist/foo.whl
  amdgpu-abi check --deny 'scratch>0' --deny 'occupancy<4' libfoo.so"))]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
    /// Fail unless every translation unit has code for these devices, such as gfx90a,gfx1100; --deny then judges only their code
    #[arg(long, value_name = "IDS")]
    target: Vec<Targets>,
    /// Fail on a kernel that uses a service, such as hostcall, or that has 'COLUMN>N' or 'COLUMN<N'; may be repeated
    #[arg(long, value_name = "KIND|BOUND")]
    deny: Vec<Bound>,
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    launch: Launch,
}

#[derive(Default, Serialize)]
struct Report {
    files: usize,
    files_without_code: usize,
    code_objects: usize,
    kernels: usize,
    errors: usize,
    warnings: usize,
    notes: usize,
    targets: Vec<Taken>,
    findings: Vec<Finding>,
    /// For text, it has the findings instead.
    #[serde(skip)]
    folded: Option<Folded>,
}

/// What a loader would take for one of the targets.
#[derive(Default, Serialize)]
struct Taken {
    target_id: String,
    code_objects: usize,
    kernels: usize,
}

/// What is made of one code object.
struct Checked {
    location: Location,
    kernels: usize,
    flaws: Vec<Finding>,
    /// What `--deny` forbids on each target, if that should choose it. With no targets there is one list.
    denied: Vec<Vec<Finding>>,
}

fn check(object: &Object, args: &Args, targets: &[Target]) -> Checked {
    let flaws = object.image.check(object.code).into_iter();
    let flaws = flaws.map(|found| Finding::of_flaw(object, found.kernel, &found.flaw)).collect();
    let on = |target: &Target| match is_for(object.image.target(), target) {
        true => denied(object, args, std::slice::from_ref(target)),
        false => Vec::new(),
    };
    let denied = match targets {
        [] => vec![denied(object, args, &[])],
        _ => targets.iter().map(on).collect(),
    };
    let (location, kernels) = (object.image.location().clone(), object.code.kernels().len());
    Checked { location, kernels, flaws, denied }
}

fn denied(object: &Object, args: &Args, devices: &[Target]) -> Vec<Finding> {
    let (origin, needs_rows) =
        (Origin::new(object, devices), args.deny.iter().any(|bound| bound.needs_row()));
    let mut findings = Vec::new();
    for kernel in object.code.kernels() {
        let row = needs_rows.then(|| Row::new(kernel, &origin, args.launch));
        for (index, bound) in args.deny.iter().enumerate() {
            let Some((message, figure)) = bound.breach(kernel, row.as_ref()) else { continue };
            let finding = Finding::new(object, kernel.name(), Kind::Denied(index), message);
            findings.push(Finding { figure, ..finding });
        }
    }
    findings
}

impl Report {
    fn add(&mut self, finding: Finding) {
        *[&mut self.errors, &mut self.warnings, &mut self.notes][finding.severity as usize] += 1;
        match &mut self.folded {
            Some(folded) => folded.add(finding),
            None => self.findings.push(finding),
        }
    }

    /// Judges the code that each target chose. What several find in the same generic code counts once.
    fn judge(&mut self, chosen: &[Vec<Location>], pending: &mut HashMap<Location, Checked>) {
        let mut seen = HashSet::new();
        for (index, locations) in chosen.iter().enumerate() {
            for location in locations {
                let Some(checked) = pending.get_mut(location) else { continue };
                self.targets[index].code_objects += 1;
                self.targets[index].kernels += checked.kernels;
                for found in std::mem::take(&mut checked.denied[index]) {
                    let what =
                        (found.kernel().to_owned(), found.kind.clone(), found.figure.clone());
                    if seen.insert((location, what)) {
                        self.add(found);
                    }
                }
            }
        }
    }
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let targets = &Targets::all(&args.target);
    let request = Request {
        selects: false,
        verifies: true,
        // What HIP makes of SPIR-V cannot be held to a bound.
        accepts_spirv: args.deny.is_empty(),
        ..Request::new(&args.paths, targets)
    };
    let taken = |target: &Target| Taken { target_id: target.to_string(), ..Taken::default() };
    let mut report = Report {
        targets: targets.iter().map(taken).collect(),
        folded: (!args.json).then(Folded::default),
        ..Report::default()
    };
    let mut pending = HashMap::new();
    let totals = read::each_object(
        &request,
        |object| Ok(check(object, args, targets)),
        |item| {
            match item {
                Item::Object(mut checked) => {
                    report.code_objects += 1;
                    report.kernels += checked.kernels;
                    std::mem::take(&mut checked.flaws).into_iter().for_each(|it| report.add(it));
                    if targets.is_empty() {
                        checked.denied.into_iter().flatten().for_each(|it| report.add(it));
                    } else {
                        pending.insert(checked.location.clone(), checked);
                    }
                }
                Item::Problem(problem) => {
                    // A wrong hash is this command's verdict, on a file that could be read.
                    *status = (if problem.is_wrong_hash { Status::Fault } else { problem.status })
                        .max(*status);
                    report.add(Finding::of_problem(problem));
                }
                Item::End { chosen, .. } => {
                    report.judge(&chosen, &mut pending);
                    pending.clear();
                }
            }
            Ok(())
        },
    )?;
    if report.errors > 0 {
        *status = Status::Fault.max(*status);
    }
    let Some(folded) = report.folded.take() else {
        (report.files, report.files_without_code) = (totals.files, totals.passed_over);
        json::write(out, &report)?;
        return Ok(writeln!(out)?);
    };
    let left = folded.print(out)?;
    if left > 0 {
        writeln!(out, "and {left} more; --json has them all")?;
    }
    let code = |kernels, objects| {
        format!("{} in {}", count(kernels, "kernel"), count(objects, "code object"))
    };
    for Taken { target_id, code_objects, kernels } in &report.targets {
        writeln!(out, "{target_id} gets {}", code(*kernels, *code_objects))?;
    }
    let (errors, warnings) = (count(report.errors, "error"), count(report.warnings, "warning"));
    let all = code(report.kernels, report.code_objects);
    write!(out, "{all}{}: {errors}, {warnings}", totals.suffix())?;
    if report.notes > 0 {
        write!(out, ", {}", count(report.notes, "note"))?;
    }
    Ok(writeln!(out)?)
}
