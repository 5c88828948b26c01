//! The files under a folder.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

/// A path from the folder, and the error if what is there cannot be listed.
pub type Listed = (PathBuf, io::Result<()>);

/// The regular files under `folder`, in order. Each counts once however many links lead to it, so that
/// `libfoo.so` does not double `libfoo.so.1`.
pub fn files_in(folder: &Path) -> io::Result<Vec<Listed>> {
    let root = folder.canonicalize()?;
    let (mut found, mut seen) = (Vec::new(), HashSet::from([root.clone()]));
    // Links wait at the back, so that a file goes by its own name if it has one here.
    let mut queue = VecDeque::new();
    push_entries(&mut queue, Path::new(""), &root)?;
    while let Some(Entry { name, path, kind }) = queue.pop_front() {
        let resolved = match kind.is_symlink() {
            true => path.canonicalize().and_then(|real| Ok((real.metadata()?.file_type(), real))),
            false => Ok((kind, path)),
        };
        let outcome = match resolved {
            // A link that leads nowhere, or up to the folder itself, hides no code.
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            Ok((_, real)) if root.starts_with(&real) || !seen.insert(real.clone()) => continue,
            Ok((kind, _)) if kind.is_file() => Ok(()),
            Ok((kind, real)) if kind.is_dir() => match push_entries(&mut queue, &name, &real) {
                Ok(()) => continue,
                failed => failed,
            },
            Ok(_) => continue,
            Err(error) => Err(error),
        };
        found.push((name, outcome));
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found)
}

struct Entry {
    name: PathBuf,
    /// Only its last part can be a link.
    path: PathBuf,
    kind: std::fs::FileType,
}

fn push_entries(queue: &mut VecDeque<Entry>, name: &Path, real: &Path) -> io::Result<()> {
    let mut entries = real.read_dir()?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_cached_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let entry = Entry {
            name: name.join(entry.file_name()),
            path: entry.path(),
            kind: entry.file_type()?,
        };
        if entry.kind.is_symlink() { queue.push_back(entry) } else { queue.push_front(entry) }
    }
    Ok(())
}
