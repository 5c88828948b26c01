//! What the runtime has to offer kernels. The setters are generated, one for each service.

use core::fmt;

use super::{CServices, HiddenKind, KindSet, spec_launch};
use spec_launch::SERVICE_KINDS;

/// What the runtime has to offer kernels. Each service is missing until it is set.
///
/// Setting one to 0 is an explicit null, which satisfies a kernel that lists it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Services {
    values: [u64; SERVICE_KINDS.len()],
    supplied: KindSet,
    deferred: KindSet,
}

impl Services {
    /// No services.
    #[inline]
    pub const fn new() -> Self {
        Self {
            values: [0; SERVICE_KINDS.len()],
            supplied: KindSet::EMPTY,
            deferred: KindSet::EMPTY,
        }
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

    /// Sets a service that is chosen at run time.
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
        if self.supplied.contains(kind) { Some(self.value(kind)) } else { None }
    }

    /// The services that have been set.
    #[inline]
    pub const fn supplied(&self) -> KindSet {
        self.supplied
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
        let (supplied, deferred) = (self.supplied & listed, self.deferred & listed);
        Self { supplied, deferred, ..Self::new() }.with_own(self, listed)
    }

    /// These values, with one launch's `own` in the place of those that are `listed`.
    #[inline(always)]
    pub(crate) fn with_own(mut self, own: &Self, listed: KindSet) -> Self {
        let replaced = own.supplied & listed;
        for (index, kind) in SERVICE_KINDS.into_iter().enumerate() {
            if replaced.contains(kind) {
                self.values[index] = own.values[index];
            }
        }
        self
    }

    #[inline]
    pub(crate) const fn store(&mut self, kind: HiddenKind, value: u64) {
        if let Some(index) = kind.row().service {
            self.values[index] = value;
            self.supplied = self.supplied.with(kind);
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
        let supplied = self.supplied.iter().map(|kind| (kind, self.value(kind)));
        f.debug_map()
            .entries(supplied)
            .entries(self.deferred.iter().map(|k| (k, "deferred")))
            .finish()
    }
}

impl From<&CServices> for Services {
    #[inline]
    fn from(given: &CServices) -> Self {
        let mut services = Self::new();
        for (kind, value) in SERVICE_KINDS.into_iter().zip(spec_launch::c_services(given)) {
            if value != 0 || KindSet::from_bits(given.explicit_nulls).contains(kind) {
                services.store(kind, value);
            }
        }
        services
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

/// Two services for one field, and no kernel metadata to choose between them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SharedField {
    /// The field's name.
    pub field: &'static str,
}

impl fmt::Display for SharedField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} holds one service, but more were given", self.field)
    }
}

impl core::error::Error for SharedField {}
