//! Where a file is, which says where its kpack archives are.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::Error;
use crate::budget::Budget;
use crate::formats::Zip;
use crate::io::Data;

#[derive(Clone)]
pub struct Home<'a> {
    path: Arc<Path>,
    /// The zip file within which `path` counts, or `None` on disk.
    zip: Option<Arc<Zip<'a>>>,
}

impl<'a> Home<'a> {
    pub fn on_disk(path: &Path) -> Self {
        Self { path: path.into(), zip: None }
    }

    pub fn in_zip(zip: Arc<Zip<'a>>, name: &str) -> Self {
        Self { path: Path::new(name).into(), zip: Some(zip) }
    }

    /// Its path, in the one spelling that any way to it leads to. AMD's runtime takes a library's from
    /// `/proc/self/maps`, where links are resolved.
    pub fn path(&self) -> PathBuf {
        let real = self.zip.is_none().then(|| self.path.canonicalize().ok()).flatten();
        real.unwrap_or_else(|| normalised(&self.path))
    }

    pub fn zip_number(&self) -> Option<u64> {
        self.zip.as_ref().map(|zip| zip.number)
    }

    /// The place at `path` from this file's folder.
    pub fn beside(&self, path: &Path) -> Self {
        let path = self.path().parent().unwrap_or(Path::new("")).join(path);
        Self { path: normalised(&path).into(), zip: self.zip.clone() }
    }

    /// The names in this folder, in order. There are none if it is not there.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<_> = match &self.zip {
            Some(zip) => zip.names_in(&self.path),
            None => (self.path.read_dir().into_iter().flatten())
                .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
                .collect(),
        };
        names.sort();
        names.dedup();
        names
    }

    /// The regular file that is here, if there is one.
    pub fn open(&self, budget: &Budget) -> Option<Result<Data<'a>, Error>> {
        match &self.zip {
            Some(zip) => Some(zip.keep(zip.find(&self.path)?, budget)),
            None => self.path.is_file().then(|| Data::open(&self.path)),
        }
    }
}

fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components().filter(|&component| component != Component::CurDir) {
        match (component, result.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}
