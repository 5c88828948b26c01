//! What every `LaunchError` can tell. Its variants are generated, one for each rule.

use core::fmt;

use super::{Axis, Inputs, LaunchError, Quantity, spec_launch};

/// What the spec says of the rule that a launch broke.
pub(crate) struct Broken {
    pub axis: Option<Axis>,
    pub status: u32,
    pub message: &'static str,
    pub figures: [Option<(&'static str, u64)>; 4],
    pub inputs: &'static [&'static str],
}

impl LaunchError {
    /// The dimension at fault, if it is one dimension.
    pub const fn axis(self) -> Option<Axis> {
        spec_launch::broken(self).axis
    }

    /// The numbers that it carries, each with its name in the spec.
    pub fn figures(self) -> impl Iterator<Item = (&'static str, u64)> {
        spec_launch::broken(self).figures.into_iter().flatten()
    }

    /// The value of the `amdgpu_status` that stands for it in C.
    pub const fn status(self) -> u32 {
        spec_launch::broken(self).status
    }

    /// Whether the rule that was broken looks at `input`.
    pub fn depends_on(self, input: &Quantity<Inputs>) -> bool {
        spec_launch::broken(self).inputs.contains(&input.name)
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Broken { axis, message, .. } = spec_launch::broken(*self);
        if let Some(axis) = axis {
            write!(f, "dimension {axis}: ")?;
        }
        f.write_str(message)?;
        let mut figures = self.figures();
        let Some((name, value)) = figures.next() else { return Ok(()) };
        write!(f, " ({name} {value}")?;
        figures.try_for_each(|(name, value)| write!(f, ", {name} {value}"))?;
        f.write_str(")")
    }
}

impl core::error::Error for LaunchError {}
