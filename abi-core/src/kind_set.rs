//! Sets of hidden kinds.

use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::HiddenKind;

/// A set of [`HiddenKind`]s.
///
/// ```
/// use amdgpu_abi::{HiddenKind, KindSet};
///
/// let set = KindSet::EMPTY.with(HiddenKind::HeapV1).with(HiddenKind::HostcallBuffer);
/// assert_eq!(set.to_string(), "hidden_hostcall_buffer, hidden_heap_v1");
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct KindSet(u64);

impl KindSet {
    /// No kinds.
    pub const EMPTY: Self = Self(0);

    /// The services without which a kernel that lists them cannot run.
    pub const REQUIRED: Self = {
        let (mut set, mut rest) = (Self::EMPTY, HiddenKind::ALL.as_slice());
        while let [kind, later @ ..] = rest {
            if kind.is_required() {
                set = set.with(*kind);
            }
            rest = later;
        }
        set
    };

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
