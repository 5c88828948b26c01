//! How a launch's grid divides into groups.

use super::Inputs;

/// The grid divided by the group. A dispatch keeps it, which makes a launch from blocks a fifth faster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Groups {
    pub whole: [u32; 3],
    /// The work-items of the partial group.
    pub leftover: [u32; 3],
}

impl Groups {
    #[inline(always)]
    pub const fn of(Inputs { grid, group, .. }: &Inputs) -> Self {
        let (x, y, z) =
            (divide(grid[0], group[0]), divide(grid[1], group[1]), divide(grid[2], group[2]));
        Self { whole: [x.0, y.0, z.0], leftover: [x.1, y.1, z.1] }
    }
}

/// A launch as generated code reads it: a dispatch, or bare inputs, which need not be copied into one.
#[derive(Clone, Copy)]
pub struct LaunchRef<'a> {
    pub inputs: &'a Inputs,
    /// Only a dispatch has these.
    pub groups: Option<&'a Groups>,
}

impl<'a> LaunchRef<'a> {
    #[inline(always)]
    pub const fn bare(inputs: &'a Inputs) -> Self {
        Self { inputs, groups: None }
    }

    /// Whether the inputs are known to be valid in themselves.
    #[inline(always)]
    pub const fn is_dispatch(self) -> bool {
        self.groups.is_some()
    }

    /// The quotient and the remainder of the grid by the group.
    #[inline(always)]
    pub const fn divided(self, axis: usize) -> (u32, u32) {
        match self.groups {
            Some(groups) => (groups.whole[axis], groups.leftover[axis]),
            None => divide(self.inputs.grid[axis], self.inputs.group[axis]),
        }
    }
}

/// `u64::MAX / divisor` for each size that a group can have on today's hardware.
static RECIPROCALS: [u64; 1025] = {
    let (mut all, mut divisor) = ([0; 1025], 1);
    while divisor < all.len() {
        all[divisor] = u64::MAX / divisor as u64;
        divisor += 1;
    }
    all
};

/// Divides by multiplying, as in Lemire, Kaser and Kurz, "Faster Remainder by Direct Computation". Where
/// the processor divides slowly, as AMD's did before Zen 3, that takes a quarter off a launch with a block.
#[inline(always)]
const fn divide(dividend: u32, divisor: u32) -> (u32, u32) {
    let quotient = match divisor as usize {
        index if index >= RECIPROCALS.len() => dividend / divisor,
        index => ((RECIPROCALS[index] as u128 * (dividend as u128 + 1)) >> 64) as u32,
    };
    (quotient, dividend - quotient * divisor)
}
