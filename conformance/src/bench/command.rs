//! The command against LLVM's tools, and against decompression alone.

use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::Binary;
use anyhow::{Context as _, Result};

use super::{Context, inputs, time_program};
use crate::tools::{Run, extract, installed};

const MILLI: f64 = 1e6;

pub fn run(context: &Context) -> Result<()> {
    let scratch = &context.scratch;
    let rocrand = installed("librocrand.so.1", "librocrand1")?;
    let object = inputs::code_object(scratch, &inputs::varied(1000))?;
    let generated =
        ["gfx900", "gfx906", "gfx908", "gfx90a"].map(|target| (target.into(), object.clone()));
    let large = inputs::library(scratch, &generated, 5, false)?;

    println!("\nWhole commands, in ms\n");
    println!(
        "| | objdump and readelf | check | times faster | inspect --json | times faster |\n|---|{}",
        "--:|".repeat(5)
    );
    for (name, library) in [("librocrand.so.1", &rocrand), ("generated, 20,000 kernels", &large)] {
        let isolated = scratch.isolate(library)?;
        let notes =
            extract(&isolated)?.iter().fold(Run::new("llvm-readelf-22", "--notes"), Run::arg);
        let llvm = time_program(Run::new("llvm-objdump-22", "--offloading").arg(&isolated))?
            + time_program(notes)?;
        let check = time_program(context.command("check").arg(library))?;
        let json = time_program(context.command("inspect --json").arg(library))?;
        let [llvm, check, json] = [llvm, check, json].map(|nanos| nanos / MILLI);
        println!(
            "| {name} | {llvm:.0} | {check:.1} | {:.0} | {json:.1} | {:.0} |",
            llvm / check,
            llvm / json
        );
    }

    let bytes = fs::read(&rocrand)?;
    let save = |image: &amdgpu_abi_loader::Image| {
        Ok((image.target().to_string(), scratch.write("image.co", image.bytes())?))
    };
    let images = Binary::parse(&bytes)?.images().iter().map(save).collect::<Result<Vec<_>>>()?;
    let mut compressed =
        vec![("librocrand's code, compressed".into(), inputs::library(scratch, &images, 1, true)?)];
    let named =
        |path: &PathBuf| (path.file_name().unwrap_or_default().display().to_string(), path.clone());
    compressed.extend(context.args.library.iter().map(named));
    println!("\n| | decompression alone | check | times that |\n|---|--:|--:|--:|");
    for (name, library) in compressed {
        let alone =
            time_program(Run::new(std::env::current_exe()?, "decompress").arg(&library))? / MILLI;
        let check = time_program(context.command("check").arg(&library))? / MILLI;
        println!("| {name} | {alone:.1} | {check:.1} | {:.2} |", check / alone);
    }

    println!("\n| On the generated library | ms |\n|---|--:|");
    let bytes = fs::read(&object)?;
    let parsed = amdgpu_abi_loader::CodeObject::parse(&bytes)?;
    let kernel = format!("--target gfx90a --kernel {}", parsed.kernels()[0].name());
    let dump = scratch.path("dump");
    let fill = context
        .command("kernarg --blocks 4 --group 64")
        .words(&kernel)
        .arg(&large)
        .arg("--out")
        .arg(&dump);
    for (name, command) in [
        ("inspect", context.command("inspect").arg(&large)),
        ("inspect --kernel, matching 20", context.command("inspect --kernel <7>").arg(&large)),
        ("kernarg", fill),
        ("decode", context.command("decode").words(&kernel).arg(&large).arg(&dump)),
        ("generate c", context.command("generate c")),
        ("generate rust", context.command("generate rust")),
        ("layout", context.command("layout")),
    ] {
        println!("| {name} | {:.1} |", time_program(command)? / MILLI);
    }
    Ok(())
}

/// The baseline, as a program: decompresses each zstd bundle in a file into one reused buffer.
pub fn decompress(file: &Path) -> Result<()> {
    let bytes = fs::read(file)?;
    let (mut decompressor, mut plain) = (zstd::bulk::Decompressor::new()?, Vec::new());
    let mut start = 0;
    while let Some(rest) = bytes.get(start..) {
        // Clang aligns each bundle to a page within its section, and sections to 8 at least.
        start += 8;
        let (header, field) = match rest {
            [b'C', b'C', b'O', b'B', 2, 0, 1, 0, ..] => (24, 12),
            [b'C', b'C', b'O', b'B', 3, 0, 1, 0, ..] => (32, 16),
            _ => continue,
        };
        let frame = zstd::zstd_safe::find_frame_compressed_size(&rest[header..])
            .ok()
            .context("bad frame")?;
        plain.clear();
        plain.reserve(u32::from_le_bytes(rest[field..][..4].try_into()?) as usize);
        decompressor.decompress_to_buffer(&rest[header..][..frame], &mut plain)?;
        start += frame / 8 * 8;
    }
    plain.first().map(drop).context("the file has no zstd bundle")
}
