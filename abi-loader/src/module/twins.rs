//! Whether two kernels of one name are one kernel.

use std::fmt;

use super::ModuleKernel;
use crate::{Location, Target};

/// One of several different kernels of one name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Twin {
    /// Which of the module's [`objects`](crate::Module::objects) has it.
    pub object_index: usize,
    /// Where that is in the file.
    pub location: Location,
    /// What that was built for.
    pub target: Target,
    /// The size of each of its explicit arguments.
    pub argument_sizes: Vec<u32>,
}

impl Twin {
    pub(super) fn of(kernel: ModuleKernel) -> Self {
        Self {
            object_index: kernel.index,
            location: kernel.image().location().clone(),
            target: kernel.image().target().clone(),
            argument_sizes: kernel.explicit_layout().map(|arg| arg.size).collect(),
        }
    }
}

impl fmt::Display for Twin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object_index, location, target, argument_sizes } = self;
        let sizes = &argument_sizes[..argument_sizes.len().min(32)];
        write!(f, "object {object_index} ({target}, arguments of {sizes:?} bytes): {location}")
    }
}

pub fn are_alike(a: ModuleKernel, b: ModuleKernel) -> bool {
    if std::ptr::eq(a.kernel, b.kernel) {
        return true;
    }
    let (first, second) = (a.image(), b.image());
    let is_one_definition = has_external_linkage(a.name_bytes());
    if (first.target(), first.version()) != (second.target(), second.version()) {
        // Builds for two targets differ in all else. Two bundles are two units, which only C++'s rule
        // of one definition can tie together.
        let unit = |location: &Location| location.unit().map(Location::id);
        let may_be_one_unit = unit(first.location()) == unit(second.location());
        return a.explicit_layout().eq(b.explicit_layout())
            && (is_one_definition || may_be_one_unit);
    }
    // Copies of one template differ in their code, wherever it refers to anything else in its unit.
    a.info() == b.info()
        && a.args().map(|arg| arg.layout()).eq(b.args().map(|arg| arg.layout()))
        && (is_one_definition || a.code() == b.code())
}

/// Whether the name is a C++ one that is neither `static` nor in an unnamed namespace. The Itanium ABI
/// leaves those to compilers, and clang writes an `L` before the first and `_GLOBAL__N` for the second.
fn has_external_linkage(name: &[u8]) -> bool {
    let has = |part: &[u8]| memchr::memmem::find(name, part).is_some();
    let Some(mut rest) = name.strip_prefix(b"_Z") else { return false };
    rest = rest.strip_prefix(b"N").unwrap_or(rest);
    // Each namespace is a length and that many characters.
    while let digits @ 1..6 = rest.iter().take_while(|byte| byte.is_ascii_digit()).count() {
        let length =
            rest[..digits].iter().fold(0, |length, digit| 10 * length + usize::from(digit - b'0'));
        rest = rest.get(digits + length..).unwrap_or_default();
    }
    !rest.starts_with(b"L") && !has(b"_GLOBAL__N") && !has(b"ZL")
}

#[cfg(test)]
mod tests {
    use super::has_external_linkage;

    #[test]
    fn static_and_unnamed_kernels_have_no_external_linkage() {
        for name in ["_Z4initPi", "_ZN4demo5stageIfLi4EEEvPT_i"] {
            assert!(has_external_linkage(name.as_bytes()), "{name}");
        }
        for name in [
            "init",
            "_ZL4initPi",
            "_ZN4demoL4initEPi",
            "_ZN12_GLOBAL__N_14initEPi",
            "_Z1kIZL1fvEUlvE_EvT_",
        ] {
            assert!(!has_external_linkage(name.as_bytes()), "{name}");
        }
    }
}
