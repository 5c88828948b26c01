//! A format string's conversions, and the arguments that each takes.
//!
//! Forced inlining here, with hostcall's search for a string's end, takes a fifth off the time of a short line.

use std::io::Write;

use super::number::{Flags, Style};
use crate::bytes::little_endian;

/// The most that a width or a precision may be.
pub const MAX_WIDTH: usize = 1 << 16;
/// The most bytes of text that one record may make.
pub const MAX_TEXT: usize = 16 << 20;

const MAX_FORMAT_RATIO: usize = 64;

pub enum Piece<'f> {
    Text(&'f [u8]),
    Conversion(Conversion),
}

#[derive(Clone, Copy, PartialEq)]
enum Amount {
    Absent,
    /// `*`.
    Argument,
    Given(usize),
}

#[derive(Clone, Copy)]
pub struct Conversion {
    flags: Flags,
    width: Amount,
    precision: Amount,
    /// The elements of an OpenCL vector, as in `%v4d`, or 1.
    pub elements: usize,
    /// How many of an integer's bytes count.
    bytes: usize,
    pub letter: u8,
}

/// Where a record's arguments come from.
pub trait Source<'r> {
    /// The bytes of the next argument that is no string.
    fn value(&mut self) -> Result<&'r [u8], String>;
    fn string(&mut self) -> Result<&'r [u8], String>;
}

fn take<'f>(rest: &mut &'f [u8], wanted: impl Fn(&u8) -> bool) -> &'f [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|&byte| wanted(byte)).count());
    taken
}

fn eat(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn number(rest: &mut &[u8]) -> usize {
    let digits = take(rest, u8::is_ascii_digit).iter();
    digits.fold(0, |number: usize, digit| {
        number.saturating_mul(10).saturating_add((digit - b'0').into())
    })
}

fn amount(rest: &mut &[u8]) -> Amount {
    if eat(rest, b"*") { Amount::Argument } else { Amount::Given(number(rest)) }
}

pub fn pieces(mut format: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || next_piece(&mut format))
}

/// A percent sign that starts no conversion is text, as the C library has it.
#[inline(always)]
fn next_piece<'f>(rest: &mut &'f [u8]) -> Option<Piece<'f>> {
    let start = Some(*rest).filter(|rest| !rest.is_empty())?;
    if !eat(rest, b"%") {
        let text;
        (text, *rest) = rest.split_at(memchr::memchr(b'%', rest).unwrap_or(rest.len()));
        return Some(Piece::Text(text));
    }
    // This shortcut for the commonest conversions takes a seventh off the time of a short line.
    if let Some(&letter @ (b'd' | b'u' | b'x' | b's' | b'f' | b'g')) = rest.first() {
        *rest = &rest[1..];
        return Some(Piece::Conversion(Conversion::plain(letter)));
    }
    let (flags, width) = (
        Flags::new(take(rest, |flag| matches!(flag, b'-' | b'+' | b' ' | b'#' | b'0'))),
        amount(rest),
    );
    let precision = if eat(rest, b".") { amount(rest) } else { Amount::Absent };
    let elements = if eat(rest, b"v") { number(rest) } else { 1 };
    let bytes = match take(rest, |length| matches!(length, b'h' | b'l' | b'L' | b'j' | b'z' | b't'))
    {
        b"hh" => 1,
        b"h" => 2,
        b"" | b"hl" => 4,
        _ => 8,
    };
    let letter = rest.first().copied().filter(|letter| {
        matches!(letter, b'%' | b'c' | b's' | b'p' | b'n' | b'd' | b'i' | b'o' | b'u')
            || matches!(letter.to_ascii_lowercase(), b'x' | b'f' | b'e' | b'g' | b'a')
    });
    let Some(letter) = letter.filter(|_| matches!(elements, 1..=4 | 8 | 16)) else {
        return Some(Piece::Text(&start[..start.len() - rest.len()]));
    };
    *rest = &rest[1..];
    let conversion = Conversion { flags, width, precision, elements, bytes, letter };
    Some(if letter == b'%' { Piece::Text(b"%") } else { Piece::Conversion(conversion) })
}

/// For each argument that `format` takes, whether it is a string.
pub fn arguments(format: &[u8]) -> impl Iterator<Item = bool> {
    pieces(format)
        .flat_map(|piece| {
            let Piece::Conversion(conversion) = piece else { return [None; 3] };
            let star = |amount| (amount == Amount::Argument).then_some(false);
            [star(conversion.width), star(conversion.precision), Some(conversion.letter == b's')]
        })
        .flatten()
}

/// Appends the text of one call to `text`, and after an error some of it.
pub fn print<'r>(
    mut format: &[u8],
    source: &mut impl Source<'r>,
    text: &mut Vec<u8>,
) -> Result<(), String> {
    let start = text.len();
    while let Some(piece) = next_piece(&mut format) {
        match piece {
            Piece::Text(piece) => text.extend_from_slice(piece),
            Piece::Conversion(conversion) => conversion.print(source, text)?,
        }
        if text.len() - start > MAX_TEXT {
            return Err(format!("the record's text is past the limit of {} MiB", MAX_TEXT >> 20));
        }
    }
    Ok(())
}

/// The text of a record of `size` bytes that only refers to its format. Each such record reads the format
/// again, so the format may not be far longer than the record and its text.
pub fn print_record<'r>(
    format: &[u8],
    source: &mut impl Source<'r>,
    size: usize,
) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    print(format, source, &mut text)?;
    match format.len() / MAX_FORMAT_RATIO > size + text.len() {
        true => Err(format!(
            "its format is over {MAX_FORMAT_RATIO} times as long as the record and its text"
        )),
        false => Ok(text),
    }
}

impl Conversion {
    /// With nothing between the percent sign and `letter`.
    fn plain(letter: u8) -> Self {
        let (width, precision) = (Amount::Absent, Amount::Absent);
        Self { flags: Flags::default(), width, precision, elements: 1, bytes: 4, letter }
    }

    fn print<'r>(self, source: &mut impl Source<'r>, text: &mut Vec<u8>) -> Result<(), String> {
        let mut resolve = |amount| match amount {
            Amount::Absent => Ok(None),
            Amount::Argument => {
                source.value().map(|bytes| Some(i64::from(little_endian(&bytes[..4]) as i32)))
            }
            Amount::Given(number) => Ok(Some(number.try_into().unwrap_or(i64::MAX))),
        };
        // A negative width aligns to the left, and a negative precision is none.
        let (width, precision) = (
            resolve(self.width)?.unwrap_or(0),
            resolve(self.precision)?.filter(|&digits| digits >= 0),
        );
        let flags = Flags { is_left: width < 0 || self.flags.is_left, ..self.flags };
        let width = width.unsigned_abs();
        let digits = precision.filter(|_| self.letter != b's').unwrap_or(0).unsigned_abs();
        if width.max(digits) > MAX_WIDTH as u64 {
            return Err(format!(
                "a width or a precision of {} is past the limit of {MAX_WIDTH}",
                width.max(digits)
            ));
        }
        let precision = precision.map(|digits| digits.try_into().unwrap_or(usize::MAX));
        let (style, start) =
            (Style { flags, width: width as usize, precision, letter: self.letter }, text.len());
        match self.letter {
            // It would store to the device's memory.
            b'n' => {
                _ = source.value();
                return Ok(());
            }
            b's' => {
                let string = source.string()?;
                text.extend_from_slice(
                    &string[..string.len().min(precision.unwrap_or(usize::MAX))],
                );
            }
            b'c' => text.push(source.value()?[0]),
            b'p' => match little_endian(source.value()?) {
                0 => text.extend(b"(nil)"),
                address => _ = write!(text, "{address:#x}"),
            },
            _ => return self.numbers(style, source.value()?, text),
        }
        style.pad(text, start, None);
        Ok(())
    }

    /// The size of an element follows from the argument's. A vector of 3 takes the room of 4.
    #[inline(always)]
    fn numbers(self, style: Style, bytes: &[u8], text: &mut Vec<u8>) -> Result<(), String> {
        let size = bytes.len() >> self.elements.next_power_of_two().ilog2();
        let unfit = || format!("an argument of {} bytes does not fit its conversion", bytes.len());
        if !matches!(size, 1 | 2 | 4 | 8) {
            return Err(unfit());
        }
        // OpenCL lets a vector's length modifier be left out.
        let counted =
            if self.elements > 1 && self.bytes == 4 { size } else { self.bytes.min(size) };
        for index in 0..self.elements {
            let (bits, unused) =
                (little_endian(&bytes[index * size..][..size]), 64 - 8 * counted as u32);
            text.extend((index > 0).then_some(b','));
            match (self.letter, size) {
                (b'd' | b'i', _) => style.signed((bits << unused) as i64 >> unused, text),
                (b'o' | b'u' | b'x' | b'X', _) => style.unsigned(bits << unused >> unused, text),
                (_, 2) => style.float(half::f16::from_bits(bits as u16).to_f64(), text),
                (_, 4) => style.float(f32::from_bits(bits as u32).into(), text),
                (_, 8) => style.float(f64::from_bits(bits), text),
                _ => return Err(unfit()),
            }
        }
        Ok(())
    }
}

/// A string up to its first zero byte.
pub fn until_zero(bytes: &[u8]) -> &[u8] {
    memchr::memchr(0, bytes).map_or(bytes, |end| &bytes[..end])
}
