//! A code object that has been found, before and after its kernels are read.

use std::fmt;

use amdgpu_abi::{CodeObjectVersion, Processor};

use crate::error::Error;
use crate::formats::elf::Elf;
use crate::io::Bytes;
use crate::location::{Location, Unit};
use crate::object::code_object::CodeObject;
use crate::target::{Target, processor_in};

/// A code object in a file. Its header has been read, and its metadata has not.
#[derive(Clone)]
pub struct Image<'a> {
    bytes: Bytes<'a>,
    location: Location,
    unit: Option<Unit>,
    /// Bytes on the disk for each of its own.
    packing: f64,
    version: CodeObjectVersion,
    target: Target,
    /// The processor for which it was chosen, whose limits its kernels get.
    device: Option<&'static Processor>,
}

impl<'a> Image<'a> {
    pub(crate) fn new(
        bytes: Bytes<'a>,
        location: Location,
        unit: Option<Unit>,
        packing: f64,
    ) -> Result<Self, Error> {
        let elf = Elf::parse(&bytes)?;
        let version = elf.version;
        // Only the metadata names a processor that is new to us and has no label.
        let target = Target::from_elf(elf.flags(), version, || {
            let labelled = location.label().and_then(processor_in);
            labelled.or_else(|| Some(CodeObject::parse(&bytes).ok()?.target().processor().into()))
        });
        Ok(Self { bytes, location, unit, packing, version, target, device: None })
    }

    /// The same image, no longer holding the rest of a container that was read or decompressed. `file` has
    /// the caller's own bytes, which cost nothing to hold.
    pub(crate) fn apart_from_container(self, file: Option<&Bytes>) -> Result<Self, Error> {
        if file.is_some_and(|file| self.bytes.is_part_of(file)) {
            return Ok(self);
        }
        let bytes = self.bytes.detached().map_err(|error| error.within(&self.location))?;
        Ok(Self { bytes, ..self })
    }

    /// The same image, borrowing nothing, whose kernels get the limits of `device`.
    pub(crate) fn owned_for(&self, device: &Target) -> Result<Image<'static>, Error> {
        let Self { bytes, location, unit, packing, version, target, .. } = self.clone();
        let bytes = bytes.into_owned().map_err(|error| error.within(&location))?;
        let device = Processor::from_name(device.processor());
        Ok(Image { bytes, location, unit, packing, version, target, device })
    }

    /// The container that says which translation unit it is a build of, if one does.
    pub(crate) fn unit(&self) -> Option<&Unit> {
        self.unit.as_ref()
    }

    /// The code object's ELF file, to hand to the HSA runtime.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many bytes of the file that was opened it takes. What is compressed together, as the entries of
    /// a bundle are, shares the compressed bytes in proportion to its size.
    pub fn stored_size(&self) -> u64 {
        (self.bytes.len() as f64 * self.packing).round() as u64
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
    ///
    /// # Errors
    ///
    /// Its metadata is malformed.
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

self_cell::self_cell! {
    struct Cell {
        owner: Image<'static>,
        #[covariant]
        dependent: CodeObject,
    }
}

/// An image together with its kernels. It borrows nothing.
pub struct ParsedImage(Cell);

impl ParsedImage {
    pub(crate) fn new(image: Image<'static>) -> Result<Self, Error> {
        Cell::try_new(image, |image| image.parse()).map(Self)
    }

    /// Its bytes, its target and its place.
    pub fn image(&self) -> &Image<'static> {
        self.0.borrow_owner()
    }

    /// Its kernels.
    #[inline]
    pub fn object(&self) -> &CodeObject<'_> {
        self.0.borrow_dependent()
    }
}

impl fmt::Debug for ParsedImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.image().fmt(f)
    }
}
