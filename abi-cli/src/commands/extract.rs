use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::Target;
use anyhow::{Context, Result};

use crate::input;
use crate::names::{self, Pattern};
use crate::output::{self, Output};
use crate::read::{self, Paths, Request};
use crate::status::{Status, refused};
use crate::terminal::{self, Escaped, Level, count};
use crate::unfinished;

/// File systems allow 255 bytes.
const LONGEST_ORIGIN: usize = 160;

#[derive(clap::Args)]
#[command(after_help = "\
Each file is named for where it came from, its number there and its target, as in
libfoo.so.0.gfx90a_xnack-.co. If any input is damaged, nothing is written.

Example:
  amdgpu-abi extract --target gfx942 --kernel 'gemm*' --out code libfoo.so")]
pub struct Args {
    /// Only the code that a loader would choose for this device, such as gfx90a
    #[arg(long, value_name = "ID", value_parser = crate::args::target)]
    target: Option<Target>,
    /// Only code objects with a kernel whose name contains this, or matches it with * and ?
    #[arg(long, value_name = "PATTERN")]
    kernel: Option<Pattern>,
    /// The folder to write to, which is made if it is not there
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    paths: Paths,
}

/// A code object that is on the disk under a temporary name.
struct Staged {
    origin: String,
    target: String,
    extension: &'static str,
    output: Output,
}

pub fn run(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let made: Vec<_> = args.out.ancestors().take_while(|folder| !folder.exists()).collect();
    std::fs::create_dir_all(&args.out).with_context(|| input::name(&args.out))?;
    unfinished::with(|all| all.extend(made.iter().map(PathBuf::from)));
    let outcome = extract(args, out, status);
    // This removes only folders that are new and still empty.
    made.into_iter().for_each(|folder| drop(std::fs::remove_dir(folder)));
    outcome
}

fn extract(args: &Args, out: &mut impl Write, status: &mut Status) -> Result<()> {
    let request = Request {
        verifies: true,
        stages: true,
        ..Request::new(&args.paths, args.target.as_slice())
    };
    let roots = args.paths.all.iter().map(PathBuf::as_path).collect();
    let stage = |object: &read::Object| {
        if args.kernel.is_some() && names::matching(object.code, args.kernel.as_ref())?.is_empty() {
            return Ok(None);
        }
        Ok(Some(Staged {
            origin: origin(object, &roots),
            target: harmless(&object.image.target().to_string()),
            extension: if object.code.is_linked() { "co" } else { "o" },
            output: Output::stage(&args.out, object.image.bytes())?,
        }))
    };
    let (staged, totals) = read::collect(&request, stage, out, status)?;
    if *status == Status::Unreadable {
        terminal::complain(Level::Note, "nothing was written");
        return Ok(());
    }
    if let Some(Pattern(text, _)) = args.kernel.as_ref().filter(|_| staged.is_empty()) {
        return Err(refused(format!("no kernel matches {text:?}")));
    }

    // Some file systems ignore case.
    let mut numbers = HashMap::<_, usize>::new();
    let mut named = Vec::new();
    for Staged { origin, target, extension, output } in staged {
        let number = numbers.entry(format!("{origin} {target}").to_lowercase()).or_default();
        named.push((args.out.join(format!("{origin}.{number}.{target}.{extension}")), output));
        *number += 1;
    }
    let inputs: HashSet<_> = args.paths.all.iter().map(|path| output::resolved(path)).collect();
    for (path, _) in named.iter().filter(|named| named.0.exists()) {
        let is_kept = path.is_dir() || inputs.contains(&output::resolved(path));
        anyhow::ensure!(
            !is_kept,
            "writing {} would overwrite a folder or an input",
            input::name(path)
        );
    }
    let paths = named
        .into_iter()
        .map(|(path, output)| output.commit(&path).map(|()| path))
        .collect::<Result<Vec<_>>>()?;
    paths.iter().try_for_each(|path| writeln!(out, "{}", Escaped(path.display())))?;
    out.flush()?;
    terminal::complain(
        Level::Note,
        format_args!(
            "wrote {}{}",
            count(paths.len(), "code object"),
            totals.suffix().replacen(" in ", " from ", 1)
        ),
    );
    Ok(())
}

/// The file's path from the command line's last name on, and the members that lead to the code object.
fn origin(object: &read::Object, roots: &HashSet<&Path>) -> String {
    let file = Path::new(object.file);
    let root = file.ancestors().find(|ancestor| roots.contains(ancestor));
    let relative = root.and_then(|root| file.strip_prefix(root.parent()?).ok());
    let file = relative.unwrap_or(file).to_string_lossy();
    let text = harmless(&[&[&*file][..], &object.image.location().names()].concat().join("_"));
    let end = text[text.len().saturating_sub(LONGEST_ORIGIN)..].trim_start_matches(['.', '-', '_']);
    if end.is_empty() { "file".into() } else { end.into() }
}

/// Only characters that no file system or shell gives a meaning, so that a name cannot be a path.
fn harmless(text: &str) -> String {
    let kept =
        text.chars().map(|c| if c.is_ascii_alphanumeric() || ".+-".contains(c) { c } else { '_' });
    kept.collect::<String>().replace("..", "__")
}
