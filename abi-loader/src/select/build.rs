//! What the choice needs to know of an entry, once its bytes are gone.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::place::Place;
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
    /// The names of its symbols, if it has no ordinary kernel. Its builds are then matched by
    /// these.
    pub variables: Vec<Identity>,
    /// Set if a file beside it may be its counterpart for another target.
    pub place: Option<Place>,
}

/// What is the same in every build of a kernel: its name and its explicit arguments.
#[derive(PartialEq, Eq)]
pub struct Identity {
    /// A hash of the name and the arguments. It is kept because names run to hundreds of bytes, and
    /// the choice for each device looks every one up.
    hash: u64,
    pub name: Box<[u8]>,
}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.hash.hash(hasher);
    }
}

impl Identity {
    fn of(kernel: &Kernel) -> Self {
        let mut hasher = DefaultHasher::new();
        kernel.explicit_layout().for_each(|arg| (arg.offset, arg.size).hash(&mut hasher));
        Self::named(kernel.name_bytes(), hasher)
    }

    fn named(name: &[u8], mut hasher: DefaultHasher) -> Self {
        name.hash(&mut hasher);
        Self { hash: hasher.finish(), name: name.into() }
    }
}

impl Build {
    /// An entry that [is unsupported](crate::ErrorKind::is_unsupported), such as bitcode.
    pub fn unread(error: Error, unit: Option<Unit>) -> Self {
        let (location, (kernels, variables)) = (error.location().clone(), Default::default());
        Self { location, unit, code: Err(error), kernels, variables, place: None }
    }

    /// A code object whose kernels have not been read.
    pub fn unparsed(image: &Image) -> Self {
        let (location, unit) = (image.location().clone(), image.unit().cloned());
        let code = Ok((image.target().clone(), image.version().number()));
        let (kernels, variables) = Default::default();
        Self { location, unit, code, kernels, variables, place: None }.placed()
    }

    fn placed(self) -> Self {
        let place =
            |target: &Target| Place::of(&self.location, target.processor(), self.kernel_names());
        Self { place: self.target().and_then(place), ..self }
    }

    /// Whether the choice needs its kernels' names, and not only its target.
    pub fn needs_kernels(&self) -> bool {
        !self.is_bundled() || self.place.is_some()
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
            variables.extend(names.map(|name| Identity::named(name, DefaultHasher::new())));
        }
        let kernels = object.kernels().iter().map(Identity::of).collect();
        Self { kernels, variables, ..Self::unparsed(image) }.placed()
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
