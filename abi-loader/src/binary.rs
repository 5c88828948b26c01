//! The code objects of a whole file.

use std::cmp::Reverse;

use crate::select::Gathered;
use crate::{Choice, Coverage, Error, Image, NoMatch, Options, Part, Sighting, Target};

/// The code objects in a file of any supported kind, with compressed bundles decompressed.
///
/// It suits a program that serves several devices from one reading, or that borrows a file's bytes.
/// Most want a [`Module`](crate::Module).
#[derive(Debug, Clone)]
pub struct Binary<'a> {
    images: Vec<Image<'a>>,
    errors: Vec<Error>,
    /// If it has only one device's code, what it would otherwise be able to tell.
    coverage: Option<Coverage>,
}

impl<'a> Binary<'a> {
    /// Finds the code objects in `bytes`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::new(&Options::new().borrow(bytes))
    }

    /// Finds the code objects in `file`.
    ///
    /// # Errors
    ///
    /// Any part of it is damaged or past a limit. Or it has no code object, and the error says what is
    /// there instead.
    pub fn new(file: &Part<'a>) -> Result<Self, Error> {
        let (mut images, mut errors) = (Vec::new(), Vec::new());
        file.try_walk(&mut |found| {
            match found {
                Ok(image) => images.push(image),
                Err(error) if error.kind().is_unsupported() => errors.push(error),
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
        if images.is_empty() {
            return Err(errors.into_iter().next().unwrap_or_else(|| file.why_empty()));
        }
        Ok(Self { images, errors, coverage: None })
    }

    /// Finds just the code objects that [`select`](Self::select) would give for `device`. Of a
    /// compressed library, it keeps only that code in memory.
    ///
    /// # Errors
    ///
    /// As for [`new_for`](Self::new_for).
    pub fn parse_for(bytes: &'a [u8], device: &Target) -> Result<Self, NoMatch> {
        Self::new_for(&Options::new().borrow(bytes), device)
    }

    /// As [`parse_for`](Self::parse_for), for any `file`.
    ///
    /// # Errors
    ///
    /// Nothing in it runs on `device`, or [`new`](Self::new) would fail with the
    /// [`only_error`](NoMatch::only_error).
    pub fn new_for(file: &Part<'a>, device: &Target) -> Result<Self, NoMatch> {
        let Gathered { images, unread, coverage, .. } = Gathered::new(file, device)?;
        Ok(Self { images, errors: unread, coverage: Some(coverage) })
    }

    /// Its code objects, in the order of the file. There is at least one.
    pub fn images(&self) -> &[Image<'a>] {
        &self.images
    }

    /// The entries that are sound and cannot be loaded, such as bitcode, in the order of the file.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// The code objects to load on `device`: at least one, the most specific first. A library has one
    /// for each translation unit that [`coverage`](Self::coverage) does not report.
    ///
    /// # Errors
    ///
    /// Nothing in it runs on `device`.
    pub fn select(&self, device: &Target) -> Result<Vec<&Image<'a>>, NoMatch> {
        let mut chosen: Vec<_> =
            self.choose(device)?.chosen.into_iter().map(|at| &self.images[at]).collect();
        chosen.sort_by_key(|image| Reverse(image.target().specificity(device)));
        Ok(chosen)
    }

    /// Which of the file's translation units have no code for `device`.
    ///
    /// # Errors
    ///
    /// None of them has any.
    pub fn coverage(&self, device: &Target) -> Result<Coverage, NoMatch> {
        match self.coverage.as_ref().filter(|known| known.device == *device) {
            Some(known) => Ok(known.clone()),
            None => Ok(self.choose(device)?.coverage),
        }
    }

    fn choose(&self, device: &Target) -> Result<Choice, NoMatch> {
        let sight = |image: &Image| match image.location().unit().is_none().then(|| image.parse()) {
            Some(Ok(object)) => Sighting::new(image, &object),
            _ => Sighting::unparsed(image),
        };
        let sightings: Vec<_> =
            self.images.iter().map(sight).chain(self.errors.iter().map(Sighting::unread)).collect();
        Choice::new(&sightings, device)
    }
}
