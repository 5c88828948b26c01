//! Threads that C lends.

use std::any::Any;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

/// One piece of the library's work.
pub type Job = unsafe extern "C" fn(work: *mut c_void, index: usize);

/// Calls `job(work, index)` once for each index below `count`, on any threads, and returns when all
/// of those calls have ended.
pub type ThreadsCallback =
    Option<unsafe extern "C" fn(context: *mut c_void, count: usize, job: Job, work: *mut c_void)>;

#[derive(Clone, Copy)]
pub(crate) struct LentThreads {
    callback: unsafe extern "C" fn(*mut c_void, usize, Job, *mut c_void),
    context: *mut c_void,
}

struct Work<'w> {
    job: &'w (dyn Fn(usize) + Sync),
    /// A panic must not unwind through C, so it waits here for the calling thread.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl LentThreads {
    /// # Safety
    ///
    /// `callback` does with `context` what its type says.
    pub unsafe fn new(callback: ThreadsCallback, context: *mut c_void) -> Option<Self> {
        Some(Self { callback: callback?, context })
    }

    pub fn run(self, count: usize, job: &(dyn Fn(usize) + Sync)) {
        unsafe extern "C" fn one(work: *mut c_void, index: usize) {
            // SAFETY: C passes on the pointer that `run` gave it, and ends every job before it returns.
            let work = unsafe { &*work.cast::<Work>() };
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (work.job)(index))) {
                *work.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            }
        }
        let mut work = Work { job, panic: Mutex::new(None) };
        // SAFETY: `new` was promised that the callback keeps to its type.
        unsafe { (self.callback)(self.context, count, one, (&raw mut work).cast()) };
        if let Some(panic) = work.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            resume_unwind(panic);
        }
    }
}
