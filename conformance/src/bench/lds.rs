//! Planning LDS against LLVM's pass.

use std::hint::black_box;

use amdgpu_abi::lds;
use anyhow::{Context as _, Result};
use fastrand::Rng;

use super::{Context, time, time_program};
use crate::lds_module::{LOWER, Module, Shape, TABLE};
use crate::tools::Run;

pub fn run(context: &Context) -> Result<()> {
    println!("\nPlanning LDS, in ms\n");
    println!(
        "| kernels | functions | opt's pass alone | plan | times faster | opt | amdgpu-abi lds --json | times faster |"
    );
    println!("|{}", "--:|".repeat(8));
    for kernels in [100, 1000] {
        let shape = Shape {
            kernels,
            functions: 10 * kernels,
            variables: kernels,
            call_window: Some(100),
            indirect_odds: 200,
        };
        let module = Module::random(&mut Rng::with_seed(5), &shape);
        let (variables, functions) = module.described();
        lds::plan(&variables, &functions, u32::MAX)?;
        let plan = time(500, || drop(black_box(lds::plan(&variables, &functions, u32::MAX)))) / 1e6;

        let ir = context.scratch.write("module.ll", module.ir())?;
        let opt = |words: &str| Run::new("opt-22", LOWER).words(TABLE).words(words).arg(&ir);
        let (_, report) = opt("-disable-output -time-passes").both()?;
        let line = report.lines().find(|line| line.contains("AMDGPULowerModuleLDS"));
        // The last column of seconds, before its percentage and the pass's name, is the wall time.
        let wall = line.and_then(|line| line.rsplit_once('(')?.0.split_whitespace().last());
        let pass = wall.context("opt did not time its pass")?.parse::<f64>()? * 1e3;
        let whole = time_program(opt("-disable-output"))? / 1e6;
        let json = context.scratch.write("module.json", module.json().to_string())?;
        let command =
            time_program(context.command("lds --json --limit 0xffffffff").arg(json))? / 1e6;
        println!(
            "| {kernels} | {} | {pass:.0} | {plan:.2} | {:.0} | {whole:.0} | {command:.1} | {:.0} |",
            shape.functions,
            pass / plan,
            whole / command
        );
    }
    Ok(())
}
