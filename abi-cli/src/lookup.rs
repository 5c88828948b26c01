//! Finding the one kernel that a command is about.

use std::collections::BTreeSet;
use std::path::PathBuf;

use amdgpu_abi_loader::{Binary, Kernel, Target};
use anyhow::{Context, Result, bail, ensure};

use crate::input::{self, MAX_SEGMENT};
use crate::names::{self, Form};
use crate::refused;
use crate::terminal::Escaped;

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
        let binary = match &self.target {
            Some(target) => Binary::parse_for(&bytes, target).map_err(|no_match| {
                no_match
                    .only_error()
                    .map_or_else(|| refused(&no_match), |error| error.clone().into())
            }),
            None => Binary::parse(&bytes).map_err(Into::into),
        };
        let binary = binary.with_context(file)?;
        let mut errors = binary.errors().to_vec();
        let objects: Vec<_> = binary
            .images()
            .iter()
            .filter_map(|image| image.parse().map_err(|e| errors.push(e)).ok())
            .collect();

        let wanted = self.kernel.strip_suffix(".kd").unwrap_or(&self.kernel);
        let mut found: Vec<_> =
            objects.iter().filter_map(|o| Some((o, o.kernel(wanted)?))).collect();
        let mut bare_names = Vec::new();
        if found.is_empty() {
            let all = objects.iter().flat_map(|o| o.kernels().iter().map(move |k| (o, k)));
            let [bare, full] = [Form::Bare, Form::Full].map(|form| {
                names::demangle_all(all.clone().map(|(_, kernel)| kernel.name()), form)
            });
            let named = all
                .zip(bare.iter().zip(&full))
                .filter(|(_, (bare, full))| *bare == wanted || *full == wanted);
            found = named.map(|(kernel, _)| kernel).collect();
            bare_names = bare;
        }
        let list = |options: &BTreeSet<String>| {
            let more =
                (options.len() > LISTED).then(|| format!("and {} more", options.len() - LISTED));
            let lines = options.iter().take(LISTED).chain(&more);
            lines.map(|option| format!("\n  {}", Escaped(option))).collect::<String>()
        };
        let Some(&(object, kernel)) = found.first() else {
            let unread = errors.first().map_or(String::new(), |e| format!("\nnot read: {e}"));
            if bare_names.iter().any(|name| name.contains(wanted)) {
                bare_names.retain(|name| name.contains(wanted));
            }
            let similar = BTreeSet::from_iter(bare_names);
            let names = if similar.is_empty() { " none".into() } else { list(&similar) };
            bail!("{}: no kernel {wanted:?}; it has{names}{unread}", file());
        };

        let choose = |how: &str, options: BTreeSet<String>| {
            let list = list(&options);
            ensure!(
                options.len() == 1,
                "{}: {wanted:?} is ambiguous; choose one {how}:{list}",
                file()
            );
            Ok(())
        };
        let targets = found.iter().map(|(object, _)| object.target().to_string());
        if self.target.is_none() {
            choose("with --target", targets.collect())?;
        }
        choose("by name", found.iter().map(|(_, k)| k.name().to_owned()).collect())?;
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

        let size = kernel.explicit_end().max(kernel.kernarg_segment_size().into());
        ensure!(
            size <= MAX_SEGMENT as u64,
            "{}: kernel {wanted:?} has a segment of {size} bytes, past the limit of {MAX_SEGMENT}",
            file()
        );
        then(kernel)
    }
}
