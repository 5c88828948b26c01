//! A code object that has been found, before and after its kernels are read.

use std::fmt;

use amdgpu_abi::{CodeObjectVersion, Processor};

use crate::formats::elf::Elf;
use crate::io::{Bytes, Data};
use crate::target::processor_in;
use crate::tree::part::{Part, What};
use crate::{CodeObject, Error, Location, Target};

/// A code object in a file. Its header has been read, and its metadata has not.
#[derive(Clone)]
pub struct Image<'a> {
    bytes: Bytes<'a>,
    location: Location,
    version: CodeObjectVersion,
    target: Target,
    /// The processor for which it was chosen, whose limits its kernels get.
    device: Option<&'static Processor>,
}

impl<'a> Image<'a> {
    pub(crate) fn new(bytes: Bytes<'a>, location: Location) -> Result<Self, Error> {
        let elf = Elf::parse(&bytes)?;
        let version = elf.version;
        // Only the metadata names a processor that is new to us and has no label.
        let target = Target::from_elf(elf.flags(), version, || {
            let labelled = location.label().and_then(processor_in);
            labelled.or_else(|| Some(CodeObject::parse(&bytes).ok()?.target().processor().into()))
        });
        Ok(Self { bytes, location, version, target, device: None })
    }

    /// The same image of `file` for `device`, no longer holding the rest of a decompressed bundle.
    pub(crate) fn kept_for(self, file: &Part, device: &Target) -> Result<Self, Error> {
        let device = Processor::from_name(device.processor());
        let is_in_file =
            matches!(&file.what, What::Any(Data::Memory(whole)) if self.bytes.is_part_of(whole));
        let image = if is_in_file { self } else { self.to_owned_image()? };
        Ok(Self { device, ..image })
    }

    /// The same image, borrowing nothing and keeping no other part of its file in memory.
    ///
    /// # Errors
    ///
    /// There is no memory for the copy.
    pub fn to_owned_image(&self) -> Result<Image<'static>, Error> {
        let bytes = self.bytes.detached().map_err(|error| error.within(&self.location))?;
        let (location, target) = (self.location.clone(), self.target.clone());
        Ok(Image { bytes, location, target, version: self.version, device: self.device })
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
    /// Reads the kernels of `image`.
    ///
    /// # Errors
    ///
    /// As for [`Image::parse`].
    pub fn new(image: Image<'static>) -> Result<Self, Error> {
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
