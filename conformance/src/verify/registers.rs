//! The limit that VGPRs put on a work-group, against LLVM's allocator and its figure of occupancy.

use std::fmt::{self, Write};

use amdgpu_abi::{Dispatch, KernelInfo, KernelProperties};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result, ensure};

use super::backend::{Backend, Mode, UNMARKED_WGP, figure, planned};
use super::{Context, share_of_processors};

/// The groups for which LLVM allocates under pressure. For the first it must reach our bound.
const GROUPS: [u32; 4] = [1024, 768, 576, 320];
/// The VGPRs of the kernels whose occupancy is compared. Most are just past a step of some processor.
const COUNTS: [u32; 14] = [1, 25, 33, 41, 49, 65, 73, 81, 85, 97, 121, 129, 169, 256];
/// The VGPRs that an instruction can name on every processor.
const ADDRESSABLE: u16 = 256;

/// These always take 96 SGPRs, and LLVM's occupancy would show that limit in place of the VGPRs'.
const FIXED_SGPRS: [&str; 2] = ["gfx802", "gfx805"];

type Plant = fn(&mut KernelProperties);

/// Wrong figures, each of which must be caught on every processor and in every mode.
const PLANTS: [(&str, Plant); 6] = [
    ("larger file", |it| it.vgpr_file += it.vgpr_file / 2),
    ("smaller file", |it| it.vgpr_file -= it.vgpr_file / 3),
    ("granule", |it| it.vgpr_granule *= 2),
    ("count of slots", |it| it.wave_slots += 1),
    ("larger count of SIMDs", |it| it.simds *= 2),
    ("smaller count of SIMDs", |it| it.simds /= 2),
];

/// The plans of one mode's kernels.
struct Compiled {
    /// For each of `GROUPS`, a kernel that wants more VGPRs than there are.
    pressed: Vec<KernelInfo>,
    /// For each of `COUNTS`, a kernel with LLVM's occupancy for it.
    counted: Vec<(KernelInfo, u32)>,
    /// A kernel for the largest group, whose inline assembly takes all the VGPRs.
    greedy: KernelInfo,
}

pub fn run(context: &Context) -> Result<String> {
    let found = Backend::on_each(context, |backend| check(context, backend))?;
    let reached: Vec<usize> = found.concat();
    let (cases, total) = (reached.len() * GROUPS.len(), reached.iter().sum::<usize>());
    ensure!(2 * total > cases, "LLVM reaches our bound in only {total} of {cases} cases");
    Ok(format!(
        "on {}, in {} wave sizes and modes, LLVM stays within our bound, reaches it in {total} of \
         {cases} cases, and gives {} kernels the waves that the spec's register files allow",
        share_of_processors(found.len()),
        reached.len(),
        reached.len() * COUNTS.len()
    ))
}

/// For each mode, in how many cases LLVM reaches our bound.
fn check(Context { scratch, .. }: &Context, backend: &Backend) -> Result<Vec<usize>> {
    let modes = backend.modes();
    let (mut counted, mut others) = (String::new(), String::new());
    let clobber =
        |count: u32| format!("call void asm sideeffect \"\", \"~{{v{}}}\"()\n", count - 1);
    for &mode in &modes {
        for count in COUNTS {
            define(&mut counted, mode, &format!("counted{count}"), [256, 256], &clobber(count))?;
        }
        for group in GROUPS {
            define(&mut others, mode, &format!("pressed{group}"), [1, group], &pressure())?;
        }
        define(&mut others, mode, "greedy", [1, GROUPS[0]], &clobber(ADDRESSABLE.into()))?;
    }
    if FIXED_SGPRS.contains(&backend.processor.name) {
        counted = counted.replace("cumode", "cumode,-sgpr-init-bug");
    }
    let assembly = backend.assembly(&scratch.write("counted.ll", &counted)?).text()?;
    let bytes = backend.object(&scratch.write("registers.ll", counted + &others)?)?;
    let object = CodeObject::parse(&bytes)?;

    let one = |mode: Mode| {
        let plan = |name: &str| -> Result<_> {
            let kernel = planned(&object, &format!("{mode}_{name}"))?;
            let it = &kernel.properties;
            let is_marked = mode.is_wgp && backend.generation() != UNMARKED_WGP;
            ensure!(
                (it.wavefront_size, it.workgroup_processor_mode) == (mode.wave, is_marked),
                "the plan has another wave size or mode"
            );
            Ok(kernel)
        };
        let counted = COUNTS.map(|count| {
            let name = format!("counted{count}");
            Ok((plan(&name)?, figure(&assembly, &format!("{mode}_{name}"), "Occupancy")?))
        });
        let pressed = GROUPS.map(|group| plan(&format!("pressed{group}")));
        let compiled = Compiled {
            pressed: pressed.into_iter().collect::<Result<_>>()?,
            counted: counted.into_iter().collect::<Result<_>>()?,
            greedy: plan("greedy")?,
        };
        let reached = compare(&compiled, |_| ())?;
        for (name, plant) in PLANTS {
            ensure!(compare(&compiled, plant).is_err(), "a planted {name} passes");
        }
        Ok(reached)
    };
    modes.into_iter().map(|mode| one(mode).with_context(|| mode.to_string())).collect()
}

fn define(text: &mut String, mode: Mode, name: &str, group: [u32; 2], body: &str) -> fmt::Result {
    let ([least, most], features) = (group, mode.attribute());
    writeln!(
        text,
        "define amdgpu_kernel void @{mode}_{name}() \"amdgpu-flat-work-group-size\"=\"{least},{most}\" \
         {features} {{\n{body}ret void\n}}"
    )
}

/// A body in which more values are live at once than there are VGPRs.
fn pressure() -> String {
    let values = 0..ADDRESSABLE / 8 + 1;
    let make = |at| format!("%v{at} = call <8 x i32> asm sideeffect \"\", \"=v\"()\n");
    let take = |at| format!("call void asm sideeffect \"\", \"v\"(<8 x i32> %v{at})\n");
    values.clone().map(make).chain(values.map(take)).collect()
}

/// Holds the plans, as `change` leaves them, against LLVM. Returns how often it reaches our bound.
fn compare(compiled: &Compiled, change: Plant) -> Result<usize> {
    let changed = |mut kernel: KernelInfo| {
        change(&mut kernel.properties);
        kernel
    };
    let fits = |kernel: &KernelInfo, group| {
        Dispatch::from_blocks([1; 3], [group, 1, 1])
            .is_ok_and(|launch| kernel.admit(&launch).is_ok())
    };
    let mut reached = 0;
    for (&kernel, group) in compiled.pressed.iter().zip(GROUPS) {
        let (mut kernel, vgprs) = (changed(kernel), kernel.properties.allocated_vgprs);
        ensure!(
            fits(&kernel, group),
            "LLVM gives a group of {group} {vgprs} VGPRs, which we refuse"
        );
        kernel.properties.allocated_vgprs += 1;
        let is_at_bound = !fits(&kernel, group);
        ensure!(
            is_at_bound || group != GROUPS[0],
            "LLVM gives a group of {group} only {vgprs} VGPRs, and we allow more"
        );
        reached += usize::from(is_at_bound);
    }
    let greedy = changed(compiled.greedy);
    ensure!(!fits(&greedy, GROUPS[0]), "the largest group passes with {ADDRESSABLE} VGPRs");
    ensure!(fits(&greedy, 256), "a group of 256 is refused with {ADDRESSABLE} VGPRs");

    for &(kernel, theirs) in &compiled.counted {
        let it = changed(kernel).properties;
        // The figures are for waves of 64.
        let scale = 64 / it.wavefront_size;
        let (file, granule) = (u32::from(it.vgpr_file) * scale, u32::from(it.vgpr_granule) * scale);
        let vgprs = u32::from(it.allocated_vgprs);
        let ours = (file / vgprs.next_multiple_of(granule)).min(it.wave_slots.into());
        ensure!(
            ours == theirs,
            "with {vgprs} VGPRs a SIMD holds {ours} waves, and LLVM says {theirs}"
        );
    }
    Ok(reached)
}
