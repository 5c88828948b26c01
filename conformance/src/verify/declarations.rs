//! Our argument lists, sizes and alignments against llc's.

use amdgpu_abi::compiler::{Declaration, Inference, ModuleFacts, Parameter, Target};
use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::Run;
use crate::{ir, metadata};

const SIGNATURES: [(&str, &[Parameter]); 6] = [
    ("", &[]),
    ("i8 %a", &[Parameter::by_value(1, 1)]),
    ("i32 %a", &[Parameter::by_value(4, 4)]),
    ("ptr addrspace(1) %a, i16 %b", &[Parameter::GLOBAL_BUFFER, Parameter::by_value(2, 2)]),
    ("i8 %a, <8 x i32> %b", &[Parameter::by_value(1, 1), Parameter::by_value(32, 32)]),
    ("ptr addrspace(3) align 16 %a", &[Parameter::local_pointer(16)]),
];
const IMPLICIT_SIZES: [u32; 12] = [0, 1, 8, 20, 24, 32, 40, 48, 56, 100, 256, 300];

struct Case {
    attributes: Vec<&'static str>,
    signature: usize,
    module: ModuleFacts,
}

/// Every combination of attributes, with every signature and with a quarter of the short blocks.
fn cases(target: Target, printf: bool) -> Vec<Case> {
    let all = ir::all_attributes(target);
    let mut cases = Vec::new();
    for (subset, dynamic_lds) in (0..1usize << all.len()).flat_map(|s| [(s, false), (s, true)]) {
        let chosen = all.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 != 0);
        let attributes: Vec<_> = chosen.map(|(_, name)| *name).collect();
        let full = (0..SIGNATURES.len()).map(|signature| (signature, None));
        let short = IMPLICIT_SIZES
            .iter()
            .enumerate()
            .skip((subset + subset / 4) % 4)
            .step_by(4)
            .map(|(n, &size)| ((subset / 2 + n) % SIGNATURES.len(), Some(size)));
        cases.extend(full.chain(short).map(|(signature, implicit_size)| Case {
            attributes: attributes.clone(),
            signature,
            module: ModuleFacts { printf, dynamic_lds, implicit_size },
        }));
    }
    cases
}

pub fn run(context: &Context) -> Result<String> {
    let jobs: Vec<_> = ir::targets().into_iter().flat_map(|t| [(t, false), (t, true)]).collect();
    let counts =
        jobs.par_iter().map(|&((target, cpu), printf)| compare(context, target, cpu, printf));
    let count: usize = counts.collect::<Result<Vec<_>>>()?.iter().sum();
    Ok(format!("{count} kernels are declared as llc-22 declares them"))
}

fn compare(context: &Context, target: Target, cpu: &str, printf: bool) -> Result<usize> {
    let cases = cases(target, printf);
    let mut body = String::from("@dynamic = external addrspace(3) global [0 x i32]\n");
    for (index, Case { attributes, signature, module }) in cases.iter().enumerate() {
        let mut text: String = attributes.iter().map(|name| format!(" \"{name}\"")).collect();
        text.extend(
            module.implicit_size.map(|n| format!(" \"amdgpu-implicitarg-num-bytes\"=\"{n}\"")),
        );
        let store = if module.dynamic_lds { "store i32 0, ptr addrspace(3) @dynamic" } else { "" };
        let parameters = SIGNATURES[*signature].0;
        body += &format!(
            "define amdgpu_kernel void @k{index}({parameters}){text} {{\n{store}\nret void\n}}\n"
        );
    }
    if printf {
        body += "!llvm.printf.fmts = !{!1}\n!1 = !{!\"1:0:text\"}\n";
    }
    let input = context.scratch.write("declare.ll", ir::module(target.version, &body))?;
    let kernels = metadata::kernels(
        &Run::new("llc-22", &format!("-O0 -mcpu={cpu} -o -")).arg(input).text()?,
    )?;
    ensure!(
        kernels.len() == cases.len(),
        "llc emitted {} kernels of {}",
        kernels.len(),
        cases.len()
    );

    let mut faults = Vec::new();
    for (Case { attributes, signature, module }, theirs) in cases.iter().zip(&kernels) {
        let inference = Inference::from_attributes(target, attributes.iter().copied());
        let ours = Declaration::new(&inference, SIGNATURES[*signature].1, *module)?;
        let listed: Vec<_> = theirs.args.iter().map(metadata::Argument::layout).collect();
        if ours.args().collect::<Vec<_>>() != listed
            || (ours.segment_size(), ours.segment_align())
                != (theirs.segment_size, theirs.segment_align)
        {
            let (size, align) = (ours.segment_size(), ours.segment_align());
            faults.push(format!("{cpu}, {target:?}, {attributes:?}, {module:?}: {size}, {align}\n{ours}llc: {theirs:?}"));
        }
    }
    none_of(faults).map(|()| cases.len())
}
