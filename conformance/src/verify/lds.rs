//! Our LDS frames against those of LLVM's lowering pass.

use std::collections::{BTreeSet, HashMap};

use amdgpu_abi::lds;
use anyhow::{Context as _, Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;

use super::Context;
use crate::ir;
use crate::lds_module::{LOWER, Module, Shape, TABLE};
use crate::tools::{AMDGCN, Clang, Run};

const MODULES: u64 = 200;

pub fn run(context: &Context) -> Result<String> {
    let all = |clang: Option<&Clang>| {
        let each = |seed| compare(context, clang, seed).with_context(|| format!("module {seed}"));
        (0..MODULES).into_par_iter().map(each).collect::<Result<Vec<_>>>()
    };
    let totals = all(None)?;
    let mut also = String::new();
    for clang in context.clangs.iter().filter(|clang| clang.major > 22) {
        all(Some(clang)).with_context(|| clang.to_string())?;
        also += &format!("; {clang}'s table strategy agrees");
    }
    let [frames, ours, table, defaults] =
        [0, 1, 2, 3].map(|n| totals.iter().map(|t| t[n]).sum::<u64>());
    let percent = |theirs: u64| 100.0 * ours as f64 / theirs as f64;
    Ok(format!(
        "{frames} frames of {MODULES} modules hold what opt-22's do, in {ours} bytes: {:.1}% of its table \
         strategy's {table}, and {:.1}% of its defaults' {defaults} (which buy wider accesses, and one \
         look-up fewer for the variables that most kernels share){also}",
        percent(table),
        percent(defaults),
    ))
}

/// The number of frames, and their bytes: ours, the table strategy's and the defaults'.
/// A `clang`, which may come without an opt, lowers in opt-22's place and only with the table.
fn compare(context: &Context, clang: Option<&Clang>, seed: u64) -> Result<[u64; 4]> {
    let rng = &mut Rng::with_seed(seed);
    let shape = Shape {
        kernels: rng.usize(1..7),
        functions: rng.usize(1..14),
        variables: rng.usize(1..16),
        call_window: None,
        indirect_odds: 8,
    };
    let module = Module::random(rng, &shape);
    let (variables, functions) = module.described();
    let layout = lds::plan(&variables, &functions, u32::MAX)?;
    let input = context.scratch.write("lds.ll", module.ir())?;
    let lower =
        |options: &str| Run::new("opt-22", LOWER).words("-S").words(options).arg(&input).text();
    let (table, defaults) = match clang {
        None => (lower(TABLE)?, Some(lower("")?)),
        Some(clang) => {
            let stop = "-mcpu=gfx900 -S -o - -mllvm -stop-after=amdgpu-lower-module-lds -mllvm";
            let run = clang.run(AMDGCN).words(stop).words(&TABLE.replace(' ', " -mllvm "));
            // The module comes indented, at the head of a MIR file.
            (run.arg(&input).text()?.replace("\n  ", "\n"), None)
        }
    };
    let lowered = Lowered::read(&table);

    let mut totals = [layout.frames.len() as u64, 0, 0, 0];
    for frame in &layout.frames {
        let name = functions[frame.kernel].name;
        let mut end = 0;
        for slot in &frame.slots {
            let lds::Variable { size, align, .. } = variables[slot.variable];
            ensure!(
                slot.offset >= end && slot.offset % align == 0,
                "{name}: {slot:?} is misplaced"
            );
            end = slot.offset + size;
        }
        ensure!(end <= frame.size, "{name}: the frame is too short");

        let is_fixed = |&variable: &usize| variables[variable].size > 0;
        let ours: BTreeSet<_> =
            frame.slots.iter().map(|slot| slot.variable).filter(is_fixed).collect();
        let theirs: BTreeSet<_> = lowered.variables(name).filter(is_fixed).collect();
        ensure!(ours == theirs, "{name} holds {ours:?}, and in opt {theirs:?}");
        let dynamic = table.contains(&format!("@llvm.amdgcn.{name}.dynlds "))
            || lowered.variables(name).any(|variable| !is_fixed(&variable));
        ensure!(dynamic == frame.dynamic_base.is_some(), "{name}: in opt, dynamic is {dynamic}");

        // LLVM pads for a dynamic variable that only the kernel names later, in the back end.
        let align = frame
            .slots
            .iter()
            .map(|slot| variables[slot.variable])
            .filter(|v| v.size == 0)
            .map(|v| v.align);
        let padded = |ir: &str| {
            frame_size(ir, name).next_multiple_of(align.clone().max().unwrap_or(1).into())
        };
        ensure!(
            u64::from(frame.size) <= padded(&table),
            "{name}: {} bytes, and in opt {}",
            frame.size,
            padded(&table)
        );
        totals[1] += u64::from(frame.size);
        totals[2] += padded(&table);
        totals[3] += defaults.as_deref().map_or(0, padded);
    }
    Ok(totals)
}

fn frame_size(lowered: &str, kernel: &str) -> u64 {
    let size = ir::attributes(lowered)[kernel].split_once("\"amdgpu-lds-size\"=\"");
    size.and_then(|(_, rest)| rest.split(['"', ',']).next()?.parse().ok()).unwrap_or(0)
}

/// What the table strategy did with each use, by the variable's index that the use stores.
struct Lowered<'a> {
    /// The variables that each kernel stores to itself.
    direct: HashMap<&'a str, Vec<usize>>,
    /// The variable in each column of the offset table.
    columns: HashMap<usize, usize>,
    /// The table's rows, each as its entries.
    rows: Vec<Vec<&'a str>>,
}

impl<'a> Lowered<'a> {
    fn read(ir: &'a str) -> Self {
        let (mut direct, mut columns) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let (mut function, mut column_of, mut rows) = ("", HashMap::new(), Vec::new());
        for line in ir.lines().map(str::trim) {
            let words: Vec<_> =
                line.split([' ', ',', '(', ')']).filter(|word| !word.is_empty()).collect();
            match words[..] {
                ["@llvm.amdgcn.lds.offset.table", ..] => {
                    // An entry is an i32, or from LLVM 23 a pointer. Either has one of these words.
                    let is_entry = |word: &&str| *word == "poison" || word.starts_with('@');
                    let entries =
                        |row: &'a str| row.split([' ', ',', ']']).filter(is_entry).collect();
                    rows = line.split("] [").skip(1).map(entries).collect();
                }
                ["define", ..] => {
                    function =
                        words.iter().find_map(|word| word.strip_prefix('@')).unwrap_or_default();
                    column_of.clear();
                }
                [result, "=", "getelementptr", .., last]
                    if line.contains("@llvm.amdgcn.lds.offset.table") =>
                {
                    column_of.extend(last.parse::<usize>().map(|column| (result, column)));
                }
                [result, "=", "load" | "inttoptr", ..] => {
                    let column = words[2..].iter().find_map(|word| column_of.get(word)).copied();
                    column_of.extend(column.map(|column| (result, column)));
                }
                ["store", "volatile", "i32", variable, ref rest @ ..] => {
                    let Ok(variable) = variable.parse() else { continue };
                    direct.entry(function).or_default().push(variable);
                    columns.extend(
                        rest.iter().find_map(|word| column_of.get(word)).map(|&c| (c, variable)),
                    );
                }
                _ => {}
            }
        }
        Self { direct, columns, rows }
    }

    fn variables(&self, kernel: &str) -> impl Iterator<Item = usize> {
        let frame = format!("@llvm.amdgcn.kernel.{kernel}.lds");
        let row =
            self.rows.iter().filter(move |row| row.iter().any(|entry| entry.contains(&frame)));
        let present =
            row.flat_map(|row| row.iter().enumerate().filter(|(_, e)| !e.starts_with("poison")));
        let in_table = present.filter_map(|(column, _)| self.columns.get(&column));
        in_table.chain(self.direct.get(kernel).into_iter().flatten()).copied()
    }
}
