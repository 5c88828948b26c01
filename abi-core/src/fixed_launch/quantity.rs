//! The inputs and kernel properties as data, for programs that follow the spec without naming them.

use core::fmt;

use super::{Axis, HiddenKind, Inputs, KernelProperties, KindSet, spec_launch};

/// One field of [`Inputs`], of [`KernelProperties`] or of a submission.
#[non_exhaustive]
pub struct Quantity<T> {
    /// Its name in the spec, in Rust and in C.
    pub name: &'static str,
    /// Its meaning.
    pub doc: &'static str,
    /// Whether it has a value for each axis. Any other uses only the first of three.
    pub per_axis: bool,
    /// The most that its type holds, which is 1 for a flag.
    pub max: u64,
    /// Its value unless it is set, if it need not be.
    pub default: Option<u64>,
    pub(crate) get: fn(&T, usize) -> u64,
    pub(crate) set: fn(&mut T, usize, u64),
    /// The hidden arguments that are computed from it.
    pub(crate) reaches: KindSet,
    /// How each axis can be read back from them.
    pub(crate) traces: &'static [Trace],
}

/// How an input can be read back from a block.
pub(crate) enum Trace {
    Lost,
    Field(HiddenKind),
    #[allow(dead_code, reason = "a spec need not divide")]
    Division {
        quotient: HiddenKind,
        divisor: HiddenKind,
        remainder: HiddenKind,
    },
}

impl<T> Quantity<T> {
    /// How many values it has.
    pub const fn axes(&self) -> usize {
        if self.per_axis { 3 } else { 1 }
    }

    /// Its one or three values in `owner`.
    pub fn values(&self, owner: &T) -> impl Iterator<Item = u64> + Clone + use<T> {
        let get = |axis| if axis < self.axes() { (self.get)(owner, axis) } else { 0 };
        [0, 1, 2].map(get).into_iter().take(self.axes())
    }

    /// Sets one of its values in `owner`, or gives `None` if there is no such axis or the value is
    /// above [`max`](Self::max).
    #[must_use]
    #[inline]
    pub fn set(&self, owner: &mut T, axis: usize, value: u64) -> Option<()> {
        (axis < self.axes() && value <= self.max).then(|| (self.set)(owner, axis, value))
    }
}

impl Quantity<Inputs> {
    /// Whether the value of `kind` depends on this input.
    pub const fn reaches(&self, kind: HiddenKind) -> bool {
        self.reaches.contains(kind)
    }

    /// One of its values, from those of the hidden arguments, if they tell it.
    pub fn recover(&self, axis: usize, hidden: impl Fn(HiddenKind) -> Option<u64>) -> Option<u64> {
        match *self.traces.get(axis)? {
            Trace::Lost => None,
            Trace::Field(kind) => hidden(kind),
            Trace::Division { quotient, divisor, remainder } => Some(
                hidden(quotient)?
                    .saturating_mul(hidden(divisor)?)
                    .saturating_add(hidden(remainder)?),
            ),
        }
    }
}

impl<T> PartialEq for Quantity<T> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl<T> Eq for Quantity<T> {}

impl<T> fmt::Debug for Quantity<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl Inputs {
    /// Every input, in the order of the spec.
    pub const ALL: &'static [Quantity<Self>] = spec_launch::INPUTS;
}

/// What a metadata key gives: a property, or one axis of it.
pub type PropertyKey = (&'static Quantity<KernelProperties>, Option<Axis>);

impl KernelProperties {
    /// Every property, in the order of the spec.
    pub const ALL: &'static [Quantity<Self>] = spec_launch::PROPERTIES;

    /// Offers each metadata key that gives a property to `is_next`, until it takes one. Each call
    /// has a constant key, so a reader can compare it with its input in place.
    #[inline(always)]
    pub fn find_key(is_next: impl FnMut(&'static str) -> bool) -> Option<PropertyKey> {
        spec_launch::find_key(is_next)
    }
}
