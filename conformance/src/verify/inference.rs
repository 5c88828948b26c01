//! Our inference against LLVM's attributor.

use amdgpu_abi::compiler::{Target, Usage};
use anyhow::{Context as _, Result};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::ir;
use crate::tools::Run;

const POINTER: &str = "%p = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()";
const PARAMETERS: &str =
    "ptr addrspace(1) %out, i64 %n, ptr %code, ptr addrspace(3) %local, ptr addrspace(5) %private";
const DECLARATIONS: &str = "declare void @elsewhere()\ndeclare void @takes(ptr addrspace(4))\n\
    define weak void @replaceable() { ret void }\n";

/// A function's body, and our description of it.
fn cases() -> Vec<(String, Usage)> {
    let none = Usage::NONE;
    let load = |offset: &str, width: u32| {
        format!(
            "{POINTER}\n%q = getelementptr i8, ptr addrspace(4) %p, i64 {offset}\n\
             %v = load <{width} x i8>, ptr addrspace(4) %q, align 1\n\
             store volatile <{width} x i8> %v, ptr addrspace(1) %out"
        )
    };
    let with_pointer = |rest: &str| format!("{POINTER}\n{rest}");
    let cast =
        |from: &str| format!("%f = addrspacecast {from} to ptr\nstore volatile i32 0, ptr %f");
    let mut cases = vec![
        (String::new(), none),
        (POINTER.into(), none.takes_pointer()),
        (load("%n", 4), none.escapes()),
        (with_pointer("store ptr addrspace(4) %p, ptr addrspace(1) %out"), none.escapes()),
        (
            with_pointer(
                "%i = ptrtoint ptr addrspace(4) %p to i64\nstore i64 %i, ptr addrspace(1) %out",
            ),
            none.escapes(),
        ),
        (with_pointer("call void asm sideeffect \"\", \"s\"(ptr addrspace(4) %p)"), none.escapes()),
        (with_pointer("call void @takes(ptr addrspace(4) %p)"), none.escapes().calls_unknown()),
        ("call void @elsewhere()".into(), none.calls_unknown()),
        ("call void @replaceable()".into(), none.calls_unknown()),
        ("call void %code()".into(), none.calls_unknown()),
        ("call void @llvm.trap()".into(), none.traps()),
        (cast("ptr addrspace(3) %local"), none.casts_to_flat()),
        (cast("ptr addrspace(5) %private"), none.casts_to_flat()),
        (
            "%s = call i1 @llvm.amdgcn.is.shared(ptr %code)\nstore i1 %s, ptr addrspace(1) %out"
                .into(),
            none.casts_to_flat(),
        ),
    ];
    for (offset, width) in (0..272).flat_map(|offset| [1, 2, 4, 8, 16].map(|width| (offset, width)))
    {
        cases.push((load(&offset.to_string(), width), none.reads(offset, width)));
    }
    cases
}

pub fn run(context: &Context) -> Result<String> {
    let cases = cases();
    let mut body = String::from(DECLARATIONS);
    let mut functions = Vec::new();
    let mut rng = fastrand::Rng::with_seed(2);
    for (index, (text, usage)) in cases.iter().enumerate() {
        body += &format!("define void @f{index}({PARAMETERS}) {{\n{text}\nret void\n}}\n");
        functions.push((format!("f{index}"), *usage));
        // A kernel that inherits from this function and from one other.
        let other = rng.usize(..cases.len());
        let calls =
            [index, other].map(|callee| format!("call void @f{callee}({PARAMETERS})\n")).concat();
        body +=
            &format!("define amdgpu_kernel void @k{index}({PARAMETERS}) {{\n{calls}ret void\n}}\n");
        functions.push((format!("k{index}"), usage.merge(&cases[other].1)));
    }

    let compare = |&(target, cpu): &(Target, &str)| {
        let input = context.scratch.write("infer.ll", ir::module(target.version, &body))?;
        let output = Run::new("opt-22", &format!("-S -passes=amdgpu-attributor -mcpu={cpu}"))
            .arg(input)
            .text()?;
        let attributes = ir::attributes(&output);
        let mut faults = Vec::new();
        for (name, usage) in &functions {
            let text =
                attributes.get(name.as_str()).with_context(|| format!("opt dropped {name}"))?;
            let mut theirs = ir::all_attributes(target);
            theirs.retain(|attribute| text.contains(&format!("\"{attribute}\"")));
            let ours: Vec<_> = usage.infer(target).attributes().collect();
            if ours != theirs {
                faults.push(format!(
                    "{cpu}, version {}, {name}: {ours:?}, but opt gives {theirs:?}",
                    target.version
                ));
            }
        }
        Ok(faults)
    };
    let targets = ir::targets();
    none_of(targets.par_iter().map(compare).collect::<Result<Vec<_>>>()?.concat())?;
    Ok(format!(
        "{} functions get the attributes that opt-22 gives them",
        functions.len() * targets.len()
    ))
}
