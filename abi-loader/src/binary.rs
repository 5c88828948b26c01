//! A whole file, and the choice of code for a device.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::fmt;

use amdgpu_abi::Processor;

use crate::{Error, Image, Mismatch, Target, walk};

/// How many unreadable entries a [`NoMatch`] displays.
const SHOWN: usize = 8;

/// The code objects in a file of any supported kind, with compressed bundles decompressed.
///
/// Only their ELF headers have been read, so choosing one parses no other's metadata.
#[derive(Debug, Clone)]
pub struct Binary<'a> {
    images: Vec<Image<'a>>,
    errors: Vec<Error>,
}

impl<'a> Binary<'a> {
    /// Finds the code objects in `bytes`. If there are none, the error says what was there instead.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (mut images, mut errors) = (Vec::new(), Vec::new());
        walk(bytes, |found| match found {
            Ok(image) => images.push(image),
            Err(error) => errors.push(error),
        });
        if images.is_empty() { Err(errors.swap_remove(0)) } else { Ok(Self { images, errors }) }
    }

    /// Its code objects, in the order of the file. There is at least one.
    pub fn images(&self) -> &[Image<'a>] {
        &self.images
    }

    /// The entries that could not be read, in the order of the file.
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// The code objects to load on `device`: at least one, the most specific first.
    ///
    /// A library has a bundle for each translation unit, so there can be many. From each bundle this
    /// takes the most specific that runs: the exact processor before a generic family, then the one
    /// that sets more features.
    pub fn select(&self, device: &Target) -> Result<Vec<&Image<'a>>, NoMatch> {
        let rank = |image: &Image| image.target().specificity(device);
        let mut chosen: Vec<_> =
            self.images.iter().filter(|image| image.target().runs_on(device).is_ok()).collect();
        chosen.sort_by_key(|image| Reverse(rank(image)));
        let mut best = HashMap::new();
        chosen.retain(|image| *best.entry(image.unit).or_insert(rank(image)) == rank(image));
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let why =
            |image: &Image| Some((image.target().runs_on(device).err()?, image.target().clone()));
        let candidates: BTreeSet<_> = self.images.iter().filter_map(why).collect();
        Err(NoMatch {
            device: device.clone(),
            candidates: candidates.into_iter().map(|(why, target)| (target, why)).collect(),
            unreadable: self.errors.clone(),
        })
    }
}

/// A file with no code for a device.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoMatch {
    /// The device.
    pub device: Target,
    /// Each target in the file and why it does not fit, the nearest misses first.
    pub candidates: Vec<(Target, Mismatch)>,
    /// The entries that could not be read, any of which might have fitted.
    pub unreadable: Vec<Error>,
}

impl fmt::Display for NoMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no code object runs on {}", self.device)?;
        if Processor::from_name(self.device.processor()).is_none() {
            f.write_str(", which is no processor that this release knows")?;
        }
        self.candidates.iter().try_for_each(|(target, why)| write!(f, "\n  {target}: {why}"))?;
        self.unreadable.iter().take(SHOWN).try_for_each(|error| write!(f, "\n  {error}"))?;
        match self.unreadable.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more entries that could not be read"),
        }
    }
}

impl std::error::Error for NoMatch {}
