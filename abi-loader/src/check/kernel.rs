//! A kernel's metadata against its descriptor, its code and its processor's limits.

use amdgpu_abi::{CodeObjectVersion, Dispatch, Inputs, KernelInfo, LaunchError, PlanError};

use crate::check::descriptor;
use crate::check::flaw::Flaw;
use crate::object::descriptor::{Descriptor, DescriptorError};
use crate::object::kernel::Kernel;

/// Those of `MetadataVerifier::verifyKernel` in LLVM, less the two without which a kernel is not read.
const REQUIRED_KEYS: [&str; 8] = [
    ".symbol",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".kernarg_segment_align",
    ".wavefront_size",
    ".sgpr_count",
    ".vgpr_count",
    ".max_flat_workgroup_size",
];

/// These are from LLVM's AMDGPUUsage, under "Kernel Descriptor".
const DESCRIPTOR_ALIGN: u64 = 64;
const ENTRY_ALIGN: u64 = 256;

pub fn flaws(kernel: &Kernel) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    match kernel.plan_with_nulls().map_err(|error| error.cause) {
        Ok(plan) => flaws.extend(smallest_launch(plan.kernel()).err().map(Flaw::NeverLaunches)),
        Err(PlanError::ExplicitOverlap { first, second }) => {
            flaws.push(Flaw::ExplicitOverlap { first, second })
        }
        Err(cause) => flaws.push(Flaw::Unplannable(cause)),
    }
    let most = kernel.properties().max_flat_workgroup_size;
    if most > 0 && Dispatch::from_blocks([1; 3], [most, 1, 1]).is_err() {
        flaws.push(Flaw::GroupLimitTooLarge(most));
    }

    let (mut missing, mut vgprs) = (REQUIRED_KEYS.map(Some), 0);
    for (key, value) in kernel.entries() {
        if let Some(index) = REQUIRED_KEYS.iter().position(|required| required.as_bytes() == key) {
            missing[index] = None;
        }
        if key == b".vgpr_count" {
            vgprs = value.number().unwrap_or(0);
        }
    }
    flaws.extend(missing.into_iter().flatten().map(Flaw::MissingKey));

    match kernel.descriptor() {
        Ok(descriptor) => {
            let differences = differences(kernel, &descriptor, vgprs);
            flaws.extend(differences.filter(|flaw| !matches!(flaw, Flaw::DescriptorDiffers { key, .. } if missing.contains(&Some(key)))));
            flaws.extend(placement(kernel, &descriptor));
            if let Some(processor) = kernel.processor().filter(|known| known.generation.is_some()) {
                let granule = kernel.properties().sgpr_granule.into();
                flaws.extend(descriptor::flaws(&descriptor.fields, processor, granule));
            }
        }
        Err(DescriptorError::Missing) if !kernel.symbol.is_empty() => {
            flaws.push(Flaw::MissingDescriptor(kernel.symbol().into()))
        }
        // The plan's error or the missing key has said why.
        Err(_) => {}
    }
    flaws
}

fn smallest_launch(kernel: &KernelInfo) -> Result<(), LaunchError> {
    let properties = &kernel.properties;
    let group = properties.reqd_workgroup_size.map(|size| u64::from(size.max(1)));
    let grid = [0, 1, 2].map(|axis| group[axis] * u64::from(properties.cluster_dims[axis].max(1)));
    kernel.admit(&Dispatch::try_from(Inputs::from_wide_grid(grid, group)?)?.with_stack_size(1))
}

fn differences(kernel: &Kernel, descriptor: &Descriptor, vgprs: u64) -> impl Iterator<Item = Flaw> {
    let (stated, fields) = (kernel.properties(), &descriptor.fields);
    let processor = kernel.processor().filter(|known| known.generation.is_some());
    let pair = |descriptor: u32, metadata: u32| Some((u64::from(descriptor), u64::from(metadata)));
    // Clang sets the descriptor's flag in version 4 too, where not every release writes the key.
    let has_stack_key = kernel.info().version >= CodeObjectVersion::V5;
    let stack = processor
        .filter(|_| has_stack_key)
        .and_then(|processor| fields.uses_dynamic_stack(processor));
    // Registers are allocated in blocks, so only too few is a disagreement.
    let allocated = processor.and_then(|processor| fields.next_free_vgpr(processor)).map(u64::from);
    [
        (
            ".group_segment_fixed_size",
            pair(fields.group_segment_fixed_size, stated.group_segment_fixed_size),
        ),
        (
            ".private_segment_fixed_size",
            pair(fields.private_segment_fixed_size, stated.private_segment_fixed_size),
        ),
        // Assemblers leave this 0 unless they are told.
        (
            ".kernarg_segment_size",
            pair(fields.kernarg_size, kernel.kernarg_segment_size()).filter(|pair| pair.0 != 0),
        ),
        (
            ".wavefront_size",
            processor.and_then(|processor| {
                pair(fields.wavefront_size(processor), stated.wavefront_size)
            }),
        ),
        (
            ".uses_dynamic_stack",
            stack.and_then(|flag| pair(flag, stated.uses_dynamic_stack.into())),
        ),
        (
            ".vgpr_count",
            allocated.filter(|&allocated| allocated < vgprs).map(|allocated| (allocated, vgprs)),
        ),
    ]
    .into_iter()
    .filter_map(|(key, values)| {
        let (descriptor, metadata) = values.filter(|values| values.0 != values.1)?;
        Some(Flaw::DescriptorDiffers { key, descriptor, metadata })
    })
}

fn placement(kernel: &Kernel, descriptor: &Descriptor) -> Option<Flaw> {
    // In an object that is not linked, the entry is a relocation.
    let (address, entry) = descriptor.address.zip(descriptor.entry())?;
    if !kernel.tables.elf.is_executable(entry) {
        return Some(Flaw::CodeCutOff);
    }
    let places = [("descriptor", address, DESCRIPTOR_ALIGN), ("entry", entry, ENTRY_ALIGN)];
    let (what, address, align) =
        places.into_iter().find(|(_, address, align)| address % align != 0)?;
    Some(Flaw::Misaligned { what, address, align })
}
