//! Opening files and their parts side by side, and giving what they hold in order.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use amdgpu_abi_loader::{ArchiveEntry, Contents, Error, ErrorKind, Image, Part, Sighting};
use anyhow::{Context, Result};
use rayon::prelude::*;

use super::mapped::Maps;
use super::progress::Progress;
use super::{Object, Request, paths};
use crate::input::name;
use crate::output::is_dash;
use crate::terminal::escape;

/// So much is read side by side before its results are given. That bounds what waits in memory.
const BATCH_BYTES: usize = 64 << 20;
const BATCH_JOBS: usize = 512;

pub enum Event<T> {
    /// What follows is of this file, which the command line itself may have named.
    File {
        name: Arc<str>,
        is_named: bool,
    },
    /// The result is `None` for code that no target could take.
    Object(Option<Box<Sighting>>, Option<T>),
    Error(Error),
    /// The file has no code, or no more, and this is what to say if it had none.
    EndOfFile(Option<Error>),
    /// A code object of a kpack archive, to which a split library has already led.
    Repeat,
    EndOfPath(String),
    Fatal(anyhow::Error),
}

enum Job<T> {
    Path {
        path: PathBuf,
        is_named: bool,
    },
    File {
        name: Arc<str>,
        part: Part<'static>,
        is_named: bool,
    },
    Part(Arc<str>, Part<'static>),
    /// Everything before this is done before anything after it starts.
    Barrier,
    Done(Event<T>),
}

pub struct Reader<'r, W> {
    request: &'r Request<'r>,
    work: W,
    /// The targets with every feature stated, in each way.
    devices: Vec<amdgpu_abi_loader::Target>,
    /// What split libraries have led to, which their archives are then not to give again.
    packed: Mutex<HashSet<ArchiveEntry>>,
    maps: Maps,
    progress: Progress,
}

type Take<'t, T> = &'t mut dyn FnMut(Event<T>) -> Result<()>;

impl<'r, T: Send, W: Fn(&Object) -> Result<T> + Sync> Reader<'r, W> {
    pub fn new(request: &'r Request<'r>, work: W) -> Self {
        let devices = request.targets.iter().flat_map(|target| target.completions()).collect();
        Self {
            request,
            work,
            devices,
            packed: Mutex::default(),
            maps: Maps::default(),
            progress: Progress::new(),
        }
    }

    pub fn read_all(&self, take: Take<T>) -> Result<()> {
        let each = self.request.paths.all.iter().map(|path| {
            let end = Job::Done(Event::EndOfPath(name(path)));
            (name(path), vec![Job::Path { path: path.clone(), is_named: true }, end])
        });
        self.stream(archives_last(each), take)
    }

    /// Small jobs go to the threads in batches. A large one is opened here, so that its parts can.
    fn stream(&self, jobs: Vec<Job<T>>, take: Take<T>) -> Result<()> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for job in jobs.into_iter().chain([Job::Barrier]) {
            let size = job.size();
            let is_large = size >= BATCH_BYTES;
            if is_large || bytes >= BATCH_BYTES || batch.len() >= BATCH_JOBS {
                let events = self.collect(std::mem::take(&mut batch));
                self.maps.release();
                self.progress.clear();
                events.into_iter().try_for_each(&mut *take)?;
                bytes = 0;
            }
            match job {
                Job::Barrier => {}
                job if is_large => self.stream(self.open(job), take)?,
                job => {
                    batch.push(job);
                    bytes += size;
                }
            }
        }
        Ok(())
    }

    fn collect(&self, mut jobs: Vec<Job<T>>) -> Vec<Event<T>> {
        if let Some(barrier) = jobs.iter().position(|job| matches!(job, Job::Barrier)) {
            let later = jobs.split_off(barrier + 1);
            jobs.pop();
            return [jobs, later].into_iter().flat_map(|jobs| self.collect(jobs)).collect();
        }
        let events = |job| match job {
            Job::Done(event) => vec![event],
            job => self.collect(self.open(job)),
        };
        // A single job starts no thread.
        match jobs.iter().filter(|job| !matches!(job, Job::Done(_))).count() {
            0 | 1 => jobs.into_iter().flat_map(events).collect(),
            _ => jobs.into_par_iter().with_max_len(1).flat_map_iter(events).collect(),
        }
    }

    fn open(&self, job: Job<T>) -> Vec<Job<T>> {
        let unreadable = |name, is_named, error| {
            [Event::File { name, is_named }, Event::Error(error), Event::EndOfFile(None)]
                .map(Job::Done)
                .into()
        };
        match job {
            Job::Path { path, is_named: true } if path.is_dir() => {
                let file = |(path, found): (PathBuf, Result<(), Error>)| {
                    let jobs =
                        found.map(|()| vec![Job::Path { path: path.clone(), is_named: false }]);
                    (
                        name(&path),
                        jobs.unwrap_or_else(|error| unreadable(name(&path).into(), false, error)),
                    )
                };
                archives_last(paths::files_in(&path).into_iter().map(file))
            }
            Job::Path { path, is_named } => match self.file(&path) {
                Ok(part) => vec![Job::File { name: name(&path).into(), part, is_named }],
                Err(error) => unreadable(name(&path).into(), is_named, error),
            },
            Job::File { name, part, is_named } => match part.files() {
                Some(Ok(files)) => archives_last(files.into_iter().map(|(inner, part)| {
                    let name = format!("{name}/{inner}").into();
                    (inner, vec![Job::File { name, part, is_named: false }])
                })),
                Some(Err(error)) => unreadable(name, is_named, error),
                None if is_named && name.ends_with(".whl") => unreadable(
                    name,
                    is_named,
                    ErrorKind::Malformed("a wheel must be a zip file, and this is none".into())
                        .into(),
                ),
                None => {
                    self.progress.advance(&name, 0);
                    let end = Event::EndOfFile(is_named.then(|| part.why_empty()));
                    vec![
                        Job::Done(Event::File { name: name.clone(), is_named }),
                        Job::Part(name, part),
                        Job::Done(end),
                    ]
                }
            },
            Job::Part(_, part) if self.is_repeat(&part) => vec![Job::Done(Event::Repeat)],
            Job::Part(name, part) => match part.open() {
                Ok(Contents::Parts(parts)) => {
                    parts.into_iter().map(|part| Job::Part(name.clone(), part)).collect()
                }
                Ok(Contents::Image(image)) => vec![Job::Done(self.object(&name, &image))],
                Err(error) => vec![Job::Done(Event::Error(error))],
            },
            Job::Barrier | Job::Done(_) => vec![job],
        }
    }

    fn file(&self, path: &Path) -> Result<Part<'static>, Error> {
        let Request { paths, verifies, .. } = self.request;
        match (!is_dash(path)).then(|| self.maps.open(path)).flatten() {
            Some(map) => Ok(paths.limits.options(*verifies).own(map).with_path(path)),
            None => paths.limits.open(path, *verifies),
        }
    }

    fn is_repeat(&self, part: &Part) -> bool {
        let Some(entry) = part.archive_entry() else { return false };
        let mut packed = self.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if part.location().is_of_split_library() {
            packed.insert(entry.clone());
            return false;
        }
        packed.contains(entry)
    }

    fn object(&self, file: &str, image: &Image<'static>) -> Event<T> {
        self.progress.advance(file, 1);
        let code = match image.parse() {
            Ok(code) => code,
            Err(error) => return Event::Error(error),
        };
        let sighting = (!self.devices.is_empty()).then(|| Sighting::new(image, &code).into());
        let may_run = || self.devices.iter().any(|device| image.target().runs_on(device).is_ok());
        let is_wanted = !self.request.selects || self.devices.is_empty() || may_run();
        let result = is_wanted.then(|| {
            (self.work)(&Object { file, image, code: &code })
                .with_context(|| escape(file).into_owned())
        });
        result.transpose().map_or_else(Event::Fatal, |result| Event::Object(sighting, result))
    }
}

impl<T> Job<T> {
    /// Its share of a batch. A compressed part counts as so much that a batch has 64 of them at most.
    fn size(&self) -> usize {
        let of_part = |part: &Part| part.plain_size().unwrap_or(BATCH_BYTES / 64);
        match self {
            Self::Path { path, .. } => match path.metadata() {
                Ok(found) if found.is_file() => found.len().try_into().unwrap_or(usize::MAX),
                _ => usize::MAX,
            },
            Self::File { part, .. } | Self::Part(_, part) => of_part(part),
            Self::Barrier => usize::MAX,
            Self::Done(_) => 0,
        }
    }
}

/// kpack archives wait for the libraries beside them, which say whose code they hold.
fn archives_last<T>(files: impl Iterator<Item = (String, Vec<Job<T>>)>) -> Vec<Job<T>> {
    let (archives, others): (Vec<_>, Vec<_>) =
        files.partition(|(name, _)| name.ends_with(".kpack"));
    let jobs = |files: Vec<(String, Vec<Job<T>>)>| files.into_iter().flat_map(|file| file.1);
    jobs(others).chain([Job::Barrier]).chain(jobs(archives)).collect()
}
