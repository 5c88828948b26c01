//! The processors on which we refuse more than 65,536 groups in y or z, against those on which
//! LLVM's code reads these ids from the two halves of one register.

use amdgpu_abi::{Dispatch, KernelInfo};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Result, ensure};
use regex_lite::Regex;

use super::backend::{Backend, planned};
use super::{Context, share_of_processors};

const READS_IDS: &str = r#"
define amdgpu_kernel void @k() {
  %y = call i32 @llvm.amdgcn.workgroup.id.y()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  call void asm sideeffect "; ids $0 $1", "s,s"(i32 %y, i32 %z)
  ret void
}"#;

pub fn run(context: &Context) -> Result<String> {
    let source = &context.scratch.write("ids.ll", READS_IDS)?;
    let low = Regex::new(r"s_and_b32 s\d+, ttmp7, 0xffff\n")?;
    let high = Regex::new(r"s_lshr_b32 s\d+, ttmp7, 16\n")?;
    let untouched = Regex::new(r"%bb.0:\s+;;#ASMSTART\s+; ids s\d+ s\d+\n")?;
    let halves = Backend::on_each(context, |backend| {
        let code = backend.assembly(source).text()?;
        let are_halves = low.is_match(&code) && high.is_match(&code);
        ensure!(are_halves != untouched.is_match(&code), "the ids are read in a new way:\n{code}");

        let mut kernel = planned(&CodeObject::parse(&backend.object(source)?)?, "k")?;
        compare(&kernel, are_halves)?;
        kernel.properties.has_wide_group_ids ^= true;
        ensure!(compare(&kernel, are_halves).is_err(), "a planted width of the ids passes");
        Ok(are_halves)
    })?;
    Ok(format!(
        "on {}, 65,537 groups in y or z are refused on just the {} whose ids are the halves of ttmp7",
        share_of_processors(halves.len()),
        halves.iter().filter(|&&are_halves| are_halves).count()
    ))
}

fn compare(kernel: &KernelInfo, are_halves: bool) -> Result<()> {
    for axis in 0..3 {
        // The last of these has one work-item in its 65,537th group.
        for (size, group) in [(65_536, 1), (65_537, 1), (65_536 * 4, 4), (65_536 * 4 + 1, 4)] {
            let along = |size: u32| [0, 1, 2].map(|at| if at == axis { size } else { 1 });
            let verdict = kernel.admit(&Dispatch::from_grid(along(size), along(group))?);
            let wraps = are_halves && axis > 0 && size.div_ceil(group) > 65_536;
            ensure!(
                verdict.is_err() == wraps,
                "a grid of {:?} in groups of {group} gets {verdict:?}",
                along(size)
            );
        }
    }
    Ok(())
}
