//! A format string's conversions, and the text of one value. `fish_printf` formats the numbers.

use fish_printf::{Arg, printf_c_locale};

use crate::bytes::little_endian;

/// The most that a width or a precision may be.
pub const MAX_WIDTH: usize = 1 << 16;
/// The most bytes of text that one record may make.
pub const MAX_TEXT: usize = 16 << 20;

pub enum Piece<'f> {
    Text(&'f [u8]),
    Conversion(Conversion<'f>),
}

#[derive(Clone, Copy, PartialEq)]
enum Amount {
    Absent,
    /// `*`.
    Argument,
    Given(usize),
}

#[derive(Clone, Copy)]
pub struct Conversion<'f> {
    flags: &'f [u8],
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

/// A percent sign that starts no conversion is text, as the C library has it.
pub fn pieces(mut rest: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let start = Some(rest).filter(|rest| !rest.is_empty())?;
        if !eat(&mut rest, b"%") {
            return Some(Piece::Text(take(&mut rest, |&byte| byte != b'%')));
        }
        let (flags, width) = (take(&mut rest, |flag| b"-+ #0".contains(flag)), amount(&mut rest));
        let precision = if eat(&mut rest, b".") { amount(&mut rest) } else { Amount::Absent };
        let elements = if eat(&mut rest, b"v") { number(&mut rest) } else { 1 };
        let bytes = match take(&mut rest, |length| b"hlLjzt".contains(length)) {
            b"hh" => 1,
            b"h" => 2,
            b"" | b"hl" => 4,
            _ => 8,
        };
        let letter = rest.first().copied().filter(|letter| b"%diouxXcspnfFeEgGaA".contains(letter));
        let Some(letter) = letter.filter(|_| matches!(elements, 1..=4 | 8 | 16)) else {
            return Some(Piece::Text(&start[..start.len() - rest.len()]));
        };
        rest = &rest[1..];
        let conversion = Conversion { flags, width, precision, elements, bytes, letter };
        Some(if letter == b'%' { Piece::Text(b"%") } else { Piece::Conversion(conversion) })
    })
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

pub fn print<'r>(format: &[u8], source: &mut impl Source<'r>) -> Result<Vec<u8>, String> {
    let mut text = Vec::new();
    for piece in pieces(format) {
        match piece {
            Piece::Text(piece) => text.extend(piece),
            Piece::Conversion(conversion) => conversion.print(source, &mut text)?,
        }
        if text.len() > MAX_TEXT {
            return Err(format!("the record's text is past the limit of {} MiB", MAX_TEXT >> 20));
        }
    }
    Ok(text)
}

impl Conversion<'_> {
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
        let (is_left, width) = (width < 0 || self.flags.contains(&b'-'), width.unsigned_abs());
        let digits = precision.filter(|_| self.letter != b's').unwrap_or(0).unsigned_abs();
        if width.max(digits) > MAX_WIDTH as u64 {
            return Err(format!(
                "a width or a precision of {} is past the limit of {MAX_WIDTH}",
                width.max(digits)
            ));
        }
        let mut padded = |bytes: &[u8]| {
            let padding = vec![b' '; (width as usize).saturating_sub(bytes.len())];
            text.extend(if is_left { [bytes, &padding] } else { [&padding, bytes] }.concat());
        };
        match self.letter {
            // It would store to the device's memory.
            b'n' => drop(source.value()),
            b's' => {
                let string = source.string()?;
                padded(
                    &string
                        [..precision.map_or(string.len(), |most| string.len().min(most as usize))],
                );
            }
            b'c' => padded(&source.value()?[..1]),
            b'p' => match little_endian(source.value()?) {
                0 => padded(b"(nil)"),
                address => padded(format!("{address:#x}").as_bytes()),
            },
            letter => {
                let flags: String = "+ #0"
                    .chars()
                    .filter(|&flag| self.flags.contains(&(flag as u8)))
                    .chain(is_left.then_some('-'))
                    .collect();
                let width = if width == 0 { String::new() } else { width.to_string() };
                let precision = precision.map_or(String::new(), |digits| format!(".{digits}"));
                self.numbers(
                    &format!("%{flags}{width}{precision}{}", letter as char),
                    source.value()?,
                    text,
                )?;
            }
        }
        Ok(())
    }

    /// The size of an element follows from the argument's. A vector of 3 takes the room of 4.
    fn numbers(self, format: &str, bytes: &[u8], text: &mut Vec<u8>) -> Result<(), String> {
        let size = bytes.len() / self.elements.next_power_of_two();
        let unfit = || format!("an argument of {} bytes does not fit its conversion", bytes.len());
        if !matches!(size, 1 | 2 | 4 | 8) {
            return Err(unfit());
        }
        // OpenCL lets a vector's length modifier be left out.
        let counted =
            if self.elements > 1 && self.bytes == 4 { size } else { self.bytes.min(size) };
        let mut printed = String::new();
        for (index, element) in bytes.chunks_exact(size).take(self.elements).enumerate() {
            let (bits, unused) = (little_endian(element), 64 - 8 * counted as u32);
            let value = match (self.letter, size) {
                (b'd' | b'i', _) => Arg::SInt((bits << unused) as i64 >> unused, 64),
                (b'o' | b'u' | b'x' | b'X', _) => Arg::UInt(bits << unused >> unused),
                (_, 2) => Arg::Float(half::f16::from_bits(bits as u16).to_f64()),
                (_, 4) => Arg::Float(f32::from_bits(bits as u32).into()),
                (_, 8) => Arg::Float(f64::from_bits(bits)),
                _ => return Err(unfit()),
            };
            printed.extend((index > 0).then_some(','));
            printf_c_locale(&mut printed, format, &mut [value]).map_err(|_| unfit())?;
        }
        text.extend(printed.as_bytes());
        Ok(())
    }
}

/// A string up to its first zero byte.
pub fn until_zero(bytes: &[u8]) -> &[u8] {
    memchr::memchr(0, bytes).map_or(bytes, |end| &bytes[..end])
}
