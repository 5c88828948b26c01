//! From what was found in each file to results, problems and counts.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use amdgpu_abi_loader::{Error, ErrorKind, Sighting, Target};
use anyhow::Result;

use super::jobs::Event;
use super::{Item, Request, targets};
use crate::Status;
use crate::terminal::{Level, count};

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
}

impl Totals {
    /// " in 2 files (3 files without GPU code passed over)", or nothing for a single file.
    pub fn suffix(self) -> String {
        let files = if self.files + self.passed_over > 1 {
            format!(" in {}", count(self.files, "file"))
        } else {
            String::new()
        };
        match self.passed_over {
            0 => files,
            more => format!("{files} ({} without GPU code passed over)", count(more, "file")),
        }
    }
}

/// Code objects that wait for the choice among them.
struct Waiting<T> {
    sightings: Vec<Sighting>,
    results: Vec<Option<T>>,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Self { sightings: Vec::new(), results: Vec::new() }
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
            Event::Error(error) => self.file.errors.push(error),
            Event::Repeat => self.file.has_repeats = true,
            Event::EndOfFile(why_empty) => self.end_file(why_empty)?,
            Event::EndOfPath(name) => {
                let (loose, totals) =
                    (std::mem::take(&mut self.loose), std::mem::take(&mut self.of_path));
                self.choose(&name.as_str().into(), loose)?;
                self.of_all.files += totals.files;
                self.of_all.passed_over += totals.passed_over;
                if totals.files == 0 && self.empty.last().is_none_or(|last| *last.0 != name) {
                    self.empty.push((name.as_str().into(), ErrorKind::NoCode.into()));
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
            message: format!("{file}: {cause}"),
            status,
            is_wrong_hash,
        }))
    }

    fn end_file(&mut self, why_empty: Option<Error>) -> Result<()> {
        let File { name, is_named, has_objects, has_repeats, mut errors } =
            std::mem::take(&mut self.file);
        let mut waiting = std::mem::take(&mut self.waiting);
        // A folder's bitcode libraries, compressed manuals and other vendors' kernels are no code that a device was to load.
        errors.retain(|error| is_named || has_objects || !is_plain_data(error));
        if !has_objects && !has_repeats && errors.is_empty() {
            self.of_path.passed_over += 1;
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
        } else if has_objects {
            waiting.sightings.extend(
                errors.iter().filter(|error| error.kind().is_unsupported()).map(Sighting::unread),
            );
        }
        self.choose(&name, waiting)
    }

    fn choose(
        &mut self,
        name: &Arc<str>,
        Waiting { sightings, results }: Waiting<T>,
    ) -> Result<()> {
        let (mut chosen, mut complaints) = (HashSet::new(), Vec::new());
        for (target, taken) in
            self.request.targets.iter().zip(&mut self.taken).filter(|_| !sightings.is_empty())
        {
            match targets::choose(&sightings, target) {
                Ok(choice) => {
                    taken.extend(
                        choice.chosen.iter().filter_map(|&at| sightings[at].target()).cloned(),
                    );
                    chosen.extend(choice.chosen);
                    complaints.extend(
                        (!choice.coverage.is_complete()).then(|| choice.coverage.to_string()),
                    );
                }
                Err(no_match) => complaints.push(no_match.to_string()),
            }
        }
        let kept = results
            .into_iter()
            .enumerate()
            .filter(|(at, _)| chosen.contains(at))
            .filter_map(|(_, result)| result);
        kept.map(Item::Object).try_for_each(&mut self.take)?;
        complaints
            .iter()
            .try_for_each(|complaint| self.complain(name, Status::Fault, complaint, false))
    }
}

fn is_plain_data(error: &Error) -> bool {
    match error.kind() {
        ErrorKind::Bitcode => error.location().is_whole_file(),
        kind => matches!(kind, ErrorKind::Foreign(_) | ErrorKind::Compressed(_)),
    }
}
