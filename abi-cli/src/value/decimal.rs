//! A decimal number, held exactly, so that no digit is lost before a value is judged.

/// The magnitude 0.`digits` times ten to the `exponent`. They compare as their values do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal {
    exponent: i64,
    /// Neither starts nor ends with a zero.
    digits: String,
}

impl Decimal {
    /// The magnitude of a number such as `-12`, `2.5` or `1e3`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = super::split_sign(text).1;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = all.trim_start_matches('0');
        let exponent = i64::from(exponent.parse::<i32>().ok()?) + significant.len() as i64
            - fraction.len() as i64;
        let digits = significant.trim_end_matches('0').to_owned();
        Some(Self { exponent: if digits.is_empty() { i64::MIN } else { exponent }, digits })
    }

    /// The magnitude of `value`, if it is finite.
    pub fn of(value: f64) -> Option<Self> {
        // No double has more significant digits than this.
        Self::parse(&format!("{value:.767e}"))
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.is_zero() || self.exponent >= self.digits.len() as i64
    }

    /// Its value, if it is whole and fits.
    pub fn to_u128(&self) -> Option<u128> {
        if self.is_zero() {
            return Some(0);
        }
        let zeroes = u32::try_from(self.exponent - self.digits.len() as i64).ok()?;
        self.digits.parse::<u128>().ok()?.checked_mul(10u128.checked_pow(zeroes)?)
    }
}
