//! Numbers as the C library's printf writes them, with no allocation of their own.
//!
//! The digits are exact: they come from `digits` where it can give them, and else from Rust.
//! Writing to a `Vec` cannot fail.

use std::io::Write;
use std::iter::repeat_n;

use super::digits;

/// No double has more digits after its point, and Rust takes no precision past 65,535.
const EXACT_DIGITS: usize = 1074;

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub is_left: bool,
    pub has_plus: bool,
    pub has_space: bool,
    pub is_alternate: bool,
    pub has_zeroes: bool,
}

impl Flags {
    pub fn new(letters: &[u8]) -> Self {
        let mut flags = Self::default();
        for letter in letters {
            match letter {
                b'-' => flags.is_left = true,
                b'+' => flags.has_plus = true,
                b' ' => flags.has_space = true,
                b'#' => flags.is_alternate = true,
                _ => flags.has_zeroes = true,
            }
        }
        flags
    }
}

/// A conversion whose width and precision are known.
#[derive(Clone, Copy)]
pub struct Style {
    pub flags: Flags,
    pub width: usize,
    pub precision: Option<usize>,
    pub letter: u8,
}

fn insert(text: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    if count > 0 {
        let end = text.len();
        text.resize(end + count, byte);
        text.copy_within(at..end, at + count);
        text[at..][..count].fill(byte);
    }
}

/// Appends `scaled`, with a point before its last `places` digits.
fn decimal(scaled: u64, places: usize, text: &mut Vec<u8>) {
    digits::append::<10>(scaled, places + 1, text);
    insert(text, text.len() - places, b'.', places.min(1));
}

fn power_of_ten(exponent: i32, text: &mut Vec<u8>) {
    text.extend(if exponent < 0 { b"e-" } else { b"e+" });
    digits::append::<10>(exponent.unsigned_abs().into(), 2, text);
}

impl Style {
    /// Widens the field that runs from `start` to the end of `text`. If it is a number that may be
    /// widened with zeroes, those go before its `digits`.
    #[inline]
    pub fn pad(self, text: &mut Vec<u8>, start: usize, digits: Option<usize>) {
        let missing = self.width.saturating_sub(text.len() - start);
        let (at, byte) = match digits {
            _ if missing == 0 => return,
            _ if self.flags.is_left => (text.len(), b' '),
            Some(digits) if self.flags.has_zeroes => (digits, b'0'),
            _ => (start, b' '),
        };
        insert(text, at, byte, missing);
    }

    fn sign(self, is_negative: bool) -> &'static [u8] {
        match self.flags {
            _ if is_negative => b"-",
            Flags { has_plus: true, .. } => b"+",
            Flags { has_space: true, .. } => b" ",
            _ => b"",
        }
    }

    #[inline]
    pub fn signed(self, value: i64, text: &mut Vec<u8>) {
        self.integer(self.sign(value < 0), value.unsigned_abs(), text);
    }

    #[inline]
    pub fn unsigned(self, value: u64, text: &mut Vec<u8>) {
        let has_prefix =
            self.flags.is_alternate && value != 0 && matches!(self.letter, b'x' | b'X');
        self.integer(&[b'0', self.letter][..2 * usize::from(has_prefix)], value, text);
    }

    fn integer(self, prefix: &[u8], value: u64, text: &mut Vec<u8>) {
        let start = text.len();
        prefix.iter().for_each(|&byte| text.push(byte));
        let (digits, least) = (text.len(), self.precision.unwrap_or(1));
        match self.letter {
            b'o' => digits::append::<8>(value, least, text),
            b'x' | b'X' => digits::append::<16>(value, least, text),
            _ => digits::append::<10>(value, least, text),
        }
        match self.letter {
            b'o' if self.flags.is_alternate && text.get(digits) != Some(&b'0') => {
                text.insert(digits, b'0')
            }
            b'X' => text[digits..].make_ascii_uppercase(),
            _ => {}
        }
        self.pad(text, start, self.precision.is_none().then_some(digits));
    }

    pub fn float(self, value: f64, text: &mut Vec<u8>) {
        let (start, letter) = (text.len(), self.letter.to_ascii_lowercase());
        text.extend_from_slice(self.sign(value.is_sign_negative()));
        if letter == b'a' && value.is_finite() {
            text.extend(b"0x");
        }
        let (digits, value, precision) = (text.len(), value.abs(), self.precision.unwrap_or(6));
        match letter {
            _ if value.is_nan() => text.extend(b"nan"),
            _ if value.is_infinite() => text.extend(b"inf"),
            b'f' => self.fixed(value, precision, text),
            b'e' => power_of_ten(self.mantissa(value, precision, text), text),
            b'g' => self.general(value, precision.max(1), text),
            _ => self.hexadecimal(value, text),
        }
        if self.letter != letter {
            text[start..].make_ascii_uppercase();
        }
        self.pad(text, start, value.is_finite().then_some(digits));
    }

    /// What follows the exact digits of a fraction of `precision` digits.
    fn end_fraction(self, precision: usize, text: &mut Vec<u8>) {
        text.extend(repeat_n(b'0', precision.saturating_sub(EXACT_DIGITS)));
        text.extend((precision == 0 && self.flags.is_alternate).then_some(b'.'));
    }

    fn fixed(self, value: f64, precision: usize, text: &mut Vec<u8>) {
        match digits::fixed(value, precision) {
            Some(scaled) => decimal(scaled, precision, text),
            None => _ = write!(text, "{value:.*}", precision.min(EXACT_DIGITS)),
        }
        self.end_fraction(precision, text);
    }

    /// Writes what `%e` has before its `e`, and returns the exponent.
    fn mantissa(self, value: f64, precision: usize, text: &mut Vec<u8>) -> i32 {
        if let Some((scaled, exponent)) = digits::scientific(value, precision) {
            decimal(scaled, precision, text);
            self.end_fraction(precision, text);
            return exponent;
        }
        _ = write!(text, "{value:.*e}", precision.min(EXACT_DIGITS));
        let end = text.iter().rposition(|&byte| byte == b'e').expect("Rust writes an exponent");
        let exponent =
            std::str::from_utf8(&text[end + 1..]).ok().and_then(|text| text.parse().ok());
        text.truncate(end);
        self.end_fraction(precision, text);
        exponent.expect("Rust writes an exponent in decimal")
    }

    fn general(self, value: f64, digits: usize, text: &mut Vec<u8>) {
        let start = text.len();
        let exponent = self.mantissa(value, digits - 1, text);
        let is_fixed = (-4..digits as i32).contains(&exponent);
        if is_fixed {
            text.truncate(start);
            self.fixed(value, (digits as i32 - 1 - exponent) as usize, text);
        }
        if !self.flags.is_alternate && text[start..].contains(&b'.') {
            let zeroes = text.iter().rev().take_while(|&&byte| byte == b'0').count();
            text.truncate(text.len() - zeroes);
            text.truncate(text.len() - usize::from(text.ends_with(b".")));
        }
        if !is_fixed {
            power_of_ten(exponent, text);
        }
    }

    /// As in glibc, a subnormal number starts with 0, and one that rounds up may start with 2.
    fn hexadecimal(self, value: f64, text: &mut Vec<u8>) {
        const FRACTION_DIGITS: usize = 13;
        let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
        let exponent = if value == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
        let needed = FRACTION_DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
        let precision = self.precision.unwrap_or(needed);
        let (kept, whole) =
            (precision.min(FRACTION_DIGITS), u64::from(biased > 0) << 52 | fraction);
        let rounded = match 4 * (FRACTION_DIGITS - kept) {
            0 => whole,
            // Half goes to even.
            dropped => (whole + (1 << (dropped - 1)) - 1 + (whole >> dropped & 1)) >> dropped,
        };
        let point = text.len() + 1;
        _ = write!(text, "{rounded:0digits$x}", digits = kept + 1);
        insert(text, point, b'.', (precision > 0 || self.flags.is_alternate).into());
        text.extend(repeat_n(b'0', precision - kept));
        _ = write!(text, "p{exponent:+}");
    }
}
