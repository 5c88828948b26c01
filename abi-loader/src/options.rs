//! How a file is read.

use crate::limits;

/// How to read a file. Its [`open`](Self::open), [`borrow`](Self::borrow) and [`share`](Self::share)
/// each make a [`File`](crate::File).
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
    pub(crate) any_setting: bool,
    pub(crate) max_bundle: u64,
    pub(crate) max_total: u64,
}

impl Options {
    /// Hashes are checked, code is chosen as AMD's loader does, and the limits are those in [`limits`].
    pub const fn new() -> Self {
        let (max_bundle, max_total) = (limits::DECOMPRESSED_BUNDLE, limits::DECOMPRESSED_FILE);
        Self { verify_hashes: true, any_setting: false, max_bundle, max_total }
    }

    /// Whether a compressed bundle must have the hash that it states. Nothing else guards its code,
    /// but hashing takes several times as long as decompressing.
    #[must_use]
    pub const fn verify_hashes(self, verify_hashes: bool) -> Self {
        Self { verify_hashes, ..self }
    }

    /// Whether a target that leaves `xnack` or `sramecc` out stands for a device with either setting,
    /// as it does when a person types it. A runtime knows its device's settings, and leaves this off.
    #[must_use]
    pub const fn any_setting(self, any_setting: bool) -> Self {
        Self { any_setting, ..self }
    }

    /// The most bytes that one compressed bundle, compressed file or member of a package may expand to.
    /// A compressed tar file may be larger, since it is read a member at a time.
    #[must_use]
    pub const fn max_bundle(self, bytes: u64) -> Self {
        Self { max_bundle: bytes, ..self }
    }

    /// The most bytes that everything compressed in one file may expand to.
    #[must_use]
    pub const fn max_total(self, bytes: u64) -> Self {
        Self { max_total: bytes, ..self }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}
