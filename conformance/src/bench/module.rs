//! `Module::open` and the first kernel's plan, on plain and compressed libraries.

use std::hint::black_box;
use std::path::Path;

use amdgpu_abi::{KindSet, Services};
use amdgpu_abi_loader::{Module, Options};
use anyhow::{Context as _, Result};

use super::{Context, MILLI, inputs, peak_memory, time};
use crate::tools::Run;

pub const DEVICE: &str = "gfx90a:sramecc+:xnack-";

type OpenInC =
    unsafe extern "C" fn(*const std::ffi::c_char, *const std::ffi::c_char, *const std::ffi::c_char);

pub fn run(context: &Context) -> Result<()> {
    // SAFETY: that is its type in peers/load.c.
    let in_c: OpenInC = unsafe { context.c_side("gcc", "load")?.function("open_and_plan") }?;
    let itself =
        |file: &Path| Ok::<_, anyhow::Error>(Run::new(std::env::current_exe()?, "open").arg(file));
    let idle = peak_memory(itself(&inputs::code_object(&context.scratch, &inputs::varied(1))?)?)?;
    println!("\nModule::open and the first kernel's plan, for one of a library's 4 targets\n");
    println!(
        "| kernels for the device | | file, MB | its code, MB | ms | without hashes | from C | peak MB |\n|--:|---|{}",
        "--:|".repeat(6)
    );
    for (units, is_compressed) in [(5, false), (50, false), (5, true), (50, true)] {
        let library = inputs::fat_library(&context.scratch, 1000, units, is_compressed)?;
        let module = Module::open(&library, &DEVICE.parse()?)?;
        let name = module.kernels().next().context("no kernel")?.name();
        let timed = |options| {
            time(500, || open(&library, options, Some(name)).expect("it has just opened")) / MILLI
        };
        let [path, device, kernel] =
            [library.as_os_str().as_encoded_bytes(), DEVICE.as_bytes(), name.as_bytes()]
                .map(std::ffi::CString::new);
        let (path, device, kernel) = (path?, device?, kernel?);
        println!(
            "| {} | {} | {:.1} | {:.1} | {:.1} | {:.1} | {:.1} | {:.1} |",
            module.kernels().count(),
            if is_compressed { "compressed" } else { "plain" },
            library.metadata()?.len() as f64 / 1e6,
            module.objects().iter().map(|parsed| parsed.image().bytes().len()).sum::<usize>()
                as f64
                / 1e6,
            timed(Options::new()),
            timed(Options::new().verify_hashes(false)),
            // SAFETY: each text ends in a zero byte.
            time(500, || unsafe { in_c(path.as_ptr(), device.as_ptr(), kernel.as_ptr()) }) / MILLI,
            peak_memory(itself(&library)?)? - idle,
        );
    }
    Ok(())
}

/// Opens a file and plans the kernel of this name, or else its first.
pub fn open(file: &Path, options: Options, name: Option<&str>) -> Result<()> {
    let module = Module::new(&options.open(file)?, &DEVICE.parse()?)?;
    let name = name.or_else(|| Some(module.kernels().next()?.name())).context("no kernel")?;
    black_box(
        module
            .kernel(name)?
            .plan(&KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring))?,
    );
    Ok(())
}
