//! The digits of integers, and of doubles that integer arithmetic can round.
//!
//! Rust's formatter gives the same digits. With these, a line of three doubles takes half the time.

/// Appends `value` in base 8, 10 or 16, padded with zeroes to `least` digits. If both are 0 it
/// appends nothing, as `%.0d` does.
#[inline]
pub fn append<const BASE: u64>(mut value: u64, least: usize, text: &mut Vec<u8>) {
    let needed = match BASE {
        10 => value.checked_ilog10(),
        _ => value.checked_ilog2().map(|bit| bit / BASE.ilog2()),
    };
    let end = text.len() + least.max(needed.map_or(0, |log| log as usize + 1));
    // A copy of a fixed size needs no call.
    while text.len() < end {
        text.extend_from_slice(&[b'0'; 16]);
    }
    text.truncate(end);
    for digit in text.iter_mut().rev() {
        if value == 0 {
            break;
        }
        *digit = b"0123456789abcdef"[(value % BASE) as usize];
        value /= BASE;
    }
}

/// The whole part of `value` times 10 to the power `places`, and whether rounding half to even adds 1 to it.
/// It is `None` if the work does not fit 128 bits, or the result 63. `value` is finite and not negative.
fn scale(value: f64, places: usize) -> Option<(u64, bool)> {
    const FRACTION_BITS: u64 = 52;
    let bits = value.to_bits();
    // The value is `significand >> shift`. That of a subnormal number is out of range.
    let significand = u128::from(bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS);
    let shift = (1023 + FRACTION_BITS).checked_sub(bits >> FRACTION_BITS)?;
    if !(1..128).contains(&shift) {
        return None;
    }
    let product = significand * u128::from(10u64.checked_pow(places.try_into().ok()?)?);
    let whole = i64::try_from(product >> shift).ok()? as u64;
    let fraction = product << (128 - shift);
    Some((whole, fraction | u128::from(whole & 1) > 1 << 127))
}

/// The digits of `value` up to `places` after its point, as an integer.
pub fn fixed(value: f64, places: usize) -> Option<u64> {
    scale(value, places).map(|(whole, rounds_up)| whole + u64::from(rounds_up))
}

/// The first `places + 1` significant digits of `value` as an integer, and the power of 10 of the first.
pub fn scientific(value: f64, places: usize) -> Option<(u64, i32)> {
    let least = 10u64.checked_pow(places.try_into().ok()?)?;
    let limit = least.checked_mul(10)?;
    // 78,913 / 2^18 is log10(2), so this is the exponent or one less.
    let estimate = (((value.to_bits() >> 52) as i32 - 1023) * 78_913) >> 18;
    for exponent in [estimate, estimate + 1] {
        let (whole, rounds_up) = scale(value, places.checked_add_signed(-exponent as isize)?)?;
        if (least..limit).contains(&whole) {
            let rounded = whole + u64::from(rounds_up);
            return Some(if rounded == limit {
                (least, exponent + 1)
            } else {
                (rounded, exponent)
            });
        }
    }
    None
}
