//! Finding the one kernel, or the one device's code, that a command is about.

use std::collections::BTreeSet;
use std::path::PathBuf;

use amdgpu_abi_loader::{
    CodeObject, Error, File, Image, Kernel, LookupError, Module, ModuleKernel,
};
use amdgpu_abi_loader::{Target, Walk};
use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::input::{self, MAX_SEGMENT};
use crate::names::{self, Form};
use crate::read::{self, Limits};
use crate::status::refused;
use crate::terminal::{Escaped, join};

/// How many alternatives an error lists.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct FileChoice {
    /// A code object, bundle, library, archive or package; - is standard input
    pub file: PathBuf,
    /// The device, such as gfx90a; needed if the file has the kernel for several
    #[arg(long, value_name = "ID", value_parser = crate::args::target)]
    pub target: Option<Target>,
    /// Among different kernels of one name, take that of this code object, as the error numbers them
    #[arg(long, value_name = "N", requires = "kernel")]
    object: Option<usize>,
    #[command(flatten)]
    limits: Limits,
}

#[derive(clap::Args)]
pub struct KernelChoice {
    /// The kernel's name: mangled, or demangled with or without its parameters
    #[arg(long, value_name = "NAME")]
    kernel: String,
    #[command(flatten)]
    pub from: FileChoice,
}

impl KernelChoice {
    /// Calls `then` with the kernel, whose segment is of a size that can be made.
    pub fn with<T>(&self, then: impl FnOnce(&Kernel) -> Result<T>) -> Result<T> {
        self.from.with_kernel(&self.kernel, |kernel| {
            let size = kernel.explicit_end().max(kernel.kernarg_segment_size().into());
            let (file, name) = (self.from.name(), &self.kernel);
            ensure!(size <= MAX_SEGMENT as u64, "{file}: kernel {name:?} has a segment of {size} bytes, past the limit of {MAX_SEGMENT}");
            then(&kernel)
        })
    }
}

fn list(options: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    let more = (options.len() > LISTED).then(|| format!("\n  and {} more", options.len() - LISTED));
    options.take(LISTED).map(|option| format!("\n  {}", Escaped(option))).chain(more).collect()
}

/// The code in `file` for `target`.
pub fn module(file: &File, target: &Target) -> Result<Module> {
    let mut modules =
        Module::for_devices(file, std::slice::from_ref(target), Some(&read::on_every_core))?;
    modules
        .remove(0)
        .map_err(|error| if error.no_match().is_some() { refused(error) } else { error.into() })
}

/// What `work` makes of each code object, and the first entry that is sound but cannot be read.
pub fn every_object<T: Send>(
    file: &File<'static>,
    work: impl Fn(&Image<'static>, &CodeObject) -> T + Sync,
) -> Result<(Vec<T>, Option<Error>), Error> {
    let (mut all, mut unread) = (Vec::new(), None);
    let walk = Walk { threads: Some(&read::on_every_core), ..Walk::default() };
    walk.run(std::slice::from_ref(file), work, |listing| {
        all.extend(listing.objects);
        for error in listing.errors {
            match error.kind() {
                kind if kind.is_nothing() && listing.location.is_in_member() => {}
                kind if kind.is_unsupported() => _ = unread.get_or_insert(error),
                _ => return Err(error),
            }
        }
        Ok(())
    })?;
    Ok((all, unread))
}

impl FileChoice {
    pub fn name(&self) -> String {
        input::name(&self.file)
    }

    pub fn open(&self) -> Result<File<'static>> {
        self.limits.open(&self.file, true)
    }

    pub fn with_kernel<T>(
        &self,
        wanted: &str,
        then: impl FnOnce(ModuleKernel) -> Result<T>,
    ) -> Result<T> {
        let file = self.open()?;
        let has = |module: &Module| module.kernels_named(wanted).next().is_some();
        // Most often the name is exact, and the other devices' code need not be read.
        let exact = self.target.as_ref().map(|target| module(&file, target)).transpose()?;
        let (module, name, built) = match exact {
            Some(module) if has(&module) => (module, wanted.as_bytes().into(), Vec::new()),
            exact => {
                let (name, built) = self.search(&file, wanted)?;
                (exact.map_or_else(|| module(&file, &built[0]), Ok)?, name, built)
            }
        };
        let built = join(built, ", ");
        let found = match self.object {
            Some(index) => module
                .kernels_named(&name)
                .find(|kernel| kernel.object_index() == index)
                .with_context(|| format!("code object {index} has no kernel {wanted:?}")),
            None => module.kernel(&name).map_err(|error| match error {
                LookupError::Ambiguous { .. } => anyhow!("{error}\nchoose one with --object"),
                LookupError::NotFound { .. } => {
                    refused(format!("kernel {wanted:?} was built only for {built}"))
                }
                _ => refused(error),
            }),
        };
        let kernel = found.with_context(|| self.name())?;
        self.target.iter().for_each(|target| read::note_taken(target, [kernel.image().target()]));
        then(kernel)
    }

    /// The mangled name that `wanted` means in the whole file, and the targets that have it.
    fn search(&self, file: &File<'static>, wanted: &str) -> Result<(Vec<u8>, Vec<Target>)> {
        let (kernels, unread) = every_object(file, |image, object| {
            let names = object.kernels().iter().map(|kernel| kernel.name_bytes().to_vec());
            names.map(|name| (name, image.target().clone())).collect::<Vec<_>>()
        })?;
        let unread = unread.map_or(String::new(), |error| format!("\nnot read: {error}"));
        self.named(&kernels.concat(), wanted, &unread).with_context(|| self.name())
    }

    fn named(
        &self,
        all: &[(Vec<u8>, Target)],
        wanted: &str,
        unread: &str,
    ) -> Result<(Vec<u8>, Vec<Target>)> {
        let exact = wanted.strip_suffix(".kd").unwrap_or(wanted).as_bytes();
        let mut found: Vec<_> = all.iter().filter(|kernel| kernel.0 == exact).collect();
        if found.is_empty() {
            let texts: Vec<_> =
                all.iter().map(|kernel| String::from_utf8_lossy(&kernel.0)).collect();
            let demangled = |form| names::demangle_all(texts.iter().map(|text| &**text), form);
            let mut bare = demangled(Form::Bare)?;
            let names = if wanted.contains('(') { &demangled(Form::Full)? } else { &bare };
            found = (all.iter().zip(names).zip(&bare))
                .filter(|((_, name), bare)| ***name == *wanted || ***bare == *wanted)
                .map(|found| found.0.0)
                .collect();
            if found.is_empty() {
                if bare.iter().any(|name| name.contains(wanted)) {
                    bare.retain(|name| name.contains(wanted));
                }
                let names = if bare.is_empty() {
                    " none".into()
                } else {
                    list(BTreeSet::from_iter(bare).iter())
                };
                bail!("no kernel {wanted:?}; it has{names}{unread}");
            }
        }
        let names: BTreeSet<_> =
            found.iter().map(|kernel| String::from_utf8_lossy(&kernel.0)).collect();
        let targets: BTreeSet<_> = found.iter().map(|kernel| &kernel.1).collect();
        ensure!(
            self.target.is_some() || targets.len() == 1,
            "{wanted:?} is ambiguous; choose one with --target:{}",
            list(targets.iter())
        );
        ensure!(
            names.len() == 1,
            "{wanted:?} is ambiguous; choose one by name:{}",
            list(names.iter())
        );
        Ok((found[0].0.clone(), targets.into_iter().cloned().collect()))
    }
}
