//! Finding the one kernel that a command is about.

use std::collections::BTreeSet;
use std::path::PathBuf;

use amdgpu_abi_loader::{Binary, Kernel, Target};
use anyhow::{Context, Result, bail, ensure};

use crate::input::{self, MAX_SEGMENT};
use crate::names::{self, Form};
use crate::refused;

/// How many alternatives an error lists.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct KernelChoice {
    /// A code object, bundle, library or archive
    pub file: PathBuf,
    /// The kernel's name: mangled, or demangled with or without its parameters
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// The device, such as gfx90a:xnack-; needed if the file has the kernel for several
    #[arg(long, value_name = "ID")]
    target: Option<Target>,
}

impl KernelChoice {
    /// Calls `then` with the kernel.
    pub fn with<T>(&self, then: impl FnOnce(&Kernel) -> Result<T>) -> Result<T> {
        let file = || input::name(&self.file);
        let bytes = input::map(&self.file)?;
        let binary = Binary::parse(&bytes).with_context(file)?;
        let images = match &self.target {
            Some(target) => binary.select(target).map_err(refused).with_context(file)?,
            None => binary.images().iter().collect(),
        };
        let mut errors = binary.errors().to_vec();
        let objects: Vec<_> = images
            .iter()
            .filter_map(|image| image.parse().map_err(|e| errors.push(e)).ok())
            .collect();

        let wanted = self.kernel.as_str();
        let mut found: Vec<_> =
            objects.iter().filter_map(|o| Some((o, o.kernel(wanted)?))).collect();
        if found.is_empty() {
            let all = objects.iter().flat_map(|o| o.kernels().iter().map(move |k| (o, k)));
            let mangled = || all.clone().map(|(_, kernel)| kernel.name());
            let forms = names::demangle_all(mangled(), Form::Bare)
                .into_iter()
                .zip(names::demangle_all(mangled(), Form::Full));
            let named = all.zip(forms).filter(|(_, (bare, full))| bare == wanted || full == wanted);
            found = named.map(|(kernel, _)| kernel).collect();
        }
        let Some(&(object, kernel)) = found.first() else {
            let unread = errors.first().map_or(String::new(), |e| format!("\n  not read: {e}"));
            bail!("{}: no kernel {wanted:?}; `inspect --kernel '*'` lists them{unread}", file());
        };

        let choose = |what: &str, options: BTreeSet<String>| {
            let count = options.len();
            let list: String = options.iter().take(LISTED).map(|o| format!("\n  {o}")).collect();
            ensure!(
                count == 1,
                "{}: {wanted:?} is ambiguous; choose one of {count} {what}:{list}",
                file()
            );
            Ok(())
        };
        let targets = found.iter().map(|(object, _)| object.target().to_string());
        if self.target.is_none() {
            choose("with --target", targets.collect())?;
        }
        choose(
            "by name",
            found.iter().map(|(_, k)| k.name().escape_debug().to_string()).collect(),
        )?;
        let same = |other: &Kernel| {
            let mut pairs = other.args().zip(kernel.args());
            (other.info(), other.args().len()) == (kernel.info(), kernel.args().len())
                && pairs.all(|(a, b)| a.layout() == b.layout())
        };
        ensure!(
            found.iter().all(|(other, kernel)| other.target() != object.target() || same(kernel)),
            "{}: several code objects have a kernel {wanted:?}, and they differ",
            file()
        );

        let ends =
            kernel.args().filter(|arg| arg.kind().is_explicit()).map(|arg| arg.layout().end());
        let size = ends.fold(kernel.kernarg_segment_size().into(), u64::max);
        ensure!(
            size <= MAX_SEGMENT as u64,
            "{}: kernel {wanted:?} has a segment of {size} bytes, past the limit of {MAX_SEGMENT}",
            file()
        );
        then(kernel)
    }
}
