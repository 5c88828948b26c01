//! Code object versions, and what lies at each offset of a version's block.

use core::fmt;

use super::{CodeObjectVersion, HiddenKind, KindSet, Member, Place, spec_tables};

/// What the spec says of one version.
pub(crate) struct VersionRow {
    pub elf_abi_version: u8,
    pub block_size: u32,
    pub block_align: u32,
    pub lists_unused_slots: bool,
    pub members: &'static [Member],
    /// The kinds that `members` hold.
    pub kinds: KindSet,
    /// Where each kind lies, by its number.
    pub places: [Option<Place>; HiddenKind::ALL.len()],
}

impl CodeObjectVersion {
    /// The oldest supported version.
    pub const OLDEST: Self = Self::ALL[0];
    /// The newest supported version.
    pub const NEWEST: Self = Self::ALL[Self::ALL.len() - 1];

    /// The version with this number, such as 5.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    pub const fn from_number(number: u32) -> Result<Self, VersionError> {
        let mut rest = Self::ALL;
        while let [version, later @ ..] = rest {
            if version.number() == number {
                return Ok(*version);
            }
            rest = later;
        }
        Err(if number < Self::OLDEST.number() {
            VersionError::TooOld(number)
        } else if number > Self::NEWEST.number() {
            VersionError::TooNew(number)
        } else {
            VersionError::Unknown(number)
        })
    }

    /// The version that an ELF header's `EI_ABIVERSION` byte stands for.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    #[inline]
    pub const fn from_elf_abi_version(byte: u8) -> Result<Self, VersionError> {
        let mut rest = Self::ALL;
        while let [version, later @ ..] = rest {
            if version.elf_abi_version() == byte {
                return Ok(*version);
            }
            rest = later;
        }
        // To name a version outside the table, take the byte and the number to keep step.
        let (first, last) = (Self::OLDEST.elf_abi_version(), Self::NEWEST.elf_abi_version());
        Err(if byte < first {
            VersionError::TooOld(Self::OLDEST.number().saturating_sub((first - byte) as u32))
        } else if byte > last {
            VersionError::TooNew(Self::NEWEST.number() + (byte - last) as u32)
        } else {
            VersionError::Unknown(byte as u32)
        })
    }

    /// The version that a value of `__oclc_ABI_version`, or of LLVM's `amdhsa_code_object_version`
    /// module flag, stands for: 500 is version 5.
    ///
    /// # Errors
    ///
    /// The spec has no such version.
    pub const fn from_oclc_abi_version(value: u32) -> Result<Self, VersionError> {
        match value % 100 {
            0 => Self::from_number(value / 100),
            _ => Err(VersionError::Unknown(value)),
        }
    }

    /// Its number, such as 5.
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// Its `EI_ABIVERSION` byte.
    pub const fn elf_abi_version(self) -> u8 {
        spec_tables::version(self).elf_abi_version
    }

    /// Its value of `__oclc_ABI_version`, such as 500.
    pub const fn oclc_abi_version(self) -> u32 {
        self.number() * 100
    }

    /// The size of its full block, in bytes.
    #[inline]
    pub const fn block_size(self) -> u32 {
        spec_tables::version(self).block_size
    }

    /// The alignment of its block, in bytes.
    pub const fn block_align(self) -> u32 {
        spec_tables::version(self).block_align
    }

    /// Where the block starts in a kernarg segment whose explicit arguments end at `explicit_end`.
    /// This matches `getKernArgSegmentSize` in LLVM's `AMDGPUSubtarget.cpp`.
    pub const fn block_offset(self, explicit_end: u64) -> u64 {
        let align = self.block_align() as u64;
        explicit_end.div_ceil(align).saturating_mul(align)
    }

    /// Whether a compiler lists each slot that fits, an unused one as `hidden_none`.
    pub const fn lists_unused_slots(self) -> bool {
        spec_tables::version(self).lists_unused_slots
    }

    /// The hidden arguments that its block has.
    #[inline]
    pub const fn kinds(self) -> KindSet {
        spec_tables::version(self).kinds
    }

    /// Its block's fields and reserved ranges, which cover every byte, in order.
    pub const fn members(self) -> &'static [Member] {
        spec_tables::version(self).members
    }

    /// What lies at this offset of its block, or `None` past the end.
    pub const fn member_at(self, offset: u32) -> Option<&'static Member> {
        let mut rest = self.members();
        while let [member, later @ ..] = rest {
            if offset < member.offset + member.size {
                return Some(member);
            }
            rest = later;
        }
        None
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

/// A code object version that the spec does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionError {
    /// The version of this number is older than the oldest supported.
    TooOld(u32),
    /// The version of this number is newer than the newest supported.
    TooNew(u32),
    /// This value stands for no version.
    Unknown(u32),
}

impl fmt::Display for VersionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooOld(n) => write!(f, "code object version {n} is too old"),
            Self::TooNew(n) => {
                write!(f, "code object version {n} is newer than this release knows")
            }
            Self::Unknown(value) => write!(f, "{value} is not a code object version"),
        }?;
        write!(f, "; supported versions are {}", spec_tables::VERSION_LIST)
    }
}

impl core::error::Error for VersionError {}
