//! Code objects and libraries of any size, shaped as clang makes them from HIP.

use std::fmt::Write;
use std::path::PathBuf;

use amdgpu_abi::compiler::{Declaration, ModuleFacts, Parameter, Target, Usage};
use amdgpu_abi::{CodeObjectVersion, HiddenKind};
use anyhow::Result;
use fastrand::Rng;
use md5::{Digest, Md5};

use crate::tools::{Run, Scratch};

/// It is in each name, where a library puts the number of the translation unit.
const UNIT: &str = "1000000";
const TARGET: Target = Target { version: CodeObjectVersion::V5, aperture_registers: true };

/// Kernels that each have a signature of their own: a quarter with no block, half with a plain one,
/// and a quarter that use hostcall.
pub fn varied(count: usize) -> Vec<(Usage, Vec<Parameter>)> {
    let mut rng = Rng::with_seed(count as u64);
    let plain = Usage::NONE.takes_pointer();
    let usages = [plain, Usage::NONE, plain, plain.uses(HiddenKind::HostcallBuffer)];
    let types = [Parameter::GLOBAL_BUFFER, Parameter::by_value(4, 4), Parameter::by_value(8, 8)];
    let parameters = |rng: &mut Rng| (0..rng.usize(2..12)).map(|_| types[rng.usize(..3)]).collect();
    (0..count)
        .map(|index| (usages[if index == 0 { 0 } else { rng.usize(..4) }], parameters(&mut rng)))
        .collect()
}

pub fn code_object(scratch: &Scratch, kernels: &[(Usage, Vec<Parameter>)]) -> Result<PathBuf> {
    built_for(scratch, kernels, "gfx90a")
}

fn built_for(
    scratch: &Scratch,
    kernels: &[(Usage, Vec<Parameter>)],
    processor: &str,
) -> Result<PathBuf> {
    let accumulators =
        if ["gfx90a", "gfx942"].contains(&processor) { ".amdhsa_accum_offset 4" } else { "" };
    let mut rng = Rng::with_seed(3);
    let mut code = String::new();
    let mut text = String::from(".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n");
    for (index, (usage, parameters)) in kernels.iter().enumerate() {
        let declaration =
            Declaration::new(&usage.infer(TARGET), parameters, ModuleFacts::default())?;
        let stem: String = (0..rng.usize(8..120)).map(|_| rng.lowercase()).collect();
        let name = format!("_Z{}{stem}ILi{index}ELi{UNIT}EEvPf", stem.len());
        let lds = rng.u32(..3) * rng.u32(..20_000);
        write!(
            code,
            ".text\n.globl {name}\n.type {name}, @function\n.p2align 8\n{name}: s_endpgm\n.rodata\n.p2align 6\n\
             .amdhsa_kernel {name}\n.amdhsa_next_free_vgpr 64\n.amdhsa_next_free_sgpr 8\n{accumulators}\n\
             .amdhsa_group_segment_fixed_size {lds}\n.end_amdhsa_kernel\n"
        )?;
        write!(
            text,
            "- {{ .name: {name}, .symbol: {name}.kd, .kernarg_segment_size: {}, .kernarg_segment_align: 8,
    .group_segment_fixed_size: {lds}, .private_segment_fixed_size: 0, .max_flat_workgroup_size: 1024,
    .sgpr_count: {}, .vgpr_count: {}, .agpr_count: 0, .sgpr_spill_count: 0, .vgpr_spill_count: 0,
    .wavefront_size: 64, .language: OpenCL C, .language_version: [2, 0], .uses_dynamic_stack: false,
    .args: [{}] }}\n",
            declaration.segment_size(),
            rng.u32(8..100),
            rng.u32(4..64),
            declaration.to_string().replace("- ", "").replace('\n', ", "),
        )?;
    }
    text += ".end_amdgpu_metadata\n";
    let assemble = Run::new("clang-22", "--target=amdgcn-amd-amdhsa -mcode-object-version=5 -c")
        .arg(format!("-mcpu={processor}"));
    let object =
        assemble.arg(scratch.write("kernels.s", code + &text)?).make(scratch, "kernels.o")?;
    Run::new("ld.lld-22", "-shared").arg(object).make(scratch, "kernels.co")
}

/// A library of `units` translation units, each with this many kernels of its own for four targets.
pub fn fat_library(
    scratch: &Scratch,
    kernels: usize,
    units: usize,
    compress: bool,
) -> Result<PathBuf> {
    let (kernels, targets) = (varied(kernels), ["gfx906", "gfx908", "gfx90a", "gfx942"]);
    let images = targets.map(|target| {
        Ok::<_, anyhow::Error>((target.into(), built_for(scratch, &kernels, target)?))
    });
    let plain =
        std::fs::read(bundle(scratch, &images.into_iter().collect::<Result<Vec<_>>>()?, false)?)?;
    let places: Vec<_> =
        (0..plain.len()).filter(|&at| plain[at..].starts_with(UNIT.as_bytes())).collect();
    let unit = |number: usize| {
        let mut bytes = plain.clone();
        let digits = format!("1{number:06}");
        places.iter().for_each(|&at| bytes[at..][..UNIT.len()].copy_from_slice(digits.as_bytes()));
        if compress {
            let payload = zstd::bulk::compress(&bytes, 3)?;
            let sizes = [32 + payload.len() as u64, bytes.len() as u64].map(u64::to_le_bytes);
            bytes =
                [b"CCOB\x03\0\x01\0", sizes.as_flattened(), &Md5::digest(&bytes)[..8], &payload]
                    .concat();
        }
        scratch.write("bundle", bytes)
    };
    library(scratch, &(0..units).map(unit).collect::<Result<Vec<_>>>()?)
}

pub fn bundle(scratch: &Scratch, images: &[(String, PathBuf)], compress: bool) -> Result<PathBuf> {
    let bundle = scratch.path("bundle");
    let mut bundler =
        Run::new("clang-offload-bundler-22", "--type=o --bundle-align=4096 --input=/dev/null");
    let mut targets = String::from("--targets=host-x86_64-unknown-linux-gnu");
    for (target, path) in images {
        bundler = bundler.arg(format!("--input={}", path.display()));
        write!(targets, ",hipv4-amdgcn-amd-amdhsa--{target}")?;
    }
    let bundler = bundler.arg(targets).words(if compress { "--compress" } else { "" });
    bundler.arg(format!("--output={}", bundle.display())).both()?;
    Ok(bundle)
}

/// A host object whose fat binary has these bundles.
pub fn library(scratch: &Scratch, bundles: &[PathBuf]) -> Result<PathBuf> {
    let units =
        bundles.iter().map(|bundle| format!(".balign 4096\n.incbin \"{}\"\n", bundle.display()));
    let text = format!(".section .hip_fatbin, \"a\"\n{}", units.collect::<String>());
    Run::new("clang-22", "-c").arg(scratch.write("library.s", text)?).make(scratch, "library.o")
}
