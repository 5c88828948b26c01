//! How a file is opened, and what is refused.

use std::panic::RefUnwindSafe;
use std::path::Path;

use crate::io::{Bytes, Data};
use crate::tree::Home;
use crate::{Error, Part};

/// What is refused, so that no file can take unbounded time or memory.
pub mod limits {
    /// The deepest nesting of containers. Real files reach 5.
    pub const DEPTH: usize = 16;
    /// The most code objects and unreadable entries in a file. Real files reach thousands.
    pub const ENTRIES: usize = 1 << 18;
    /// The default of [`Options::max_bundle`](crate::Options::max_bundle).
    pub const DECOMPRESSED_BUNDLE: u64 = 8 << 30;
    /// The default of [`Options::max_total`](crate::Options::max_total).
    pub const DECOMPRESSED_FILE: u64 = 32 << 30;
}

/// How to read a file.
///
/// ```
/// use amdgpu_abi_loader::{Module, Options};
///
/// let file = Options::new().verify_hashes(false).open("tests/fixtures/library.so")?;
/// let module = Module::new(&file, &"gfx1100".parse()?)?;
/// assert_eq!(module.objects().len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    pub(crate) verify_hashes: bool,
    pub(crate) max_bundle: u64,
    pub(crate) max_total: u64,
}

impl Options {
    /// Hashes are checked, and the limits are those in [`limits`].
    pub const fn new() -> Self {
        let (max_bundle, max_total) = (limits::DECOMPRESSED_BUNDLE, limits::DECOMPRESSED_FILE);
        Self { verify_hashes: true, max_bundle, max_total }
    }

    /// Whether a compressed bundle must have the hash that it states. Nothing else guards its code,
    /// but hashing takes several times as long as decompressing.
    #[must_use]
    pub const fn verify_hashes(self, verify_hashes: bool) -> Self {
        Self { verify_hashes, ..self }
    }

    /// The most bytes that one compressed bundle, zstd file or member of a zip may expand to.
    #[must_use]
    pub const fn max_bundle(self, bytes: u64) -> Self {
        Self { max_bundle: bytes, ..self }
    }

    /// The most bytes that everything compressed in one file may expand to.
    #[must_use]
    pub const fn max_total(self, bytes: u64) -> Self {
        Self { max_total: bytes, ..self }
    }

    /// The file at `path`. It is read as its parts are opened and is never mapped, so one that shrinks
    /// meanwhile gives an error and no signal.
    ///
    /// # Errors
    ///
    /// It cannot be opened, or is no regular file.
    pub fn open(self, path: impl AsRef<Path>) -> Result<Part<'static>, Error> {
        let data = Data::open(path.as_ref())?;
        Ok(Part::whole(data, self, Some(Home::on_disk(path.as_ref()))))
    }

    /// A file that is in memory. Its code objects borrow from it unless they are compressed.
    pub fn borrow(self, bytes: &[u8]) -> Part<'_> {
        Part::whole(Data::Memory(Bytes::Borrowed(bytes)), self, None)
    }

    /// A file that is in memory, such as a `Vec<u8>`, and that its code objects then share.
    pub fn own(
        self,
        bytes: impl AsRef<[u8]> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Part<'static> {
        Part::whole(Data::Memory(Bytes::shared(bytes)), self, None)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
