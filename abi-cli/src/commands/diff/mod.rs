mod pairs;

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::Target;
use anyhow::{Result, ensure};
use pairs::{Change, Comparison, Counts};
use serde::Serialize;

use crate::input::is_dash;
use crate::json::{self, List, Map};
use crate::read::{self, Limits, Paths, Request};
use crate::status::Status;
use crate::table::{self, COLUMNS_HELP, Column, Launch, Origin, Row};
use crate::terminal::{self, BOLD, Level, count, escape, join};

/// How many kernels of each kind a terminal shows, unless `--top` says otherwise.
const SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(after_help = format!("{COLUMNS_HELP}

Examples:
  amdgpu-abi diff old.whl new.whl
  amdgpu-abi diff --deny occupancy --deny vgpr_spills baseline.so build/libfoo.so"))]
pub struct Args {
    /// Print every difference as JSON
    #[arg(long)]
    pub json: bool,
    /// Fail if this column got worse in a kernel that both builds have; may be repeated
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', value_parser = |text: &str| Column::among(text, &Column::BY_WEIGHT))]
    deny: Vec<Column>,
    /// Only the code that a loader would choose for this device, such as gfx90a
    #[arg(long, value_name = "ID", value_parser = crate::args::target)]
    target: Option<Target>,
    /// Only the first N changed, added and removed kernels [default: 20 on a terminal or with COLUMNS set, and else all]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// The earlier build: a file of any kind, a folder or a package
    old: PathBuf,
    /// The later build
    new: PathBuf,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    launch: Launch,
}

impl Args {
    fn rows(&self, path: &Path, out: &mut impl Write, status: &mut Status) -> Result<Vec<Row>> {
        let paths = Paths { all: vec![path.into()], limits: self.limits };
        let mut request = Request::new(&paths, self.target.as_slice());
        request.verifies |= !self.deny.is_empty();
        let rows_of = |object: &read::Object| {
            let origin = Origin::new(object, request.targets);
            let row = |kernel| Row::new(kernel, &origin, self.launch);
            Ok(object.code.kernels().iter().map(row).collect::<Vec<_>>())
        };
        Ok(read::collect(&request, rows_of, out, status)?.0)
    }

    fn forbids(&self, change: &Change) -> bool {
        self.deny.iter().any(|&column| change.loss(column) > 0)
    }

    /// What there is to say of `found` beyond its differences.
    fn verdict(&self, found: &Comparison) -> Option<(Level, String)> {
        if found.targets.values().all(|counts| counts.same + counts.worse + counts.better == 0) {
            // A gate that compared nothing must not pass.
            let level = if self.deny.is_empty() { Level::Warning } else { Level::Error };
            return Some((
                level,
                "the builds have no kernel of one name and target, so nothing was compared".into(),
            ));
        }
        let forbidden = found.changed.iter().filter(|change| self.forbids(change)).count();
        let is_worse =
            |&&column: &&Column| found.changed.iter().any(|change| change.loss(column) > 0);
        let columns = join(self.deny.iter().filter(is_worse).map(|column| column.name()), " or ");
        let kernels = count(forbidden, "kernel");
        let message = format!("{kernels} got worse in {columns}, which --deny forbids");
        (forbidden > 0).then_some((Level::Error, message))
    }
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    ensure!(
        !is_dash(&args.old) || !is_dash(&args.new),
        "only one of the builds can be standard input"
    );
    let (old, new) = (args.rows(&args.old, out, status)?, args.rows(&args.new, out, status)?);
    // What could not be read would show as added or removed.
    if *status == Status::Unreadable {
        return Ok(());
    }
    let is_unknown = |column: &&Column| {
        column.is_figure() && new.iter().any(|row| row.figure(**column).is_none())
    };
    let unknown = args.deny.iter().find(is_unknown);
    let mut found = Comparison::new(old, new);
    let weight = |change: &Change| {
        (args.forbids(change), Column::BY_WEIGHT.map(|column| change.loss(column)))
    };
    found.changed.sort_by_cached_key(|change| Reverse(weight(change)));
    // The status is set first, since a reader may close the pipe before the end.
    let unjudged = |it: &Column| {
        (Level::Error, format!("--deny cannot judge a kernel whose {} is not known", it.name()))
    };
    let verdict = args.verdict(&found).or(unknown.map(unjudged));
    if matches!(verdict, Some((Level::Error, _))) {
        *status = Status::Fault.max(*status);
    }

    let top =
        args.top.or(terminal::width().filter(|_| !args.json).map(|_| SHOWN)).unwrap_or(usize::MAX);
    let totals = [found.changed.len(), found.added.len(), found.removed.len()];
    found.changed.truncate(top);
    found.added.truncate(top);
    found.removed.truncate(top);
    table::demangle(
        found.changed.iter_mut().flat_map(|change| [&mut change.old, &mut change.new]),
    )?;
    table::demangle(found.added.iter_mut().chain(&mut found.removed))?;
    if args.json { write_json(out, &found) } else { print(out, &found, totals) }?;
    out.flush()?;

    verdict.iter().for_each(|(level, message)| terminal::complain(*level, message));
    Ok(())
}

/// `totals` count all the changed, added and removed kernels, since `--top` may have cut `found`'s
/// lists.
fn print(out: &mut impl Write, found: &Comparison, totals: [usize; 3]) -> io::Result<()> {
    let describe = |change: &Change| {
        let Change { old, new } = change;
        change
            .columns()
            .map(|it| format!("{} {} → {}", it.name(), old.cell(it), new.cell(it)))
            .collect()
    };
    let sections = [
        (
            "changed",
            found.changed.iter().map(|change| (&change.new, describe(change))).collect::<Vec<_>>(),
        ),
        ("added", found.added.iter().map(|row| (row, Vec::new())).collect()),
        ("removed", found.removed.iter().map(|row| (row, Vec::new())).collect()),
    ];
    let rows = || sections.iter().flat_map(|section| &section.1).map(|line| line.0);
    let (room, id_width) =
        (terminal::width(), rows().map(|row| row.origin.id.len()).max().unwrap_or(0));
    let names = room.map(|room| {
        table::fit_names(
            rows().map(|row| &*row.demangled),
            room.saturating_sub(id_width + 4).max(16),
        )
    });
    for ((title, lines), total) in sections.iter().zip(totals).filter(|section| section.1 > 0) {
        writeln!(out, "{BOLD}{} {title}{BOLD:#}", count(total, "kernel"))?;
        for (row, changes) in lines {
            let name = names
                .as_ref()
                .map_or_else(|| escape(&row.demangled), |names| (*names[&*row.demangled]).into());
            writeln!(out, "  {:id_width$}  {name}", escape(&row.origin.id))?;
            terminal::wrapped(changes, room.unwrap_or(usize::MAX).saturating_sub(id_width + 7))
                .try_for_each(|line| writeln!(out, "  {:id_width$}    {line}", ""))?;
        }
        if total > lines.len() {
            writeln!(out, "  and {} more; --top shows them", total - lines.len())?;
        }
    }
    let line = |(target, &Counts { same, worse, better, added, removed }): (&Target, &Counts)| {
        [target.to_string()]
            .into_iter()
            .chain([same, worse, better, added, removed].map(|it| it.to_string()))
            .collect()
    };
    let heads = ["target", ">same", ">worse", ">better", ">added", ">removed"];
    terminal::table(out, &heads, &found.targets.iter().map(line).collect::<Vec<_>>())
}

fn write_json(out: &mut impl Write, found: &Comparison) -> io::Result<()> {
    #[derive(Serialize)]
    struct ChangeJson<'c> {
        name: &'c str,
        demangled: &'c str,
        target: &'c str,
        worse: Vec<&'static str>,
        better: Vec<&'static str>,
        old: &'c Row,
        new: &'c Row,
    }
    #[derive(Serialize)]
    struct Json<'c, C, T> {
        changed: C,
        added: &'c [Row],
        removed: &'c [Row],
        targets: T,
    }
    fn change(change @ Change { old, new }: &Change) -> ChangeJson<'_> {
        let names = |sign| {
            change
                .columns()
                .filter(|&it| change.loss(it).signum() == sign)
                .map(Column::name)
                .collect()
        };
        let (name, demangled, target) = (&*new.name, &*new.demangled, &*new.origin.id);
        ChangeJson { name, demangled, target, worse: names(1), better: names(-1), old, new }
    }
    let changed = List(|| found.changed.iter().map(change));
    let targets = Map(|| found.targets.iter().map(|(target, counts)| (target.to_string(), counts)));
    json::write(out, &Json { changed, added: &found.added, removed: &found.removed, targets })?;
    writeln!(out)
}
