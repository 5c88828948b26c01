//! A line on the terminal that shows long work going on.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use amdgpu_abi_loader::Location;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::{Escaped, bytes};

/// It appears only on a terminal, and only once the work has taken this long.
const DELAY: Duration = Duration::from_secs(1);

pub struct Progress {
    start: Option<Instant>,
    objects: AtomicUsize,
    /// The files that have ended, and all that are known of so far.
    ended: AtomicUsize,
    files: AtomicUsize,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new(files: usize) -> Self {
        let start = std::io::stderr().is_terminal().then(Instant::now);
        let (objects, ended, bar) = Default::default();
        Self { start, objects, ended, files: files.into(), bar }
    }

    pub fn expect(&self, files: usize) {
        self.files.fetch_add(files, Relaxed);
    }

    pub fn end_file(&self) {
        self.ended.fetch_add(1, Relaxed);
    }

    /// Notes one more code object.
    pub fn advance(&self, location: &Location) {
        let Some(start) = self.start else { return };
        let total = self.objects.fetch_add(1, Relaxed) + 1;
        let Some(mut bar) = (start.elapsed() > DELAY).then(|| self.bar.try_lock().ok()).flatten()
        else {
            return;
        };
        let bar = bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}")
                .unwrap_or(ProgressStyle::default_spinner());
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear)
        });
        let mut parts = Vec::new();
        if let files @ 2.. = self.files.load(Relaxed) {
            parts.push(format!("{} of {files} files", self.ended.load(Relaxed)));
        }
        parts.push(format!("{total} code objects"));
        // A member of a package, or a pipe, has no size on the disk.
        let file = std::path::Path::new(location.file());
        let size = file.metadata().ok().map(|found| found.len()).filter(|&size| size > 0);
        let at = size
            .map(|size| format!("{} of {} in ", bytes(location.file_offset() as u64), bytes(size)));
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        parts.push(format!("{}{}", at.unwrap_or_default(), Escaped(name)));
        bar.set_message(parts.join(", "));
    }

    /// Makes way for what `print` may print.
    pub fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.lock().ok().and_then(|bar| bar.clone()) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
