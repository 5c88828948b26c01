//! What a runtime keeps of a file: the code for one device.

mod candidate;
mod error;
mod index;
mod read;
mod variables;

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::path::Path;
use std::sync::OnceLock;

use amdgpu_abi::KindSet;
pub use candidate::Candidate;
pub use error::LookupError;
use index::Index;

use crate::error::Error;
use crate::file::File;
use crate::image::{Image, ParsedImage};
use crate::object::kernel::{Kernel, KernelKind};
use crate::options::Options;
use crate::select::{Choice, Coverage, Request};
use crate::target::Target;
use crate::tree::Threads;

/// The code in a file for one device. It owns what it read, and threads can share it.
///
/// ```
/// use amdgpu_abi::Services;
/// use amdgpu_abi_loader::Module;
///
/// let module = Module::open("tests/fixtures/library.so", &"gfx90a:sramecc+:xnack-".parse()?)?;
/// let kernel = module.kernel("saxpy")?;
/// assert!(kernel.image().bytes().starts_with(b"\x7fELF")); // what HSA loads
/// assert_eq!(kernel.plan(&Services::new())?.kernarg_size(), 280);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Module {
    objects: Vec<ParsedImage>,
    unread: Vec<Error>,
    coverage: Coverage,
    /// The targets that have each kernel of a missing unit, or of another target's set.
    elsewhere: HashMap<Box<[u8]>, Vec<Target>>,
    index: Index,
    /// The init and fini kernels, each with its object and its index there.
    special: OnceLock<Vec<(KernelKind, usize, usize)>>,
}

impl Module {
    /// Reads the code for `device` from the file at `path`, with the default [`Options`].
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn open(path: impl AsRef<Path>, device: &Target) -> Result<Self, Error> {
        Self::new(&Options::new().open(path)?, device)
    }

    /// Copies the code for `device` from a file that is in memory.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn from_bytes(bytes: &[u8], device: &Target) -> Result<Self, Error> {
        Self::new(&Options::new().borrow(bytes), device)
    }

    /// Keeps a file that is in memory, and copies none of it. `bytes` may be an `Arc<[u8]>`, a `Vec<u8>`,
    /// a `&'static [u8]` or your own mapping.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn from_shared(
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        device: &Target,
    ) -> Result<Self, Error> {
        Self::new(&Options::new().share(bytes), device)
    }

    /// Reads the code for `device` from `file`. As under HIP, a file opens even if some of its
    /// translation units have no code for the device; [`coverage`](Self::coverage) reports those.
    ///
    /// # Errors
    ///
    /// The file cannot be read or is past a limit, what the device needs of it is damaged, or it has
    /// nothing that runs on `device`.
    pub fn new(file: &File, device: &Target) -> Result<Self, Error> {
        Self::for_devices(file, std::slice::from_ref(device), None)?.remove(0)
    }

    /// Reads `file` once, and makes a module for each of `devices`. With `threads`, compressed bundles are
    /// expanded and hashed side by side.
    ///
    /// # Errors
    ///
    /// The file cannot be read. A device that it has no code for gets an error of its own.
    pub fn for_devices(
        file: &File,
        devices: &[Target],
        threads: Option<Threads>,
    ) -> Result<Vec<Result<Self, Error>>, Error> {
        let request = Request::new(devices, file.options);
        let (entries, location) = (read::entries(file, &request, threads)?, file.location());
        let module = |index| Self::of(&entries, request.choose(index, &entries.builds, &location)?);
        Ok((0..devices.len()).map(module).collect())
    }

    fn of(entries: &read::Entries, choice: Choice) -> Result<Self, Error> {
        let Choice { chosen, coverage, of_other_sets } = choice;
        let read::Entries { builds, images } = entries;
        let images = chosen.into_iter().filter_map(|at| images[at].as_ref());
        let objects = images.map(|image| ParsedImage::new(image.owned_for(&coverage.device)?));
        let objects = objects.collect::<Result<_, _>>()?;
        let mut elsewhere = HashMap::<_, Vec<_>>::new();
        let missing = coverage.missing.iter().flat_map(|unit| &unit.builds);
        for build in missing.chain(&of_other_sets).map(|&at| &builds[at]) {
            for name in build.kernel_names() {
                elsewhere.entry(name.into()).or_default().extend(build.target().cloned());
            }
        }
        let unread = builds.iter().filter_map(|build| build.code.clone().err()).collect();
        let (index, special) = Default::default();
        Ok(Self { objects, unread, coverage, elsewhere, index, special })
    }

    /// The code objects to load, in the order of the file. There is at least one.
    pub fn objects(&self) -> &[ParsedImage] {
        &self.objects
    }

    /// Which of the file's translation units have no code for the device.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The file's entries that are sound and cannot be loaded, such as bitcode.
    pub fn unread(&self) -> &[Error] {
        &self.unread
    }

    /// The services that any of its kernels cannot run without.
    pub fn needs(&self) -> KindSet {
        self.objects.iter().fold(KindSet::EMPTY, |needs, parsed| needs | parsed.object().needs())
    }

    /// Every kernel of every code object, in the order of the file.
    pub fn kernels(&self) -> impl Iterator<Item = ModuleKernel<'_>> + Clone {
        self.objects.iter().enumerate().flat_map(|(index, parsed)| {
            parsed.object().kernels().iter().map(move |kernel| ModuleKernel {
                kernel,
                parsed,
                index,
            })
        })
    }

    /// The kernels that a loader must launch, each with one work-item, after it loads the code objects.
    pub fn init_kernels(&self) -> impl Iterator<Item = ModuleKernel<'_>> + Clone {
        self.of_kind(KernelKind::Init)
    }

    /// The kernels that a loader must launch, each with one work-item, before it unloads them.
    pub fn fini_kernels(&self) -> impl Iterator<Item = ModuleKernel<'_>> + Clone {
        self.of_kind(KernelKind::Fini)
    }

    fn of_kind(&self, kind: KernelKind) -> impl Iterator<Item = ModuleKernel<'_>> + Clone {
        let special = self.special.get_or_init(|| {
            let places = index::places(&self.objects);
            let all = places.map(|(object, at)| (self.kernel_at(object, at).kind(), object, at));
            all.filter(|found| found.0 != KernelKind::Normal).collect()
        });
        special
            .iter()
            .filter(move |found| found.0 == kind)
            .map(|&(_, object, at)| self.kernel_at(object, at))
    }

    fn kernel_at(&self, index: usize, kernel: usize) -> ModuleKernel<'_> {
        let parsed = &self.objects[index];
        ModuleKernel { kernel: &parsed.object().kernels()[kernel], parsed, index }
    }

    /// A mangled name that has this identifier, which the Itanium C++ ABI writes after its length.
    fn mangled(&self, identifier: &[u8]) -> Option<String> {
        let wanted = [identifier.len().to_string().as_bytes(), identifier].concat();
        let finder = memchr::memmem::Finder::new(&wanted);
        // A runtime may ask for many absent kernels, so each miss searches only this many.
        let mut names = self.kernels().take(512).map(|kernel| kernel.kernel.name);
        let found = names.find(|name| name.starts_with(b"_Z") && finder.find(name).is_some());
        found.map(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// The kernel with this mangled name, or else with this symbol for its descriptor.
    ///
    /// # Errors
    ///
    /// There is none, there is one only for other targets, or several translation units have different
    /// kernels of this name. Choose among those with [`kernels_named`](Self::kernels_named).
    pub fn kernel(&self, name: impl AsRef<[u8]>) -> Result<ModuleKernel<'_>, LookupError> {
        let name = name.as_ref();
        let shown = || String::from_utf8_lossy(name).into_owned();
        let found = self.kernels_named(name);
        let rank =
            |kernel: &ModuleKernel| kernel.image().target().specificity(&self.coverage.device);
        let Some(best) =
            found.clone().reduce(|best, next| if rank(&next) > rank(&best) { next } else { best })
        else {
            let bare = name.strip_suffix(b".kd").unwrap_or(name);
            let Some(mut targets) = self.elsewhere.get(name).or(self.elsewhere.get(bare)).cloned()
            else {
                let is_unknown = |unit: &crate::MissingUnit| unit.builds.is_empty();
                let is_whole =
                    self.unread.is_empty() && !self.coverage.missing.iter().any(is_unknown);
                return Err(LookupError::NotFound {
                    name: shown(),
                    is_whole,
                    mangled: self.mangled(name),
                });
            };
            targets.sort();
            targets.dedup();
            return Err(LookupError::OtherTargets {
                name: shown(),
                device: self.coverage.device.clone(),
                targets,
            });
        };
        let is_alike = |other: ModuleKernel| {
            let are_copies = || self.index.are_copies(&self.objects, best.index, other.index);
            candidate::are_alike((best.image(), &best), (other.image(), &other), are_copies)
        };
        if found.clone().all(is_alike) {
            return Ok(best);
        }
        let choices = found.map(|it| Candidate::new(it.index, it.image(), &it)).collect();
        Err(LookupError::Ambiguous { name: shown(), choices })
    }

    /// Each kernel with this mangled name, or else with this symbol, in the order of the file.
    pub fn kernels_named(
        &self,
        name: impl AsRef<[u8]>,
    ) -> impl Iterator<Item = ModuleKernel<'_>> + Clone {
        let places = self.index.kernels(&self.objects, name.as_ref());
        places.map(|(object, at)| self.kernel_at(object, at))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module")
            .field("objects", &self.objects)
            .field("coverage", &self.coverage)
            .finish_non_exhaustive()
    }
}

/// A [`Kernel`] of a module, which also knows its code object.
#[derive(Debug, Clone, Copy)]
pub struct ModuleKernel<'m> {
    kernel: &'m Kernel<'m>,
    parsed: &'m ParsedImage,
    index: usize,
}

impl<'m> ModuleKernel<'m> {
    /// The kernel, for as long as the module lasts.
    pub fn kernel(self) -> &'m Kernel<'m> {
        self.kernel
    }

    /// The code object to load for it.
    pub fn image(self) -> &'m Image<'static> {
        self.parsed.image()
    }

    /// Which of the module's [`objects`](Module::objects) that is.
    pub fn object_index(self) -> usize {
        self.index
    }
}

impl<'m> Deref for ModuleKernel<'m> {
    type Target = Kernel<'m>;

    #[inline]
    fn deref(&self) -> &Kernel<'m> {
        self.kernel
    }
}
