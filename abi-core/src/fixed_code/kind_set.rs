//! Sets of hidden kinds.

use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::{HiddenKind, spec_tables};

/// A set of [`HiddenKind`]s. It is displayed as their names, with commas between.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct KindSet(u64);

impl KindSet {
    /// No kinds.
    pub const EMPTY: Self = Self(0);

    /// The kinds that the runtime supplies.
    pub const SERVICES: Self = spec_tables::SERVICES;
    /// The services without which a kernel that lists them cannot run.
    pub const REQUIRED: Self = spec_tables::REQUIRED;

    /// The set of these `AMDGPU_HIDDEN_` bits, less any that stand for no kind.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & u64::MAX >> (64 - HiddenKind::ALL.len()))
    }

    /// This set and `kind`.
    #[inline]
    #[must_use]
    pub const fn with(self, kind: HiddenKind) -> Self {
        Self(self.0 | 1 << kind as u8)
    }

    /// Whether `kind` is in the set.
    #[inline]
    pub const fn contains(self, kind: HiddenKind) -> bool {
        self.0 >> kind as u8 & 1 != 0
    }

    /// Whether the set has no kinds.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The set as the C header's `AMDGPU_HIDDEN_` bits.
    #[inline]
    pub const fn bits(self) -> u64 {
        self.0
    }

    /// The kinds, in the order of [`HiddenKind::ALL`].
    pub fn iter(self) -> impl Iterator<Item = HiddenKind> + Clone {
        let mut rest = self.0;
        core::iter::from_fn(move || {
            let kind = HiddenKind::ALL.get(rest.trailing_zeros() as usize).filter(|_| rest != 0)?;
            rest &= rest - 1;
            Some(*kind)
        })
    }
}

impl BitOr for KindSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for KindSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for KindSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for KindSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<HiddenKind> for KindSet {
    fn from_iter<I: IntoIterator<Item = HiddenKind>>(kinds: I) -> Self {
        kinds.into_iter().fold(Self::EMPTY, Self::with)
    }
}

impl fmt::Debug for KindSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

impl fmt::Display for KindSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kinds = self.iter();
        kinds.next().map_or(Ok(()), |first| write!(f, "{first}"))?;
        kinds.try_for_each(|kind| write!(f, ", {kind}"))
    }
}
