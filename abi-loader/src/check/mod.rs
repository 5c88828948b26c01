//! What will not load or cannot be launched right, and what works but is odd.

mod arguments;
mod descriptor;
mod flaw;
mod kernel;
mod loading;
mod object;

pub use flaw::{Finding, Flaw};

use crate::image::Image;
use crate::object::code_object::CodeObject;
use crate::object::kernel::Kernel;

impl<'a> CodeObject<'a> {
    /// Its own flaws, and then those of each kernel.
    pub fn check(&self) -> Vec<Finding<'a>> {
        let mut findings: Vec<_> =
            object::flaws(self).into_iter().map(|flaw| Finding { kernel: "", flaw }).collect();
        let is_same = |a: &Kernel, b: &Kernel| {
            (a.args.list, a.kernarg_segment_size()) == (b.args.list, b.kernarg_segment_size())
        };
        for kernels in self.kernels().chunk_by(is_same) {
            let of_arguments = arguments::flaws(&kernels[0]);
            for kernel in kernels {
                let flaws = kernel::flaws(kernel).into_iter().chain(of_arguments.iter().cloned());
                findings.extend(flaws.map(|flaw| Finding { kernel: kernel.name(), flaw }));
            }
        }
        findings
    }
}

impl Image<'_> {
    /// As [`CodeObject::check`] of `object`, which this image parses to. It also holds the label that
    /// its container gives it against its ELF header.
    pub fn check<'o>(&self, object: &CodeObject<'o>) -> Vec<Finding<'o>> {
        let mut findings = object.check();
        findings.splice(..0, object::label(self).map(|flaw| Finding { kernel: "", flaw }));
        findings
    }
}

impl Kernel<'_> {
    /// Its flaws: the first of each sort.
    pub fn check(&self) -> Vec<Flaw> {
        [kernel::flaws(self), arguments::flaws(self)].concat()
    }
}
