//! Files that the command writes: whole or not at all, and never over an input.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::input::name;

pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses an output that is an input, by any name, or that is another output.
pub fn check_distinct<'a>(
    outputs: impl Iterator<Item = &'a Path>,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let mut taken: Vec<_> = inputs.filter(|path| !is_stdout(path)).collect();
    for output in outputs {
        let is_same = |other: &&Path| {
            *other == output || same_file::is_same_file(other, output).unwrap_or(false)
        };
        if let Some(other) = taken.iter().copied().find(is_same) {
            anyhow::bail!("writing {} would overwrite {}", name(output), name(other));
        }
        taken.push(output);
    }
    Ok(())
}

/// Bytes that are on the disk, and not yet under their name.
pub struct Output {
    file: NamedTempFile,
    path: PathBuf,
}

impl Output {
    pub fn stage(path: &Path, bytes: &[u8]) -> Result<Self> {
        let stage = || {
            ensure!(!path.is_dir(), "it is a folder");
            let folder =
                path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let mut builder = tempfile::Builder::new();
            // The mode of any new file, which the umask then narrows.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = builder.tempfile_in(folder)?;
            file.write_all(bytes)?;
            Ok(Self { file, path: path.into() })
        };
        stage().with_context(|| name(path))
    }

    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).with_context(|| name(&self.path))
    }

    /// Writes each file only if all can be written.
    pub fn write_all<'a>(
        files: impl Iterator<Item = (&'a Path, &'a [u8])>,
        stdout: &mut impl Write,
    ) -> Result<()> {
        // A device or a pipe cannot be replaced, and has nothing to keep whole.
        let is_stream = |path: &Path| {
            is_stdout(path) || path.metadata().is_ok_and(|m| !m.is_file() && !m.is_dir())
        };
        let (streams, files): (Vec<_>, Vec<_>) = files.partition(|file| is_stream(file.0));
        let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
        let staged = files
            .iter()
            .map(|(path, bytes)| Self::stage(&real(path), bytes))
            .collect::<Result<Vec<_>>>()?;
        for (path, bytes) in streams {
            match is_stdout(path) {
                true => stdout.write_all(bytes)?,
                false => std::fs::write(path, bytes).with_context(|| name(path))?,
            }
        }
        staged.into_iter().try_for_each(Self::commit)
    }
}
