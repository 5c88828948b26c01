//! Writing LLVM IR modules, and reading attributes back from them.

use std::collections::HashMap;

use amdgpu_abi::compiler::{Target, Usage};
use amdgpu_abi::{CodeObjectVersion, Processor};

/// Each version that LLVM 22 writes, on a processor without and with aperture registers.
pub fn targets() -> Vec<(Target, &'static str)> {
    let versions = [CodeObjectVersion::V4, CodeObjectVersion::V5, CodeObjectVersion::V6];
    let processors = Processor::ALL.iter().filter(|p| ["gfx803", "gfx90a"].contains(&p.name));
    processors.flat_map(|p| versions.map(|version| (Target::new(version, p), p.name))).collect()
}

/// All the attributes that bear on the implicit arguments.
pub fn all_attributes(target: Target) -> Vec<&'static str> {
    Usage::NONE.infer(target).attributes().collect()
}

pub fn module(version: CodeObjectVersion, body: &str) -> String {
    format!(
        "target triple = \"amdgcn-amd-amdhsa\"\n{body}\n!llvm.module.flags = !{{!0}}\n\
         !0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {}}}\n",
        version.oclc_abi_version()
    )
}

/// The text of each defined function's attributes, by its name.
pub fn attributes(ir: &str) -> HashMap<&str, &str> {
    let groups: HashMap<_, _> = ir
        .lines()
        .filter_map(|line| line.strip_prefix("attributes #")?.split_once(" = "))
        .collect();
    let definitions = ir.lines().filter_map(|line| {
        let (name, rest) = line.strip_prefix("define ")?.split_once('@')?.1.split_once('(')?;
        let group = rest.rsplit_once('#').and_then(|(_, number)| number.split(' ').next());
        Some((name, group.and_then(|number| groups.get(number)).copied().unwrap_or_default()))
    });
    definitions.collect()
}
