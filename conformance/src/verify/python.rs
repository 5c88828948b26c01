//! The Python module against the C header: each size and offset, and each bit field on each processor.

use std::fmt::Write;

use amdgpu_abi::Processor;
use amdgpu_abi::kernel_descriptor::{BIT_FIELDS, SIZE};
use anyhow::{Result, ensure};

use super::Context;
use crate::tools::{Run, source};

pub fn run(Context { scratch, .. }: &Context) -> Result<String> {
    let python = |task: &str| {
        let probe = source("conformance/probes/module.py");
        Run::new("python3", "-B -W error")
            .arg(probe)
            .arg(task)
            .env("PYTHONPATH", source("python"))
            .text()
    };
    let assertions = python("layouts")?;
    let compile = |text: &str| {
        Run::new("cc", "-std=c11 -fsyntax-only")
            .with_headers()
            .arg(scratch.write("module.c", text)?)
            .both()
    };
    compile(&assertions)?;
    ensure!(
        compile(&assertions.replacen("== 8,", "== 12,", 1)).is_err(),
        "a planted offset passes"
    );

    // The `descriptor` step holds Rust's bit fields against the assembler.
    let (mut expected, mut count) = (String::new(), 0);
    for processor in Processor::ALL {
        for field in BIT_FIELDS {
            let mut bytes: [u8; SIZE] =
                std::array::from_fn(|at| (at * 37 + usize::from(processor.elf)) as u8);
            let Some(before) = field.get(&bytes, Some(processor)) else { continue };
            let outcome = field.set(&mut bytes, Some(processor), before / 2 + 1).map(|()| bytes);
            let after = outcome
                .map_or("refused".into(), |bytes| bytes.map(|byte| format!("{byte:02x}")).concat());
            writeln!(expected, "{} {} {before} {after}", processor.name, field.name)?;
            count += 1;
        }
    }
    let found = python("bits")?;
    let difference =
        found.lines().zip(expected.lines()).find(|(found, expected)| found != expected);
    ensure!(found.trim_end() == expected.trim_end(), "Python and Rust differ: {difference:?}");
    Ok(format!(
        "{} sizes and offsets are the C header's, and {count} bit fields of processors read and write as in Rust",
        assertions.matches("_Static_assert").count()
    ))
}
