//! From what was found in each file to results, problems and counts.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use amdgpu_abi_loader::{Error, ErrorKind, Sighting, Target};
use anyhow::Result;

use super::jobs::Event;
use super::{Item, Request, targets};
use crate::terminal::{Level, count, escape};
use crate::{Status, names};

/// Something that could not be read, or a target that lacks code.
pub struct Problem {
    pub file: Arc<str>,
    /// It starts with the file's name.
    pub message: String,
    pub status: Status,
    pub is_wrong_hash: bool,
}

impl Problem {
    pub fn level(&self) -> Level {
        if self.status == Status::Fine { Level::Warning } else { Level::Error }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    /// The files with GPU code.
    pub files: usize,
    /// The files without any.
    pub passed_over: usize,
    /// The files that are compressed in a way that is not read, and so may hold anything.
    pub unopened: usize,
}

impl Totals {
    /// " in 2 files (3 files without GPU code passed over)", or nothing for a single file.
    pub fn suffix(self) -> String {
        let is_several = self.files + self.passed_over + self.unopened > 1;
        let others = [
            (self.passed_over, "without GPU code passed over"),
            (self.unopened, "in gzip, xz or bzip2 not opened"),
        ];
        let others = others
            .iter()
            .filter(|other| other.0 > 0)
            .map(|(number, what)| format!(" ({} {what})", count(*number, "file")));
        is_several
            .then(|| format!(" in {}", count(self.files, "file")))
            .into_iter()
            .chain(others)
            .collect()
    }
}

/// Code objects that wait for the choice among them.
struct Waiting<T> {
    sightings: Vec<Sighting>,
    results: Vec<Option<T>>,
    /// The file of each, where they are of several.
    files: Vec<Arc<str>>,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self { sightings: Vec::new(), results: Vec::new(), files: Vec::new() }
    }
}

#[derive(Default)]
struct File {
    name: Arc<str>,
    is_named: bool,
    has_objects: bool,
    has_repeats: bool,
    errors: Vec<Error>,
}

pub struct Reporter<'r, T, F> {
    request: &'r Request<'r>,
    take: F,
    file: File,
    waiting: Waiting<T>,
    /// A folder's bare code objects and kpack archives, which hold one target each and so count as one file.
    loose: Waiting<T>,
    of_path: Totals,
    of_all: Totals,
    /// Why each path that has given nothing so far has not.
    empty: Vec<(Arc<str>, Error)>,
    has_problems: bool,
    /// For each target, what it took.
    taken: Vec<BTreeSet<Target>>,
}

impl<'r, T, F: FnMut(Item<T>) -> Result<()>> Reporter<'r, T, F> {
    pub fn new(request: &'r Request<'r>, take: F) -> Self {
        let (file, waiting, loose, of_path, of_all, empty, has_problems) = Default::default();
        let taken = vec![BTreeSet::new(); request.targets.len()];
        Self { request, take, file, waiting, loose, of_path, of_all, empty, has_problems, taken }
    }

    pub fn take(&mut self, event: Event<T>) -> Result<()> {
        match event {
            Event::File { name, is_named } => {
                self.file = File { name, is_named, ..File::default() }
            }
            Event::Object(sighting, result) => {
                self.file.has_objects = true;
                let (now, later) = if self.request.selects && sighting.is_some() {
                    (None, result)
                } else {
                    (result, None)
                };
                if let Some(sighting) = sighting {
                    self.waiting.sightings.push(*sighting);
                    self.waiting.results.push(later);
                }
                now.map(|result| (self.take)(Item::Object(result))).transpose()?;
            }
            // A limit on the whole file fails every part that is opened after it.
            Event::Error(error)
                if matches!(error.kind(), ErrorKind::Limit(_))
                    && self.file.errors.last().is_some_and(|last| last.kind() == error.kind()) => {}
            Event::Error(error) => self.file.errors.push(error),
            Event::Repeat => self.file.has_repeats = true,
            Event::EndOfFile(why_empty) => self.end_file(why_empty)?,
            Event::EndOfPath(name) => {
                let (loose, totals) =
                    (std::mem::take(&mut self.loose), std::mem::take(&mut self.of_path));
                self.choose(&name.as_str().into(), loose)?;
                self.of_all.files += totals.files;
                self.of_all.passed_over += totals.passed_over;
                self.of_all.unopened += totals.unopened;
                if totals.files == 0 && self.empty.last().is_none_or(|last| *last.0 != name) {
                    self.empty.push((name.as_str().into(), ErrorKind::NoCode.into()));
                }
                if totals.files == 0
                    && totals.passed_over + totals.unopened > 1
                    && self.request.paths.all.len() > 1
                {
                    self.complain(
                        &name.as_str().into(),
                        Status::Fine,
                        &"it has no GPU code",
                        false,
                    )?;
                }
                (self.take)(Item::End { name, totals })?;
            }
            Event::Fatal(error) => return Err(error),
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Totals> {
        // Files without code are nothing wrong among others, but a command that found none has no answer.
        if self.of_all.files == 0 && !self.has_problems {
            for (name, error) in std::mem::take(&mut self.empty) {
                self.complain(&name, Status::Unreadable, &error, false)?;
            }
        }
        self.request
            .targets
            .iter()
            .zip(&self.taken)
            .for_each(|(target, taken)| targets::note_taken(target, taken));
        Ok(self.of_all)
    }

    fn complain(
        &mut self,
        file: &Arc<str>,
        status: Status,
        cause: &dyn Display,
        is_wrong_hash: bool,
    ) -> Result<()> {
        self.has_problems |= status != Status::Fine;
        (self.take)(Item::Problem(Problem {
            file: file.clone(),
            message: format!("{}: {cause}", escape(file)),
            status,
            is_wrong_hash,
        }))
    }

    fn end_file(&mut self, why_empty: Option<Error>) -> Result<()> {
        let File { name, is_named, has_objects, has_repeats, mut errors } =
            std::mem::take(&mut self.file);
        let mut waiting = std::mem::take(&mut self.waiting);
        // A folder's bitcode libraries, compressed manuals and other vendors' kernels are no code that a device was to load.
        let is_opaque = errors.iter().any(|error| matches!(error.kind(), ErrorKind::Compressed(_)));
        errors.retain(|error| is_named || has_objects || !is_plain_data(error));
        if !has_objects && !has_repeats && errors.is_empty() {
            *(if is_opaque {
                &mut self.of_path.unopened
            } else {
                &mut self.of_path.passed_over
            }) += 1;
            self.empty.extend(why_empty.map(|error| (name, error)));
            return Ok(());
        }
        self.of_path.files += usize::from(has_objects || has_repeats);
        for error in &errors {
            let is_needed = is_named
                || matches!(error.kind(), ErrorKind::NoDevicePackage(_) | ErrorKind::KpackSplit);
            let status = match error.kind().is_unsupported() {
                // What is sound but not ours to launch matters only where the file has nothing else.
                true if has_objects => Status::Fine,
                true if !is_needed && self.request.targets.is_empty() => Status::Fine,
                true if !is_needed => Status::Fault,
                _ => Status::Unreadable,
            };
            self.complain(&name, status, error, *error.kind() == ErrorKind::WrongHash)?;
        }
        if !is_named && waiting.sightings.iter().all(|sighting| sighting.location().is_loose()) {
            self.loose.sightings.append(&mut waiting.sightings);
            self.loose.results.append(&mut waiting.results);
            self.loose.files.resize(self.loose.results.len(), name.clone());
        } else if has_objects {
            waiting.sightings.extend(
                errors.iter().filter(|error| error.kind().is_unsupported()).map(Sighting::unread),
            );
        }
        self.choose(&name, waiting)
    }

    fn choose(&mut self, name: &Arc<str>, waiting: Waiting<T>) -> Result<()> {
        let Waiting { sightings, results, files } = waiting;
        let (mut chosen, mut complaints) = (HashSet::new(), Vec::new());
        for (target, taken) in
            self.request.targets.iter().zip(&mut self.taken).filter(|_| !sightings.is_empty())
        {
            let choice = match targets::choose(&sightings, target) {
                Ok(choice) => choice,
                Err(no_match) => {
                    complaints.push((Status::Fault, no_match.to_string()));
                    continue;
                }
            };
            taken.extend(choice.chosen.iter().filter_map(|&at| sightings[at].target()).cloned());
            if let Some(unit) = choice.coverage.missing.first() {
                let file = unit.sightings.first().and_then(|&at| files.get(at));
                let which = file
                    .map_or(String::new(), |file| format!("\n  the first is in {}", escape(file)));
                complaints.push((Status::Fault, format!("{}{which}", choice.coverage)));
            }
            let left_out =
                if self.request.selects { Default::default() } else { choice.left_out(&sightings) };
            if let Some(first) = left_out.first() {
                let (kernels, first) =
                    (count(left_out.len(), "kernel"), String::from_utf8_lossy(first));
                let first = &names::demangle_all([&*first].into_iter(), names::Form::Full)?[0];
                complaints.push((
                    Status::Fine,
                    format!(
                        "the code for {target} lacks {kernels} that other targets have, such as {}",
                        escape(first)
                    ),
                ));
            }
            chosen.extend(choice.chosen);
        }
        let kept = results
            .into_iter()
            .enumerate()
            .filter(|(at, _)| chosen.contains(at))
            .filter_map(|(_, result)| result);
        kept.map(Item::Object).try_for_each(&mut self.take)?;
        complaints
            .iter()
            .try_for_each(|(status, complaint)| self.complain(name, *status, complaint, false))
    }
}

fn is_plain_data(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Bitcode | ErrorKind::Foreign(_) => error.location().is_whole_file(),
        kind => matches!(kind, ErrorKind::OtherVendor | ErrorKind::Compressed(_)),
    }
}
