use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;
use std::sync::Arc;

use amdgpu_abi::{HiddenKind, KindSet};
use amdgpu_abi_loader::{Kernel, Registers, Target};
use anyhow::Result;

use crate::args::{service, short_name};
use crate::names::{self, Pattern};
use crate::read::{self, Item, Paths, Request};
use crate::status::Status;
use crate::terminal::{self, DIM, Level, count};

#[derive(clap::Args)]
#[command(after_help = "\
spills counts those of VGPRs and of SGPRs together. scratch is the bytes of private memory of a
work-item, with a + if a stack comes on top. lds is the fixed bytes of a work-group.

Examples:
  amdgpu-abi kernels --target gfx942 --sort spills libfoo.so
  amdgpu-abi kernels --needs hostcall foo.whl")]
pub struct Args {
    /// Only the code that a loader would choose for this device, such as gfx90a
    #[arg(long, value_name = "ID")]
    target: Option<Target>,
    /// Only kernels whose mangled or demangled name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<Pattern>,
    /// Only kernels that use this service, such as hostcall; may be repeated for any of several
    #[arg(long, value_name = "KIND", value_parser = service)]
    needs: Vec<HiddenKind>,
    /// Sort by this column: names upwards, and numbers downwards
    #[arg(long, value_name = "COLUMN", default_value = "name", ignore_case = true)]
    sort: Column,
    #[command(flatten)]
    paths: Paths,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Column {
    #[value(alias = "kernel")]
    Name,
    Target,
    #[value(alias = "vgpr")]
    Vgprs,
    #[value(alias = "sgpr")]
    Sgprs,
    #[value(alias = "spill")]
    Spills,
    Scratch,
    Lds,
    Kernarg,
    Needs,
    File,
}

const NUMBERS: [(Column, &str); 6] = [
    (Column::Vgprs, "vgprs"),
    (Column::Sgprs, "sgprs"),
    (Column::Spills, "spills"),
    (Column::Scratch, "scratch"),
    (Column::Lds, "lds"),
    (Column::Kernarg, "kernarg"),
];

/// What the rows of one code object share.
struct Origin {
    target: Target,
    id: String,
    file: String,
}

struct Row {
    name: Arc<str>,
    origin: Arc<Origin>,
    /// In the order of [`NUMBERS`].
    numbers: [u32; 6],
    has_stack: bool,
    needs: KindSet,
}

impl Row {
    fn new(kernel: &Kernel, name: Arc<str>, origin: Arc<Origin>) -> Self {
        let (Registers { vgprs, sgprs, vgpr_spills, sgpr_spills, .. }, mut info) =
            (kernel.registers(), *kernel.info());
        kernel
            .descriptor()
            .iter()
            .for_each(|descriptor| info.reconcile(&descriptor.fields, kernel.processor()));
        let (scratch, lds) =
            (info.properties.private_segment_fixed_size, info.properties.group_segment_fixed_size);
        let numbers = [
            vgprs,
            sgprs,
            vgpr_spills.saturating_add(sgpr_spills),
            scratch,
            lds,
            kernel.kernarg_segment_size(),
        ];
        Self {
            name,
            origin,
            numbers,
            has_stack: info.properties.uses_dynamic_stack,
            needs: kernel.needs(),
        }
    }

    fn needs(&self) -> String {
        let names = self.needs.iter().map(|kind| short_name(kind).trim_end_matches("_buffer"));
        if self.needs.is_empty() { "-".into() } else { names.collect::<Vec<_>>().join(",") }
    }
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let request = Request::selecting(&args.paths, &args.target);
    let rows_of = |object: &read::Object| {
        let target = object.image.target().clone();
        let origin = Arc::new(Origin {
            id: target.to_string(),
            target,
            file: terminal::escape(object.file).into(),
        });
        let is_wanted = |kernel: &Kernel| {
            args.needs.is_empty() || args.needs.iter().any(|&kind| kernel.uses(kind))
        };
        let kernels = names::matching(object.code, args.kernel.as_ref())?
            .into_iter()
            .filter(|found| is_wanted(found.0));
        Ok(kernels.map(|(kernel, name)| Row::new(kernel, name, origin.clone())).collect::<Vec<_>>())
    };
    let mut rows = Vec::new();
    let totals = read::each_object(&request, rows_of, |item| {
        match item {
            Item::Object(more) => rows.extend(more),
            Item::Problem(problem) => problem.report(status, out)?,
            Item::End { .. } => {}
        }
        Ok(())
    })?;
    sort(&mut rows, args.sort);
    if !rows.is_empty() {
        print(out, &rows, totals.files > 1)?;
    }
    out.flush()?;
    // On standard error, so that the output is a heading and one line for each kernel.
    if totals.files > 0 && (rows.is_empty() || totals.files + totals.passed_over > 1) {
        terminal::complain(
            Level::Note,
            format_args!("{} listed{}", count(rows.len(), "kernel"), totals.suffix()),
        );
    }
    Ok(())
}

fn sort(rows: &mut [Row], column: Column) {
    // Comparing targets is slow and there are few, so each gets a rank.
    let mut targets: Vec<_> = rows
        .chunk_by(|a, b| Arc::ptr_eq(&a.origin, &b.origin))
        .map(|same| same[0].origin.target.clone())
        .collect();
    targets.sort();
    targets.dedup();
    let ranks: HashMap<_, _> = targets.into_iter().zip(0..).collect();
    let number = NUMBERS.iter().position(|found| found.0 == column);
    rows.sort_by_cached_key(|row| {
        let rank: u64 = ranks[&row.origin.target];
        let first = match column {
            Column::Target => u64::MAX - rank,
            Column::Needs => row.needs.bits(),
            _ => number.map_or(0, |index| row.numbers[index].into()),
        };
        (
            Reverse(first),
            (column == Column::File).then(|| row.origin.file.clone()),
            row.name.clone(),
            rank,
        )
    });
}

/// Names get the room that the other columns leave on a terminal. Anywhere else they are whole.
fn print(out: &mut impl Write, rows: &[Row], shows_files: bool) -> std::io::Result<()> {
    const LEAST_NAME: usize = 20;
    const PADDED_NAME: usize = 60;
    let widest = |title: &str, width: &dyn Fn(&Row) -> usize| {
        rows.iter().map(width).fold(title.len(), usize::max)
    };
    let digits = |number: u32| number.checked_ilog10().unwrap_or(0) as usize + 1;
    let stacks = usize::from(rows.iter().any(|row| row.has_stack));
    let numbers = std::array::from_fn::<_, 6, _>(|at| {
        widest(NUMBERS[at].1, &|row| {
            digits(row.numbers[at]) + if NUMBERS[at].0 == Column::Scratch { stacks } else { 0 }
        })
    });
    let target = widest("target", &|row| row.origin.id.len());
    let kinds: HashMap<_, _> = rows.iter().map(|row| (row.needs, row)).collect();
    let kinds: HashMap<_, _> = kinds.into_iter().map(|(needs, row)| (needs, row.needs())).collect();
    let mut needs = kinds.values().map(String::len).fold("needs".len(), usize::max);
    let mut file =
        if shows_files { widest("file", &|row| row.origin.file.chars().count()) } else { 0 };
    let mut name = widest("kernel", &|row| row.name.len());
    let limit = terminal::width();
    if let Some(columns) = limit {
        let mut room = columns
            .saturating_sub(target + numbers.iter().sum::<usize>() + 8 + usize::from(shows_files));
        needs = needs.min(room.saturating_sub(LEAST_NAME).max("hostcall".len()));
        room = room.saturating_sub(needs);
        file = file.min((room / 4).max(room.saturating_sub(name)));
        name = name.min((room - file).max("kernel".len()));
    } else {
        name = name.min(PADDED_NAME);
    }
    let fit = |text: &'_ str, width| terminal::fitted(text, limit.map(|_| width));

    write!(out, "{DIM}{:name$} {:target$}", "kernel", "target")?;
    NUMBERS
        .iter()
        .zip(numbers)
        .try_for_each(|((_, title), width)| write!(out, " {title:>width$}"))?;
    writeln!(
        out,
        " {}{DIM:#}",
        if shows_files { format!("{:needs$} file", "needs") } else { "needs".into() }
    )?;
    for row in rows {
        write!(
            out,
            "{:name$} {:target$}",
            fit(without_parameters(&terminal::escape(&row.name), limit.map(|_| name)), name),
            row.origin.id
        )?;
        for (((column, _), number), width) in NUMBERS.iter().zip(row.numbers).zip(numbers) {
            match *column == Column::Scratch && row.has_stack {
                true => write!(out, " {number:>0$}+", width - 1)?,
                false => write!(out, " {number:>width$}")?,
            }
        }
        match (fit(&kinds[&row.needs], needs), shows_files) {
            (kinds, true) => {
                writeln!(out, " {kinds:needs$} {}", tail(&row.origin.file, limit.map(|_| file)))?
            }
            (kinds, false) => writeln!(out, " {kinds}")?,
        }
    }
    Ok(())
}

/// Where a name is too long, its parameters go first.
fn without_parameters(name: &str, width: Option<usize>) -> &str {
    let mut depth = 0;
    let is_start = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    let is_long = width.is_some_and(|width| name.len() > width) && name.ends_with(')');
    is_long.then(|| name.rfind(is_start)).flatten().map_or(name, |start| &name[..start])
}

/// Of a path, the end says most.
fn tail(path: &str, width: Option<usize>) -> String {
    let excess = width.and_then(|width| path.chars().count().checked_sub(width + 1));
    excess.map_or(path.into(), |excess| {
        ['…'].into_iter().chain(path.chars().skip(excess + 2)).collect()
    })
}
