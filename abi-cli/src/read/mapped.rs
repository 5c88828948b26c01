//! Large files, mapped. Most of a library is machine code that is never looked at, so this checks
//! librocrand twice as fast as reading it does.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use memmap2::Mmap;

/// A smaller file is read faster than it is mapped.
const LEAST: u64 = 256 << 10;

#[derive(Default)]
pub struct Maps(Mutex<Vec<Weak<Mmap>>>);

pub struct Mapped(Arc<Mmap>);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Maps {
    /// The file at `path`, if it is a large one that can be mapped.
    pub fn open(&self, path: &Path) -> Option<Mapped> {
        path.metadata().ok().filter(|found| found.is_file() && found.len() >= LEAST)?;
        survive_shrinking().ok()?;
        // SAFETY: the map is only read, and every read is checked against its length. A file that is
        // rewritten meanwhile gives other bytes, as it would if it were read piece by piece.
        let map = Arc::new(unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&map));
        Some(Mapped(map))
    }

    /// Gives back the pages that have been read, so that memory does not grow with a file.
    pub fn release(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain(|map| {
            let Some(_map) = map.upgrade() else { return false };
            // SAFETY: nothing was written to the map, so its pages come back from the file as they were.
            #[cfg(unix)]
            let _ = unsafe { _map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
            true
        });
    }
}

/// Makes the signal for a page that is no longer in its file an error like any other.
#[cfg(unix)]
fn survive_shrinking() -> io::Result<()> {
    extern "C" fn complain(_: libc::c_int) {
        const MESSAGE: &str = "error: a file shrank while it was read\n";
        // SAFETY: both calls are allowed in a signal handler, and the length is the message's.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(crate::Status::Unreadable as libc::c_int);
        }
    }
    // SAFETY: the handler has the type that `signal` takes, and never returns.
    match unsafe { libc::signal(libc::SIGBUS, complain as *const () as libc::sighandler_t) } {
        libc::SIG_ERR => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Windows does not let a file shrink while it is mapped.
#[cfg(not(unix))]
fn survive_shrinking() -> io::Result<()> {
    Ok(())
}
