//! The loader against llvm-readelf, on every kernel of a shipped library.

use std::fs;

use amdgpu_abi::ArgKind;
use amdgpu_abi_loader::Kernel;
use anyhow::{Context as _, Result, ensure};

use super::{Context, none_of};
use crate::metadata;
use crate::tools::{Run, extract, images, installed};

pub fn run(Context { scratch, .. }: &Context) -> Result<String> {
    let library = installed("librocrand.so.1", "librocrand1")?;
    let images = images(&library)?;
    let extracted = extract(&scratch.isolate(&library)?)?;
    let (ours, theirs) = (images.len(), extracted.len());
    ensure!(ours == theirs, "{ours} code objects; llvm-objdump finds {theirs}");

    let (mut faults, mut count) = (Vec::new(), 0);
    for file in extracted {
        let contents = fs::read(&file)?;
        let image = images.iter().find(|image| image.bytes() == contents);
        let image = image.with_context(|| format!("no image has the bytes of {file:?}"))?;
        if !file.to_string_lossy().ends_with(&format!("--{}", image.target())) {
            faults.push(format!("{file:?} is read as {}", image.target()));
        }
        let object = image.parse()?;
        let theirs = metadata::kernels(&Run::new("llvm-readelf-22", "--notes").arg(&file).text()?)?;
        ensure!(object.kernels().len() == theirs.len(), "{file:?}: the numbers of kernels differ");
        for (ours, theirs) in object.kernels().iter().map(restate).zip(theirs) {
            count += 1;
            if ours != theirs || object.kernel(&theirs.name).is_none() {
                faults.push(format!("{ours:?}\n  is not {theirs:?}"));
            }
        }
        faults
            .extend(object.check().iter().filter(|f| f.flaw.is_error()).map(|f| format!("{f:?}")));
    }
    ensure!(count > 0, "the library has no kernels");
    none_of(faults)?;
    Ok(format!("{count} kernels in {ours} code objects match llvm-readelf"))
}

fn restate(kernel: &Kernel) -> metadata::Kernel {
    let properties = kernel.properties();
    let args = kernel.args().map(|arg| metadata::Argument {
        kind: arg.value_kind().into(),
        offset: arg.offset(),
        size: arg.size(),
        pointee_align: match arg.kind() {
            ArgKind::LocalPointer { pointee_align } => pointee_align,
            _ => None,
        },
    });
    metadata::Kernel {
        name: kernel.name().into(),
        symbol: kernel.symbol().into(),
        args: args.collect(),
        segment_size: kernel.kernarg_segment_size(),
        segment_align: kernel.kernarg_segment_align(),
        group_size: properties.group_segment_fixed_size,
        private_size: properties.private_segment_fixed_size,
        max_flat_workgroup_size: properties.max_flat_workgroup_size,
        reqd_workgroup_size: properties.reqd_workgroup_size,
        max_groups_x: properties.max_num_workgroups[0],
        max_groups_y: properties.max_num_workgroups[1],
        max_groups_z: properties.max_num_workgroups[2],
        uniform_groups: properties.uniform_work_group_size.into(),
        wavefront_size: kernel.wavefront_size(),
    }
}
