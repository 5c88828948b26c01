//! Hidden arguments, and where each version has them.

use core::fmt;

use super::{CodeObjectVersion, HiddenKind, spec_tables};

/// What the spec says of one hidden argument.
pub(crate) struct KindRow {
    pub name: &'static str,
    pub attribute: Option<&'static str>,
    /// Its size where the spec first describes it.
    pub size: u32,
    /// Its index among the services, if it is one.
    pub service: Option<usize>,
    pub required: bool,
    pub listed: Listed,
}

impl HiddenKind {
    #[inline]
    pub(crate) const fn row(self) -> &'static KindRow {
        &spec_tables::KINDS[self as usize]
    }

    /// Its `.value_kind` in kernel metadata.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The kind with this `.value_kind`.
    #[inline(always)]
    pub fn from_name(name: impl AsRef<[u8]>) -> Option<Self> {
        spec_tables::kind_named(name.as_ref())
    }

    /// The LLVM attribute that says that a function does not use it.
    pub const fn attribute(self) -> Option<&'static str> {
        self.row().attribute
    }

    /// Whether the runtime supplies it, as opposed to its following from the launch.
    #[inline]
    pub const fn is_service(self) -> bool {
        self.row().service.is_some()
    }

    /// Whether it is a service without which a kernel that lists it cannot run.
    pub const fn is_required(self) -> bool {
        self.row().required
    }

    /// When a compiler lists it, provided that its attribute is absent.
    pub const fn listed(self) -> Listed {
        self.row().listed
    }

    /// Where `version`'s block has it, if it does.
    #[inline]
    pub const fn place(self, version: CodeObjectVersion) -> Option<Place> {
        spec_tables::version(version).places[self as usize]
    }

    /// Its size in bytes in a kernel of `version`, which may list it even where that version's block
    /// lacks it.
    #[inline]
    pub const fn size(self, version: CodeObjectVersion) -> u32 {
        match self.place(version) {
            Some(place) => place.size,
            None => self.row().size,
        }
    }
}

impl fmt::Display for HiddenKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where a hidden argument lies in a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// Bytes from the start of the block.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

/// When a compiler lists a hidden argument whose attribute is absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// In every kernel that has a block.
    Always,
    /// When the module uses buffered printf.
    WithPrintf,
    /// When the kernel reaches dynamic LDS or has a `local` pointer argument.
    WithDynamicLds,
    /// When the processor has no aperture registers.
    WithoutApertureRegisters,
}
