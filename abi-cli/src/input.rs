//! The small files that commands read: a spec, and a dump of memory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use amdgpu_abi_spec::Model;
use anyhow::{Context, Result, ensure};

use crate::hex_dump;
use crate::terminal::escape;

/// The most bytes of a kernarg segment that are made or read. Devices take a few thousand.
pub const MAX_SEGMENT: usize = 1 << 20;

/// The choice of spec, for the commands that take one.
#[derive(clap::Args)]
pub struct Spec {
    /// Use this YAML spec instead of the built-in one
    #[arg(long = "spec", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Spec {
    pub fn model(&self) -> Result<Model> {
        Ok(self.path.as_deref().map_or_else(Model::built_in, Model::read)?)
    }
}

/// Whether it stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's name for a message, which a newline in it must not break.
pub fn name(path: &Path) -> String {
    escape(&raw_name(path)).into_owned()
}

pub fn raw_name(path: &Path) -> String {
    if is_dash(path) { "standard input".into() } else { path.display().to_string() }
}

/// Up to `limit` bytes from the start of a file, or of standard input for `-`.
pub fn read_start(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |stream: &mut dyn Read| stream.take(limit).read_to_end(&mut bytes);
    let outcome = if is_dash(path) {
        read(&mut std::io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    outcome.with_context(|| name(path))?;
    Ok(bytes)
}

/// The first `limit` bytes of the memory that a file holds, be that raw or as a tool prints it.
pub fn read_dump(path: &Path, limit: usize) -> Result<Vec<u8>> {
    // gdb takes about ten characters for each byte of `x/bx`.
    let text_limit = limit.saturating_mul(16).clamp(1 << 20, limit.max(1 << 30));
    let file = read_start(path, text_limit as u64)?;
    let parsed = hex_dump::parse(&file, limit).with_context(|| name(path))?;
    let is_whole =
        file.len() < text_limit || parsed.as_ref().is_none_or(|bytes| bytes.len() >= limit);
    ensure!(is_whole, "{}: the text is past the limit of {text_limit} bytes", name(path));
    let mut bytes = parsed.unwrap_or(file);
    bytes.truncate(limit);
    Ok(bytes)
}
