//! Containers that follow each other, in a section of their own or among other data.

use std::ops::Range;

use super::elf;
use super::format::{Format, HEAD};
use super::{bundle, compressed, offload, scan};
use crate::budget::Budget;
use crate::error::Error;
use crate::io::{Data, Window};

/// What may lie between two containers.
#[derive(Clone, Copy, PartialEq)]
pub enum Between {
    /// Anything else is damage. A linker pads each translation unit's container so.
    Zeroes,
    Anything,
}

/// A container, or damage where one should be.
pub struct Found {
    pub format: Format,
    pub start: usize,
    /// An error's offset counts from `start`.
    pub range: Result<Range<usize>, Error>,
}

pub struct Sequence<'d, 'a> {
    window: Window<'d, 'a>,
    budget: &'d Budget,
    between: Between,
    next: usize,
    /// After damage, where the next container starts is not known.
    is_lost: bool,
}

impl<'d, 'a> Sequence<'d, 'a> {
    pub fn new(data: &'d Data<'a>, start: usize, between: Between, budget: &'d Budget) -> Self {
        Self { window: Window::new(data), budget, between, next: start, is_lost: false }
    }

    fn find(&mut self) -> Result<Option<(usize, Format)>, Error> {
        if self.between == Between::Zeroes && !self.is_lost {
            let start = self.window.skip_zeroes(self.next)?;
            let head = self.window.get(start, HEAD)?;
            return Ok((!head.is_empty()).then(|| (start, Format::of(head))));
        }
        loop {
            match scan::find(&mut self.window, self.next)? {
                // This code object lies in the damaged container, which has been reported already.
                Some((start, Format::CodeObject)) if self.between == Between::Zeroes => {
                    self.next = start + 1
                }
                found => return Ok(found),
            }
        }
    }

    fn length(&mut self, start: usize, format: Format) -> Result<usize, Error> {
        let rest = self.window.data.from(start);
        match Format::of(self.window.get(start, HEAD)?) {
            found if found != format => Err(Error::malformed(0, "its magic is damaged")),
            Format::Bundle => bundle::Entries::new(&mut self.window, start)?.length(self.budget),
            Format::OffloadBinary => offload::length(&mut self.window, start),
            Format::Compressed => {
                compressed::Header::parse(self.window.get(start, HEAD)?)?.length(&rest, self.budget)
            }
            Format::CodeObject => elf::length(&rest, self.budget),
            _ => Err(Error::malformed(0, "expected a bundle or an offload binary")),
        }
    }
}

impl Iterator for Sequence<'_, '_> {
    type Item = Result<Found, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let (start, format) = match self.find() {
            _ if self.budget.check().is_err() => return None,
            Ok(found) => found?,
            Err(error) => {
                self.next = self.window.data.len();
                return Some(Err(error));
            }
        };
        let range = self.length(start, format).map(|length| start..start + length);
        self.is_lost = range.is_err();
        // Past the magic, so that the search does not find this one again.
        self.next = range.as_ref().map_or(start + 4, |range| range.end);
        Some(Ok(Found { format, start, range }))
    }
}
