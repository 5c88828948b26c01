//! The translation units that have no code for a device.

use std::fmt;

use super::build::Build;
use crate::error::Error;
use crate::location::{Location, write_path};
use crate::target::Target;

/// How many units a [`Coverage`] displays.
const SHOWN: usize = 8;
/// How many characters of a kernel's name it displays.
const NAME_SHOWN: usize = 60;

/// Whether all of a file has code for a device. It displays as "1 of 2 units has no code for gfx1100",
/// and a line for each such unit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// The device.
    pub device: Target,
    /// How many translation units the file has.
    pub units: usize,
    /// Those that have no code for the device.
    pub missing: Vec<MissingUnit>,
    /// What the code that was chosen was built for.
    pub targets: Vec<Target>,
}

/// A translation unit with no code for a device.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingUnit {
    /// Where it is, or where its first build is.
    pub location: Location,
    /// What it was built for. A unit of a split library has none if no installed archive has it.
    pub targets: Vec<Target>,
    /// The name of one of its kernels, if it has any.
    pub kernel: Option<String>,
    /// The first of its entries that is sound and cannot be loaded, such as bitcode.
    pub unread: Option<Error>,
    /// Whether it has SPIR-V for AMD GPUs, which HIP can compile for the device and this crate cannot.
    pub has_spirv: bool,
    /// The indices of its builds among those that were chosen from.
    pub(crate) builds: Vec<usize>,
}

impl Coverage {
    /// Whether every unit has code for the device.
    pub fn is_complete(&self) -> bool {
        self.missing.is_empty()
    }
}

impl MissingUnit {
    pub(super) fn new(all: &[Build], builds: Vec<usize>, kernel: Option<&[u8]>) -> Self {
        let own = || builds.iter().map(|&at| &all[at]);
        let mut targets: Vec<_> = own().filter_map(Build::target).cloned().collect();
        targets.sort();
        targets.dedup();
        let first = &all[builds[0]];
        let bundle = first.unit.as_ref().filter(|_| first.is_bundled());
        Self {
            location: bundle.map_or(&first.location, |unit| &unit.location).clone(),
            targets,
            kernel: kernel.map(|name| String::from_utf8_lossy(name).into()),
            unread: own().find_map(|build| build.code.clone().err()),
            has_spirv: own().any(|build| build.code.as_ref().is_err_and(Error::is_amd_spirv)),
            builds,
        }
    }

    pub(super) fn not_installed(library: &Location) -> Self {
        let (targets, kernel, unread, builds) = Default::default();
        Self { location: library.clone(), targets, kernel, unread, has_spirv: false, builds }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, units, missing, .. } = self;
        match missing.len() {
            0 => return write!(f, "every unit has code for {device}"),
            1 => write!(f, "1 of {units} units has no code for {device}")?,
            count => write!(f, "{count} of {units} units have no code for {device}")?,
        }
        missing.iter().take(SHOWN).try_for_each(|unit| write!(f, "\n  {unit}"))?;
        match missing.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

impl fmt::Display for MissingUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.builds.is_empty() {
            return f.write_str("a unit that no installed kpack archive has");
        }
        if self.location.is_in_member() {
            write_path(f, self.location.member_path())?;
        }
        match self.location.is_whole_file() {
            true => f.write_str("a unit")?,
            false => self.location.fmt(f)?,
        }
        if let Some(kernel) = &self.kernel {
            let start: String = kernel.chars().take(NAME_SHOWN).collect();
            let more = if start.len() < kernel.len() { "…" } else { "" };
            write!(f, ", with kernel {}{more}", start.escape_debug())?;
        }
        if !self.targets.is_empty() {
            write!(f, ": built for {}", crate::target::list(&self.targets))?;
        }
        self.unread.iter().try_for_each(|error| write!(f, ": {}", error.kind()))
    }
}
