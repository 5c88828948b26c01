//! The `amdgpu-abi` command.

mod args;
mod commands;
mod describe;
mod hex_dump;
mod input;
mod json;
mod launch_options;
mod lookup;
mod names;
mod object_json;
mod output;
mod read;
mod status;
mod table;
mod terminal;
mod unfinished;
mod value;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use commands::{Cli, Command};
use status::{Refused, Status};

fn main() -> ExitCode {
    let mut status = Status::Fine;
    let outcome = run(Cli::parse().command, &mut status);
    if let Err(error) = outcome {
        // A reader that has seen enough is no failure, and changes no verdict already reached.
        let kind = error.downcast_ref().map(io::Error::kind);
        if kind != Some(io::ErrorKind::BrokenPipe) {
            terminal::complain(terminal::Level::Error, format_args!("{error:#}"));
            status = if error.is::<Refused>() { Status::Fault } else { Status::Unreadable };
        }
    }
    ExitCode::from(status as u8)
}

fn run(command: Command, status: &mut Status) -> anyhow::Result<()> {
    use commands::{
        check, decode, diff, extract, generate, inspect, kernarg, kernels, layout, lds, printf,
    };
    // Text for people passes a filter that drops colour off a terminal. Data has none to drop.
    let sink: Box<dyn Write> = match &command {
        Command::Inspect(inspect::Args { json: true, .. })
        | Command::Check(check::Args { json: true, .. })
        | Command::Kernels(kernels::Args { json: true, .. } | kernels::Args { csv: true, .. })
        | Command::Diff(diff::Args { json: true, .. })
        | Command::Lds(lds::Args { json: true, .. })
        | Command::Printf(_)
        | Command::Generate(_) => Box::new(io::stdout().lock()),
        Command::Kernarg(args) if args.writes_data_to_stdout() => Box::new(io::stdout().lock()),
        _ => Box::new(anstream::stdout().lock()),
    };
    let out = &mut BufWriter::with_capacity(64 << 10, sink);
    match command {
        Command::Generate(args) => generate::run(&args, out)?,
        Command::Layout(args) => layout::run(&args, out)?,
        Command::Inspect(args) => inspect::run(&args, out, status)?,
        Command::Check(args) => check::run(&args, out, status)?,
        Command::Kernels(args) => kernels::run(&args, out, status)?,
        Command::Diff(args) => diff::run(&args, out, status)?,
        Command::Extract(args) => extract::run(&args, out, status)?,
        Command::Printf(args) => printf::run(&args, out)?,
        Command::Kernarg(args) => kernarg::run(&args, out)?,
        Command::Decode(args) => decode::run(&args, out, status)?,
        Command::Lds(args) => lds::run(&args, out)?,
        Command::Completions { shell } => {
            // The generator panics on a failed write, so it gets a buffer.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "amdgpu-abi", &mut script);
            out.write_all(&script)?;
        }
    }
    Ok(out.flush()?)
}
