//! The files that a path on the command line stands for.

use std::path::{Path, PathBuf};

use amdgpu_abi_loader::{File, Options, limits};
use anyhow::{Result, ensure};

use crate::args::size;
use crate::input::{is_dash, name, raw_name, read_start};

#[derive(clap::Args)]
pub struct Paths {
    /// Files of any kind, folders, and packages such as .whl, .tar.gz, .deb and .conda; - is standard input
    #[arg(value_name = "PATH", required = true)]
    pub all: Vec<PathBuf>,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Limits {
    /// The most that one bundle, compressed file or member of a package may expand to, such as 512M
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits", default_value = format!("{}G", limits::DECOMPRESSED_BUNDLE >> 30))]
    max_bundle: u64,
    /// The most that one file may expand to in all
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Limits", default_value = format!("{}G", limits::DECOMPRESSED_FILE >> 30))]
    max_total: u64,
}

impl Limits {
    /// The file at `path`, which may be `-` or a pipe. People leave features out of a target, so those
    /// may be either way.
    pub fn open(&self, path: &Path, verifies: bool) -> Result<File<'static>> {
        let options = Options::new().verify_hashes(verifies).any_setting(true);
        let options = options.max_bundle(self.max_bundle).max_total(self.max_total);
        if !is_dash(path) && !is_pipe(path) {
            return Ok(options.open(path)?);
        }
        let limit = self.max_bundle;
        let bytes = read_start(path, limit.saturating_add(1))?;
        ensure!(
            bytes.len() as u64 <= limit,
            "{}: it is past the limit of {limit} bytes",
            name(path)
        );
        Ok(options.share(bytes).with_path(raw_name(path)))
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
