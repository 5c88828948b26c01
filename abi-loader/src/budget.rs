//! What one file may cost, over all its containers and all the threads that open them.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, ErrorKind};
use crate::io::Pool;
use crate::limits;
use crate::options::Options;

/// Without entries that overlap, each byte is charged for twice at most at each depth. The rest lets entries
/// share an image, and stops those that would multiply the work without end.
const PASSES: u64 = 2 * limits::DEPTH as u64;
/// What a part costs besides its bytes.
const OVERHEAD: u64 = 16;

pub struct Budget {
    pub options: Options,
    pub pool: Pool,
    /// The bytes that parts have been charged for.
    charged: AtomicU64,
    /// The file's size, plus all that was decompressed from it. The limit on charges is a multiple of this.
    known: AtomicU64,
    expanded: AtomicU64,
    entries: AtomicU64,
    /// The error for the first limit on the whole file that was exceeded.
    spent: OnceLock<Error>,
}

impl Budget {
    pub fn new(options: Options) -> Self {
        let (pool, charged, expanded, entries, spent) = Default::default();
        Self { options, pool, charged, known: 64.into(), expanded, entries, spent }
    }

    /// Fails once a limit on the whole file has been exceeded, even if the caller that exceeded it
    /// dropped its error.
    pub fn check(&self) -> Result<(), Error> {
        self.spent.get().cloned().map_or(Ok(()), Err)
    }

    /// Counts bytes that are a part of the file, or of an archive that it leads to.
    pub fn include(&self, size: usize) {
        self.known.fetch_add(size as u64, Relaxed);
    }

    /// Counts a reading of `size` bytes.
    pub fn charge(&self, size: usize) -> Result<(), Error> {
        let limit = self.known.load(Relaxed).saturating_mul(PASSES);
        self.spend(&self.charged, size as u64 + OVERHEAD, limit, || {
            format!("entries overlap past the limit of {PASSES} times")
        })
    }

    /// Counts code objects or errors.
    pub fn entries(&self, count: usize) -> Result<(), Error> {
        self.spend(&self.entries, count as u64, limits::ENTRIES as u64, too_many)
    }

    /// Counts bytes that have really been produced, which a header that lies cannot raise.
    pub fn expand(&self, size: usize) -> Result<(), Error> {
        self.include(size);
        self.spend(&self.expanded, size as u64, self.options.max_total, || {
            format!("the file expands past the limit of {}", amount(self.options.max_total))
        })
    }

    /// The most that one thing may expand to, which is the `stated` size if it has one.
    pub fn room(&self, stated: Option<u64>) -> Result<usize, Error> {
        let limit = self.options.max_bundle.min(isize::MAX as u64);
        match stated.unwrap_or(limit) {
            size if size <= limit => Ok(size as usize),
            size => Err(self.too_large(format_args!("a plain size of {size} is"))),
        }
    }

    pub fn too_large(&self, subject: impl std::fmt::Display) -> Error {
        ErrorKind::Limit(format!("{subject} past the limit of {}", amount(self.options.max_bundle)))
            .into()
    }

    fn spend(
        &self,
        used: &AtomicU64,
        more: u64,
        limit: u64,
        cause: impl Fn() -> String,
    ) -> Result<(), Error> {
        if used.fetch_add(more, Relaxed).saturating_add(more) <= limit {
            return Ok(());
        }
        Err(self.spent.get_or_init(|| ErrorKind::Limit(cause()).into()).clone())
    }
}

/// Refuses a container that lists more than any file may have, before they are all in memory.
pub fn check_count(count: u64) -> Result<(), Error> {
    if count <= limits::ENTRIES as u64 { Ok(()) } else { Err(ErrorKind::Limit(too_many()).into()) }
}

fn too_many() -> String {
    format!("the file has more than the limit of {} entries", limits::ENTRIES)
}

fn amount(bytes: u64) -> String {
    match bytes.trailing_zeros() {
        30..64 => format!("{} GiB", bytes >> 30),
        20..30 => format!("{} MiB", bytes >> 20),
        _ => format!("{bytes} bytes"),
    }
}
