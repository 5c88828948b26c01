//! Typed launches of signatures that are known only at run time: a generated crate has a tuple for each.

use std::collections::BTreeSet;
use std::fmt::Write;

use amdgpu_abi::Plan;
use anyhow::{Context as _, Result};

use super::signatures::Signature;
use crate::bench::Context;
use crate::bench::shapes::Launch;
use crate::tools::{Library, Run, source};

/// The longest tuple that `Plan::launch` takes.
const MAX_ARGUMENTS: usize = 32;

/// Makes a tuple of the values, and then runs `ring::launch_all`.
pub type Loop = fn(&Plan, &[&[u8]], &[Launch], &mut [u8]) -> usize;

pub struct Typed(Library);

impl Typed {
    pub fn build(context: &Context, signatures: &[Signature]) -> Result<Self> {
        let mut text = String::from("#![allow(warnings)]\n");
        for path in ["heap", "shapes", "launch/ring"] {
            let file = source(&format!("conformance/src/bench/{path}.rs"));
            writeln!(text, "#[path = {file:?}] mod {};", path.trim_start_matches("launch/"))?;
        }
        let mut lists = BTreeSet::new();
        for signature in signatures {
            match signature.sizes() {
                sizes if sizes.len() <= MAX_ARGUMENTS => _ = lists.insert(sizes),
                _ => println!("Left out of typed Rust, since no tuple is so long: {signature}"),
            }
        }
        for sizes in &lists {
            writeln!(
                text,
                "#[unsafe(no_mangle)]
                 pub fn {}(plan: &amdgpu_abi::Plan, values: &[&[u8]], launches: &[shapes::Launch],
                           ring: &mut [u8]) -> usize {{
                     ring::launch_all(plan, ({}), launches, ring)
                 }}",
                name(sizes),
                sizes.iter().enumerate().map(value).collect::<String>()
            )?;
        }

        let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
        let mut compile = Run::new(rustc, "--edition 2024 --crate-type cdylib --crate-name typed")
            .words("-C opt-level=3 -L")
            .arg(context.built.join("deps"));
        for name in ["amdgpu_abi", "fastrand"] {
            let rlib = context.rlibs.get(name).with_context(|| format!("cargo built no {name}"))?;
            compile = compile.arg("--extern").arg(format!("{name}={}", rlib.display()));
        }
        let compile = compile.arg(context.scratch.write("typed.rs", text)?);
        Ok(Self(Library::open(&compile.make(&context.scratch, "typed.so")?)?))
    }

    pub fn function(&self, signature: &Signature) -> Result<Option<Loop>> {
        let sizes = signature.sizes();
        // SAFETY: `build` gave it that type. It used this program's compiler and its very build of
        // amdgpu-abi, so both sides lay out a plan and pass arguments alike.
        let find = || unsafe { self.0.function(&name(&sizes)) };
        (sizes.len() <= MAX_ARGUMENTS).then(find).transpose()
    }
}

fn name(sizes: &[u32]) -> String {
    sizes.iter().fold("launch".into(), |name, size| format!("{name}_{size}"))
}

/// One member of a tuple. An array of bytes stands for a struct.
fn value((index, &size): (usize, &u32)) -> String {
    let array = format!("<[u8; {size}]>::try_from(values[{index}]).unwrap()");
    match size {
        1 | 2 | 4 | 8 => format!("u{}::from_le_bytes({array}),", size * 8),
        _ => array + ",",
    }
}
