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

/// A GPU's IR as the host can compile it. Each intrinsic of the GPU becomes a call of `host_` and its name.
pub fn for_host(ir: &str) -> anyhow::Result<String> {
    use regex_lite::{Captures, Regex};
    let ir = &read_registers_by_calls(ir);
    // What ties it to the GPU, and the promises about ranges that extreme launches break. Strings stay.
    let gpu = r#"(?m)( c"[^"]*")|^(target|attributes|!|@llvm\.compiler\.used).*$|,? addrspace\(\d\)| #\d+|,? ![a-z._]+ !\d+| range\([^)]*\)| immarg|protected |amdgpu_kernel | syncscope\("[^"]*"\)"#;
    let ir = Regex::new(gpu)?.replace_all(ir, "$1").replace("addrspacecast", "bitcast");
    // The GPU stores a vector at any multiple of 4, whatever the IR claims.
    let ir = Regex::new(r"(?m)^(  store [^a].*, align )\d+")?.replace_all(&ir, "${1}1");
    // Assembly with no instruction keeps the optimiser from moving a value.
    let ir = Regex::new(r#""(;[^"]*)?", "=v,0""#)?.replace_all(&ir, r#""", "=r,0""#);
    let ir = ir.replace("@llvm.trap(", "@host_trap(");
    let rename = |found: &Captures| format!("@host_{}", found[1].replace('.', "_"));
    Ok(Regex::new(r"@llvm\.amdgcn\.([a-z.\d]+)")?.replace_all(&ir, rename).into())
}

/// Each read of the mask of active lanes becomes a call of `host_` and the register's name.
fn read_registers_by_calls(ir: &str) -> String {
    let mut ir = ir.to_owned();
    for (name, ty) in [("exec", "i64"), ("exec_lo", "i32"), ("exec_hi", "i32")] {
        let node = format!(" = !{{!\"{name}\"}}");
        if let Some(number) = ir.lines().find_map(|line| line.strip_suffix(&node)) {
            let read = format!("@llvm.read_register.{ty}(metadata {number})");
            ir = ir.replace(&read, &format!("@host_{name}()"))
                + &format!("declare {ty} @host_{name}()\n");
        }
    }
    ir
}
