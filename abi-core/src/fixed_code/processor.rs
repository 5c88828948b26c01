//! Processors and generic families.

use super::spec_tables;

/// A processor, or a generic family of them.
#[derive(Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Processor {
    /// Its name, as in `-mcpu`.
    pub name: &'static str,
    /// The low byte of `e_flags`.
    pub elf: u8,
    /// The processors with which it shares its limits and its kernel descriptor.
    pub generation: Option<Generation>,
    /// Whether a target id can choose its `sramecc` feature.
    pub sramecc: bool,
    /// Whether a target id can choose its `xnack` feature.
    pub xnack: bool,
    /// The target features that are always on, which a target id leaves out.
    pub always_on: &'static [&'static str],
    /// The generic processor whose code it runs, and from which generic version on.
    pub family: Option<(&'static str, u8)>,
    /// Whether it has aperture registers, as gfx9 and later do.
    pub aperture_registers: bool,
    /// Its other names.
    pub aliases: &'static [&'static str],
}

/// Processors with the same limits and the same kernel descriptor. A later one is greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Generation {
    pub(crate) index: u8,
    /// Its name in the spec, such as `gfx11`.
    pub name: &'static str,
}

impl Processor {
    /// Every processor that the spec knows.
    pub const ALL: &'static [Self] = spec_tables::PROCESSORS;

    /// The processor with this name or alias.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|known| known.name == name || known.aliases.contains(&name))
    }

    /// The processor with this low byte of `e_flags`.
    pub const fn from_elf(number: u8) -> Option<&'static Self> {
        let mut rest = Self::ALL;
        while let [processor, later @ ..] = rest {
            if processor.elf == number {
                return Some(processor);
            }
            rest = later;
        }
        None
    }
}
