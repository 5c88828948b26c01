//! The files and folders that the command has made and not finished, which an interrupt removes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

static ALL: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Calls `change` with their paths. An interrupt waits until it has returned.
pub fn with<T>(change: impl FnOnce(&mut BTreeSet<PathBuf>) -> T) -> T {
    #[cfg(unix)]
    {
        static WATCHING: std::sync::Once = std::sync::Once::new();
        // A process that cannot start the watcher can still do its work.
        WATCHING.call_once(|| _ = watch());
    }
    change(&mut ALL.lock().unwrap_or_else(PoisonError::into_inner))
}

#[cfg(unix)]
fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let wait = move || {
        let Some(signal) = signals.forever().next() else { return };
        with(|all| {
            // A folder sorts before its files, and goes only if it is then empty.
            for path in all.iter().rev() {
                _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir(path));
            }
            _ = signal_hook::low_level::emulate_default_handler(signal);
        });
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}
