//! Bit fields, whose place and unit can depend on the processor, and the SGPRs that they give.

use core::fmt;
use core::ops::Range;

use super::Processor;

/// Some bits of a record. Each also has a getter and a setter of its own on the record's struct.
#[derive(Debug)]
#[non_exhaustive]
pub struct BitField {
    /// Its name.
    pub name: &'static str,
    /// Whether `.amdhsa_` and its name is an assembler directive.
    pub assembled: bool,
    pub(crate) places: &'static [BitPlace],
}

/// Where some generations have a bit field.
#[derive(Debug)]
pub(crate) struct BitPlace {
    pub generations: u32,
    /// Counted from the start of the record.
    pub bit: usize,
    pub width: usize,
    pub unit: u32,
    pub plus_one: bool,
    pub doubled_by: Option<usize>,
}

/// Only the set of all generations has the last bit, which stands for one that is not known.
#[inline(always)]
fn is_in(generations: u32, processor: Option<&Processor>) -> bool {
    let index =
        processor.and_then(|processor| processor.generation).map_or(31, |found| found.index);
    generations >> index & 1 != 0
}

#[inline(always)]
fn read(record: &[u8], bit: usize, width: usize) -> Option<u32> {
    let bytes = record.get(bit / 8..(bit + width).div_ceil(8))?;
    let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    Some(word >> (bit % 8) & ((1 << width) - 1))
}

impl BitField {
    /// Its place, its unit and its bits.
    #[inline(always)]
    fn find(&self, record: &[u8], processor: Option<&Processor>) -> Option<(&BitPlace, u32, u32)> {
        let place = self.places.iter().find(|place| is_in(place.generations, processor))?;
        let doubled = place.doubled_by.map_or(Some(0), |bit| read(record, bit, 1))?;
        Some((place, place.unit << doubled, read(record, place.bit, place.width)?))
    }

    /// Its value in a record's bytes, or `None` if the processor does not have it.
    #[inline(always)]
    pub fn get(&self, record: &[u8], processor: Option<&Processor>) -> Option<u32> {
        let (place, unit, bits) = self.find(record, processor)?;
        Some((bits + u32::from(place.plus_one)) * unit)
    }

    /// Sets it in a record's bytes, rounded up to its unit.
    ///
    /// # Errors
    ///
    /// The processor does not have it, or the value is too large for it. Nothing is changed.
    pub fn set(
        &self,
        record: &mut [u8],
        processor: Option<&Processor>,
        value: u32,
    ) -> Result<(), BitFieldError> {
        let field = self.name;
        let (place, unit, old) =
            self.find(record, processor).ok_or(BitFieldError::Absent { field })?;
        let (extra, most) = (u32::from(place.plus_one), (1 << place.width) - 1);
        let new = value.div_ceil(unit).saturating_sub(extra);
        if new > most {
            return Err(BitFieldError::TooLarge { field, value, max: (most + extra) * unit });
        }
        let change = ((old ^ new) << (place.bit % 8)).to_le_bytes();
        record[place.bit / 8..].iter_mut().zip(change).for_each(|(byte, change)| *byte ^= change);
        Ok(())
    }
}

/// A value that a bit field cannot take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitFieldError {
    /// The processor does not have the field.
    Absent {
        /// The field's name.
        field: &'static str,
    },
    /// The value is too large.
    TooLarge {
        /// The field's name.
        field: &'static str,
        /// The value.
        value: u32,
        /// The most that the field holds.
        max: u32,
    },
}

impl fmt::Display for BitFieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent { field } => write!(f, "the processor does not have {field}"),
            Self::TooLarge { field, value, max } => {
                write!(f, "{field} holds {max} at most, not {value}")
            }
        }
    }
}

impl core::error::Error for BitFieldError {}

/// A run of scalar registers with which a wavefront starts.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct InitialSgprs {
    /// What they hold, such as `kernarg_segment_ptr`.
    pub name: &'static str,
    /// Their numbers.
    pub registers: Range<u32>,
    /// Whether they are user SGPRs, which the descriptor counts. The system SGPRs start after that count.
    pub is_user: bool,
}

/// What the spec says of one such run.
pub(crate) struct SgprRow {
    pub name: &'static str,
    pub given_by: &'static BitField,
    pub count: u32,
    pub starts_at: Option<&'static BitField>,
    pub generations: u32,
}

pub(crate) fn initial_sgprs<'a, const SIZE: usize>(
    rows: &'a [SgprRow],
    record: [u8; SIZE],
    processor: &'a Processor,
) -> impl Iterator<Item = InitialSgprs> + 'a {
    let (processor, mut next, mut is_user) = (Some(processor), 0, true);
    rows.iter().filter_map(move |row| {
        is_user &= row.starts_at.is_none();
        let first = row.starts_at.and_then(|field| field.get(&record, processor)).unwrap_or(next);
        let times =
            row.given_by.get(&record, processor).filter(|_| is_in(row.generations, processor));
        next = first + row.count * times.unwrap_or(0);
        (next > first).then_some(InitialSgprs { name: row.name, registers: first..next, is_user })
    })
}
