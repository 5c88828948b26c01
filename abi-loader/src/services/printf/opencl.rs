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
    places: HashMap<u32, Vec<Range<usize>>>,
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
        let places = self.places.get(&id).map_or(&[][..], Vec::as_slice).iter();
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

/// The range of each argument in the `bodies` of one format's records. `short` is how many of its
/// strings were stored without their last word of zeroes, if that is known.
fn places(entry: &OpenCl, bodies: &[&[u8]], mut short: Option<usize>) -> Vec<Range<usize>> {
    let is_string = conversion::arguments(&entry.format).chain(std::iter::repeat(false));
    let sizes = entry
        .sizes
        .iter()
        .zip(is_string)
        .map(|(&size, is_string)| (size as usize, is_string && size as usize > WORD));
    let sizes: Vec<_> = sizes.collect();
    let (mut start, mut doubtful) = (0, sizes.iter().filter(|size| size.1).count());
    let place = |(size, may_be_short): (usize, bool)| {
        let is_short = may_be_short
            && match short {
                Some(0) => false,
                Some(short) if short >= doubtful => true,
                _ => !ends_a_string(bodies, start + size - WORD),
            };
        doubtful -= usize::from(may_be_short);
        short = short.map(|short| short - usize::from(is_short));
        let place = start..start + size - WORD * usize::from(is_short);
        start = place.end;
        place
    };
    sizes.into_iter().map(place).collect()
}

/// Whether the word at `offset` of each record is the end of a constant string, and not the next argument.
fn ends_a_string(bodies: &[&[u8]], offset: usize) -> bool {
    let word = &bodies[0][offset..][..WORD];
    let (text, is_constant) =
        (until_zero(word), bodies.iter().all(|body| body[offset..][..WORD] == *word));
    // Had a word been left out, the record's last would still be as the runtime left it.
    let is_full =
        bodies.iter().any(|body| !body.ends_with(&[0; WORD]) && !body.ends_with(&UNWRITTEN));
    let is_usual = |byte: &u8| byte.is_ascii_alphanumeric() || b" \t\n.,:;!?)]_-".contains(byte);
    let is_possible = |byte: &u8| is_usual(byte) || *byte >= b' ';
    let is_padded =
        (1..WORD).contains(&text.len()) && word[text.len()..].iter().all(|&byte| byte == 0);
    is_constant
        && is_padded
        && text.iter().all(|byte| if is_full { is_possible(byte) } else { is_usual(byte) })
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
