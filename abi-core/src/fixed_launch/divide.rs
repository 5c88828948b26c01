//! Division by a group's size, as a multiplication. Where the processor divides slowly, as AMD's did
//! before Zen 3, that takes a quarter off a launch with a block.
//!
//! The method is from Lemire, Kaser and Kurz, "Faster Remainder by Direct Computation".

/// The generator divides in the ordinary way by anything that could be larger.
pub(crate) const LARGEST_DIVISOR: usize = 1024;

/// `u64::MAX / divisor` for each divisor. The last is at index 0, so that no index needs a check.
static RECIPROCALS: [u64; LARGEST_DIVISOR] = {
    let (mut all, mut divisor) = ([0; LARGEST_DIVISOR], 1);
    while divisor <= LARGEST_DIVISOR {
        all[divisor % LARGEST_DIVISOR] = u64::MAX / divisor as u64;
        divisor += 1;
    }
    all
};

/// `dividend / divisor`, for a dividend of 32 bits and a divisor from 1 to `LARGEST_DIVISOR`.
#[inline(always)]
pub(crate) const fn quotient(dividend: u64, divisor: u64) -> u64 {
    ((RECIPROCALS[divisor as usize % LARGEST_DIVISOR] as u128 * (dividend + 1) as u128) >> 64)
        as u64
}

/// `dividend % divisor`, for the same.
#[inline(always)]
pub(crate) const fn remainder(dividend: u64, divisor: u64) -> u64 {
    dividend - quotient(dividend, divisor) * divisor
}
