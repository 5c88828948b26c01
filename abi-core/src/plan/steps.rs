//! A kernel's arguments as a few bytes, so that a plan is small without an allocator.
//!
//! Each step is a tag and a LEB128 number. It starts where the last one ended, rounded up to its
//! alignment, unless a seek comes first. One step holds a whole run of explicit arguments.

use core::fmt;
use core::num::NonZeroU64;
use core::ops::Range;

use crate::{CodeObjectVersion, HiddenKind};

const RUN: u8 = 0;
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

/// The sizes of a run of arguments, each at its [`usual_offset`], the first in the lowest bits. A size
/// of 4 or 8 takes two bits, and any other fourteen.
#[derive(Clone, Copy)]
pub(super) struct Run {
    code: u64,
    bits: u32,
}

impl Run {
    pub const EMPTY: Self = Self { code: 0, bits: 0 };

    /// The run with one more argument, unless that is too large or the run is full.
    #[inline(always)]
    pub fn with(self, size: usize) -> Option<Self> {
        let (code, width) = match size as u64 {
            size @ (4 | 8) => (size / 4, 2),
            size @ 1..4096 => (size << 2 | 3, 14),
            _ => return None,
        };
        let bits = self.bits + width;
        (bits < u64::BITS).then(|| Self { code: self.code | code << self.bits, bits })
    }

    /// A number that only this run has.
    #[inline(always)]
    pub fn sizes(self) -> NonZeroU64 {
        NonZeroU64::MIN.saturating_add(self.code)
    }

    /// Takes the first size out of a run's code.
    #[inline]
    fn take(code: &mut u64) -> u64 {
        let (size, width) = match *code & 3 {
            3 => (*code >> 2 & 0xfff, 14),
            words => (4 * words, 2),
        };
        *code >>= width;
        size
    }
}

/// Where most arguments of this size go after `end`: at the largest alignment, up to 8, that divides it.
#[inline(always)]
pub(super) fn usual_offset(end: u64, size: u64) -> u64 {
    let mask = (size.wrapping_sub(1) & !size) & 7;
    (end + mask) & !mask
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
        Reader { rest, version, cursor: 0, code: 0 }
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
    run: Run,
}

impl<const ROOM: usize> Writer<ROOM> {
    #[inline]
    pub fn new(version: CodeObjectVersion) -> Self {
        Self { steps: Steps::Inline([END; ROOM], version), len: 0, cursor: 0, run: Run::EMPTY }
    }

    /// The run, if that is all that there has been.
    #[inline]
    pub fn only_run(&self) -> Option<Run> {
        (self.len == 0).then_some(self.run)
    }

    #[inline(always)]
    pub fn push(&mut self, slot: Slot) {
        let (offset, size) = (u64::from(slot.offset), u64::from(slot.size));
        let is_natural = || offset == usual_offset(self.cursor, size);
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
        let code = core::mem::replace(&mut self.run, Run::EMPTY).code;
        if code != 0 {
            self.step(RUN, code);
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
    /// What is left of a run's code.
    code: u64,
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
            if self.code != 0 {
                let size = Run::take(&mut self.code);
                seek = Some(usual_offset(self.cursor, size));
                break (size, 1, Content::Value);
            }
            match self.byte()? {
                RUN => self.code = self.number()?,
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
