use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::sync::Arc;

use amdgpu_abi_loader::Target;
use anyhow::Result;
use serde::Serialize;

use crate::read::{self, Item, Paths, Request};
use crate::status::Status;
use crate::table::{Bound, COLUMNS_HELP, Launch, Origin, Row};
use crate::terminal::{self, Escaped, Level, count};
use crate::{json, names};

/// How many different warnings are printed as text, so that they do not bury the errors.
const WARNINGS_SHOWN: usize = 100;

#[derive(clap::Args)]
#[command(after_help = format!("\
Errors are what will not load or cannot be launched right, such as an undefined symbol, a missing \
descriptor or more LDS than the processor has. Warnings are what works but is odd, and leave the exit \
status 0.

{COLUMNS_HELP}

Examples:
  amdgpu-abi check build/lib
  amdgpu-abi check --target gfx942 --target gfx1100 --deny hostcall dist/foo.whl
  amdgpu-abi check --deny 'scratch>0' --deny 'occupancy<4' libfoo.so"))]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
    /// Fail unless every translation unit has code for this device; may be repeated
    #[arg(long, value_name = "ID")]
    target: Vec<Target>,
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
    findings: Vec<Finding>,
    /// Where in `findings` each is that stands for its repeats too.
    #[serde(skip)]
    first: HashMap<(Option<String>, String), usize>,
}

#[derive(Serialize)]
struct Finding {
    #[serde(serialize_with = "level_name")]
    severity: Level,
    file: String,
    /// Absent where something could not be read, or a target has no code.
    #[serde(flatten)]
    subject: Option<Subject>,
    message: String,
    /// The kernel's figure that a bound forbids.
    #[serde(skip_serializing_if = "Option::is_none")]
    figure: Option<String>,
    #[serde(skip)]
    times: usize,
}

#[derive(Serialize)]
struct Subject {
    location: String,
    target_id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    kernel: String,
}

fn level_name<S: serde::Serializer>(level: &Level, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(level.name())
}

/// How many kernels a code object has, and its findings.
fn check(object: &read::Object, args: &Args) -> (usize, Vec<Finding>) {
    let finding = |severity, kernel: &str, message| {
        let (location, target_id) =
            (object.image.location().to_string(), object.image.target().to_string());
        let subject = Some(Subject { location, target_id, kernel: kernel.into() });
        Finding { severity, file: object.file.into(), subject, message, figure: None, times: 1 }
    };
    let flaws = object.image.check(object.code).into_iter().map(|found| {
        finding(
            if found.flaw.is_error() { Level::Error } else { Level::Warning },
            found.kernel,
            found.flaw.to_string(),
        )
    });
    let (origin, needs_rows) =
        (Origin::new(object, None), args.deny.iter().any(|bound| bound.needs_row()));
    let uses = object.code.kernels().iter().flat_map(|kernel| {
        let row = needs_rows.then(|| Row::new(kernel, &origin, args.launch));
        let breaches = args.deny.iter().filter_map(move |bound| bound.breach(kernel, row.as_ref()));
        breaches.map(|(message, figure)| Finding {
            figure,
            ..finding(Level::Error, kernel.name(), message)
        })
    });
    (object.code.kernels().len(), flaws.chain(uses).collect())
}

impl Report {
    /// An error is merged with its repeats in its file, and a warning with those in any.
    fn add(&mut self, finding: Finding, merges: bool) {
        let is_error = finding.severity == Level::Error;
        *(if is_error { &mut self.errors } else { &mut self.warnings }) += 1;
        if merges {
            match self
                .first
                .entry((is_error.then(|| finding.file.clone()), finding.message.clone()))
            {
                Entry::Occupied(first) => return self.findings[*first.get()].times += 1,
                Entry::Vacant(none) => none.insert(self.findings.len()),
            };
        }
        self.findings.push(finding);
    }
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let request =
        Request { paths: &args.paths, targets: &args.target, selects: false, verifies: true };
    let mut report = Report::default();
    let totals = read::each_object(
        &request,
        |object| Ok(check(object, args)),
        |item| {
            match item {
                Item::Object((kernels, findings)) => {
                    report.code_objects += 1;
                    report.kernels += kernels;
                    findings.into_iter().for_each(|finding| report.add(finding, !args.json));
                }
                Item::Problem(problem) => {
                    // A wrong hash is this command's verdict, on a file that could be read.
                    *status = (if problem.is_wrong_hash { Status::Fault } else { problem.status })
                        .max(*status);
                    let (severity, file) = (problem.level(), problem.file.to_string());
                    report.add(
                        Finding {
                            severity,
                            file,
                            subject: None,
                            message: problem.message,
                            figure: None,
                            times: 1,
                        },
                        !args.json,
                    );
                }
                Item::End { .. } => {}
            }
            Ok(())
        },
    )?;
    if report.errors > 0 {
        *status = Status::Fault.max(*status);
    }
    if args.json {
        (report.files, report.files_without_code) = (totals.files, totals.passed_over);
        json::write(out, &report)?;
        return Ok(writeln!(out)?);
    }

    let mut warnings = 0;
    report.findings.retain(|finding| {
        warnings += usize::from(finding.severity == Level::Warning);
        finding.severity == Level::Error || warnings <= WARNINGS_SHOWN
    });
    let kernels = report
        .findings
        .iter()
        .map(|finding| finding.subject.as_ref().map_or("", |subject| &subject.kernel));
    for (finding, kernel) in
        report.findings.iter().zip(names::demangle_all(kernels, names::Form::Full)?)
    {
        print(out, finding, kernel)?;
    }
    let (kernels, objects) =
        (count(report.kernels, "kernel"), count(report.code_objects, "code object"));
    write!(
        out,
        "{kernels} in {objects}{}: {}, {}",
        totals.suffix(),
        count(report.errors, "error"),
        count(report.warnings, "warning")
    )?;
    if warnings > WARNINGS_SHOWN {
        write!(out, " (the first {WARNINGS_SHOWN} are shown; --json has all)")?;
    }
    Ok(writeln!(out)?)
}

fn print(out: &mut impl Write, finding: &Finding, kernel: Arc<str>) -> std::io::Result<()> {
    let Finding { severity, file, subject, message, figure, times } = finding;
    let message = figure.as_ref().map_or(message.clone(), |figure| format!("{message}: {figure}"));
    let repeats = if *times > 1 { format!(" ({times} times in all)") } else { String::new() };
    let Some(Subject { target_id, .. }) = subject else {
        out.flush()?;
        terminal::complain(*severity, format_args!("{message}{repeats}"));
        return Ok(());
    };
    let kernel = if kernel.is_empty() { String::new() } else { format!("kernel {kernel}: ") };
    writeln!(
        out,
        "{severity} {}",
        Escaped(format!("{file}: {target_id}: {kernel}{message}{repeats}"))
    )
}
