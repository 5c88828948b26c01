//! The command: against LLVM's tools, on inputs of each size, and on one core and two.

use std::fs;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::Module;
use anyhow::{Context as _, Result, ensure};

use super::{Context, MILLI, inputs, peak_memory, time_program};
use crate::tools::{Run, extract, installed};

pub fn run(context: &Context) -> Result<()> {
    let scratch = &context.scratch;
    let usual = inputs::fat_library(scratch, 1000, 5, false)?;
    let always = [
        ("librocrand.so.1".into(), installed("librocrand.so.1", "librocrand1")?),
        ("20,000 kernels".into(), usual.clone()),
    ];
    against_llvm(context, always.into_iter().chain(context.libraries()))?;

    let (one, folder) = (inputs::code_object(scratch, &inputs::varied(1))?, scratch.path("folder"));
    let few = inputs::fat_library(scratch, 5, 1, true)?;
    fs::create_dir(&folder)?;
    for number in 0..2000 {
        fs::copy(&few, folder.join(format!("{number}.o")))?;
        fs::write(folder.join(format!("{number}.txt")), "text\n".repeat(number))?;
    }
    by_size(context, &[one, usual, inputs::fat_library(scratch, 1000, 50, false)?, folder])?;
    by_cores(context)
}

fn against_llvm(
    context: &Context,
    libraries: impl Iterator<Item = (String, PathBuf)>,
) -> Result<()> {
    println!("\nWhole commands in ms, and how many times faster they are than LLVM's tools\n");
    println!(
        "| | objdump | readelf | cxxfilt | extract | check | inspect --json | kernels |\n|---|{}",
        "--:|".repeat(7)
    );
    for (name, library) in libraries {
        let isolated = context.scratch.isolate(&library)?;
        // llvm-objdump 22 crashes on some compressed libraries.
        if extract(&isolated).is_err() {
            println!("| {name} | fails |{}", " |".repeat(6));
            continue;
        }
        let notes = || {
            extract(&isolated)
                .map(|files| files.iter().fold(Run::new("llvm-readelf-22", "--notes"), Run::arg))
        };
        let listing = notes()?.text()?;
        let names: String = listing
            .lines()
            .filter_map(|line| Some(line.strip_prefix("    .name:")?.trim().to_owned() + "\n"))
            .collect();
        let names = context.scratch.write("names", names)?;
        let objdump = time_program(Run::new("llvm-objdump-22", "--offloading").arg(&isolated))?;
        let readelf = time_program(notes()?)?;
        let cxxfilt =
            time_program(Run::new("sh", "-c").arg(r#"exec llvm-cxxfilt-22 <"$0""#).arg(names))?;
        let ours = |command: Run, peer: f64| {
            time_program(command.arg(&library))
                .map(|time| format!("{:.1} ({:.1}x)", time / MILLI, peer / time))
        };
        println!(
            "| {name} | {:.0} | {:.0} | {:.0} | {} | {} | {} | {} |",
            objdump / MILLI,
            readelf / MILLI,
            cxxfilt / MILLI,
            ours(context.command("extract --out").arg(context.scratch.path("out")), objdump)?,
            ours(context.command("check"), objdump + readelf)?,
            ours(context.command("inspect --json"), objdump + readelf)?,
            ours(context.command("kernels"), objdump + readelf + cxxfilt)?,
        );
    }
    Ok(())
}

fn by_size(context: &Context, paths: &[PathBuf; 4]) -> Result<()> {
    println!(
        "\n| ms (peak MB) | 1 kernel | 20,000 | 200,000 | a folder of 4,000 files |\n|---|{}",
        "--:|".repeat(4)
    );
    let row = |name: &str, paths: &[PathBuf], command: &dyn Fn(&Path) -> Result<Run>| {
        let cell = |path: &PathBuf| {
            Ok(format!(
                " {:.1} ({:.0}) |",
                time_program(command(path)?)? / MILLI,
                peak_memory(command(path)?)?
            ))
        };
        println!(
            "| {name} |{}{}",
            paths.iter().map(cell).collect::<Result<String>>()?,
            " |".repeat(4 - paths.len())
        );
        anyhow::Ok(())
    };
    for words in [
        "inspect",
        "inspect --kernel <7,",
        "inspect --json",
        "check",
        "check --target gfx90a",
        "kernels",
        "kernels --csv",
    ] {
        row(words, paths, &|path| Ok(context.command(words).arg(path)))?;
    }
    row("diff, with itself", paths, &|path| Ok(context.command("diff").arg(path).arg(path)))?;
    let (out, dump) = (context.scratch.path("out"), context.scratch.path("dump"));
    row("extract", paths, &|path| Ok(context.command("extract --out").arg(&out).arg(path)))?;
    let of_kernel = |words: &str, path: &Path| {
        let module = Module::open(path, &"gfx90a".parse()?)?;
        let name = module.kernels().next().context("no kernel")?.name();
        anyhow::Ok(context.command(words).words("--target gfx90a --kernel").arg(name).arg(path))
    };
    row("kernarg", &paths[..3], &|path| {
        Ok(of_kernel("kernarg --blocks 4 --group 64", path)?.arg("--out").arg(&dump))
    })?;
    row("decode", &paths[..3], &|path| {
        of_kernel("kernarg --blocks 4 --group 64", path)?.arg("--out").arg(&dump).both()?;
        Ok(of_kernel("decode", path)?.arg(&dump))
    })?;

    let printing = crate::tools::source("abi-loader/tests/fixtures/printf.o");
    println!();
    for count in [1, 20_000, 200_000] {
        let records = b"\x01\0\0\0\x07\0\0\0hi\0\0".repeat(count);
        let size = (records.len() as u32).to_le_bytes();
        let buffer = context.scratch.write("buffer", [&size, &size, &records[..]].concat())?;
        println!(
            "printf of {count} record(s): {:.1} ms",
            time_program(context.command("printf").arg(&printing).arg(buffer))? / MILLI
        );
    }
    for words in ["generate c", "generate rust", "layout"] {
        println!("{words}: {:.1} ms", time_program(context.command(words))? / MILLI);
    }
    Ok(())
}

fn by_cores(context: &Context) -> Result<()> {
    println!(
        "\n| check | one core, ms | two cores | times faster | peak MB |\n|---|{}",
        "--:|".repeat(4)
    );
    let generated = [40, 400].map(|units| {
        Ok((format!("{units} bundles"), inputs::fat_library(&context.scratch, 250, units, true)?))
    });
    for library in generated.into_iter().chain(context.libraries().map(anyhow::Ok)) {
        let (name, path) = library?;
        let on = |cores: &str| {
            Run::new("taskset", "-c")
                .arg(cores)
                .arg(context.built.join("amdgpu-abi"))
                .arg("check")
                .arg(&path)
        };
        ensure!(on("0").text()? == on("0,1").text()?, "the outputs differ");
        let (one, two) = (time_program(on("0"))? / MILLI, time_program(on("0,1"))? / MILLI);
        println!(
            "| {name} | {one:.0} | {two:.0} | {:.2} | {:.0} |",
            one / two,
            peak_memory(on("0,1"))?
        );
    }
    Ok(())
}
