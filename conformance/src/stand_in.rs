//! The stand-in for HSA in `stand-in/`, over which real runtimes launch kernels with no GPU.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::tools::{HIP_DEVICE, Run, Scratch, installed, source};

/// `RECORDED_KERNARG` in stand_in.h.
const RECORDED_KERNARG: usize = 1024;

pub struct StandIn {
    folder: PathBuf,
    pub library: PathBuf,
}

impl StandIn {
    pub fn build(scratch: &Scratch) -> Result<Self> {
        installed("hsa/hsa.h", "libhsa-runtime-dev")?;
        let folder = scratch.path("hsa");
        fs::create_dir(&folder)?;
        // LLVM opens it by this name, and the others ask for its soname.
        let library = folder.join("libhsa-runtime64.so");
        let mut compile = Run::new("cc", "-O2 -Wall -Werror -shared -fPIC -pthread")
            .words("-Wl,-Bsymbolic,-soname,libhsa-runtime64.so.1")
            .arg(joined("-Wl,--version-script=", &source("conformance/stand-in/exports.map")));
        for entry in fs::read_dir(source("conformance/stand-in"))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "c") {
                compile = compile.arg(path);
            }
        }
        compile.arg("-o").arg(&library).both()?;
        Ok(Self { folder, library })
    }

    /// Runs `program` with one GPU, whose target id is `device`, or with none.
    pub fn run(&self, program: &Path, device: Option<&str>, records: Option<&Path>) -> Run {
        // A runtime that waits for what never comes must fail its step.
        let mut run = Run::new("timeout", "300").arg(program);
        // HIP's run path beats LD_LIBRARY_PATH, so the library is also preloaded.
        run = run.env("LD_PRELOAD", &self.library).env("LD_LIBRARY_PATH", &self.folder);
        if let Some(device) = device {
            run = run.env("STAND_IN_DEVICE", device);
        }
        records.into_iter().fold(run, |run, file| run.env("STAND_IN_RECORD", file))
    }
}

/// A dispatch, as the doorbell found it. stand-in/record.c writes it.
pub struct Record {
    /// The symbol that the packet's `kernel_object` is the address of.
    pub symbol: String,
    pub queue: u64,
    pub private_base: u64,
    pub shared_base: u64,
    /// Where the kernel's code object was loaded.
    pub load_address: u64,
    pub packet: [u8; 64],
    /// The segment and what follows it.
    pub kernarg: Vec<u8>,
}

impl Record {
    pub fn read_all(file: &Path) -> Result<Vec<Self>> {
        let (bytes, mut records) = (fs::read(file)?, Vec::new());
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let mut take = |size: usize| {
                let taken;
                (taken, rest) = rest.split_at_checked(size).context("a record is cut short")?;
                anyhow::Ok(taken)
            };
            let facts = take(40)?;
            let [queue, private_base, shared_base, load_address, name_size] =
                [0, 8, 16, 24, 32].map(|offset| number(facts, offset, 8));
            let (packet, kernarg) = (take(64)?.try_into()?, take(RECORDED_KERNARG)?.to_vec());
            let symbol = String::from_utf8(take(name_size as usize)?.to_vec())?;
            records.push(Self {
                symbol,
                queue,
                private_base,
                shared_base,
                load_address,
                packet,
                kernarg,
            });
        }
        Ok(records)
    }
}

/// The little-endian number of `size` bytes at `offset`.
pub fn number(bytes: &[u8], offset: u32, size: u32) -> u64 {
    let mut wide = [0; 8];
    wide[..size as usize].copy_from_slice(&bytes[offset as usize..][..size as usize]);
    u64::from_le_bytes(wide)
}

/// Where AMD's HIP runtime is.
#[derive(clap::Args, Clone)]
pub struct Hip {
    /// The prefix of AMD's HIP 6.3 runtime [default: $HIP_PATH]
    #[arg(long = "hip", value_name = "PREFIX")]
    prefix: Option<PathBuf>,
}

impl Hip {
    fn prefix(&self) -> Option<PathBuf> {
        self.prefix.clone().or_else(|| std::env::var_os("HIP_PATH").map(Into::into))
    }

    pub fn is_given(&self) -> bool {
        self.prefix().is_some()
    }

    /// A file under the prefix.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        const INSTALL: &str = "install HIP with `micromamba create -p PREFIX -c conda-forge \
            hip-runtime-amd=6.3.3 rocr-runtime rocm-device-libs=6.4.3`, and pass --hip PREFIX or set HIP_PATH";
        let file = std::path::absolute(self.prefix().context(INSTALL)?.join(name))?;
        anyhow::ensure!(file.exists(), "no {}: {INSTALL}", file.display());
        Ok(file)
    }

    /// Builds a C file of this package against the runtime.
    pub fn program(&self, scratch: &Scratch, file: &str) -> Result<PathBuf> {
        self.compile(file)?.make(scratch, "hip")
    }

    fn compile(&self, file: &str) -> Result<Run> {
        // The runtime's own libraries are found beside it when it loads.
        Ok(Run::new("cc", "-O2 -Wall -Werror -Wl,--allow-shlib-undefined")
            .arg(source(&format!("conformance/{file}")))
            .arg(self.file("lib/libamdhip64.so.6")?)
            .arg(joined("-Wl,-rpath,", &self.file("lib")?)))
    }
}

/// A program that has both our C library and, by probes/hostcall/from_hip.h, HIP's hostcall listener.
pub struct HipListener {
    program: PathBuf,
    object: PathBuf,
    stand_in: StandIn,
}

impl HipListener {
    pub fn build(
        hip: &Hip,
        scratch: &Scratch,
        file: &str,
        options: &str,
        c_library: &Path,
    ) -> Result<Self> {
        let program = hip.compile(file)?.with_headers().words(options).arg(c_library);
        let object = Run::new("clang-22", HIP_DEVICE).words("-O2");
        let object = object.arg(source("conformance/probes/hostcall/services.hip"));
        Ok(Self {
            program: program.make(scratch, "hostcall")?,
            object: object.make(scratch, "services.co")?,
            stand_in: StandIn::build(scratch)?,
        })
    }

    pub fn run(&self, scratch: &Scratch) -> Run {
        let run = self.stand_in.run(&self.program, Some("gfx90a"), Some(&scratch.path("records")));
        run.env("SERVICES_OBJECT", &self.object)
    }
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}
