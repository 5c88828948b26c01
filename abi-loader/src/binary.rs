//! A whole file, and the choice of code for a device.

use std::borrow::Borrow;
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

    /// Finds just the code objects that [`select`](Self::select) would give for `device`.
    ///
    /// Prefer this in a loader: of a compressed library, it keeps only that code in memory.
    pub fn parse_for(bytes: &'a [u8], device: &Target) -> Result<Self, NoMatch> {
        let (mut images, mut errors, mut mismatches) = (Vec::new(), Vec::new(), Mismatches::new());
        walk(bytes, |found| match found {
            Ok(image) if runs(&image, device, &mut mismatches) => images.push(image.detached()),
            Ok(_) => {}
            Err(error) => errors.push(error),
        });
        keep_best(&mut images, device);
        images.iter_mut().for_each(|image| image.device = Processor::from_name(device.processor()));
        if images.is_empty() {
            Err(NoMatch::new(device, mismatches, errors))
        } else {
            Ok(Self { images, errors })
        }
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
        let mut mismatches = Mismatches::new();
        let mut chosen: Vec<_> =
            self.images.iter().filter(|image| runs(image, device, &mut mismatches)).collect();
        keep_best(&mut chosen, device);
        chosen.sort_by_key(|image| Reverse(image.target().specificity(device)));
        if chosen.is_empty() {
            Err(NoMatch::new(device, mismatches, self.errors.clone()))
        } else {
            Ok(chosen)
        }
    }
}

/// Each target that does not fit, nearest misses first.
type Mismatches = BTreeSet<(Mismatch, Target)>;

fn runs(image: &Image, device: &Target, mismatches: &mut Mismatches) -> bool {
    let outcome = image.target().runs_on(device);
    outcome.map_err(|why| mismatches.insert((why, image.target().clone()))).is_ok()
}

/// Keeps, of each translation unit's images, the most specific.
fn keep_best<'a>(images: &mut Vec<impl Borrow<Image<'a>>>, device: &Target) {
    let rank = |image: &Image| image.target().specificity(device);
    let mut best = HashMap::new();
    for image in images.iter().map(Borrow::borrow) {
        let so_far = best.entry(image.unit).or_insert(rank(image));
        *so_far = rank(image).max(*so_far);
    }
    images.retain(|image| best[&image.borrow().unit] == rank(image.borrow()));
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

impl NoMatch {
    fn new(device: &Target, mismatches: Mismatches, unreadable: Vec<Error>) -> Self {
        let candidates = mismatches.into_iter().map(|(why, target)| (target, why)).collect();
        Self { device: device.clone(), candidates, unreadable }
    }

    /// What the file holds instead, if it has no code object for any device.
    pub fn only_error(&self) -> Option<&Error> {
        self.unreadable.first().filter(|_| self.candidates.is_empty())
    }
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
