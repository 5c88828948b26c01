//! Compiling a kernel for the GPU that was found.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, process};

use amdgpu_abi_loader::Target;
use anyhow::{Context, Result, bail, ensure};

use crate::hsa::rocm;

/// The linked code object of some OpenCL C, from the first clang that can make it.
pub fn kernel(source: &str, options: &str, target: &Target) -> Result<Vec<u8>> {
    let mut clangs = vec![rocm().join("llvm/bin/clang"), "clang".into()];
    clangs.extend((16..=30).rev().map(|major| format!("clang-{major}").into()));
    if let Some(chosen) = env::var_os("CLANG") {
        clangs = vec![chosen.into()];
    }
    let mut complaints = String::new();
    for clang in clangs.into_iter().filter(|clang| is_recent(clang)) {
        match compile(&clang, source, options, target) {
            Ok(bytes) => return Ok(bytes),
            Err(error) => complaints += &format!("\n{}: {error:#}", clang.display()),
        }
    }
    bail!(
        "no clang could compile for {target}. Install ROCm's, or clang and lld 16 or later, or set CLANG{complaints}"
    )
}

/// Clang 15 drops an OpenCL kernel's printf, and earlier ones have no version 5.
fn is_recent(clang: &Path) -> bool {
    let major = || {
        let version = Command::new(clang).arg("-dumpversion").output().ok()?.stdout;
        String::from_utf8(version).ok()?.split('.').next()?.trim().parse::<u32>().ok()
    };
    major().is_some_and(|major| major >= 16)
}

fn compile(clang: &Path, source: &str, options: &str, target: &Target) -> Result<Vec<u8>> {
    let output = env::temp_dir().join(format!("hsa-launcher-{}.co", process::id()));
    let mut child = Command::new(clang)
        .args("--target=amdgcn-amd-amdhsa -mcode-object-version=5 -O2".split(' '))
        .args(options.split_whitespace())
        .arg(format!("-mcpu={target}"))
        .args("-x cl -cl-std=CL2.0 - -o".split(' '))
        .arg(&output)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // A clang that refuses its options reads nothing, and its complaint says more than the broken pipe.
    let written = child.stdin.take().context("no pipe")?.write_all(source.as_bytes());
    let ended = child.wait_with_output()?;
    ensure!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr).trim());
    written?;
    let bytes = fs::read(&output)?;
    fs::remove_file(output)?;
    Ok(bytes)
}
