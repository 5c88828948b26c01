//! The order of a kernel's initial SGPRs against what llc's instruction selection was told.

use std::collections::BTreeMap;
use std::fmt::Write;

use amdgpu_abi::Processor;
use amdgpu_abi_loader::CodeObject;
use anyhow::{Result, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use regex_lite::Regex;

use super::{Context, none_of, share_of_processors};
use crate::tools::Run;

const KERNELS: usize = 12;

/// Our names, and those of `argumentInfo` in LLVM's `SIMachineFunctionInfo.h`.
const NAMES: [(&str, &str); 13] = [
    ("private_segment_buffer", "privateSegmentBuffer"),
    ("dispatch_ptr", "dispatchPtr"),
    ("queue_ptr", "queuePtr"),
    ("kernarg_segment_ptr", "kernargSegmentPtr"),
    ("dispatch_id", "dispatchID"),
    ("flat_scratch_init", "flatScratchInit"),
    ("private_segment_size", "privateSegmentSize"),
    ("kernarg_preload", "firstKernArgPreloadReg"),
    ("workgroup_id_x", "workGroupIDX"),
    ("workgroup_id_y", "workGroupIDY"),
    ("workgroup_id_z", "workGroupIDZ"),
    ("workgroup_info", "workGroupInfo"),
    ("private_segment_wavefront_offset", "privateSegmentWaveByteOffset"),
];

pub fn run(context: &Context) -> Result<String> {
    let toolchains = context.toolchains()?;
    let processors: Vec<_> =
        toolchains.iter().filter(|pair| pair.1.major == 22).map(|pair| pair.0).collect();
    let check = |processor: &&Processor| {
        compare(context, processor).err().map(|e| format!("{}: {e:#}", processor.name))
    };
    none_of(processors.par_iter().filter_map(check).collect())?;
    Ok(format!(
        "{KERNELS} kernels on each of {} get llc-22's registers",
        share_of_processors(processors.len())
    ))
}

/// Each kernel has a stack, so that llc keeps the offset into scratch that it selects.
fn module(rng: &mut Rng) -> Result<String> {
    let mut text = String::new();
    for index in 0..KERNELS {
        let unused = [
            "dispatch-ptr",
            "queue-ptr",
            "dispatch-id",
            "workgroup-id-y",
            "workgroup-id-z",
            "flat-scratch-init",
        ];
        let attributes: String = unused
            .iter()
            .filter(|_| rng.bool())
            .map(|name| format!("\"amdgpu-no-{name}\" "))
            .collect();
        let preloaded = ["", "inreg"][rng.usize(..2)];
        writeln!(
            text,
            "define amdgpu_kernel void @k{index}(i32 {preloaded} %n) {attributes}\"amdgpu-no-lds-kernel-id\" \
             \"amdgpu-no-cluster-id-y\" \"amdgpu-no-cluster-id-z\" {{\n\
             %slot = alloca i32, addrspace(5)\nstore volatile i32 %n, ptr addrspace(5) %slot\nret void\n}}"
        )?;
    }
    Ok(text)
}

fn compare(Context { scratch, .. }: &Context, processor: &Processor) -> Result<()> {
    let source = scratch.write("sgprs.ll", module(&mut Rng::with_seed(processor.elf.into()))?)?;
    let llc = |words| {
        Run::new("llc-22", words)
            .words("-mtriple=amdgcn-amd-amdhsa -o -")
            .arg(format!("-mcpu={}", processor.name))
            .arg(&source)
    };
    let (mir, bytes) = (llc("-stop-after=finalize-isel").text()?, llc("-filetype=obj").bytes()?);
    let (object, register) =
        (CodeObject::parse(&bytes)?, Regex::new(r"(\w+): +\{ reg: '\$sgpr(\d+)")?);
    let functions: Vec<_> = mir.split("argumentInfo:").skip(1).collect();
    ensure!(functions.len() == KERNELS && object.kernels().len() == KERNELS, "kernels are missing");
    for (kernel, text) in object.kernels().iter().zip(functions) {
        let theirs =
            register.captures_iter(text).map(|found| Ok((found[1].to_owned(), found[2].parse()?)));
        let theirs = theirs.collect::<Result<BTreeMap<String, u32>>>()?;
        let renamed = |name: &str| {
            NAMES.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1).to_owned()
        };
        let ours = kernel.descriptor()?.fields.initial_sgprs(processor);
        let ours: BTreeMap<_, _> =
            ours.map(|run| (renamed(run.name), run.registers.start)).collect();
        ensure!(ours == theirs, "{} has {ours:?}, and llc {theirs:?}", kernel.name());
    }
    Ok(())
}
