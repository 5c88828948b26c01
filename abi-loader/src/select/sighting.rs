//! What the choice needs to know of a code object, once its bytes are gone.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::object::symbols::is_undefined;
use crate::{CodeObject, Error, Image, Kernel, KernelKind, Location, Target};

/// One entry of a file, for [`Choice::new`](crate::Choice::new).
#[derive(Debug, Clone)]
pub struct Sighting {
    pub(super) location: Location,
    /// Its target and version, or why it is sound and still cannot be loaded.
    pub(super) build: Result<(Target, u32), Error>,
    pub(super) kernels: Vec<Identity>,
    /// What stands for a code object with no kernel that a program launches.
    pub(super) variables: Vec<Identity>,
}

/// What is the same in every build of a kernel: its name and its explicit arguments.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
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

impl Sighting {
    /// An entry that [is unsupported](crate::ErrorKind::is_unsupported), such as bitcode.
    pub fn unread(error: &Error) -> Self {
        let (kernels, variables) = Default::default();
        Self { location: error.location().clone(), build: Err(error.clone()), kernels, variables }
    }

    pub(crate) fn unparsed(image: &Image) -> Self {
        let (build, (kernels, variables)) =
            (Ok((image.target().clone(), image.version().number())), Default::default());
        Self { location: image.location().clone(), build, kernels, variables }
    }

    /// A code object with its kernels.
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

    /// Where it is in its file.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// What it was built for, if it is a code object.
    pub fn target(&self) -> Option<&Target> {
        self.build.as_ref().ok().map(|build| &build.0)
    }

    pub(crate) fn kernel_names(&self) -> impl Iterator<Item = &[u8]> {
        self.kernels.iter().map(|kernel| &*kernel.name)
    }
}
