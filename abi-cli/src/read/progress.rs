//! A line on the terminal that shows long work going on.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::terminal::Escaped;

/// It appears only on a terminal, and only once the work has taken this long.
const DELAY: Duration = Duration::from_secs(1);

pub struct Progress {
    start: Option<Instant>,
    objects: AtomicUsize,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new() -> Self {
        let start = std::io::stderr().is_terminal().then(Instant::now);
        Self { start, objects: AtomicUsize::new(0), bar: Mutex::new(None) }
    }

    /// Notes that `file` has given one more code object.
    pub fn advance(&self, file: &str) {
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
        bar.set_message(format!("{total} code objects so far; reading {}", Escaped(file)));
    }

    /// Makes way for other output.
    pub fn clear(&self) {
        if let Ok(mut bar) = self.bar.lock() {
            *bar = None;
        }
    }
}
