//! Files that the command writes: whole or not at all, and never over an input.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::input::{is_dash, name};
use crate::unfinished;

/// How the name of a file starts until it is whole.
pub const STAGED: &str = ".amdgpu-abi-";

/// The one spelling of a path, whose file need not be there yet.
pub fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Refuses an output that is the input, by any name, or that is another output.
pub fn check_distinct<'a>(outputs: impl Iterator<Item = &'a Path>, input: &'a Path) -> Result<()> {
    let mut taken = if is_dash(input) { Vec::new() } else { vec![input] };
    for output in outputs {
        // Comparing files opens them, and opening a pipe would wait.
        let is_linked = |other: &Path| {
            output.is_file()
                && other.is_file()
                && same_file::is_same_file(other, output).unwrap_or(false)
        };
        let is_same = |other: &&Path| resolved(other) == resolved(output) || is_linked(other);
        if let Some(other) = taken.iter().copied().find(is_same) {
            anyhow::bail!("writing {} would overwrite {}", name(output), name(other));
        }
        taken.push(output);
    }
    Ok(())
}

/// Bytes that are on the disk, and not yet under their name.
pub struct Output(PathBuf);

impl Output {
    /// Writes them into the `folder` where they are to get their name.
    pub fn stage(folder: &Path, bytes: &[u8]) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        // The mode of any new file, which the umask then narrows.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let (mut file, output) = unfinished::with(|all| {
            let (file, path) = builder.prefix(STAGED).tempfile_in(folder)?.keep()?;
            all.insert(path.clone());
            anyhow::Ok((file, Self(path)))
        })
        .with_context(|| name(folder))?;
        file.write_all(bytes).with_context(|| name(folder))?;
        Ok(output)
    }

    /// It replaces a link at `path`, and does not follow it.
    pub fn commit(self, path: &Path) -> Result<()> {
        let renamed = unfinished::with(|all| {
            std::fs::rename(&self.0, path).map(|()| _ = all.remove(&self.0))
        });
        renamed.with_context(|| name(path))
    }

    /// Writes each file only if all can be written.
    pub fn write_all<'a>(
        files: impl Iterator<Item = (&'a Path, &'a [u8])>,
        stdout: &mut impl Write,
    ) -> Result<()> {
        // A device or a pipe cannot be replaced, and has nothing to keep whole.
        let is_stream = |path: &Path| {
            is_dash(path) || path.metadata().is_ok_and(|m| !m.is_file() && !m.is_dir())
        };
        let (streams, files): (Vec<_>, Vec<_>) = files.partition(|file| is_stream(file.0));
        let stage = |(path, bytes): (&Path, &[u8])| {
            ensure!(!path.is_dir(), "{}: it is a folder", name(path));
            let real = resolved(path);
            Ok((Self::stage(folder_of(&real), bytes).with_context(|| name(path))?, real))
        };
        let staged = files.into_iter().map(stage).collect::<Result<Vec<_>>>()?;
        for (path, bytes) in streams {
            match is_dash(path) {
                true => stdout.write_all(bytes)?,
                false => std::fs::write(path, bytes).with_context(|| name(path))?,
            }
        }
        staged.into_iter().try_for_each(|(output, path)| output.commit(&path))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        unfinished::with(|all| all.take(&self.0).map(std::fs::remove_file));
    }
}
