//! Reading files, and showing progress through a long one.

use std::fmt::Display;
use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use amdgpu_abi_loader::{Binary, CodeObject, Error, Image, NoMatch, Target, walk};
use amdgpu_abi_spec::Model;
use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish};
use memmap2::Mmap;

use crate::Status;
use crate::terminal::Level;

/// The most bytes of a kernarg segment that are made or read. Devices take a few thousand.
pub const MAX_SEGMENT: usize = 1 << 20;

/// The choice of spec, for the commands that take one.
#[derive(clap::Args)]
pub struct Spec {
    /// Use this YAML spec instead of the built-in one
    #[arg(long = "spec", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Spec {
    pub fn model(&self) -> Result<Model> {
        Ok(self.path.as_deref().map_or_else(Model::built_in, Model::read)?)
    }
}

pub fn name(path: &Path) -> String {
    path.display().to_string()
}

/// Maps a binary file, most of which is machine code that is never looked at.
pub fn map(path: &Path) -> Result<Mmap> {
    let open = || {
        ensure!(path.metadata()?.is_file(), "not a regular file");
        // SAFETY: the mapping is read-only. As with any tool that maps its input, the file must not
        // be rewritten in place while the command runs.
        Ok(unsafe { Mmap::map(&File::open(path)?) }?)
    };
    open().with_context(|| name(path))
}

/// Up to `limit` bytes from the start of a file.
pub fn read_start(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit as u64).read_to_end(&mut bytes));
    read.with_context(|| name(path))?;
    Ok(bytes)
}

/// Something in a file, or the file itself, that could not be read.
pub struct Problem {
    pub level: Level,
    pub message: String,
}

/// Calls `visit` for each code object in a file, or for those that suit `target`. Returns what could
/// not be read, and makes `status` no better than that warrants.
pub fn each_object(
    path: &Path,
    target: Option<&Target>,
    status: &mut Status,
    mut visit: impl FnMut(&Image, &CodeObject) -> Result<()>,
) -> Result<Vec<Problem>> {
    let bytes = match map(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            *status = Status::Unreadable;
            return Ok(vec![Problem { level: Level::Error, message: format!("{error:#}") }]);
        }
    };
    let mut progress = Progress { start: Instant::now(), bytes: bytes.len() as u64, bar: None };
    let (mut errors, mut found, mut outcome) = (Vec::new(), false, Ok(()));
    let mut step = |image: Result<Image, Error>| {
        let visited = image.and_then(|image| {
            if outcome.is_ok() {
                progress.reach(image.location().file_offset());
                outcome = visit(&image, &image.parse()?);
            }
            found = true;
            Ok(())
        });
        errors.extend(visited.err());
    };
    let no_match = match target {
        Some(target) => walk_selected(&bytes, target, &mut step).err(),
        None => {
            walk(&bytes, step);
            None
        }
    };
    outcome?;

    let mut problems = Vec::new();
    let mut report = |verdict: Status, cause: &dyn Display| {
        *status = verdict.max(*status);
        let level = if verdict == Status::Fine { Level::Warning } else { Level::Error };
        problems.push(Problem { level, message: format!("{}: {cause}", name(path)) });
    };
    no_match.iter().for_each(|no_match| report(Status::Fault, no_match));
    for error in &errors {
        // What is sound but not ours to launch matters only where the file has nothing else.
        let harmless = found && error.kind().is_unsupported();
        report(if harmless { Status::Fine } else { Status::Unreadable }, error);
    }
    Ok(problems)
}

/// As [`walk`], but of the code objects only those that suit `target`.
fn walk_selected<'a>(
    bytes: &'a [u8],
    target: &Target,
    mut visit: impl FnMut(Result<Image<'a>, Error>),
) -> Result<(), NoMatch> {
    let errors = match Binary::parse_for(bytes, target) {
        Ok(binary) => {
            binary.images().iter().cloned().map(Ok).for_each(&mut visit);
            binary.errors().to_vec()
        }
        Err(no_match) if no_match.only_error().is_some() => no_match.unreadable,
        Err(no_match) => return Err(no_match),
    };
    errors.into_iter().map(Err).for_each(visit);
    Ok(())
}

/// A bar that appears only on a terminal, and only once a file has taken a second.
struct Progress {
    start: Instant,
    bytes: u64,
    bar: Option<ProgressBar>,
}

impl Progress {
    fn reach(&mut self, offset: usize) {
        if self.start.elapsed() > Duration::from_secs(1) && std::io::stderr().is_terminal() {
            let new = || ProgressBar::new(self.bytes).with_finish(ProgressFinish::AndClear);
            self.bar.get_or_insert_with(new).set_position(offset as u64);
        }
    }
}
