//! A kernel's arguments as a few bytes, so that a plan is small without an allocator.
//!
//! Each step is a tag and a LEB128 number. It starts where the last one ended, rounded up to its
//! alignment, unless a seek comes first. One step holds a whole run of scalars.

use core::fmt;
use core::ops::Range;

use crate::{CodeObjectVersion, HiddenKind};

const SCALARS: u8 = 0;
const SEEK: u8 = 1;
const ZERO: u8 = 2;
/// These tags have a logarithm or a size added to them.
const VALUE: u8 = 0x10;
const CONSTANT: u8 = 0x20;
const LOCAL: u8 = 0x40;
/// This one has a kind added to it, and no number.
const HIDDEN: u8 = 0x80;

/// Some bytes of a segment, and what a launch puts there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot {
    pub offset: u32,
    pub size: u32,
    pub content: Content,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Value,
    Local {
        align_log2: u8,
    },
    Hidden(HiddenKind),
    /// Of at most 8 bytes.
    Constant(u64),
    Zero,
}

impl Slot {
    #[inline]
    pub fn bytes(self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.size as usize
    }
}

/// The sizes of a run of arguments of 1, 2, 4 or 8 bytes, each aligned to its size: one digit in
/// base 5 for each, the first lowest.
#[derive(Clone, Copy)]
pub(super) struct Scalars {
    pub digits: u64,
    scale: u64,
}

impl Scalars {
    pub const NONE: Self = Self { digits: 0, scale: 1 };

    /// The run with one more argument, unless that has another size or the run is full.
    #[inline(always)]
    pub fn with(self, size: usize) -> Option<Self> {
        let digit = *[0, 1, 2, 0, 3, 0, 0, 0, 4].get(size).filter(|&&digit| digit != 0)?;
        let scale = self.scale.checked_mul(5)?;
        Some(Self { digits: self.digits + digit * self.scale, scale })
    }
}

#[derive(Clone)]
pub(super) enum Steps<const ROOM: usize> {
    Inline([u8; ROOM], CodeObjectVersion),
    #[cfg(feature = "alloc")]
    Heap(alloc::vec::Vec<u8>, CodeObjectVersion),
}

/// What fills the room that no step uses.
const END: u8 = 3;

impl<const ROOM: usize> Steps<ROOM> {
    #[inline]
    pub fn iter(&self) -> Reader<'_> {
        let (rest, version) = match self {
            Self::Inline(bytes, version) => (&bytes[..], *version),
            #[cfg(feature = "alloc")]
            Self::Heap(bytes, version) => (&bytes[..], *version),
        };
        Reader { rest, version, cursor: 0, digits: 0 }
    }
}

impl<const ROOM: usize> fmt::Debug for Steps<ROOM> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

pub(super) struct Writer<const ROOM: usize> {
    steps: Steps<ROOM>,
    /// The bytes that the steps take, which may be more than there is room for.
    len: usize,
    cursor: u64,
    run: Scalars,
}

impl<const ROOM: usize> Writer<ROOM> {
    #[inline]
    pub fn new(version: CodeObjectVersion) -> Self {
        Self { steps: Steps::Inline([END; ROOM], version), len: 0, cursor: 0, run: Scalars::NONE }
    }

    /// The run of scalars, if that is all that there has been.
    #[inline]
    pub fn only_scalars(&self) -> Option<Scalars> {
        (self.len == 0).then_some(self.run)
    }

    #[inline(always)]
    pub fn push(&mut self, slot: Slot) {
        let (offset, size) = (u64::from(slot.offset), u64::from(slot.size));
        let is_natural = || offset == (self.cursor + size - 1) & !(size - 1);
        match self.run.with(slot.size as usize) {
            Some(run) if slot.content == Content::Value && is_natural() => self.run = run,
            _ => self.push_alone(slot),
        }
        self.cursor = offset + size;
    }

    fn push_alone(&mut self, Slot { offset, size, content }: Slot) {
        self.end_run();
        let (offset, size, cursor) = (u64::from(offset), u64::from(size), self.cursor);
        let reaches = |log2: &u32| cursor.next_multiple_of(1 << log2) == offset;
        let align_log2 = match content {
            Content::Value => (0..16).find(reaches),
            Content::Local { .. } | Content::Hidden(_) => Some(size.ilog2()).filter(reaches),
            Content::Constant(_) | Content::Zero => Some(0).filter(reaches),
        };
        if align_log2.is_none() {
            self.step(SEEK, offset);
        }
        match content {
            Content::Value => self.step(VALUE + align_log2.unwrap_or(0) as u8, size),
            Content::Local { align_log2 } => self.step(LOCAL + align_log2, size),
            Content::Hidden(kind) => self.byte(HIDDEN + kind as u8),
            Content::Constant(value) => self.step(CONSTANT + size as u8, value),
            Content::Zero => self.step(ZERO, size),
        }
    }

    #[inline]
    fn end_run(&mut self) {
        let digits = core::mem::replace(&mut self.run, Scalars::NONE).digits;
        if digits != 0 {
            self.step(SCALARS, digits);
        }
    }

    #[inline]
    fn step(&mut self, tag: u8, mut number: u64) {
        self.byte(tag);
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        match &mut self.steps {
            Steps::Inline(bytes, _) if self.len < ROOM => bytes[self.len] = byte,
            #[cfg(not(feature = "alloc"))]
            Steps::Inline(..) => {}
            #[cfg(feature = "alloc")]
            Steps::Inline(bytes, version) => {
                self.steps = Steps::Heap([&bytes[..], &[byte]].concat(), *version)
            }
            #[cfg(feature = "alloc")]
            Steps::Heap(bytes, _) => bytes.push(byte),
        }
        self.len += 1;
    }

    /// The steps, or else the room that they need.
    #[inline]
    pub fn finish(mut self) -> Result<Steps<ROOM>, usize> {
        self.end_run();
        if self.len > ROOM && !cfg!(feature = "alloc") { Err(self.len) } else { Ok(self.steps) }
    }
}

#[derive(Clone)]
pub(super) struct Reader<'a> {
    rest: &'a [u8],
    version: CodeObjectVersion,
    cursor: u64,
    /// What is left of a run of scalars.
    digits: u64,
}

impl Reader<'_> {
    #[inline]
    fn byte(&mut self) -> Option<u8> {
        let (&byte, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(byte)
    }

    #[inline]
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        Some(number)
    }
}

impl Iterator for Reader<'_> {
    type Item = Slot;

    #[inline]
    fn next(&mut self) -> Option<Slot> {
        let mut seek = None;
        let (size, align, content) = loop {
            if self.digits != 0 {
                let size = 1 << (self.digits % 5 - 1);
                self.digits /= 5;
                break (size, size, Content::Value);
            }
            match self.byte()? {
                SCALARS => self.digits = self.number()?,
                SEEK => seek = Some(self.number()?),
                ZERO => break (self.number()?, 1, Content::Zero),
                tag @ HIDDEN.. => {
                    let kind = HiddenKind::ALL[usize::from(tag - HIDDEN)];
                    let size = kind.size(self.version).into();
                    break (size, size, Content::Hidden(kind));
                }
                tag @ LOCAL.. => {
                    let size = self.number()?;
                    break (size, size, Content::Local { align_log2: tag - LOCAL });
                }
                tag @ CONSTANT.. => {
                    break ((tag - CONSTANT).into(), 1, Content::Constant(self.number()?));
                }
                tag @ VALUE.. => break (self.number()?, 1 << (tag - VALUE), Content::Value),
                _ => return None,
            }
        };
        let offset = seek.unwrap_or((self.cursor + align - 1) & !(align - 1));
        self.cursor = offset + size;
        Some(Slot { offset: offset as u32, size: size as u32, content })
    }
}
