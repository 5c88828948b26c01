//! A minimal runtime on HSA and this project alone, which confirms a launch on an AMD GPU.
//!
//! `cargo run -p hsa-launcher` needs ROCm's `libhsa-runtime64`, and ROCm's clang or another with lld
//! from version 16 on. `CLANG` chooses one. The launcher compiles `kernel.cl` for the first GPU,
//! launches it, and compares what it writes back with what was asked. Then it serves `hostcall.cl`,
//! which allocates and prints through ROCm's device library. `HIP_DEVICE_LIB_PATH` tells clang where that is.
//!
//! It has not run on a GPU. `cargo xtask verify --only launcher` runs it over a stand-in for HSA, as
//! far as the doorbell.

mod compile;
mod gpu;
mod hsa;
mod program;
mod report;
mod services;

use std::process::ExitCode;

use amdgpu_abi::Dispatch;
use amdgpu_abi_loader::Module;
use amdgpu_abi_loader::printf::{self, Formats};
use anyhow::{Result, ensure};
use gpu::Gpu;
use program::Program;

fn main() -> ExitCode {
    let outcomes = match Gpu::first() {
        Ok(gpu) => {
            println!("GPU: {}", gpu.target);
            vec![confirm_launch(&gpu), services::confirm(&gpu)]
        }
        Err(error) => vec![Err(error)],
    };
    let errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    errors.iter().for_each(|error| eprintln!("error: {error:#}"));
    if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn confirm_launch(gpu: &Gpu) -> Result<()> {
    let code = compile::kernel(include_str!("../kernel.cl"), "-nogpulib", &gpu.target)?;
    let module = Module::from_shared(code, &gpu.target)?;

    let (mut out, mut visits) = (gpu.allocate(4096)?, gpu.allocate(report::VISITS)?);
    let mut printed = gpu.allocate(4096)?;
    printf::prepare(printed.bytes())?;
    // The init and fini kernels call through a table, so they list every service. Ours call neither
    // the host nor malloc, so those two can be null.
    let services = gpu
        .queue_services()
        .with_printf_buffer(printed.address())
        .with_null(amdgpu_abi::HiddenKind::HostcallBuffer)
        .with_null(amdgpu_abi::HiddenKind::HeapV1);
    let program = Program::load(gpu, &module, services)?;

    // The last group is partial in each dimension.
    let dispatch =
        Dispatch::from_grid([100, 10, 5], [16, 4, 2])?.with_global_offset([7, 1 << 40, 9])?;
    let arguments = (out.address(), visits.address(), 0x5a_u8, 0x0123_4567_89ab_cdef_u64);
    program.launch(module.kernel("report")?, &dispatch, arguments, || {})?;
    program.unload()?;

    let mut text = String::new();
    for record in Formats::of_module(&module)?.decode(printed.bytes()) {
        text += &String::from_utf8_lossy(&record?.text);
    }
    print!("{text}");
    ensure!(
        out.bytes().iter().any(|&byte| byte != 0),
        "the launch completed, and the kernel wrote nothing"
    );
    let expected = report::expected(&dispatch, arguments, &services);
    ensure!(
        report::compare(&dispatch, &expected, out.bytes(), visits.bytes(), &text),
        "the kernel saw another launch"
    );
    println!("The kernel saw the launch that was asked for.");
    Ok(())
}
