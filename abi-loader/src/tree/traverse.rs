//! The one walk over the parts of files. Its results come in order, on any number of threads.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::Mutex;

use super::origin::lock;
use super::part::{Contents, Memory, Part, What, archives_last};
use crate::error::{Error, ErrorKind};
use crate::file::File;
use crate::image::Image;
use crate::location::{Location, Unit};

/// Threads that a caller lends. It is given a count and a job, calls the job once with each number below
/// the count, on any threads, and returns when all have ended. Calls do not nest.
///
/// With rayon, that is `&|count, job| (0..count).into_par_iter().for_each(job)`.
pub type Threads<'t> = &'t dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// A batch of parts ends at either of these, which bounds what waits in memory.
const BATCH_BYTES: usize = 128 << 20;
const BATCH_PARTS: usize = 512;
/// A batch may have this many parts even if they exceed `BATCH_BYTES`.
const LEAST_BATCH: usize = 4;

pub enum Event<T> {
    /// What follows, up to its `End`, is in this file. A package's members start and end within it.
    Start(Location),
    /// The file is a folder or a package, of this many files, whose code is counted elsewhere.
    IsPackage(usize),
    Image(T),
    Error(Error, Option<Unit>),
    /// The file has ended. This is the error to report if it had no code and no other error.
    End(ErrorKind),
}

enum Item<'a, T> {
    Waiting(Part<'a>),
    Ready(Event<T>),
}

pub struct Traversal<'t, 'a, T> {
    /// Drops those of one container's parts that need not be read.
    pub prune: &'t (dyn Fn(&mut Vec<Part<'a>>) + Sync),
    /// It runs on the thread that found the image.
    pub work: &'t (dyn Fn(Image<'a>) -> Result<T, Error> + Sync),
}

impl<'a, T: Send> Traversal<'_, 'a, T> {
    /// Calls `take` on this thread for each event of each file, until it fails.
    pub fn run<E>(
        &self,
        files: &[File<'a>],
        threads: Option<Threads>,
        mut take: impl FnMut(Event<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut disk = None;
        let roots = files.iter().map(|file| Part::of_file(file, &mut disk)).collect();
        let mut queue: VecDeque<_> = archives_last(roots).into_iter().map(Item::Waiting).collect();
        while let Some(item) = queue.pop_front() {
            let found = match (item, threads) {
                (Item::Ready(event), _) => {
                    take(event)?;
                    continue;
                }
                (Item::Waiting(part), None) => self.open(part, false),
                (first, Some(threads)) => self.open_all(batch(first, &mut queue), threads),
            };
            found.into_iter().rev().for_each(|item| queue.push_front(item));
        }
        Ok(())
    }

    fn open_all(&self, items: Vec<Item<'a, T>>, threads: Threads) -> Vec<Item<'a, T>> {
        let mut found: Vec<_> = items.iter().map(|_| Vec::new()).collect();
        let mut jobs = Vec::new();
        for (item, found) in items.into_iter().zip(&mut found) {
            match item {
                Item::Waiting(part) => jobs.push((part, found)),
                ready => found.push(ready),
            }
        }
        // Threads take the largest part that is left, however the lender deals out its numbers, so that none
        // ends on a large one alone. That gains a tenth on a library of three uneven bundles.
        jobs.sort_by_key(|(part, _)| Reverse(part.size()));
        let (count, jobs) = (jobs.len(), Mutex::new(jobs.into_iter()));
        let open_the_rest = || {
            for (part, found) in std::iter::from_fn(|| lock(&jobs).next()) {
                *found = self.open(part, true);
            }
        };
        // A single job wakes no thread.
        if count > 1 {
            threads(count, &|_| open_the_rest());
        }
        open_the_rest();
        found.into_iter().flatten().collect()
    }

    /// Opens one level of `part`. If it `recurses`, it also opens the inner parts, unless they are
    /// large enough to share among threads.
    fn open(&self, part: Part<'a>, recurses: bool) -> Vec<Item<'a, T>> {
        let mut items = Vec::new();
        items.extend(part.is_file().then(|| Item::Ready(Event::Start(part.location.clone()))));
        let (mut parts, mut nothing) = (Vec::new(), ErrorKind::NoCode);
        let outcome = part.open().and_then(|contents| match contents {
            Contents::Image(image) => (self.work)(image).map(|made| Some(Event::Image(made))),
            Contents::Parts(found) => {
                parts = found;
                Ok(None)
            }
            Contents::Files(found) => {
                parts = found;
                Ok(Some(Event::IsPackage(parts.len())))
            }
        });
        let event = outcome.unwrap_or_else(|error| Some(Event::Error(error, part.unit.clone())));
        items.extend(event.map(Item::Ready));
        if let [Part { what: What::Unknown(_), .. }] = parts[..] {
            nothing = ErrorKind::Unrecognised;
        }
        (self.prune)(&mut parts);
        let is_small = recurses && !is_worth_sharing(&parts);
        let end = part.is_file().then_some(Item::Ready(Event::End(nothing)));
        drop(part);
        for inner in parts {
            if is_small {
                items.extend(self.open(inner, true))
            } else {
                items.push(Item::Waiting(inner))
            }
        }
        items.extend(end);
        items
    }
}

/// Whether to queue `parts` for other threads. Queued parts keep their decompressed container in
/// memory, so they must be large. A compressed bundle's entries never are queued: they take little
/// time beside its decompression.
fn is_worth_sharing(parts: &[Part]) -> bool {
    let least = match parts.iter().map(|part| part.memory).min() {
        Some(Memory::Nothing) => 1 << 20,
        Some(Memory::File) => 32 << 20,
        Some(Memory::Bundle) | None => return false,
    };
    parts.len() > 1 && parts.iter().map(Part::size).fold(0, usize::saturating_add) >= least
}

/// `first` and the items after it that can be opened beside it.
fn batch<'a, T>(first: Item<'a, T>, queue: &mut VecDeque<Item<'a, T>>) -> Vec<Item<'a, T>> {
    queue.push_front(first);
    let (mut parts, mut bytes, mut has_other_files) = (0, 0usize, false);
    let fits = |item: &&Item<T>| {
        let Item::Waiting(part) = item else { return true };
        let is_full = parts >= BATCH_PARTS || (parts >= LEAST_BATCH && bytes >= BATCH_BYTES);
        let must_wait = part.is_kpack_file() && has_other_files;
        (parts, bytes) = (parts + 1, bytes.saturating_add(part.size_in_batch()));
        has_other_files |= !part.is_kpack_file();
        !is_full && !must_wait
    };
    let count = queue.iter().take(16 * BATCH_PARTS).take_while(fits).count();
    queue.drain(..count).collect()
}
