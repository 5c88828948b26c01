//! OpenCL's records: an id, and arguments of the sizes that its entry gives
//! (LLVM's `AMDGPUPrintfRuntimeBinding.cpp`).
//!
//! From LLVM 16 on, a string whose length is a multiple of 4 has room for a word of zeroes, and none is
//! stored. The later arguments then come a word early, and the record's last word is not written.

use std::collections::HashMap;
use std::ops::Range;

use amdgpu_abi::constants::PRINTF_HEADER_SIZE;

use super::formats::OpenCl;
use super::{CUT_SHORT, Formats, Printed, UNWRITTEN, word};
use crate::services::conversion::{self, Piece, Source, until_zero};

const WORD: usize = 4;

/// Where each format's arguments really are in the records of one buffer.
pub struct Layouts<'f> {
    formats: &'f Formats,
    places: HashMap<u32, Option<Vec<Range<usize>>>>,
}

/// The id and the entry of the record that `bytes` start with, and its bytes after the id.
fn split<'f, 'r>(
    formats: &'f Formats,
    bytes: &'r [u8],
) -> Result<(u32, &'f OpenCl, &'r [u8]), String> {
    let id = word(bytes, 0).ok_or(CUT_SHORT)?;
    let entry =
        formats.opencl.get(&id).ok_or_else(|| format!("the code object has no format {id}"))?;
    let entry = entry
        .as_ref()
        .ok_or_else(|| format!("translation units have different formats with the id {id}"))?;
    let size = entry.sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size as usize));
    Ok((id, entry, bytes[WORD..].get(..size).ok_or(CUT_SHORT)?))
}

impl<'f> Layouts<'f> {
    /// `end` is where the records of `buffer` end.
    pub fn new(formats: &'f Formats, buffer: &[u8], end: usize) -> Self {
        let (mut by_id, mut next) = (HashMap::<_, (&OpenCl, Vec<_>)>::new(), PRINTF_HEADER_SIZE);
        while let Some(Ok((id, entry, body))) =
            buffer.get(next..end).map(|rest| split(formats, rest))
        {
            by_id.entry(id).or_insert((entry, Vec::new())).1.push(body);
            next += WORD + body.len();
        }
        let is_prepared = buffer.chunks_exact(WORD).any(|word| word == UNWRITTEN);
        let places = by_id.into_iter().map(|(id, (entry, bodies))| {
            let unwritten =
                |body: &&[u8]| body.rchunks(WORD).take_while(|&word| word == UNWRITTEN).count();
            let known = if is_prepared {
                bodies.iter().map(unwritten).min().map(|words| words.saturating_sub(padding(entry)))
            } else {
                formats.ends_strings.then_some(0)
            };
            (id, places(entry, &bodies, known))
        });
        Self { formats, places: places.collect() }
    }

    /// The record that `bytes` start with, and its size.
    pub fn read(&self, bytes: &[u8]) -> Result<(Printed, usize), String> {
        let (id, entry, body) = split(self.formats, bytes)?;
        let places = self
            .places
            .get(&id)
            .and_then(Option::as_ref)
            .ok_or("the record does not tell where its strings end")?
            .iter();
        let text = conversion::print_record(
            &entry.format,
            &mut Arguments { body, places },
            WORD + body.len(),
        )?;
        Ok((Printed { text, is_stderr: false }, WORD + body.len()))
    }
}

/// The words at a record's end that are the fourth element of a vector of three, which is not written.
fn padding(entry: &OpenCl) -> usize {
    let elements = conversion::pieces(&entry.format).filter_map(|piece| match piece {
        Piece::Conversion(conversion) => Some(conversion.elements),
        Piece::Text(_) => None,
    });
    match elements.zip(&entry.sizes).last() {
        Some((3, &size)) => size as usize / 4 / WORD,
        _ => 0,
    }
}

/// The most readings of one format's records that are followed at once.
const MAX_READINGS: usize = 64;

/// The range of each argument in the `bodies` of one format's records, or `None` if they do not tell.
/// `short` is how many of its strings were stored without their last word of zeroes, if that is known.
fn places(entry: &OpenCl, bodies: &[&[u8]], short: Option<usize>) -> Option<Vec<Range<usize>>> {
    let is_string = conversion::arguments(&entry.format).chain(std::iter::repeat(false));
    let sizes = entry.sizes.iter().zip(is_string);
    let sizes: Vec<_> =
        sizes.map(|(&size, is)| (size as usize, is && size as usize > WORD)).collect();
    let doubtful = (0..sizes.len()).filter(|&index| sizes[index].1);
    let shortened = match short {
        Some(0) => Vec::new(),
        Some(short) if short >= doubtful.clone().count() => doubtful.collect(),
        _ => only_reading(readings(&sizes, bodies)?, bodies, short)?,
    };
    let (mut start, mut shortened) = (0, shortened.into_iter().peekable());
    let place = |(index, &(size, _))| {
        let place = start..start + size - shortened.next_if_eq(&index).map_or(0, |_| WORD);
        start = place.end;
        place
    };
    Some(sizes.iter().enumerate().map(place).collect())
}

/// Each choice of short strings, as their indices, with which every string is a constant that fills its room.
fn readings(sizes: &[(usize, bool)], bodies: &[&[u8]]) -> Option<Vec<Vec<usize>>> {
    let (mut all, mut offset) = (vec![Vec::new()], 0);
    for (index, &(size, is_doubtful)) in sizes.iter().enumerate() {
        for mut shortened in if is_doubtful { std::mem::take(&mut all) } else { Vec::new() } {
            let start = offset - WORD * shortened.len();
            let (words, last) = (start..start + size - WORD, start + size - WORD..start + size);
            let is_constant = |at: &Range<usize>| {
                bodies.iter().all(|body| body[at.clone()] == bodies[0][at.clone()])
            };
            if bodies[0][words.clone()].contains(&0) || !is_constant(&words) {
                continue;
            }
            let end = &bodies[0][last.clone()];
            let length = until_zero(end).len();
            if (1..WORD).contains(&length)
                && end[length..].iter().all(|&byte| byte == 0)
                && is_constant(&last)
            {
                all.push(shortened.clone());
            }
            shortened.push(index);
            all.push(shortened);
        }
        offset += size;
        (all.len() <= MAX_READINGS).then_some(())?;
    }
    Some(all)
}

/// The one of `all` readings that leaves as many words unwritten as the records do.
fn only_reading(
    mut all: Vec<Vec<usize>>,
    bodies: &[&[u8]],
    short: Option<usize>,
) -> Option<Vec<usize>> {
    // In a buffer that was not prepared, a word that is not written is most likely still zero.
    let is_blank = |words: usize| {
        bodies.iter().all(|body| body[body.len() - WORD * words..].iter().all(|&byte| byte == 0))
    };
    let fits = |reading: &Vec<usize>| {
        short.map_or_else(|| is_blank(reading.len()), |short| short == reading.len())
    };
    if all.len() > 1 {
        all.retain(fits);
    }
    all.pop().filter(|_| all.is_empty())
}

struct Arguments<'r, 'p> {
    body: &'r [u8],
    places: std::slice::Iter<'p, Range<usize>>,
}

impl<'r> Source<'r> for Arguments<'r, '_> {
    fn value(&mut self) -> Result<&'r [u8], String> {
        // LLVM stores one argument for each conversion, so of `%*d` only the width.
        let place = self
            .places
            .next()
            .ok_or("the compiler stored fewer arguments than the format takes")?;
        Ok(&self.body[place.clone()])
    }

    fn string(&mut self) -> Result<&'r [u8], String> {
        self.value().map(until_zero)
    }
}
