//! Rounding a decimal number to a binary floating-point format.

use std::cmp::Ordering;

use super::decimal::Decimal;
use super::is_integer;

/// A format that is laid out as IEEE 754's are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub name: &'static str,
    pub size: usize,
    fraction_bits: i32,
}

impl Format {
    pub const HALF: Self = Self { name: "half", size: 2, fraction_bits: 10 };
    pub const BFLOAT16: Self = Self { name: "bfloat16", size: 2, fraction_bits: 7 };
    pub const SINGLE: Self = Self { name: "float", size: 4, fraction_bits: 23 };
    pub const DOUBLE: Self = Self { name: "double", size: 8, fraction_bits: 52 };

    /// The bytes of the nearest value. One that is spelled as an integer must be held exactly.
    pub fn encode(self, text: &str) -> Result<Vec<u8>, String> {
        let Self { name, size, fraction_bits } = self;
        let value: f64 = text
            .parse()
            .map_err(|_| format!("a {name} is a decimal number; use hex:BYTES to give its bits"))?;
        let sign = 1u64 << (8 * size - 1);
        let infinity = sign - (1 << fraction_bits);
        let bits = match Decimal::parse(text) {
            None if value.is_nan() => infinity | 1 << (fraction_bits - 1),
            None if !text.contains(|c: char| c.is_ascii_digit()) => infinity,
            None => return Err("its exponent is out of range".into()),
            Some(exact) => match self.round(value.abs(), &exact) {
                (bits, _) if bits >= infinity => return Err(format!("it does not fit a {name}")),
                (0, _) if !exact.is_zero() => return Err(format!("it would be 0 as a {name}")),
                (_, held) if is_integer(text) && Decimal::of(held).is_some_and(|d| d != exact) => {
                    return Err(format!("the nearest {name} is {held:.0}; add a point to round"));
                }
                (bits, _) => bits,
            },
        };
        let bits = if text.starts_with('-') { sign | bits } else { bits };
        Ok(bits.to_le_bytes()[..size].into())
    }

    /// The bits and the value that are nearest to `exact`, given the nearest `double` to it.
    fn round(self, double: f64, exact: &Decimal) -> (u64, f64) {
        let Some(approximate) = Decimal::of(double).filter(|_| self != Self::DOUBLE) else {
            return (double.to_bits(), double);
        };
        let exponent_bits = 8 * self.size as i32 - 1 - self.fraction_bits;
        let least_exponent = 2 - (1 << (exponent_bits - 1));
        let exponent = ((double.to_bits() >> 52) as i32 - 1023).max(least_exponent);
        let unit = f64::from_bits(((exponent - self.fraction_bits + 1023) as u64) << 52);
        let units = double / unit;
        // The double may lie halfway where the number itself does not.
        let units = match (units.fract() == 0.5, exact.cmp(&approximate)) {
            (true, Ordering::Less) => units.floor(),
            (true, Ordering::Greater) => units.ceil(),
            _ => units.round_ties_even(),
        };
        // A normal number's leading 1 carries into its exponent.
        let scale = ((exponent - least_exponent) as u64) << self.fraction_bits;
        (scale + units as u64, units * unit)
    }
}
