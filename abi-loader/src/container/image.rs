//! A code object that has been found and not yet read.

use std::fmt;
use std::ops::{Deref, Range};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use amdgpu_abi::{CodeObjectVersion, Processor};

use crate::elf::Elf;
use crate::target::processor_in;
use crate::{CodeObject, Error, Location, Target};

/// Bytes of the input, or of a bundle that was decompressed from it.
#[derive(Clone)]
pub(super) enum Bytes<'a> {
    Input(&'a [u8]),
    Decompressed(Arc<dyn AsRef<[u8]> + Send + Sync + RefUnwindSafe>, Range<usize>),
}

impl Bytes<'_> {
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Input(bytes) => Self::Input(&bytes[range]),
            Self::Decompressed(buffer, outer) => {
                let range = outer.start + range.start..outer.start + range.end;
                Self::Decompressed(buffer.clone(), range)
            }
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Input(bytes) => bytes,
            Self::Decompressed(buffer, range) => &(**buffer).as_ref()[range.clone()],
        }
    }
}

/// A code object in a file. Its header has been read, and its metadata has not.
#[derive(Clone)]
pub struct Image<'a> {
    bytes: Bytes<'a>,
    location: Location,
    version: CodeObjectVersion,
    target: Target,
    /// The processor for which it was chosen, whose limits its kernels get.
    pub(crate) device: Option<&'static Processor>,
    /// The same for images that are builds of the same code for different targets.
    pub(crate) unit: usize,
}

impl<'a> Image<'a> {
    pub(super) fn new(bytes: Bytes<'a>, location: Location, unit: usize) -> Result<Self, Error> {
        let elf = Elf::parse(&bytes)?;
        let version = elf.version;
        // Only the metadata names a processor that is new to us and has no label.
        let target = Target::from_elf(elf.flags(), version, || {
            let labelled = processor_in(location.name());
            labelled.or_else(|| Some(CodeObject::parse(&bytes).ok()?.target().processor().into()))
        });
        Ok(Self { bytes, location, version, target, device: None, unit })
    }

    /// The same image, no longer holding the rest of a decompressed bundle.
    pub(crate) fn detached(mut self) -> Self {
        if let Bytes::Decompressed(..) = self.bytes {
            self.bytes = Bytes::Decompressed(Arc::new(self.bytes.to_vec()), 0..self.bytes.len());
        }
        self
    }

    /// The code object's ELF file, to hand to the HSA runtime.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where it is in the file.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Its code object version.
    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    /// What it was built for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Reads its kernels.
    pub fn parse(&self) -> Result<CodeObject<'_>, Error> {
        CodeObject::parse_as(&self.bytes, Some(self.target.clone()), self.device)
            .map_err(|error| error.within(&self.location))
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}, version {}, {})", self.target, self.version, self.location)
    }
}
