use std::io::Write;

use amdgpu_abi::HiddenKind;
use amdgpu_abi_loader::Kernel;
use anyhow::Result;

use crate::args::{Targets, service};
use crate::json::{self, Map};
use crate::names::{self, Pattern};
use crate::read::{self, Paths, Request};
use crate::status::Status;
use crate::table::{self, COLUMNS_HELP, Column, Launch, Origin, Row};
use crate::terminal::{self, Level, count};

#[derive(clap::Args)]
#[command(after_help = format!("{COLUMNS_HELP}

Examples:
  amdgpu-abi kernels --target gfx942 --sort occupancy --top 20 libfoo.so
  amdgpu-abi kernels --needs hostcall foo.whl
  amdgpu-abi kernels --csv foo.whl > kernels.csv"))]
pub struct Args {
    /// Print every column as JSON
    #[arg(long)]
    pub json: bool,
    /// Print every column as comma-separated values
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Only the code that a loader would choose for these devices, such as gfx90a,gfx1100
    #[arg(long, value_name = "IDS")]
    target: Vec<Targets>,
    /// Only kernels whose mangled or demangled name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<Pattern>,
    /// Only kernels that use this service, such as hostcall; may be repeated for any of several
    #[arg(long, value_name = "KIND", value_parser = service)]
    needs: Vec<HiddenKind>,
    /// Sort by this column: text upwards, and figures from the worst
    #[arg(
        long,
        value_name = "COLUMN",
        default_value = "name",
        ignore_case = true,
        hide_possible_values = true
    )]
    sort: Column,
    /// Only the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    launch: Launch,
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let targets = Targets::all(&args.target);
    let rows_of = |object: &read::Object| {
        let origin = Origin::new(object, &targets);
        let is_wanted = |kernel: &Kernel| {
            args.needs.is_empty() || args.needs.iter().any(|&kind| kernel.uses(kind))
        };
        let kernels = names::matching(object.code, args.kernel.as_ref())?.into_iter();
        let row = |(kernel, demangled)| {
            let mut row = Row::new(kernel, &origin, args.launch);
            row.demangled = demangled;
            row
        };
        Ok(kernels.filter(|found| is_wanted(found.0)).map(row).collect::<Vec<_>>())
    };
    let (mut rows, totals) =
        read::collect(&Request::new(&args.paths, &targets), rows_of, out, status)?;
    table::sort(&mut rows, args.sort);
    let top = args.top.unwrap_or(usize::MAX).min(rows.len());
    let mut listed = top;
    if args.json {
        json::write(out, &Map(|| [("kernels", &rows[..top])]))?;
        writeln!(out)?;
    } else if args.csv {
        table::write_csv(out, &rows[..top])?;
    } else if top > 0 {
        listed = table::print(out, &rows, args.sort, top, totals.files > 1)?;
    }
    out.flush()?;
    // On standard error, so that the output is a heading and one line for each kernel.
    if totals.files > 0
        && (listed == 0 || listed < rows.len() || totals.files + totals.passed_over > 1)
    {
        let share = if listed < rows.len() { format!("{listed} of ") } else { String::new() };
        let kernels = count(rows.len(), "kernel");
        terminal::complain(Level::Note, format_args!("{share}{kernels} listed{}", totals.suffix()));
    }
    Ok(())
}
