//! Each processor's limits on LDS and scratch against those that LLVM's back end states.

use amdgpu_abi::{CodeObjectVersion, Dispatch, KernelInfo, Processor};
use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use regex_lite::Regex;

use super::{Context, none_of, share_of_processors};
use crate::tools::{AMDGCN, Clang, Run};

const TOO_LARGE: &str = "
@lds = addrspace(3) global [1000000 x i8] poison
define amdgpu_kernel void @k(i32 %at) {
  %stack = alloca [9000000 x i8], addrspace(5)
  %byte = getelementptr i8, ptr addrspace(5) %stack, i32 %at
  store volatile i8 1, ptr addrspace(5) %byte
  store volatile i8 1, ptr addrspace(3) @lds
  ret void
}";

pub fn run(context: &Context) -> Result<String> {
    let toolchains = context.toolchains()?;
    let check = |(processor, clang): &(&Processor, Clang)| {
        let waves: &[u32] = match processor.generation.map_or("", |generation| generation.name) {
            "gfx125" | "gfx13" => &[32],
            name if name.starts_with("gfx1") => &[32, 64],
            _ => &[64],
        };
        let outcome = waves.iter().try_for_each(|&wave| compare(context, processor, clang, wave));
        outcome.err().map(|error| format!("{}: {error:#}", processor.name))
    };
    none_of(toolchains.par_iter().filter_map(check).collect())?;
    Ok(format!(
        "on {}, a launch passes at LLVM's limits and is refused one byte above",
        share_of_processors(toolchains.len())
    ))
}

fn compare(
    Context { scratch, .. }: &Context,
    processor: &Processor,
    clang: &Clang,
    wave: u32,
) -> Result<()> {
    let tool = match clang.major {
        22 => {
            Run::new("llc-22", &format!("-mtriple=amdgcn-amd-amdhsa -mattr=+wavefrontsize{wave}"))
        }
        _ => clang.run(AMDGCN).words(if wave == 64 { "-S -mwavefrontsize64" } else { "-S" }),
    };
    let tool =
        tool.arg(format!("-mcpu={}", processor.name)).arg(scratch.write("limits.ll", TOO_LARGE)?);
    let complaint = tool.words("-o -").complaint()?;
    let limit = |what: &str| -> Result<u32> {
        let found =
            Regex::new(&format!(r"{what} \(\d+\) exceeds limit \((\d+)\)"))?.captures(&complaint);
        Ok(found.with_context(|| format!("no limit on {what} in: {complaint}"))?[1].parse()?)
    };
    let (lds, private) = (limit("local memory")?, limit("stack frame size")?);
    let passes = |lds, private| -> Result<bool> {
        let mut kernel = KernelInfo::new(CodeObjectVersion::V6, 0);
        kernel.properties.set_limits(processor);
        (kernel.properties.wavefront_size, kernel.properties.private_segment_fixed_size) =
            (wave, private);
        Ok(kernel.admit(&Dispatch::from_grid([1; 3], [1; 3])?.with_dynamic_lds(lds)).is_ok())
    };
    let is_exact =
        passes(lds, private)? && !passes(lds + 1, private)? && !passes(lds, private + 1)?;
    ensure!(is_exact, "in waves of {wave}, LLVM's limits are {lds} and {private}");
    Ok(())
}
