//! From what was found in each file to results, problems and counts.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use amdgpu_abi_loader::{Error, ErrorKind, Listing, Location, Target};
use anyhow::Result;

use super::{Request, Share};
use crate::args::is_known;
use crate::status::Status;
use crate::terminal::{self, Level, count, escape, fitted, join};
use crate::{input, names};

/// What comes of reading, in the order of the paths and of each file.
pub enum Item<T> {
    Object(T),
    Problem(Problem),
    /// A path of the command line has been read, with all that is in it.
    End {
        name: String,
        totals: Totals,
        /// For each target that was asked for, the code objects that it takes.
        chosen: Vec<Vec<Location>>,
        /// For each of those, or each that a survey found.
        shares: Vec<(Target, Share)>,
    },
}

/// Something that could not be read, or a target that lacks code.
pub struct Problem {
    pub file: String,
    /// It starts with the file's name.
    pub message: String,
    pub status: Status,
    pub is_wrong_hash: bool,
    /// The target that lacks code, if that is the problem.
    pub lacks: Option<Target>,
}

impl Problem {
    pub(super) fn new(file: &str, status: Status, cause: impl std::fmt::Display) -> Self {
        Self::with_message(file, status, format!("{}: {cause}", escape(file)))
    }

    fn with_message(file: &str, status: Status, message: String) -> Self {
        Self { file: file.into(), message, status, is_wrong_hash: false, lacks: None }
    }

    fn of_spirv(file: &str, target: &Target) -> Self {
        let cause =
            format!("HIP must compile the SPIR-V for {target}, which lacks code of its own");
        Self { lacks: Some(target.clone()), ..Self::new(file, Status::Fine, cause) }
    }

    fn of_error(error: &Error, status: Status) -> Self {
        let is_wrong_hash = *error.kind() == ErrorKind::WrongHash;
        Self {
            is_wrong_hash,
            ..Self::with_message(error.location().file(), status, error.to_string())
        }
    }

    pub fn level(&self) -> Level {
        if self.status == Status::Fine { Level::Warning } else { Level::Error }
    }

    /// Shows it after what `out` has so far, and makes `status` no better than it warrants.
    pub fn report(&self, status: &mut Status, out: &mut impl Write) -> io::Result<()> {
        *status = self.status.max(*status);
        let flushed = out.flush();
        terminal::complain(self.level(), terminal::path_aside(&self.file, &self.message));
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

/// What one target has found in the path that is being read.
#[derive(Clone, Default)]
struct Found {
    chosen: Vec<Location>,
    lacks: bool,
    /// How many kernels only other targets have, and one of them.
    left_out: usize,
    example: Option<String>,
}

pub struct Reporter<'r, T> {
    request: &'r Request<'r>,
    found: Vec<Found>,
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
    pub fn new(request: &'r Request, take: Take<'r, T>) -> Self {
        let (of_path, of_all, empty, has_problems) = Default::default();
        let taken = vec![BTreeSet::new(); request.targets.len()];
        let found = vec![Found::default(); request.targets.len()];
        Self { request, found, take, of_path, of_all, empty, has_problems, taken }
    }

    pub fn unopened(&mut self, path: &Path, error: &anyhow::Error) -> Result<()> {
        let (file, message) = (input::raw_name(path), format!("{error:#}"));
        self.complain(Problem::with_message(&file, Status::Unreadable, message))
    }

    pub fn object(&mut self, made: Result<Option<T>, Problem>) -> Result<()> {
        match made {
            Ok(made) => made.map_or(Ok(()), |made| (self.take)(Item::Object(made))),
            Err(problem) => self.complain(problem),
        }
    }

    pub fn take<U>(&mut self, listing: &Listing<U>) -> Result<()> {
        self.of_path.files += usize::from(listing.has_code);
        let is_empty = self.errors(listing)?;
        self.coverage(listing)?;
        if listing.location.is_in_member() {
            return Ok(());
        }
        let (name, totals) = (listing.location.file(), std::mem::take(&mut self.of_path));
        self.of_all.files += totals.files;
        self.of_all.passed_over += totals.passed_over;
        if totals.files == 0 && !is_empty {
            self.empty.push(Problem::new(name, Status::Unreadable, ErrorKind::NoCode));
        }
        if totals.files == 0 && totals.passed_over > 1 && self.request.paths.all.len() > 1 {
            self.complain(Problem::new(name, Status::Fine, "it has no GPU code"))?;
        }
        let surveyed = listing.survey.iter().map(|(it, all)| (it.clone(), Share::new(true, *all)));
        let (mut chosen, mut shares) = (Vec::new(), Vec::from_iter(surveyed));
        for (index, target) in self.request.targets.iter().enumerate() {
            let found = std::mem::take(&mut self.found[index]);
            self.left_out(name, target, &found)?;
            shares.push((target.clone(), Share::new(!found.chosen.is_empty(), !found.lacks)));
            chosen.push(found.chosen);
        }
        (self.take)(Item::End { name: name.into(), totals, chosen, shares })
    }

    pub fn finish(mut self) -> Result<Totals> {
        // Files without code are nothing wrong among others, but a command that found none has no answer.
        if self.of_all.files == 0 && !self.has_problems {
            std::mem::take(&mut self.empty)
                .into_iter()
                .try_for_each(|empty| self.complain(empty))?;
        }
        let targets = self.request.targets.iter();
        targets.zip(&self.taken).for_each(|(target, taken)| note_taken(target, taken));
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
        let targets = self.request.targets;
        if !has_code && self.request.accepts_spirv && !targets.is_empty() {
            let is_spirv = !errors.is_empty() && errors.iter().all(Error::is_amd_spirv);
            if is_spirv && targets.iter().all(is_known) {
                self.of_path.files += 1;
                let warn = |target| self.complain(Problem::of_spirv(location.file(), target));
                return targets.iter().try_for_each(warn).map(|()| false);
            }
        }
        // Beside code, SPIR-V is spoken of only where a target needs it.
        let is_spare = |error: &Error| *has_code && !targets.is_empty() && error.is_amd_spirv();
        for error in errors.iter().filter(|it| (*has_code || !is_nothing(it)) && !is_spare(it)) {
            let is_needed = is_named
                || matches!(error.kind(), ErrorKind::NoDevicePackage(_) | ErrorKind::KpackSplit);
            let status = match error.kind().is_unsupported() {
                // What is sound but not ours to launch matters only where the file has nothing else.
                true if *has_code => Status::Fine,
                true if !is_needed && targets.is_empty() => Status::Fine,
                true if !is_needed => Status::Fault,
                _ => Status::Unreadable,
            };
            self.found.iter_mut().for_each(|found| found.lacks |= status != Status::Fine);
            self.complain(Problem::of_error(error, status))?;
        }
        Ok(false)
    }

    fn coverage<U>(&mut self, listing: &Listing<U>) -> Result<()> {
        let file = listing.location.file();
        for (index, coverage) in listing.coverage.iter().enumerate() {
            let (target, found) = (&self.request.targets[index], &mut self.found[index]);
            found.chosen.extend_from_slice(&listing.chosen[index]);
            if let Some(left_out @ [first, ..]) = listing.left_out.get(index).map(Vec::as_slice) {
                found.left_out += left_out.len();
                found.example.get_or_insert_with(|| first.clone());
            }
            let (problem, has_spirv) = match coverage {
                Ok(coverage) => {
                    self.taken[index].extend(coverage.targets.iter().cloned());
                    if coverage.is_complete() {
                        continue;
                    }
                    let has_spirv = coverage.missing.iter().all(|unit| unit.has_spirv);
                    (Problem::new(file, Status::Fault, coverage), has_spirv)
                }
                Err(error) => {
                    // A processor that neither this release nor the file knows is most likely a slip.
                    let status = if is_known(target) { Status::Fault } else { Status::Unreadable };
                    let has_spirv = error.no_match().is_some_and(|it| it.has_spirv);
                    (Problem::of_error(error, status), has_spirv)
                }
            };
            found.lacks = true;
            let problem = match (has_spirv && is_known(target), self.request.accepts_spirv) {
                (true, true) => Problem::of_spirv(&problem.file, target),
                (true, false) => {
                    let more =
                        "\n  HIP can compile the SPIR-V for it, which this command cannot read";
                    Problem { message: problem.message + more, ..problem }
                }
                (false, _) => problem,
            };
            self.complain(Problem { lacks: Some(target.clone()), ..problem })?;
        }
        Ok(())
    }

    /// One line for all the kernels of a path that only other targets have.
    fn left_out(&mut self, path: &str, target: &Target, found: &Found) -> Result<()> {
        let Some(first) = &found.example else { return Ok(()) };
        let first = &*names::demangle_all([&**first].into_iter(), names::Form::Full)?[0];
        let (kernels, first) = (count(found.left_out, "kernel"), fitted(&escape(first), 48));
        let cause = format!(
            "the code for {target} lacks {kernels} that other targets have, such as {first}"
        );
        self.complain(Problem::new(path, Status::Fine, cause))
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
    if !loose.is_empty() {
        let ids = join(loose, " and ");
        terminal::complain(Level::Note, format_args!("for {target}, took the code for {ids}"));
    }
}
