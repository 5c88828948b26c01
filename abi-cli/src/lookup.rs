//! Finding the one kernel, or the one device's code, that a command is about.

use std::collections::BTreeSet;
use std::path::PathBuf;

use amdgpu_abi_loader::{Kernel, LookupError, Module, ModuleKernel, OpenError, Part, Target};
use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::input::{self, MAX_SEGMENT};
use crate::names::{self, Form};
use crate::read::{self, Limits};
use crate::refused;
use crate::terminal::Escaped;

/// How many alternatives an error lists.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct FileChoice {
    /// A code object, bundle, library, archive or wheel; - is standard input
    pub file: PathBuf,
    /// The device, such as gfx90a; needed if the file has the kernel for several
    #[arg(long, value_name = "ID")]
    pub target: Option<Target>,
    /// Among different kernels of one name, take that of this code object, as the error numbers them
    #[arg(long, value_name = "N")]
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

impl FileChoice {
    pub fn name(&self) -> String {
        input::name(&self.file)
    }

    pub fn open(&self) -> Result<Part<'static>> {
        self.limits.open(&self.file, true).with_context(|| self.name())
    }

    /// The code for the first device that `target` could mean and that is `enough`, or else for the first
    /// that has any.
    pub fn module(
        &self,
        file: &Part,
        target: &Target,
        enough: impl Fn(&Module) -> bool,
    ) -> Result<Module> {
        let mut first = None;
        for device in target.completions() {
            match Module::new(file, &device) {
                Ok(module) if enough(&module) => return Ok(module),
                Ok(module) => _ = first.get_or_insert(module),
                Err(error) if error.no_match().is_none() => {
                    return Err(anyhow!(error).context(self.name()));
                }
                Err(_) => {}
            }
        }
        let explain = |error: OpenError| refused(error).context(self.name());
        first.map_or_else(|| Module::new(file, target).map_err(explain), Ok)
    }

    pub fn with_kernel<T>(
        &self,
        wanted: &str,
        then: impl FnOnce(ModuleKernel) -> Result<T>,
    ) -> Result<T> {
        let file = self.open()?;
        let has = |module: &Module, name: &[u8]| module.kernels_named(name).next().is_some();
        let load =
            |target: &Target, name: &[u8]| self.module(&file, target, |module| has(module, name));
        // Most often the name is exact, and the other devices' code need not be read.
        let exact =
            self.target.as_ref().map(|target| load(target, wanted.as_bytes())).transpose()?;
        let (module, name, built) = match exact.filter(|module| has(module, wanted.as_bytes())) {
            Some(module) => (module, wanted.as_bytes().into(), String::new()),
            None => {
                let (name, targets) = self.search(&file, wanted).with_context(|| self.name())?;
                let module = load(self.target.as_ref().unwrap_or(&targets[0]), &name)?;
                (module, name, targets.iter().map(Target::to_string).collect::<Vec<_>>().join(", "))
            }
        };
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
    fn search(&self, file: &Part, wanted: &str) -> Result<(Vec<u8>, Vec<Target>)> {
        let mut all = Vec::new();
        let mut unread = Ok(None);
        file.walk(|image| {
            let parsed = image.and_then(|image| {
                all.extend(
                    image
                        .parse()?
                        .kernels()
                        .iter()
                        .map(|kernel| (kernel.name_bytes().to_vec(), image.target().clone())),
                );
                Ok(())
            });
            match (parsed, &mut unread) {
                (Err(error), Ok(first)) if error.kind().is_unsupported() => {
                    _ = first.get_or_insert(error)
                }
                (Err(error), Ok(_)) => unread = Err(error),
                _ => {}
            }
        });
        let unread = unread?.map_or(String::new(), |error| format!("\nnot read: {error}"));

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
