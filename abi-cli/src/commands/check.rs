use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use crate::terminal::{Escaped, Level, count};
use crate::{Status, input, json, names};

/// How many warnings are printed as text, so that they do not bury the errors.
const WARNINGS_SHOWN: usize = 100;

#[derive(clap::Args)]
#[command(after_help = "\
Errors are what cannot be launched right: overlapping arguments, a hidden kind of the wrong size, an
unknown kind, printf and hostcall in one slot. Warnings are what works but is odd, and leave the exit
status 0.

Example:
  amdgpu-abi check build/lib/*.so")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
    /// Code objects, bundles, libraries or archives
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

#[derive(Default, Serialize)]
struct Report {
    code_objects: usize,
    kernels: usize,
    errors: usize,
    warnings: usize,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    #[serde(serialize_with = "level_name")]
    severity: Level,
    file: String,
    /// Absent where something could not be read.
    #[serde(flatten)]
    subject: Option<Subject>,
    message: String,
}

#[derive(Serialize)]
struct Subject {
    location: String,
    target_id: String,
    kernel: String,
}

fn level_name<S: serde::Serializer>(level: &Level, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(level.name())
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let mut report = Report::default();
    for path in &args.files {
        let file = input::name(path);
        let problems = input::each_object(path, None, status, |image, object| {
            report.code_objects += 1;
            report.kernels += object.kernels().len();
            report.findings.extend(object.check().into_iter().map(|finding| Finding {
                severity: if finding.flaw.is_error() { Level::Error } else { Level::Warning },
                file: file.clone(),
                subject: Some(Subject {
                    location: image.location().to_string(),
                    target_id: image.target().to_string(),
                    kernel: finding.kernel.into(),
                }),
                message: finding.flaw.to_string(),
            }));
            Ok(())
        })?;
        report.findings.extend(problems.into_iter().map(|problem| Finding {
            severity: problem.level,
            file: file.clone(),
            subject: None,
            message: problem.message,
        }));
    }
    report.errors = report.findings.iter().filter(|f| f.severity == Level::Error).count();
    report.warnings = report.findings.len() - report.errors;
    if report.errors > 0 {
        *status = Status::Fault.max(*status);
    }
    if args.json {
        json::write(out, &report)?;
        return Ok(writeln!(out)?);
    }

    let mut warnings = 0;
    report.findings.retain(|finding| {
        warnings += usize::from(finding.severity == Level::Warning);
        finding.severity == Level::Error || warnings <= WARNINGS_SHOWN
    });
    let kernels = report.findings.iter().map(|f| f.subject.as_ref().map_or("", |s| &s.kernel));
    let kernels = names::demangle_all(kernels, names::Form::Full);
    for (Finding { severity, file, subject, message }, kernel) in
        report.findings.iter().zip(kernels)
    {
        match subject {
            Some(Subject { target_id, .. }) => {
                let text = format!("{file}: {target_id}: kernel {kernel}: {message}");
                writeln!(out, "{severity} {}", Escaped(text))?;
            }
            None => crate::terminal::complain(*severity, message),
        }
    }
    let (kernels, objects) =
        (count(report.kernels, "kernel"), count(report.code_objects, "code object"));
    write!(
        out,
        "{kernels} in {objects}: {}, {}",
        count(report.errors, "error"),
        count(warnings, "warning")
    )?;
    if warnings > WARNINGS_SHOWN {
        write!(out, " (the first {WARNINGS_SHOWN} are shown; --json has all)")?;
    }
    Ok(writeln!(out)?)
}
