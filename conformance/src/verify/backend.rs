//! Compiling IR for one processor, to learn what LLVM's back end knows of it.

use std::fmt;
use std::path::Path;

use amdgpu_abi::{KernelInfo, KindSet, Processor, Services};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Clang, Run};

/// Here clang 23 allocates for four SIMDs by default, and no descriptor tells that from its other mode.
/// The spec gives every kernel four, so only the default is compared.
pub const UNMARKED_WGP: &str = "gfx13";

#[derive(Clone, Copy)]
pub struct Mode {
    pub wave: u32,
    /// Whether a group has a work-group processor, and not one compute unit.
    pub is_wgp: bool,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wave{}_{}", self.wave, if self.is_wgp { "wgp" } else { "cu" })
    }
}

impl Mode {
    /// The attribute that gives a function this mode.
    pub fn attribute(self) -> String {
        let (wave, sign) = (self.wave, if self.is_wgp { '-' } else { '+' });
        format!("\"target-features\"=\"+wavefrontsize{wave},{sign}cumode\"")
    }
}

/// llc 22, or a later clang for a processor that LLVM 22 lacks.
pub struct Backend {
    pub processor: &'static Processor,
    clang: Clang,
    /// The latest clang, if that is another and knows the processor too.
    pub later: Option<Box<Backend>>,
}

impl Backend {
    /// Runs `check` for each processor, and fails with the faults of all.
    pub fn on_each<T: Send>(
        context: &Context,
        check: impl Fn(&Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let latest =
            context.clangs.iter().max_by_key(|clang| clang.major).context("there is no clang")?;
        let known = latest.processors()?;
        let one = |(processor, clang): (&'static Processor, Clang)| {
            let is_later =
                latest.major > clang.major && known.iter().any(|name| name == processor.name);
            let later =
                is_later.then(|| Box::new(Self { processor, clang: latest.clone(), later: None }));
            check(&Self { processor, clang, later })
                .map_err(|e| format!("{}: {e:#}", processor.name))
        };
        let outcomes: Vec<_> = context.toolchains()?.into_par_iter().map(one).collect();
        none_of(outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect())?;
        Ok(outcomes.into_iter().flatten().collect())
    }

    pub fn generation(&self) -> &'static str {
        self.processor.generation.map_or("", |generation| generation.name)
    }

    pub fn wave_sizes(&self) -> &'static [u32] {
        match self.generation() {
            "gfx125" | "gfx13" => &[32],
            name if name.starts_with("gfx1") => &[32, 64],
            _ => &[64],
        }
    }

    /// Whether a work-group may take two compute units.
    pub fn has_wgp_mode(&self) -> bool {
        self.generation().starts_with("gfx1") && self.generation() != "gfx125"
    }

    /// Each wave size in each mode that a descriptor can tell.
    pub fn modes(&self) -> Vec<Mode> {
        let all = self
            .wave_sizes()
            .iter()
            .flat_map(|&wave| [false, true].map(|is_wgp| Mode { wave, is_wgp }));
        let is_told = |mode: &Mode| match mode.is_wgp {
            true => self.has_wgp_mode(),
            false => self.generation() != UNMARKED_WGP,
        };
        all.filter(is_told).collect()
    }

    /// LLVM's version.
    pub fn major(&self) -> u32 {
        self.clang.major
    }

    /// Prints the assembly of `source`.
    pub fn assembly(&self, source: &Path) -> Run {
        self.compile(source, "-filetype=asm", "-S")
    }

    pub fn object(&self, source: &Path) -> Result<Vec<u8>> {
        self.compile(source, "-filetype=obj", "-c").bytes()
    }

    fn compile(&self, source: &Path, for_llc: &str, for_clang: &str) -> Run {
        let tool = match self.clang.major {
            22 => Run::new("llc-22", "-mtriple=amdgcn-amd-amdhsa").words(for_llc),
            _ => self.clang.run(AMDGCN).words("-O1 -Xclang -disable-llvm-passes").words(for_clang),
        };
        tool.arg(format!("-mcpu={}", self.processor.name)).words("-o -").arg(source)
    }
}

/// What the plan of the kernel `name` holds its launches to.
pub fn planned(object: &CodeObject, name: &str) -> Result<KernelInfo> {
    let services = KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring);
    let kernel = object.kernel(name).with_context(|| format!("there is no kernel {name}"))?;
    Ok(*kernel.plan(&services)?.kernel())
}

/// The number in LLVM's comment of this `title` after `kernel`.
pub fn figure(assembly: &str, kernel: &str, title: &str) -> Result<u32> {
    let after = assembly.split_once(&format!("\n{kernel}:"));
    let figure =
        after.and_then(|(_, rest)| rest.split_once(&format!("; {title}: "))?.1.lines().next());
    Ok(figure.with_context(|| format!("LLVM gives {kernel} no {title}"))?.parse()?)
}
