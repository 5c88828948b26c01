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
        && (is_one_definition || is_same_code(a, b))
}

/// Code that takes its own address can reach anything in its code object, such as a table of constants.
fn is_same_code(a: ModuleKernel, b: ModuleKernel) -> bool {
    // `s_getpc_b64` with any destination, in the three encodings of AMD's instruction set manuals.
    let takes_address = |word: &[u8]| matches!(word, [0, 0x1c | 0x1f | 0x47, 0x80..=0xff, 0xbe]);
    let is_alone = !a.code().unwrap_or_default().chunks(4).any(takes_address);
    a.code() == b.code() && (is_alone || a.image().bytes() == b.image().bytes())
}

/// Whether the name is a C++ one of which no part is private to its translation unit. The Itanium ABI
/// leaves those to compilers. Clang writes an `L` before a name that is `static`, `_GLOBAL__N` for an
/// unnamed namespace, and `$_` for an unnamed type.
fn has_external_linkage(name: &[u8]) -> bool {
    let has = |part: &[u8]| memchr::memmem::find(name, part).is_some();
    let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_static = |at: usize| {
        let (length, rest) = name[at + 1..].split_at(digits(&name[at + 1..]).min(5));
        let Some(after) =
            std::str::from_utf8(length).ok().and_then(|length| rest.get(length.parse().ok()?..))
        else {
            return false;
        };
        // An enumerator is an `L` and a name too, and then its value and an `E`.
        let value = after.strip_prefix(b"n").unwrap_or(after);
        !(digits(value) > 0 && value.get(digits(value)) == Some(&b'E'))
    };
    name.starts_with(b"_Z")
        && !has(b"_GLOBAL__N")
        && !has(b"$_")
        && !memchr::memchr_iter(b'L', name).any(is_static)
}

#[cfg(test)]
mod tests {
    use super::has_external_linkage;

    #[test]
    fn static_and_unnamed_kernels_have_no_external_linkage() {
        for name in ["_Z4initPi", "_Z1kIL4Mode2EEvPi", "_ZN4demo5stageIfLi4EEEvPT_i"] {
            assert!(has_external_linkage(name.as_bytes()), "{name}");
        }
        for name in [
            "init",
            "_ZL4initPi",
            "_ZN4demoL4initEPi",
            "_ZN12_GLOBAL__N_14initEPi",
            "_Z1kIZL1fvEUlvE_EvT_",
            "_Z4eachIZN2nsL3runEvEUlvE_EvT_Pi",
            "_Z1kI3$_0EvT_",
        ] {
            assert!(!has_external_linkage(name.as_bytes()), "{name}");
        }
    }
}
