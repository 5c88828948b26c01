//! Why a file has nothing to load.

use std::collections::BTreeSet;
use std::fmt;

use amdgpu_abi::Processor;

use super::Sighting;
use crate::{Error, Mismatch, Target};

/// How many unreadable entries, and how many near misses, a [`NoMatch`] displays.
const SHOWN: usize = 8;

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
    /// Whether kpack has split the file, so that a device package may be all that is missing.
    pub is_split: bool,
}

impl NoMatch {
    pub(super) fn new(device: &Target, sightings: &[Sighting]) -> Self {
        let targets = sightings.iter().filter_map(Sighting::target);
        let mismatches: BTreeSet<_> =
            targets.filter_map(|target| Some((target.runs_on(device).err()?, target))).collect();
        Self {
            device: device.clone(),
            candidates: mismatches.into_iter().map(|(why, target)| (target.clone(), why)).collect(),
            unreadable: sightings
                .iter()
                .filter_map(|sighting| sighting.build.clone().err())
                .collect(),
            is_split: sightings.iter().any(|sighting| sighting.location.is_of_split_library()),
        }
    }

    pub(crate) fn because(device: &Target, error: Error) -> Self {
        Self { unreadable: vec![error], ..Self::new(device, &[]) }
    }

    /// Why the file has nothing for any device: it is damaged, or holds no code object.
    pub fn only_error(&self) -> Option<&Error> {
        self.unreadable.first().filter(|_| self.candidates.is_empty())
    }

    /// The file's target that is nearest to the device, among those of the device's family.
    pub fn nearest(&self) -> Option<&Target> {
        let near = self
            .candidates
            .iter()
            .filter_map(|(target, _)| Some((target.distance(&self.device)?, target)));
        near.min_by_key(|near| near.0).map(|near| near.1)
    }
}

impl fmt::Display for NoMatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(damage) = self.only_error().filter(|error| !error.kind().is_unsupported()) {
            return damage.fmt(f);
        }
        write!(f, "no code object runs on {}", self.device)?;
        if Processor::from_name(self.device.processor()).is_none() {
            f.write_str(", which is no processor that this release knows")?;
        }
        if let Some(nearest) = self.nearest() {
            write!(f, "; the nearest of its family is {nearest}")?;
        }
        if self.is_split {
            write!(
                f,
                "\n  kpack has split this library, and its device package for {} is missing",
                self.device.processor()
            )?;
        }
        let (others, near): (Vec<_>, Vec<_>) =
            self.candidates.iter().partition(|(_, why)| *why == Mismatch::Processor);
        near.iter().take(SHOWN).try_for_each(|(target, why)| write!(f, "\n  {target}: {why}"))?;
        match &others.into_iter().map(|other| other.0.clone()).collect::<Vec<_>>()[..] {
            [] => {}
            [target] => write!(f, "\n  {target}: {}", Mismatch::Processor)?,
            targets => {
                write!(f, "\n  {}: these are other processors", crate::target::list(targets))?
            }
        }
        self.unreadable.iter().take(SHOWN).try_for_each(|error| write!(f, "\n  {error}"))?;
        match self.unreadable.len().saturating_sub(SHOWN) + near.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

impl std::error::Error for NoMatch {}
