//! Occupancy, from the descriptor of each of many random kernels, against LLVM's own figure.

use std::fmt::Write;

use amdgpu_abi::KernelProperties;
use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result, ensure};
use fastrand::Rng;

use super::backend::{Backend, Mode, figure};
use super::{Context, share_of_processors};

/// For each processor, wave size and mode.
const KERNELS: usize = 12;
/// Clang 23 gives gfx13's compute units less LDS than LLVM's main branch and the spec do.
const GFX13_LDS: u32 = 128 << 10;

type Plant = fn(&mut KernelProperties);

/// Wrong figures, each of which some kernel must show.
const PLANTS: [(&str, Plant); 5] = [
    ("LDS granule", |it| it.lds_granule *= 2),
    ("size of LDS", |it| it.lds_limit += it.lds_limit / 4),
    ("count of barriers", |it| it.barriers -= 2),
    ("SGPR file", |it| it.sgpr_file += it.sgpr_file / 8),
    ("SGPR granule", |it| it.sgpr_granule *= 2),
];

#[derive(Default)]
struct Tally {
    kernels: usize,
    /// Those for which LLVM 22 has another figure, because of LDS and because of SGPRs.
    differing: [usize; 2],
    caught: [bool; PLANTS.len()],
}

pub fn run(context: &Context) -> Result<String> {
    let found = Backend::on_each(context, |backend| {
        let both = [backend].into_iter().chain(backend.later.as_deref());
        both.map(|backend| check(context, backend)).collect::<Result<Vec<_>>>()
    })?;
    let all = || found.iter().flatten();
    for (at, (name, _)) in PLANTS.iter().enumerate() {
        ensure!(all().any(|tally| tally.caught[at]), "a planted {name} passes");
    }
    let [lds, sgprs] = [0, 1].map(|at| all().map(|tally| tally.differing[at]).sum::<usize>());
    Ok(format!(
        "{} kernels on {} get LLVM's figure. LLVM 22 differs from us on {lds}, whose LDS it does \
         not round, and on {sgprs}, for whose SGPRs it has other steps. gfx13 is counted with LLVM's {GFX13_LDS} bytes of LDS",
        all().map(|tally| tally.kernels).sum::<usize>(),
        share_of_processors(found.len())
    ))
}

fn kernel(text: &mut String, rng: &mut Rng, at: usize, mode: Mode, lds_limit: u32) -> Result<()> {
    // Each resource is small half the time, so that another gets to be the limit.
    let mut up_to =
        |small: u32, large: u32| if rng.bool() { rng.u32(..small) } else { rng.u32(..large) };
    let (vgpr, sgpr, lds, group) =
        (up_to(24, 256), up_to(16, 90), up_to(4096, lds_limit), 1 + up_to(256, 1024));
    // Only a small kernel with groups of two wavefronts runs out of barriers.
    let (vgpr, sgpr, lds, group) =
        if at == 0 { (0, 0, 0, 2 * mode.wave) } else { (vgpr, sgpr, lds, group) };
    Ok(writeln!(
        text,
        "define amdgpu_kernel void @{mode}_{at}() \"amdgpu-flat-work-group-size\"=\"{group},{group}\" \
         \"amdgpu-lds-size\"=\"{lds}\" {} {{\n\
         call void asm sideeffect \"\", \"~{{v{vgpr}}},~{{s{sgpr}}}\"()\nret void\n}}",
        mode.attribute()
    )?)
}

fn check(Context { scratch, .. }: &Context, backend: &Backend) -> Result<Tally> {
    let (mut limits, is_gfx13) = (KernelProperties::default(), backend.generation() == "gfx13");
    limits.set_limits(backend.processor);
    let (mut text, mut rng) = (String::new(), Rng::with_seed(backend.processor.elf.into()));
    for mode in backend.modes() {
        let most = if is_gfx13 { GFX13_LDS / 2 } else { limits.lds_limit };
        (0..KERNELS).try_for_each(|at| kernel(&mut text, &mut rng, at, mode, most))?;
    }
    let source = scratch.write("occupancy.ll", text)?;
    let (assembly, bytes) = (backend.assembly(&source).text()?, backend.object(&source)?);
    let mut tally = Tally::default();
    for kernel in CodeObject::parse(&bytes)?.kernels() {
        let (name, mut properties) = (kernel.name(), kernel.resources().properties);
        let theirs = figure(&assembly, name, "Occupancy")?;
        let waves = |it: KernelProperties| it.occupancy(it.default_group(), 0).waves;
        let shown = kernel.resources().occupancy(None, 0).map(|it| it.waves);
        let ours = waves(properties);
        ensure!(shown == Some(ours), "the loader gives {name} {shown:?} waves, not {ours}");
        if is_gfx13 {
            properties.lds_limit = GFX13_LDS;
        }
        let mut expected = waves(properties);
        if backend.major() == 22 {
            let by_sgprs = waves_by_sgprs_in_22(
                &properties,
                figure(&assembly, name, "NumSGPRsForWavesPerEU")?,
            );
            let unrounded = KernelProperties { lds_granule: 1, ..properties };
            let in_22 = waves(KernelProperties { sgpr_file: 0, ..unrounded }).min(by_sgprs);
            tally.differing[usize::from(waves(unrounded) != in_22)] +=
                usize::from(in_22 != expected);
            expected = in_22;
        }
        ensure!(
            expected == theirs,
            "LLVM {} gives {name} {theirs} waves, not {expected}: {properties:?}",
            backend.major()
        );
        for ((_, plant), caught) in PLANTS.iter().zip(&mut tally.caught) {
            let mut planted = properties;
            plant(&mut planted);
            *caught |= waves(properties) == theirs && waves(planted) != theirs;
        }
        tally.kernels += 1;
    }
    (tally.kernels > 0).then_some(tally).context("there are no kernels")
}

/// LLVM 22's `getOccupancyWithNumSGPRs`.
fn waves_by_sgprs_in_22(limits: &KernelProperties, sgprs: u32) -> u32 {
    let steps: &[u32] = match limits.sgpr_file {
        0 => return u32::MAX,
        512 => &[48, 56, 64, 72, 80],
        _ => &[80, 88, 100],
    };
    10 - steps.iter().filter(|&&most| sgprs > most).count() as u32
}
