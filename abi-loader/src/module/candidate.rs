//! Whether two kernels of one name are one kernel.

use std::fmt;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;

use crate::image::Image;
use crate::location::Location;
use crate::object::kernel::Kernel;
use crate::object::linkage;
use crate::target::Target;

/// One of several different kernels of one name.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Candidate {
    /// Which of the module's [`objects`](crate::Module::objects) has it.
    pub object_index: usize,
    /// Where that is in the file.
    pub location: Location,
    /// What that was built for.
    pub target: Target,
    /// The size of each of its explicit arguments.
    pub argument_sizes: Vec<u32>,
}

impl Candidate {
    pub(super) fn new(object_index: usize, image: &Image, kernel: &Kernel) -> Self {
        Self {
            object_index,
            location: image.location().clone(),
            target: image.target().clone(),
            argument_sizes: kernel.explicit_layout().map(|arg| arg.size).collect(),
        }
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object_index, location, target, argument_sizes } = self;
        let sizes = &argument_sizes[..argument_sizes.len().min(32)];
        write!(f, "object {object_index} ({target}, arguments of {sizes:?} bytes): {location}")
    }
}

/// Whether there is evidence that two kernels of one name are the same. `are_copies` tells whether
/// their images have the same bytes.
pub fn are_alike(
    (first, a): (&Image, &Kernel),
    (second, b): (&Image, &Kernel),
    are_copies: impl FnOnce() -> bool,
) -> bool {
    if std::ptr::addr_eq(a, b) {
        return true;
    }
    // C++ allows such a name one definition, and the host's linker keeps only one of its copies.
    // Two libraries may each have their own.
    let has_one_definition =
        || first.location().file() == second.location().file() && linkage::is_external(a.name);
    if (first.target(), first.version()) != (second.target(), second.version()) {
        // Builds for two targets differ in all else.
        let unit = |image: &Image| image.unit().map(|unit| unit.id);
        let may_be_one_unit = unit(first) == unit(second)
            && (unit(first).is_some() || first.target() != second.target());
        return a.explicit_layout().eq(b.explicit_layout())
            && (may_be_one_unit || has_one_definition());
    }
    a.info() == b.info()
        && a.args().map(|arg| arg.layout()).eq(b.args().map(|arg| arg.layout()))
        && (has_one_definition()
            || self_contained(a).is_some_and(|code| Some(code) == self_contained(b))
            || (a.position == b.position && are_copies()))
}

/// A kernel's code and descriptor, if they are all there is to it. Code that takes its own address can
/// reach anything in its code object, such as a table of constants.
fn self_contained<'a>(kernel: &Kernel<'a>) -> Option<(&'a [u8], KernelDescriptor)> {
    // `s_getpc_b64` with any destination, in the three encodings of AMD's instruction set manuals.
    let takes_address = |word: &[u8]| matches!(word, [0, 0x1c | 0x1f | 0x47, 0x80..=0xff, 0xbe]);
    let (code, mut fields) = (kernel.code()?, kernel.descriptor().ok()?.fields);
    fields.kernel_code_entry_byte_offset = 0;
    (!code.is_empty() && !code.chunks(4).any(takes_address)).then_some((code, fields))
}
