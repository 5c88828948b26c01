//! The files that a path on the command line stands for.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::{Error, ErrorKind, Options, Part, limits};
use walkdir::WalkDir;

use crate::args::size;
use crate::output::{STAGED, is_dash};

#[derive(clap::Args)]
pub struct Paths {
    /// Files of any kind, folders, wheels and other zip files; - is standard input
    #[arg(value_name = "PATH", required = true)]
    pub all: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(clap::Args)]
pub struct Limits {
    /// The most that one bundle, zstd file or zip member may expand to, such as 512M
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits", default_value = format!("{}G", limits::DECOMPRESSED_BUNDLE >> 30))]
    max_bundle: u64,
    /// The most that one file may expand to in all
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits", default_value = format!("{}G", limits::DECOMPRESSED_FILE >> 30))]
    max_total: u64,
}

impl Limits {
    pub fn options(&self, verifies: bool) -> Options {
        Options::new().verify_hashes(verifies).max_bundle(self.max_bundle).max_total(self.max_total)
    }

    /// The file at `path`, which may be `-` or a pipe.
    pub fn open(&self, path: &Path, verifies: bool) -> Result<Part<'static>, Error> {
        let options = self.options(verifies);
        let stream: Box<dyn Read> = match is_dash(path) {
            true => Box::new(std::io::stdin()),
            false if is_pipe(path) => Box::new(std::fs::File::open(path)?),
            false => return options.open(path),
        };
        let mut bytes = Vec::new();
        if stream.take(self.max_bundle.saturating_add(1)).read_to_end(&mut bytes)? as u64
            > self.max_bundle
        {
            return Err(ErrorKind::Limit(format!(
                "it is past the limit of {} bytes",
                self.max_bundle
            ))
            .into());
        }
        Ok(options.own(bytes))
    }
}

/// As a shell makes for `<(command)`.
fn is_pipe(path: &Path) -> bool {
    #[cfg(unix)]
    return path
        .metadata()
        .is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_fifo(&found.file_type()));
    #[cfg(not(unix))]
    return path.starts_with(r"\\.\pipe");
}

/// The regular files under `folder` in order, and whatever there cannot be listed. A link counts only if it
/// leads out of the folder, and then once, so that `libfoo.so` does not double `libfoo.so.1`.
pub fn files_in(folder: &Path) -> Vec<(PathBuf, Result<(), Error>)> {
    let (root, mut seen) = (folder.canonicalize().unwrap_or(folder.into()), HashSet::new());
    let is_new = |entry: &walkdir::DirEntry| {
        let real = (entry.depth() > 0 && entry.path_is_symlink())
            .then(|| entry.path().canonicalize().ok());
        real.flatten().is_none_or(|real| {
            !real.starts_with(&root) && !root.starts_with(&real) && seen.insert(real)
        })
    };
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_new);
    let found = entries.filter_map(|entry| match entry {
        // `extract` may be writing into the folder that it reads.
        Ok(entry) if entry.file_name().as_encoded_bytes().starts_with(STAGED.as_bytes()) => None,
        Ok(entry) => entry.file_type().is_file().then(|| (entry.into_path(), Ok(()))),
        Err(error) => {
            let path = error.path().unwrap_or(folder).to_owned();
            // A link that leads nowhere, or in a circle, hides no code.
            let cause = error.into_io_error().filter(|_| !path.is_symlink() || path.exists())?;
            Some((path, Err(cause.into())))
        }
    });
    found.collect()
}
