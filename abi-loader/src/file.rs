//! A file that is yet to be read.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::io::Bytes;
use crate::location::Location;
use crate::options::Options;

/// A file of any kind, or a folder, with how to read it. [`Options`] makes one, and a
/// [`Module`](crate::Module) or a [`Walk`](crate::Walk) reads it.
#[derive(Clone)]
pub struct File<'a> {
    pub(crate) options: Options,
    pub(crate) path: Option<PathBuf>,
    /// `None` if they are to be read from the path.
    pub(crate) bytes: Option<Bytes<'a>>,
}

impl Options {
    /// The file or the folder at `path`. It is read and never mapped, so one that changes meanwhile
    /// gives an error and no signal.
    ///
    /// # Errors
    ///
    /// Nothing is there.
    pub fn open(self, path: impl AsRef<Path>) -> Result<File<'static>, Error> {
        let file = File { options: self, path: Some(path.as_ref().into()), bytes: None };
        match path.as_ref().metadata() {
            Ok(_) => Ok(file),
            Err(error) => Err(Error::from(error).within(&file.location())),
        }
    }

    /// A file that is in memory. A module copies what it keeps of it.
    pub fn borrow(self, bytes: &[u8]) -> File<'_> {
        File { options: self, path: None, bytes: Some(Bytes::Borrowed(bytes)) }
    }

    /// A file that is in memory, such as an `Arc<[u8]>`, a `Vec<u8>` or your own mapping. A module keeps
    /// it alive, and copies nothing that is not compressed.
    pub fn share(self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> File<'static> {
        File { options: self, path: None, bytes: Some(Bytes::shared(bytes)) }
    }
}

impl File<'_> {
    /// Says that a file in memory came from `path`. Errors then name it, and kpack's archives are
    /// looked for beside it.
    #[must_use]
    pub fn with_path(self, path: impl AsRef<Path>) -> Self {
        Self { path: Some(path.as_ref().into()), ..self }
    }

    pub(crate) fn location(&self) -> Location {
        self.path.as_deref().map(Location::of_path).unwrap_or_default()
    }
}

impl fmt::Debug for File<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").field("path", &self.path).finish_non_exhaustive()
    }
}
