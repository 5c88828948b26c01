//! Compiling IR for one processor, to learn what LLVM's back end knows of it.

use std::path::Path;

use amdgpu_abi::{KernelInfo, KindSet, Processor, Services};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Clang, Run};

/// llc 22, or a later clang for a processor that LLVM 22 lacks.
pub struct Backend {
    pub processor: &'static Processor,
    clang: Clang,
}

impl Backend {
    /// Runs `check` for each processor, and fails with the faults of all.
    pub fn on_each<T: Send>(
        context: &Context,
        check: impl Fn(&Self) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let one = |(processor, clang): (&'static Processor, Clang)| {
            check(&Self { processor, clang }).map_err(|e| format!("{}: {e:#}", processor.name))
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
