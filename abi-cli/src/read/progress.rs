//! A line on the terminal that shows long work going on.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use amdgpu_abi_loader::Image;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{Escaped, bytes, count};

/// It appears only on a terminal, and only once the work has taken this long.
const DELAY: Duration = Duration::from_secs(1);

pub struct Progress {
    start: Option<Instant>,
    objects: AtomicUsize,
    /// What those take on the disk.
    stored: AtomicU64,
    /// The files that have ended, and all that are known of so far.
    ended: AtomicUsize,
    files: AtomicUsize,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new(files: usize) -> Self {
        let start = std::io::stderr().is_terminal().then(Instant::now);
        let (objects, stored, ended, bar) = Default::default();
        Self { start, objects, stored, ended, files: files.into(), bar }
    }

    pub fn expect(&self, files: usize) {
        self.files.fetch_add(files, Relaxed);
    }

    pub fn end_file(&self) {
        self.ended.fetch_add(1, Relaxed);
    }

    /// Notes one more code object.
    pub fn advance(&self, image: &Image) {
        let Some(start) = self.start else { return };
        let total = self.objects.fetch_add(1, Relaxed) + 1;
        let stored = self.stored.fetch_add(image.stored_size(), Relaxed) + image.stored_size();
        let Some(mut bar) = (start.elapsed() > DELAY).then(|| self.bar.try_lock().ok()).flatten()
        else {
            return;
        };
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}")
                .unwrap_or(ProgressStyle::default_spinner());
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let file = Path::new(image.location().file());
        // A pipe has no size.
        let size = || file.metadata().ok().map(|found| found.len()).filter(|&size| size > 0);
        let share = match self.files.load(Relaxed) {
            files @ 2.. => Some(format!("{} of {files} files, ", self.ended.load(Relaxed))),
            _ => size().map(|size| format!("{} of {}, ", bytes(stored.min(size)), bytes(size))),
        };
        let (share, objects) = (share.unwrap_or_default(), count(total, "code object"));
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        bar.set_message(format!("{share}{objects}; reading {}", Escaped(name)));
    }

    /// Makes way for what `print` may print.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.lock().ok().and_then(|bar| bar.clone()) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
