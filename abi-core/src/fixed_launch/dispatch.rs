//! A launch that is known to be valid. Its getters and setters are generated, one for each input.

use super::groups::{Groups, LaunchRef};
use super::{HiddenKind, Inputs, KernelProperties, KindSet, LaunchError, Services, spec_launch};

/// One launch's sizes and offsets. A dispatch that exists is valid.
///
/// It starts with its [`Inputs`], so a pointer to one serves C as a `const amdgpu_dispatch *`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Dispatch {
    pub(in super::super) inputs: Inputs,
    pub(in super::super) groups: Groups,
}

impl Dispatch {
    /// A launch of `grid` work-items, as HSA counts. The last group may be partial.
    ///
    /// # Errors
    ///
    /// A size is 0 or too large, or the sizes break a rule of the spec.
    #[inline]
    pub const fn from_grid(grid: [u32; 3], group: [u32; 3]) -> Result<Self, LaunchError> {
        Self::from_wide_grid(widen(grid), widen(group))
    }

    /// A launch of `blocks` full groups, as HIP and OpenMP count.
    ///
    /// # Errors
    ///
    /// As for [`from_grid`](Self::from_grid).
    #[inline]
    pub const fn from_blocks(blocks: [u32; 3], group: [u32; 3]) -> Result<Self, LaunchError> {
        let ([x, y, z], wide) = (widen(blocks), widen(group));
        match Inputs::from_wide_grid([x * wide[0], y * wide[1], z * wide[2]], wide) {
            Ok(inputs) => checked(inputs, Groups { whole: blocks, leftover: [0; 3] }),
            Err(error) => Err(error),
        }
    }

    /// A launch of `grid` work-items in 64-bit sizes, such as OpenCL's.
    ///
    /// # Errors
    ///
    /// As for [`from_grid`](Self::from_grid). A size that a cast would wrap is refused.
    #[inline]
    pub const fn from_wide_grid(grid: [u64; 3], group: [u64; 3]) -> Result<Self, LaunchError> {
        match Inputs::from_wide_grid(grid, group) {
            Ok(inputs) => checked(inputs, Groups::of(&inputs)),
            Err(error) => Err(error),
        }
    }
}

impl Inputs {
    /// As [`new`](Self::new), for 64-bit sizes.
    ///
    /// # Errors
    ///
    /// A size is 0 or too large.
    #[inline]
    pub const fn from_wide_grid(grid: [u64; 3], group: [u64; 3]) -> Result<Self, LaunchError> {
        match spec_launch::check_sizes(grid, group) {
            Ok(()) => Ok(Self::new(narrow(grid), narrow(group))),
            Err(error) => Err(error),
        }
    }
}

/// A dispatch of `inputs`, whose grid and group have been checked.
#[inline]
pub(crate) const fn checked(inputs: Inputs, groups: Groups) -> Result<Dispatch, LaunchError> {
    match spec_launch::check_inputs(LaunchRef::bare(&inputs)) {
        Ok(()) => Ok(Dispatch { inputs, groups }),
        Err(error) => Err(error),
    }
}

impl TryFrom<Inputs> for Dispatch {
    type Error = LaunchError;

    #[inline(always)]
    fn try_from(inputs: Inputs) -> Result<Self, LaunchError> {
        spec_launch::check_sizes(widen(inputs.grid), widen(inputs.group))?;
        checked(inputs, Groups::of(&inputs))
    }
}

impl<'a> LaunchRef<'a> {
    #[inline(always)]
    pub const fn of(dispatch: &'a Dispatch) -> Self {
        Self { inputs: &dispatch.inputs, groups: Some(&dispatch.groups) }
    }
}

impl From<Dispatch> for Inputs {
    #[inline]
    fn from(dispatch: Dispatch) -> Self {
        dispatch.inputs
    }
}

impl KernelProperties {
    /// Checks the rules for launching the kernel that do not depend on its code object version. A
    /// plan checks the others too.
    ///
    /// # Errors
    ///
    /// The first rule that the launch breaks.
    #[inline]
    pub const fn admit(&self, dispatch: &Dispatch) -> Result<(), LaunchError> {
        spec_launch::check_kernel(
            LaunchRef::of(dispatch),
            self,
            &spec_launch::KernelTerms::of(self),
        )
    }
}

impl HiddenKind {
    /// What it holds in a launch. A service that is missing is 0.
    #[inline]
    pub const fn value(self, dispatch: &Dispatch, services: &Services) -> u64 {
        spec_launch::value(self, LaunchRef::of(dispatch), services)
    }
}

/// What `kind` holds in the block of a kernel that lists the `listed` kinds.
#[inline(always)]
pub(crate) const fn listed_value(
    kind: HiddenKind,
    listed: KindSet,
    launch: LaunchRef,
    services: &Services,
) -> u64 {
    if listed.contains(kind) { spec_launch::value(kind, launch, services) } else { 0 }
}

#[inline]
const fn widen([x, y, z]: [u32; 3]) -> [u64; 3] {
    [x as u64, y as u64, z as u64]
}

#[inline]
const fn narrow([x, y, z]: [u64; 3]) -> [u32; 3] {
    [x as u32, y as u32, z as u32]
}
