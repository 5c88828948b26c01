//! A kernel that patches an indirect launch is small, and needs no scratch memory.

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Clang, source};

/// The bytes that the kernel must stay under, from clang 19 on. Older compilers need up to a sixth
/// more, and so does gfx803, which has no scalar multiply for the high half.
const LIMIT: u32 = 800;

pub fn run(context: &Context) -> Result<String> {
    let mut jobs = Vec::new();
    let processors = ["gfx803", "gfx90a", "gfx1030", "gfx942", "gfx1100"];
    for clang in context.clangs.iter() {
        for processor in &processors[..if clang.major < 19 { 3 } else { 5 }] {
            let is_limited = clang.major >= 19 && *processor != "gfx803";
            jobs.push((clang, format!("{AMDGCN} -mcpu={processor} -x cl"), is_limited));
            let hip = "-x hip -nogpulib -nogpuinc --cuda-device-only";
            jobs.push((clang, format!("{hip} --offload-arch={processor}"), is_limited));
        }
    }
    let sizes: Vec<_> = (jobs.par_iter())
        .map(|(clang, language, is_limited)| {
            let size = code_size(clang, language).and_then(|size| {
                ensure!(size < LIMIT || !is_limited, "it has {size} bytes of code");
                Ok(is_limited.then_some(size))
            });
            size.map_err(|error| format!("{clang} {language}: {error:#}"))
        })
        .collect();
    none_of(sizes.iter().filter_map(|size| size.clone().err()).collect())?;
    let largest = sizes.into_iter().flatten().flatten().max();
    let largest =
        largest.map_or(String::new(), |size| format!(", in at most {size} bytes from clang 19 on"));
    Ok(format!(
        "{} builds in HIP and OpenCL C patch a launch with no scratch memory{largest}",
        jobs.len()
    ))
}

fn code_size(clang: &Clang, language: &str) -> Result<u32> {
    let build = clang.run(language).words("-O2 -S -o -").with_headers();
    let assembly = build.arg(source("conformance/probes/indirect.c")).text()?;
    let is_flat =
        assembly.contains(".private_segment_fixed_size: 0\n") && !assembly.contains("s_swappc");
    ensure!(is_flat, "it has a stack, or a call");
    // The kernel comes first. Newer compilers add a copy that other OpenCL kernels can call.
    let size = assembly.lines().find_map(|line| line.strip_prefix("; codeLenInByte = "));
    Ok(size.context("the assembly does not state its size")?.parse()?)
}
