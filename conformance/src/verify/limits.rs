//! Each processor's limits on LDS and scratch against those that LLVM's back end states.

use amdgpu_abi::{CodeObjectVersion, Dispatch, KernelInfo, KernelProperties};
use anyhow::{Context as _, Result, ensure};
use regex_lite::Regex;

use super::backend::Backend;
use super::{Context, share_of_processors};

const TOO_LARGE: &str = r#"
@lds = addrspace(3) global [1000000 x i8] poison
define amdgpu_kernel void @k(i32 %at) "target-features"="+wavefrontsizeWAVE" {
  %stack = alloca [9000000 x i8], addrspace(5)
  %byte = getelementptr i8, ptr addrspace(5) %stack, i32 %at
  store volatile i8 1, ptr addrspace(5) %byte
  store volatile i8 1, ptr addrspace(3) @lds
  ret void
}"#;

/// A limit for which the spec follows another source than the LLVM that is asked here.
struct Difference {
    generations: &'static [&'static str],
    llvm: u32,
    ours: u32,
}

/// The bytes of scratch for a wave. AMD's runtime gives these, which is less than LLVM allows.
const SCRATCH: [Difference; 2] = [
    Difference { generations: &["gfx11", "gfx117"], llvm: 8_388_352, ours: 8_387_584 },
    Difference { generations: &["gfx12", "gfx125", "gfx13"], llvm: 67_108_608, ours: 67_106_816 },
];
/// The bytes of LDS for a group. LLVM's main branch allows more than clang 23.
const LDS: [Difference; 1] = [Difference { generations: &["gfx13"], llvm: 65_536, ours: 196_608 }];

/// Wrong figures, each of which must be caught on every processor.
const PLANTS: [fn(&mut KernelProperties); 4] = [
    |it| it.lds_limit += 1,
    |it| it.lds_limit -= 1,
    |it| it.wave_scratch_limit += 64,
    |it| it.wave_scratch_limit -= 64,
];

pub fn run(context: &Context) -> Result<String> {
    let generations = Backend::on_each(context, |backend| {
        backend.wave_sizes().iter().try_for_each(|&wave| {
            compare(context, backend, wave).with_context(|| format!("in waves of {wave}"))
        })?;
        Ok(backend.generation())
    })?;
    for (what, source, differences) in [
        ("a wave's scratch", "AMD's runtime", &SCRATCH[..]),
        ("a group's LDS", "LLVM's main branch", &LDS),
    ] {
        for Difference { generations: names, llvm, ours } in differences {
            let asked: Vec<_> = names.iter().copied().filter(|n| generations.contains(n)).collect();
            if !asked.is_empty() {
                let asked = asked.join(", ");
                println!("note    on {asked}, {what} is {ours} bytes, as in {source}, not {llvm}");
            }
        }
    }
    Ok(format!(
        "on {}, a launch passes at LLVM's limits, or those noted, and is refused one byte above",
        share_of_processors(generations.len())
    ))
}

/// The limit that we must have, given the one that LLVM `stated`.
fn expected(differences: &[Difference], backend: &Backend, stated: u32) -> Result<u32> {
    match differences.iter().find(|it| it.generations.contains(&backend.generation())) {
        Some(Difference { llvm, ours, .. }) => {
            ensure!(stated == *llvm, "LLVM's limit is {stated}, and no longer {llvm}");
            Ok(*ours)
        }
        None => Ok(stated),
    }
}

fn compare(Context { scratch, .. }: &Context, backend: &Backend, wave: u32) -> Result<()> {
    let source = scratch.write("limits.ll", TOO_LARGE.replace("WAVE", &wave.to_string()))?;
    let complaint = backend.assembly(&source).complaint()?;
    let limit = |what: &str| -> Result<u32> {
        let found =
            Regex::new(&format!(r"{what} \(\d+\) exceeds limit \((\d+)\)"))?.captures(&complaint);
        Ok(found.with_context(|| format!("no limit on {what} in: {complaint}"))?[1].parse()?)
    };
    let lds = expected(&LDS, backend, limit("local memory")?)?;
    let private = expected(&SCRATCH, backend, limit("stack frame size")? * wave)? / wave;

    let launch = Dispatch::from_grid([1; 3], [1; 3])?;
    let is_exact = |change: fn(&mut KernelProperties)| {
        let passes = |lds, private| {
            let mut kernel = KernelInfo::new(CodeObjectVersion::V6, 0);
            let properties = &mut kernel.properties;
            properties.set_limits(backend.processor);
            (properties.wavefront_size, properties.private_segment_fixed_size) = (wave, private);
            change(properties);
            kernel.admit(&launch.with_dynamic_lds(lds)).is_ok()
        };
        passes(lds, private) && !passes(lds + 1, private) && !passes(lds, private + 1)
    };
    ensure!(is_exact(|_| ()), "the limits must be {lds} and {private}");
    ensure!(!PLANTS.into_iter().any(is_exact), "a planted limit passes");
    Ok(())
}
