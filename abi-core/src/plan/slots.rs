//! The list that a plan keeps: which bytes of the kernarg segment hold what.

use core::ops::Range;

use super::PlanError;
use crate::HiddenKind;

/// Some bytes of a segment, and what a launch puts there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub offset: u32,
    pub size: u32,
    pub content: Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    /// The explicit argument at this place in the kernel's list.
    Value {
        position: u32,
    },
    /// The same, for a `local` pointer.
    Local {
        position: u32,
        align: u32,
    },
    Hidden(HiddenKind),
    /// The value of a hidden argument that is newer than the spec.
    Constant([u8; 8]),
    /// Zeroes among or after the hidden arguments.
    Reserved,
    /// Any other zeroes. A fill leaves these alone, as it does the explicit arguments.
    Padding,
}

impl Slot {
    #[inline]
    pub fn bytes(&self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.size as usize
    }

    /// A signature has only slots that end within 32 bits.
    #[inline]
    pub fn end(&self) -> u32 {
        self.offset + self.size
    }

    /// Its place in the kernel's list, if it is an explicit argument.
    #[inline]
    pub fn position(&self) -> Option<u32> {
        match self.content {
            Content::Value { position } | Content::Local { position, .. } => Some(position),
            _ => None,
        }
    }
}

pub use storage::{Builder, Slots};

/// With an allocator, the plans of one signature share its list.
#[cfg(feature = "alloc")]
mod storage {
    use alloc::{sync::Arc, vec::Vec};

    use super::{PlanError, Slot};

    pub type Slots<const ROOM: usize> = Arc<[Slot]>;

    pub struct Builder<const ROOM: usize>(Vec<Slot>);

    impl<const ROOM: usize> Builder<ROOM> {
        pub fn new() -> Self {
            Self(Vec::with_capacity(48))
        }

        #[inline]
        pub fn push(&mut self, slot: Slot) -> Result<(), PlanError> {
            self.0.push(slot);
            Ok(())
        }

        #[inline]
        pub fn slots(&mut self) -> &mut [Slot] {
            &mut self.0
        }

        pub fn truncate(&mut self, len: usize) {
            self.0.truncate(len);
        }

        pub fn finish(self) -> Slots<ROOM> {
            self.0.into()
        }
    }
}

#[cfg(not(feature = "alloc"))]
mod storage {
    use super::{Content, PlanError, Slot};

    #[derive(Clone)]
    pub struct Slots<const ROOM: usize> {
        len: usize,
        room: [Slot; ROOM],
    }

    pub type Builder<const ROOM: usize> = Slots<ROOM>;

    impl<const ROOM: usize> Slots<ROOM> {
        pub fn new() -> Self {
            Self { len: 0, room: [Slot { offset: 0, size: 0, content: Content::Padding }; ROOM] }
        }

        #[inline]
        pub fn push(&mut self, slot: Slot) -> Result<(), PlanError> {
            *self.room.get_mut(self.len).ok_or(PlanError::NoRoom { room: ROOM })? = slot;
            self.len += 1;
            Ok(())
        }

        #[inline]
        pub fn slots(&mut self) -> &mut [Slot] {
            &mut self.room[..self.len]
        }

        pub fn truncate(&mut self, len: usize) {
            self.len = len;
        }

        pub fn finish(self) -> Self {
            self
        }
    }

    impl<const ROOM: usize> core::ops::Deref for Slots<ROOM> {
        type Target = [Slot];

        #[inline]
        fn deref(&self) -> &[Slot] {
            &self.room[..self.len]
        }
    }

    impl<const ROOM: usize> core::fmt::Debug for Slots<ROOM> {
        fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            (**self).fmt(f)
        }
    }
}
