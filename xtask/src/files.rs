//! Writing files whole or not at all.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

/// Puts `bytes` at `path` by a rename, so that no reader, or running program, sees half of them.
pub fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        file.persist(path)?;
        anyhow::Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces the file unless it already has these bytes, and says whether it did.
pub fn update(path: &Path, bytes: &[u8]) -> Result<bool> {
    let stale = fs::read(path).ok().as_deref() != Some(bytes);
    if stale {
        replace(path, bytes, 0o644)?;
    }
    Ok(stale)
}
