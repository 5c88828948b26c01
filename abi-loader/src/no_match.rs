//! Why a file has nothing to load.

use std::fmt;

use amdgpu_abi::Processor;

use crate::target::{Mismatch, Target};

/// How many unreadable entries, and how many near misses, a [`NoMatch`] displays.
const SHOWN: usize = 8;

/// A file with no code for a device.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NoMatch {
    /// The device.
    pub device: Target,
    /// Each target in the file and why it does not fit, the nearest misses first.
    pub candidates: Vec<(Target, Mismatch)>,
    /// A message for each entry that is sound and cannot be loaded, any of which might have fitted.
    pub unread: Vec<String>,
    /// Whether kpack has split the file, so that a device package may be all that is missing.
    pub is_split: bool,
    /// Whether every unit has SPIR-V for AMD GPUs, which HIP can compile for the device.
    pub has_spirv: bool,
}

impl NoMatch {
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
        self.unread.iter().take(SHOWN).try_for_each(|error| write!(f, "\n  {error}"))?;
        match self.unread.len().saturating_sub(SHOWN) + near.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}
