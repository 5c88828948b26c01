//! What the runtime has to offer kernels. The setters are generated, one for each service.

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
        let mut values = [0; SERVICE_KINDS.len()];
        for kind in (listed & KindSet::SERVICES).iter() {
            kind.row().service.into_iter().for_each(|index| values[index] = self.values[index]);
        }
        Self { values, nulls, deferred }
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
