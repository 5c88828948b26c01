use std::borrow::Cow;
use std::io::{self, Write};
use std::path::PathBuf;

use amdgpu_abi::lds::{self, Access, Layout};
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::args::number;
use crate::input;
use crate::json::{self, List};
use crate::status::refused;
use crate::terminal::{self, BOLD, Escaped, count};

const MAX_BYTES: usize = 256 << 20;
const BAR_WIDTH: u64 = 64;
const MARKS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

#[derive(clap::Args)]
#[command(after_help = r#"A size of 0 is a dynamic variable. Lists and flags are optional.

Example:
  {"variables": [{"name": "tile", "size": 1024, "align": 16}],
   "functions": [{"name": "k", "kernel": true, "uses": ["tile"], "calls": [],
                  "calls_indirectly": false, "address_taken": false}]}"#)]
pub struct Args {
    /// Print the layout as JSON
    #[arg(long)]
    pub json: bool,
    /// The bytes of LDS that a work-group may have
    #[arg(long, value_name = "BYTES", value_parser = number::<u32>, default_value = "65536")]
    limit: u32,
    /// The module's variables and functions
    #[arg(value_name = "MODULE.json")]
    module: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with \"variables\" and \"functions\"")]
struct Module<'a> {
    #[serde(default, borrow)]
    variables: Vec<Variable<'a>>,
    #[serde(default, borrow)]
    functions: Vec<Function<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a name")]
struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a variable")]
struct Variable<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    size: u32,
    align: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a function")]
struct Function<'a> {
    #[serde(borrow)]
    name: Name<'a>,
    #[serde(default)]
    kernel: bool,
    #[serde(default, borrow)]
    uses: Vec<Name<'a>>,
    #[serde(default, borrow)]
    calls: Vec<Name<'a>>,
    #[serde(default)]
    calls_indirectly: bool,
    #[serde(default)]
    address_taken: bool,
}

impl Function<'_> {
    fn borrowed(&self) -> lds::Function<'_> {
        lds::Function {
            name: &self.name.0,
            kernel: self.kernel,
            uses: self.uses.iter().map(|name| &*name.0).collect(),
            calls: self.calls.iter().map(|name| &*name.0).collect(),
            calls_indirectly: self.calls_indirectly,
            address_taken: self.address_taken,
        }
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let file = || input::name(&args.module);
    let bytes = input::read_start(&args.module, MAX_BYTES as u64 + 1)?;
    ensure!(bytes.len() <= MAX_BYTES, "{}: larger than the limit of {MAX_BYTES} bytes", file());
    let text = std::str::from_utf8(&bytes)
        .context("not JSON text")
        .with_context(file)?
        .trim_start_matches('\u{feff}');
    let module: Module =
        serde_json::from_str(text).map_err(|error| anyhow!("{}: {}", file(), Escaped(error)))?;

    let variables: Vec<_> = (module.variables.iter())
        .map(|v| lds::Variable { name: &v.name.0, size: v.size, align: v.align })
        .collect();
    let functions: Vec<_> = module.functions.iter().map(Function::borrowed).collect();
    let layout = lds::plan(&variables, &functions, args.limit)
        .map_err(|error| match error {
            lds::Error::FrameTooLarge { .. } => refused(error),
            _ => error.into(),
        })
        .with_context(file)?;
    let named = Named { layout: &layout, variables: &variables, functions: &functions };
    Ok(if args.json { named.as_json(out) } else { named.draw(out) }?)
}

/// A layout, with the names that its indices stand for.
#[derive(Clone, Copy)]
struct Named<'a> {
    layout: &'a Layout,
    variables: &'a [lds::Variable<'a>],
    functions: &'a [lds::Function<'a>],
}

#[derive(Serialize)]
struct LayoutJson<'a, K, V> {
    kernels: K,
    variables: V,
    table_columns: Vec<&'a str>,
    table: &'a [Vec<Option<u32>>],
}

#[derive(Serialize)]
struct FrameJson<'a, O> {
    name: &'a str,
    frame_size: u32,
    offsets: O,
    dynamic_base: Option<u32>,
    id: Option<u32>,
}

#[derive(Serialize)]
struct VariableJson<'a> {
    name: &'a str,
    needs_lookup: bool,
    address: Option<u32>,
}

impl Named<'_> {
    fn as_json(self, out: &mut impl Write) -> io::Result<()> {
        let Layout { frames, access, columns, table, .. } = self.layout;
        let kernels = List(|| {
            frames.iter().map(|frame| FrameJson {
                name: self.functions[frame.kernel].name,
                frame_size: frame.size,
                offsets: json::Map(move || {
                    frame
                        .slots
                        .iter()
                        .map(move |slot| (self.variables[slot.variable].name, slot.offset))
                }),
                dynamic_base: frame.dynamic_base,
                id: frame.id,
            })
        });
        let variables = List(|| {
            self.variables.iter().zip(access).map(|(variable, access)| VariableJson {
                name: variable.name,
                needs_lookup: matches!(access, Access::Table { .. }),
                address: if let Access::Fixed(address) = access { Some(*address) } else { None },
            })
        });
        let table_columns = columns.iter().map(|&column| self.variables[column].name).collect();
        json::write(out, &LayoutJson { kernels, variables, table_columns, table })?;
        writeln!(out)
    }

    fn draw(self, out: &mut impl Write) -> io::Result<()> {
        let Layout { frames, access, columns, table, .. } = self.layout;
        let largest = frames.iter().map(|frame| frame.size).fold(1, u32::max);
        for frame in frames {
            let id = frame.id.map_or(String::new(), |id| format!(", kernel id {id}"));
            let name = Escaped(self.functions[frame.kernel].name);
            writeln!(out, "{BOLD}{name}{BOLD:#}: {}{id}", count(frame.size as usize, "byte"))?;
            let column =
                |offset: u32| (u64::from(offset) * BAR_WIDTH).div_ceil(largest.into()) as usize;
            let mut bar = vec!['.'; column(frame.size)];
            let mut rows = Vec::new();
            for (slot, &mark) in frame.slots.iter().zip(MARKS.iter().cycle()) {
                let lds::Variable { name, size, .. } = self.variables[slot.variable];
                let mark = if size == 0 { '>' } else { char::from(mark) };
                bar[column(slot.offset)..column(slot.offset + size)].fill(mark);
                let size = if size == 0 { "dynamic".into() } else { size.to_string() };
                let lookup = matches!(access[slot.variable], Access::Table { .. });
                let found = if lookup { "table" } else { "none" };
                rows.push(vec![
                    mark.into(),
                    slot.offset.to_string(),
                    size,
                    found.into(),
                    name.into(),
                ]);
            }
            if !rows.is_empty() {
                let more = if frame.dynamic_base.is_some() { ">" } else { "" };
                writeln!(out, "  |{}|{more}", String::from_iter(bar))?;
                terminal::table(out, &["", ">offset", ">size", "look-up", "variable"], &rows)?;
            }
            writeln!(out)?;
        }
        let (kernels, variables) = (count(table.len(), "kernel"), count(columns.len(), "variable"));
        writeln!(out, "offset table: {kernels} by {variables}")
    }
}
