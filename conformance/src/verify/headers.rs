//! The header in every dialect and for every target that it claims.

use anyhow::Result;
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Run, source};

const STRICT: &str = "-Wall -Wextra -Werror -pedantic -Wconversion -Wshadow -Wundef -O2";
const C: &str = "-x c -std=";
const CPP: &str = "-Wold-style-cast -x c++ -std=";
/// C23 and C++23 go by the names that every compiler here knows.
const C_STANDARDS: [&str; 4] = ["c99", "c11", "c17", "c2x"];
const CPP_STANDARDS: [&str; 5] = ["c++11", "c++14", "c++17", "c++20", "c++2b"];
const TARGETS: [&str; 7] = [
    "i686-linux-gnu",
    "i686-pc-windows-msvc",
    "x86_64-pc-windows-msvc",
    "x86_64-w64-windows-gnu",
    "aarch64-linux-gnu",
    "powerpc64le-linux-gnu",
    "powerpc64-linux-gnu",
];

pub fn run(Context { clangs, scratch, .. }: &Context) -> Result<String> {
    let dialects = || {
        let c = C_STANDARDS.iter().map(|standard| format!("{C}{standard}"));
        c.chain(CPP_STANDARDS.iter().map(|standard| format!("{CPP}{standard}")))
    };
    let oldest = [format!("{C}c99"), format!("{CPP}c++11")];
    let loader = scratch.write("loader.c", "#include \"amdgpu_abi_loader.h\"\n")?;
    let mut builds = Vec::new();
    let mut build = |compiler: Run, words: &str, probe: &str| {
        let probe = source(&format!("conformance/probes/{probe}"));
        builds.push(compiler.words(STRICT).words(words).with_headers().arg(probe));
    };

    for dialect in dialects() {
        // Making code takes most of the time, and the warnings that come then do not hang on the dialect.
        let stage = if oldest.contains(&dialect) { "-S" } else { "-fsyntax-only" };
        build(Run::new("gcc", stage), &dialect, "host.c");
        clangs.iter().for_each(|clang| build(clang.run(stage), &dialect, "host.c"));
    }
    for dialect in &oldest {
        if cfg!(target_arch = "x86_64") {
            build(Run::new("gcc", "-S -m32 -ffreestanding"), dialect, "host.c");
        }
        for (clang, target) in clangs.iter().flat_map(|clang| TARGETS.map(|target| (clang, target)))
        {
            let options = format!("-fsyntax-only -ffreestanding --target={target}");
            build(clang.run(&options), dialect, "host.c");
        }
    }
    for clang in clangs {
        let hip = "-nogpulib -nogpuinc -nostdlibinc -ffreestanding -Wold-style-cast -x hip --offload-arch=gfx90a -S";
        let device = match clang.major {
            // Its driver cannot run the device pass alone.
            ..15 => {
                "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -Xclang -fopenmp-is-device -emit-llvm -S"
            }
            // It ignores -nogpuinc with a warning, so its wrapper's include guard stands in.
            15 => {
                "-D__CLANG_OPENMP_DEVICE_FUNCTIONS_H__ -nostdlibinc --offload-arch=gfx90a --offload-device-only -emit-llvm -S"
            }
            _ => "-nogpuinc -nostdlibinc --offload-arch=gfx90a --offload-device-only -emit-llvm -S",
        };
        let openmp = format!("-nogpulib -ffreestanding -fopenmp {device}");
        let languages = [
            format!("{AMDGCN} -mcpu=gfx90a -S -x cl -cl-std=CL1.2"),
            format!("{AMDGCN} -mcpu=gfx90a -S -x cl -cl-std=CL2.0"),
            format!("{AMDGCN} -mcpu=gfx90a -S -ffreestanding {C}c99"),
            format!("{AMDGCN} -mcpu=gfx90a -S -ffreestanding {CPP}c++11"),
            format!("{hip} --cuda-device-only"),
            format!("{hip} --cuda-host-only"),
            format!("{openmp} {C}c11"),
            format!("{openmp} {CPP}c++17"),
        ];
        for language in &languages {
            for version in ["", "-DAMDGPU_CODE_OBJECT_VERSION=4"] {
                build(clang.run(version), language, "device.c");
            }
        }
    }
    for dialect in &oldest {
        builds.push(Run::new("gcc", "-S").words(STRICT).words(dialect).with_headers().arg(&loader));
    }

    let count = builds.len();
    let failures =
        builds.into_par_iter().filter_map(|build| build.make(scratch, "header.out").err());
    none_of(failures.map(|error| format!("{error:#}")).collect())?;
    Ok(format!("{count} builds without a warning"))
}
