//! What the choice needs to know of an entry, once its bytes are gone.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::error::Error;
use crate::image::Image;
use crate::location::{Location, Unit, UnitKind};
use crate::object::code_object::CodeObject;
use crate::object::kernel::{Kernel, KernelKind};
use crate::object::symbols::is_undefined;
use crate::target::Target;

/// A translation unit as it was built for one target.
pub struct Build {
    pub location: Location,
    pub unit: Option<Unit>,
    /// Its target and version, or why it is sound and still cannot be loaded.
    pub code: Result<(Target, u32), Error>,
    pub kernels: Vec<Identity>,
    /// What stands for a code object with no kernel that a program launches.
    pub variables: Vec<Identity>,
}

/// What is the same in every build of a kernel: its name and its explicit arguments.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    pub name: Box<[u8]>,
    arguments: u64,
}

impl Identity {
    fn of(kernel: &Kernel) -> Self {
        let mut hasher = DefaultHasher::new();
        kernel.explicit_layout().for_each(|arg| (arg.offset, arg.size).hash(&mut hasher));
        Self { name: kernel.name_bytes().into(), arguments: hasher.finish() }
    }
}

impl Build {
    /// An entry that [is unsupported](crate::ErrorKind::is_unsupported), such as bitcode.
    pub fn unread(error: Error, unit: Option<Unit>) -> Self {
        let (location, (kernels, variables)) = (error.location().clone(), Default::default());
        Self { location, unit, code: Err(error), kernels, variables }
    }

    /// A code object whose kernels have not been read.
    pub fn unparsed(image: &Image) -> Self {
        let (location, unit) = (image.location().clone(), image.unit().cloned());
        let code = Ok((image.target().clone(), image.version().number()));
        Self { location, unit, code, kernels: Vec::new(), variables: Vec::new() }
    }

    pub fn new(image: &Image, object: &CodeObject) -> Self {
        let mut variables = Vec::new();
        if object.kernels().iter().all(|kernel| kernel.kind() != KernelKind::Normal) {
            let defined =
                object.tables.symbols().and_then(|all| all.named(|symbol| !is_undefined(symbol)));
            // Clang names this one after its command line, so it can differ between builds.
            let names =
                defined.into_iter().flatten().filter(|(_, name)| !name.starts_with(b"__hip_cuid"));
            let names = names.map(|(_, name)| name).chain([&b""[..]]);
            variables.extend(names.map(|name| Identity { name: name.into(), arguments: 0 }));
        }
        let kernels = object.kernels().iter().map(Identity::of).collect();
        Self { kernels, variables, ..Self::unparsed(image) }
    }

    /// Whether a bundle says which unit it is. For any other, only its kernels can tell.
    pub fn is_bundled(&self) -> bool {
        self.unit.as_ref().is_some_and(|unit| unit.kind == UnitKind::Bundle)
    }

    /// What it was built for, if it is a code object.
    pub fn target(&self) -> Option<&Target> {
        self.code.as_ref().ok().map(|code| &code.0)
    }

    pub fn kernel_names(&self) -> impl Iterator<Item = &[u8]> {
        self.kernels.iter().map(|kernel| &*kernel.name)
    }
}
