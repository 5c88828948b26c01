//! A kernel that patches an indirect launch needs no scratch memory.

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Clang, source};

pub fn run(context: &Context) -> Result<String> {
    let mut jobs = Vec::new();
    for (clang, processor) in
        context.clangs.iter().flat_map(|c| ["gfx803", "gfx90a", "gfx1030"].map(|p| (c, p)))
    {
        jobs.push((clang, format!("{AMDGCN} -mcpu={processor} -x cl")));
        let hip = "-x hip -nogpulib -nogpuinc --cuda-device-only";
        jobs.push((clang, format!("{hip} --offload-arch={processor}")));
    }
    let check = |(clang, language): &(&Clang, String)| {
        let compile = || {
            let build = clang.run(language).words("-O2 -S -o -").with_headers();
            let assembly = build.arg(source("conformance/probes/indirect.c")).text()?;
            let is_flat = assembly.contains(".private_segment_fixed_size: 0\n")
                && !assembly.contains("s_swappc");
            ensure!(is_flat, "it has a stack, or a call");
            Ok(())
        };
        compile().err().map(|error| format!("{clang} {language}: {error:#}"))
    };
    none_of(jobs.par_iter().filter_map(check).collect())?;
    Ok(format!("{} builds in HIP and OpenCL C patch a launch with no scratch memory", jobs.len()))
}
