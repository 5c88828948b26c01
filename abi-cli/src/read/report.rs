//! From what was found in each file to results, problems and counts.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use amdgpu_abi_loader::{Error, ErrorKind, Listing, Target};
use anyhow::Result;

use crate::status::Status;
use crate::terminal::{self, Level, count, escape};
use crate::{input, names};

/// What comes of reading, in the order of the paths and of each file.
pub enum Item<T> {
    Object(T),
    Problem(Problem),
    /// A path of the command line has been read, with all that is in it.
    End {
        name: String,
        totals: Totals,
    },
}

/// Something that could not be read, or a target that lacks code.
pub struct Problem {
    pub file: String,
    /// It starts with the file's name.
    pub message: String,
    pub status: Status,
    pub is_wrong_hash: bool,
}

impl Problem {
    fn new(file: &str, status: Status, cause: impl std::fmt::Display) -> Self {
        let message = format!("{}: {cause}", escape(file));
        Self { file: file.into(), message, status, is_wrong_hash: false }
    }

    fn of_error(error: &Error, status: Status) -> Self {
        let is_wrong_hash = *error.kind() == ErrorKind::WrongHash;
        Self {
            file: error.location().file().into(),
            message: error.to_string(),
            status,
            is_wrong_hash,
        }
    }

    pub fn level(&self) -> Level {
        if self.status == Status::Fine { Level::Warning } else { Level::Error }
    }

    /// Shows it after what `out` has so far, and makes `status` no better than it warrants.
    pub fn report(&self, status: &mut Status, out: &mut impl Write) -> io::Result<()> {
        *status = self.status.max(*status);
        let flushed = out.flush();
        terminal::complain(self.level(), &self.message);
        flushed
    }
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The files with GPU code.
    pub files: usize,
    /// The files without any.
    pub passed_over: usize,
}

impl Totals {
    /// " in 2 files (3 files without GPU code passed over)", or nothing for a single file.
    pub fn suffix(self) -> String {
        let Self { files, passed_over } = self;
        let files = (files + passed_over > 1).then(|| format!(" in {}", count(files, "file")));
        let others = (passed_over > 0)
            .then(|| format!(" ({} without GPU code passed over)", count(passed_over, "file")));
        files.into_iter().chain(others).collect()
    }
}

type Take<'r, T> = &'r mut dyn FnMut(Item<T>) -> Result<()>;

pub struct Reporter<'r, T> {
    targets: &'r [Target],
    paths: usize,
    take: Take<'r, T>,
    of_path: Totals,
    of_all: Totals,
    /// Why each path that has given nothing so far has not.
    empty: Vec<Problem>,
    has_problems: bool,
    /// For each target, what it took.
    taken: Vec<BTreeSet<Target>>,
}

impl<'r, T> Reporter<'r, T> {
    pub fn new(targets: &'r [Target], paths: usize, take: Take<'r, T>) -> Self {
        let (of_path, of_all, empty, has_problems) = Default::default();
        let taken = vec![BTreeSet::new(); targets.len()];
        Self { targets, paths, take, of_path, of_all, empty, has_problems, taken }
    }

    pub fn unopened(&mut self, path: &Path, error: &anyhow::Error) -> Result<()> {
        let (file, message) = (input::name(path), format!("{error:#}"));
        self.complain(Problem { file, message, status: Status::Unreadable, is_wrong_hash: false })
    }

    pub fn take(&mut self, mut listing: Listing<Result<Option<T>>>) -> Result<()> {
        for object in std::mem::take(&mut listing.objects) {
            object?.map(Item::Object).map(&mut *self.take).transpose()?;
        }
        self.of_path.files += usize::from(listing.has_code);
        let is_empty = self.errors(&listing)?;
        self.coverage(&listing)?;
        if listing.location.is_in_member() {
            return Ok(());
        }
        let (name, totals) = (listing.location.file(), std::mem::take(&mut self.of_path));
        self.of_all.files += totals.files;
        self.of_all.passed_over += totals.passed_over;
        if totals.files == 0 && !is_empty {
            self.empty.push(Problem::new(name, Status::Unreadable, ErrorKind::NoCode));
        }
        if totals.files == 0 && totals.passed_over > 1 && self.paths > 1 {
            self.complain(Problem::new(name, Status::Fine, "it has no GPU code"))?;
        }
        (self.take)(Item::End { name: name.into(), totals })
    }

    pub fn finish(mut self) -> Result<Totals> {
        // Files without code are nothing wrong among others, but a command that found none has no answer.
        if self.of_all.files == 0 && !self.has_problems {
            std::mem::take(&mut self.empty)
                .into_iter()
                .try_for_each(|empty| self.complain(empty))?;
        }
        self.targets.iter().zip(&self.taken).for_each(|(target, taken)| note_taken(target, taken));
        Ok(self.of_all)
    }

    fn complain(&mut self, problem: Problem) -> Result<()> {
        self.has_problems |= problem.status != Status::Fine;
        (self.take)(Item::Problem(problem))
    }

    /// Reports what could not be read, and tells whether the file was passed over instead.
    fn errors<U>(&mut self, listing: &Listing<U>) -> Result<bool> {
        let Listing { location, is_package, has_code, errors, .. } = listing;
        let is_named = !location.is_in_member();
        let is_nothing =
            |error: &Error| error.kind().is_nothing() || (!is_named && is_plain_data(error));
        if !has_code && !is_package && errors.iter().all(is_nothing) {
            if is_named && location.file().ends_with(".whl") {
                let cause = "a wheel must be a zip file, and this is none";
                self.complain(Problem::new(location.file(), Status::Unreadable, cause))?;
            }
            self.of_path.passed_over += 1;
            let why = errors.iter().filter(|_| is_named);
            self.empty.extend(why.map(|error| Problem::of_error(error, Status::Unreadable)));
            return Ok(true);
        }
        for error in errors.iter().filter(|error| *has_code || !is_nothing(error)) {
            let is_needed = is_named
                || matches!(error.kind(), ErrorKind::NoDevicePackage(_) | ErrorKind::KpackSplit);
            let status = match error.kind().is_unsupported() {
                // What is sound but not ours to launch matters only where the file has nothing else.
                true if *has_code => Status::Fine,
                true if !is_needed && self.targets.is_empty() => Status::Fine,
                true if !is_needed => Status::Fault,
                _ => Status::Unreadable,
            };
            self.complain(Problem::of_error(error, status))?;
        }
        Ok(false)
    }

    fn coverage<U>(&mut self, listing: &Listing<U>) -> Result<()> {
        let file = listing.location.file();
        for (index, coverage) in listing.coverage.iter().enumerate() {
            match coverage {
                Ok(coverage) => {
                    self.taken[index].extend(coverage.targets.iter().cloned());
                    if !coverage.is_complete() {
                        self.complain(Problem::new(file, Status::Fault, coverage))?;
                    }
                }
                Err(no_match) => self.complain(Problem::of_error(no_match, Status::Fault))?,
            }
            let Some(left_out @ [first, ..]) = listing.left_out.get(index).map(Vec::as_slice)
            else {
                continue;
            };
            let (target, kernels) = (&self.targets[index], count(left_out.len(), "kernel"));
            let first = &names::demangle_all([&**first].into_iter(), names::Form::Full)?[0];
            let cause = format!(
                "the code for {target} lacks {kernels} that other targets have, such as {}",
                escape(first)
            );
            self.complain(Problem::new(file, Status::Fine, cause))?;
        }
        Ok(())
    }
}

/// A folder's bitcode libraries and other vendors' kernels are no code that a device was to load.
fn is_plain_data(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Bitcode | ErrorKind::Foreign(_) => error.location().is_whole_file(),
        kind => *kind == ErrorKind::OtherVendor,
    }
}

/// Says which code was taken for `target` that a library would not have taken for it.
pub fn note_taken<'t>(target: &Target, taken: impl IntoIterator<Item = &'t Target>) {
    let loose: BTreeSet<_> =
        taken.into_iter().filter(|taken| taken.runs_on(target).is_err()).collect();
    let ids: Vec<_> = loose.iter().map(ToString::to_string).collect();
    if !ids.is_empty() {
        let ids = ids.join(" and ");
        terminal::complain(Level::Note, format_args!("for {target}, took the code for {ids}"));
    }
}
