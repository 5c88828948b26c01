// A copy of abi-core/src/fixed_launch, made by `cargo xtask codegen`.
pub use self::fixed_launch::*;
mod fixed_launch {
/* prelude */
mod dispatch {
/* prelude */
use super::{HiddenKind, Inputs, KernelProperties, KindSet, LaunchError, Services, spec_launch};

/// One launch's sizes and offsets. A dispatch that exists is valid.
///
/// It is laid out as the C header's `amdgpu_dispatch`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Dispatch(pub(in super::super) Inputs);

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
        let made = Self::from_wide_grid([x * wide[0], y * wide[1], z * wide[2]], wide);
        if let Ok(Self(Inputs { grid, .. })) = &made {
            // Told this, the optimiser drops the divisions from a fill that follows: 23% faster.
            // SAFETY: each size of the grid is that product, which the check found to fit.
            unsafe {
                assert_quotient(grid[0], group[0], blocks[0]);
                assert_quotient(grid[1], group[1], blocks[1]);
                assert_quotient(grid[2], group[2], blocks[2]);
            }
        }
        made
    }

    /// A launch of `grid` work-items in 64-bit sizes, such as OpenCL's.
    ///
    /// # Errors
    ///
    /// As for [`from_grid`](Self::from_grid). A size that a cast would wrap is refused.
    #[inline]
    pub const fn from_wide_grid(grid: [u64; 3], group: [u64; 3]) -> Result<Self, LaunchError> {
        match Inputs::from_wide_grid(grid, group) {
            Ok(inputs) => checked(inputs),
            Err(error) => Err(error),
        }
    }

    /// Checks every rule again.
    ///
    /// # Errors
    ///
    /// Only a dispatch that C code wrote can break one.
    #[inline]
    pub fn validate(&self) -> Result<(), LaunchError> {
        Self::try_from(self.0).map(drop)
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
pub(crate) const fn checked(inputs: Inputs) -> Result<Dispatch, LaunchError> {
    match spec_launch::check_inputs(&inputs) {
        Ok(()) => Ok(Dispatch(inputs)),
        Err(error) => Err(error),
    }
}

impl TryFrom<Inputs> for Dispatch {
    type Error = LaunchError;

    #[inline]
    fn try_from(inputs: Inputs) -> Result<Self, LaunchError> {
        <&Self>::try_from(&inputs).copied()
    }
}

impl<'a> TryFrom<&'a Inputs> for &'a Dispatch {
    type Error = LaunchError;

    #[inline(always)]
    fn try_from(inputs: &'a Inputs) -> Result<Self, LaunchError> {
        spec_launch::check_sizes(widen(inputs.grid), widen(inputs.group))?;
        spec_launch::check_inputs(inputs)?;
        // SAFETY: a dispatch is a transparent wrapper of inputs that have passed these checks.
        Ok(unsafe { &*core::ptr::from_ref(inputs).cast() })
    }
}

impl From<Dispatch> for Inputs {
    #[inline]
    fn from(dispatch: Dispatch) -> Self {
        dispatch.0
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
        spec_launch::check_kernel(&dispatch.0, self, &spec_launch::KernelTerms::of(self))
    }
}

impl HiddenKind {
    /// What it holds in a launch. A service that is missing is 0.
    #[inline]
    pub const fn value(self, dispatch: &Dispatch, services: &Services) -> u64 {
        spec_launch::value(self, &dispatch.0, services)
    }
}

/// What `kind` holds in the block of a kernel that lists the `listed` kinds.
#[inline(always)]
pub(crate) const fn listed_value(
    kind: HiddenKind,
    listed: KindSet,
    dispatch: &Dispatch,
    services: &Services,
) -> u64 {
    if listed.contains(kind) { spec_launch::value(kind, &dispatch.0, services) } else { 0 }
}

/// # Safety
///
/// `grid` is `group` times `blocks`, and is not 0.
#[inline(always)]
const unsafe fn assert_quotient(grid: u32, group: u32, blocks: u32) {
    // SAFETY: both follow from what the caller promises.
    unsafe {
        core::hint::assert_unchecked(grid / group == blocks);
        core::hint::assert_unchecked(grid % group == 0);
    }
}

#[inline]
const fn widen([x, y, z]: [u32; 3]) -> [u64; 3] {
    [x as u64, y as u64, z as u64]
}

#[inline]
const fn narrow([x, y, z]: [u64; 3]) -> [u32; 3] {
    [x as u32, y as u32, z as u32]
}
}
mod error {
/* prelude */
use core::fmt;

use super::{Inputs, LaunchError, Quantity, spec_launch};

/// A dimension of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["x", "y", "z"][*self as usize])
    }
}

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
}
mod quantity {
/* prelude */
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
}
mod services {
/* prelude */
use core::fmt;

use super::{CServices, CodeObjectVersion, HiddenKind, KindSet, spec_launch};
use spec_launch::SERVICE_KINDS;

/// What the runtime has to offer kernels. Each service is missing until it is set.
///
/// A value of 0 counts as missing, since that is what a failed allocation gives. To pass a null on
/// purpose, call [`with_null`](Self::with_null).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Services {
    values: [u64; SERVICE_KINDS.len()],
    nulls: KindSet,
    deferred: KindSet,
}

impl Services {
    /// No services.
    #[inline]
    pub const fn new() -> Self {
        Self { values: [0; SERVICE_KINDS.len()], nulls: KindSet::EMPTY, deferred: KindSet::EMPTY }
    }

    /// Makes this service null on purpose, which satisfies a kernel that lists it. That is safe only if
    /// the kernel never reaches the code that uses it. A kind that is no service changes nothing.
    #[must_use]
    pub const fn with_null(mut self, kind: HiddenKind) -> Self {
        if kind.is_service() {
            self.store(kind, 0);
            self.nulls = self.nulls.with(kind);
        }
        self
    }

    /// Promises a plan that each launch will bring this service, as a runtime does whose queues each
    /// have their own. The plan then refuses a launch without it, and not the kernel. A kind that is no
    /// service comes with every launch, so deferring it changes nothing.
    #[must_use]
    pub const fn deferring(mut self, kind: HiddenKind) -> Self {
        if kind.is_service() {
            self.deferred = self.deferred.with(kind);
        }
        self
    }

    /// The services that are promised for each launch.
    #[inline]
    pub const fn deferred(&self) -> KindSet {
        self.deferred
    }

    /// Sets a service that is chosen at run time. A value of 0 makes it missing.
    ///
    /// # Errors
    ///
    /// `kind` is no service, or `value` does not fit its field.
    pub const fn set(&mut self, kind: HiddenKind, value: u64) -> Result<(), ServiceError> {
        if !kind.is_service() {
            return Err(ServiceError::NotAService(kind));
        }
        if value > u64::MAX >> (64 - 8 * kind.row().size) {
            return Err(ServiceError::TooLarge(kind));
        }
        self.store(kind, value);
        Ok(())
    }

    /// A service's value, or `None` if it is missing.
    #[inline]
    pub const fn get(&self, kind: HiddenKind) -> Option<u64> {
        match self.value(kind) {
            0 if !self.nulls.contains(kind) => None,
            value => Some(value),
        }
    }

    /// The services that are not missing.
    #[inline(always)]
    pub const fn supplied(&self) -> KindSet {
        let (mut supplied, mut index) = (self.nulls.bits(), 0);
        while index < SERVICE_KINDS.len() {
            supplied |= ((self.values[index] != 0) as u64) << SERVICE_KINDS[index] as u8;
            index += 1;
        }
        KindSet::from_bits(supplied)
    }

    /// A service's value, or 0 if it is missing.
    #[inline]
    pub(crate) const fn value(&self, kind: HiddenKind) -> u64 {
        match kind.row().service {
            Some(index) => self.values[index],
            None => 0,
        }
    }

    /// Just the `listed` ones.
    #[inline(always)]
    pub(crate) fn only(&self, listed: KindSet) -> Self {
        let (nulls, deferred) = (self.nulls & listed, self.deferred & listed);
        Self { nulls, deferred, ..Self::new() }.overridden(self, listed)
    }

    /// These values, with one launch's `own` in the place of those that are `listed`.
    #[inline(always)]
    pub(crate) fn overridden(mut self, own: &Self, listed: KindSet) -> Self {
        if (listed & KindSet::SERVICES).is_empty() {
            return self;
        }
        for (index, kind) in SERVICE_KINDS.into_iter().enumerate() {
            if listed.contains(kind) && (own.values[index] != 0 || own.nulls.contains(kind)) {
                self.values[index] = own.values[index];
            }
        }
        self
    }

    #[inline]
    pub(crate) const fn store(&mut self, kind: HiddenKind, value: u64) {
        if let Some(index) = kind.row().service {
            self.values[index] = value;
            self.nulls = KindSet::from_bits(self.nulls.bits() & !(1 << kind as u8));
        }
    }

    /// Checks that these can fill a `version` block for a kernel that may use all of it.
    pub(crate) const fn check_block(&self, version: CodeObjectVersion) -> Result<(), BlockError> {
        let (mut members, mut missing) = (version.members(), 0);
        while let [member, later @ ..] = members {
            let (mut kinds, mut given, mut absent) = (member.kinds, 0, KindSet::EMPTY);
            while let [kind, others @ ..] = kinds {
                match self.get(*kind) {
                    None if kind.is_required() => absent = absent.with(*kind),
                    Some(1..) => given += 1,
                    _ => {}
                }
                kinds = others;
            }
            match given {
                0 => missing |= absent.bits(),
                1 => {}
                _ => return Err(BlockError::SharedField(member.name)),
            }
            members = later;
        }
        if missing == 0 {
            Ok(())
        } else {
            Err(BlockError::MissingServices(KindSet::from_bits(missing)))
        }
    }
}

impl Default for Services {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Services {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let supplied = self.supplied().iter().map(|kind| (kind, self.value(kind)));
        f.debug_map()
            .entries(supplied)
            .entries(self.deferred.iter().map(|k| (k, "deferred")))
            .finish()
    }
}

impl From<&CServices> for Services {
    #[inline]
    fn from(given: &CServices) -> Self {
        let nulls = KindSet::from_bits(given.explicit_nulls) & KindSet::SERVICES;
        Self { values: spec_launch::c_services(given), nulls, deferred: KindSet::EMPTY }
    }
}

/// A value that [`Services::set`] cannot take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServiceError {
    /// This kind follows from the launch.
    NotAService(HiddenKind),
    /// The value does not fit this kind's field.
    TooLarge(HiddenKind),
}

impl fmt::Display for ServiceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAService(kind) => {
                write!(f, "{kind} follows from the launch and cannot be set")
            }
            Self::TooLarge(kind) => write!(f, "the value is too large for {kind}"),
        }
    }
}

impl core::error::Error for ServiceError {}

/// Services that cannot fill a block when no kernel's metadata says which of them it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BlockError {
    /// These are neither set nor null on purpose.
    MissingServices(KindSet),
    /// The field of this name holds one service, and more were set.
    SharedField(&'static str),
}

impl fmt::Display for BlockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingServices(kinds) => {
                write!(f, "the block has {kinds}, which was not supplied")
            }
            Self::SharedField(field) => write!(f, "{field} holds one service, but more were given"),
        }
    }
}

impl core::error::Error for BlockError {}
}

pub use self::{dispatch::*, error::*, quantity::*, services::*};
use super::{
    CServices, CodeObjectVersion, HiddenKind, Inputs, KernelProperties, KindSet, LaunchError,
    spec_launch,
};
}
