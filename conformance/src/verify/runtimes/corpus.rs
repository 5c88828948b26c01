//! The code objects whose kernels are launched.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use fastrand::Rng;
use rayon::prelude::*;

use crate::metadata;
use crate::tools::{Run, Scratch, extract, installed, source};

/// Each device, and its target in librocrand, which predates the last two.
pub const DEVICES: [(&str, Option<&str>); 4] = [
    ("gfx803", Some("gfx803")),
    ("gfx90a:sramecc+:xnack-", Some("gfx90a:xnack-")),
    ("gfx942:sramecc+:xnack-", None),
    ("gfx1100", None),
];

const TYPES: [&str; 13] = [
    "char",
    "short",
    "int",
    "long",
    "float",
    "float *",
    "const int *",
    "Float4",
    "Bytes<3, 1>",
    "Bytes<20, 4>",
    "Bytes<56, 8>",
    "Bytes<32, 32>",
    "Bytes<64, 64>",
];

/// A kernel's attributes and body, in the macros of probes/launched.hip.
const KERNELS: [(&str, &str); 13] = [
    ("", ""),
    ("", "READ(0)"),
    ("", "READ(80); READ(96)"),
    ("", "READ(88); FIXED_LDS(100)"),
    ("", "READ(200); FIXED_STACK(500)"),
    ("", "ESCAPE"),
    ("", "ESCAPE; DYNAMIC_LDS"),
    ("", "READ(16); DYNAMIC_LDS; FIXED_LDS(33)"),
    ("", "READ(0); DYNAMIC_STACK"),
    ("", "DYNAMIC_STACK; FIXED_STACK(700)"),
    ("", "DYNAMIC_STACK; FIXED_STACK(5000)"),
    ("__attribute__((amdgpu_flat_work_group_size(1, 256)))", "READ(0)"),
    ("__attribute__((amdgpu_max_num_work_groups(40, 40, 40)))", "READ(0)"),
];

pub struct Object {
    pub title: String,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// As llvm-readelf has them.
    pub kernels: Vec<metadata::Kernel>,
    pub launches_per_kernel: usize,
}

impl Object {
    fn read(title: String, path: PathBuf, launches_per_kernel: usize) -> Result<Self> {
        let kernels =
            metadata::kernels(&Run::new("llvm-readelf-22", "--notes").arg(&path).text()?)?;
        Ok(Self { title, bytes: fs::read(&path)?, path, kernels, launches_per_kernel })
    }
}

/// The code objects for the device at `index` of [`DEVICES`].
pub fn build(scratch: &Scratch, index: usize) -> Result<Vec<Object>> {
    let (device, in_rocrand) = DEVICES[index];
    let processor = device.split(':').next().unwrap_or(device);
    let mut builds = Vec::new();
    for version in 4..=6 {
        for level in [0, 2] {
            builds.push(format!(
                "-mcode-object-version={version} -O{level} -fno-offload-uniform-block"
            ));
        }
    }
    for version in [4, 5] {
        builds.push(format!("-mcode-object-version={version} -O2 -DPRINTS -mprintf-kind=buffered"));
    }
    if ["gfx90a", "gfx942"].contains(&processor) {
        builds.push("-mcode-object-version=6 -O2 -mllvm -amdgpu-kernarg-preload-count=16".into());
    }
    let compile = |(seed, options): (usize, &String)| {
        let text = kernels(&mut Rng::with_seed((100 * index + seed) as u64))?;
        let path = Run::new("clang-22", "-x hip -nogpulib -nogpuinc --cuda-device-only")
            .words(&format!("--no-gpu-bundle-output --offload-arch={processor} {options} -include"))
            .arg(source("conformance/probes/launched.hip"))
            .arg(scratch.write("kernels.hip", text)?)
            .make(scratch, "kernels.co")?;
        Object::read(format!("{processor} {options}"), path, 16)
    };
    let mut objects = builds.par_iter().enumerate().map(compile).collect::<Result<Vec<_>>>()?;

    let assembled = Run::new("clang-22", "--target=amdgcn-amd-amdhsa -mcode-object-version=5")
        .arg(format!("-mcpu={processor}"))
        .arg(source("conformance/probes/hand_written.s"))
        .make(scratch, "hand_written.co")?;
    objects.push(Object::read(format!("{processor} hand-written"), assembled, 16)?);
    if let Some(target) = in_rocrand {
        let all = extract(&scratch.isolate(&installed("librocrand.so.1", "librocrand1")?)?)?;
        let path = all.into_iter().find(|path| path.to_string_lossy().ends_with(target));
        let path = path.with_context(|| format!("librocrand has no code for {target}"))?;
        objects.push(Object::read(format!("{processor} librocrand"), path, 4)?);
    }
    Ok(objects)
}

fn kernels(rng: &mut Rng) -> Result<String> {
    // One argument is aligned to more than the 128 bytes that HIP gives every segment.
    let mut text = String::from("KERNEL void aligned(char, Bytes<256, 256>) { READ(0); }\n");
    for (index, (attributes, body)) in KERNELS.iter().enumerate() {
        let types: Vec<_> = (0..rng.usize(..8)).map(|_| TYPES[rng.usize(..TYPES.len())]).collect();
        writeln!(text, "KERNEL {attributes} void k{index}({}) {{ {body}; }}", types.join(", "))?;
    }
    Ok(text)
}
