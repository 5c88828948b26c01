//! `CodeObject::parse` against comgr and LLVM.

use std::ffi::{CString, c_char};
use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};

use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result, ensure};

use super::{Context, heap, inputs, time};
use crate::tools::{Run, images, installed, source};

/// The most code objects that are taken from one library.
const SAMPLE: usize = 12;

type OpenAndClose = unsafe extern "C" fn(*const u8, usize, *const c_char);

pub fn run(context: &Context) -> Result<()> {
    let scratch = &context.scratch;
    let mut sets = Vec::new();
    for count in [1, 2_000, 20_000] {
        sets.push((
            "generated".into(),
            vec![inputs::code_object(scratch, &inputs::varied(count))?],
        ));
    }
    for library in
        [&installed("librocrand.so.1", "librocrand1")?].into_iter().chain(&context.args.library)
    {
        let has_kernels =
            |image: &amdgpu_abi_loader::Image| image.parse().is_ok_and(|o| !o.kernels().is_empty());
        let images: Vec<_> = images(library)?.into_iter().filter(has_kernels).collect();
        let sample = images.iter().step_by(images.len().div_ceil(SAMPLE).max(1));
        let files =
            sample.map(|image| scratch.write("image.co", image.bytes())).collect::<Result<_>>()?;
        sets.push((library.file_name().unwrap_or_default().display().to_string(), files));
    }
    let peers = peers(context)?;
    // SAFETY: that is its type in peers/load.c.
    let through_c: OpenAndClose =
        unsafe { context.c_side("gcc", "load")?.function("open_and_close") }?;

    println!("\nReading code objects, in ns for each kernel\n");
    println!(
        "| | kernels | comgr | LLVM | parse | times faster than the faster | with a look-up | from C | allocations | bytes |"
    );
    println!("|---|{}", "--:|".repeat(9));
    for (name, files) in sets {
        let objects = files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
        let device =
            |bytes: &Vec<u8>| Ok(CString::new(CodeObject::parse(bytes)?.target().to_string())?);
        let devices = objects.iter().map(device).collect::<Result<Vec<_>>>()?;
        let mut kernels = 0;
        let used = heap::measure(|| {
            kernels = objects
                .iter()
                .flat_map(|bytes| CodeObject::parse(bytes))
                .map(|o| o.kernels().len())
                .sum();
        });
        // Like the peers, each object alone. A tiny one is repeated, to outlast the clock's tick.
        let repeats = 1 + 100 / kernels;
        let ours = |read: &dyn Fn(&[u8], &CString)| {
            let one = |(bytes, device): (&Vec<u8>, _)| {
                time(400 / objects.len() as u64, || (0..repeats).for_each(|_| read(bytes, device)))
            };
            objects.iter().zip(&devices).map(one).sum::<f64>() / (repeats * kernels) as f64
        };
        let parse = ours(&|bytes, _| drop(black_box(CodeObject::parse(black_box(bytes)))));
        let look_up = ours(&|bytes, _| {
            _ = black_box(CodeObject::parse(bytes).map(|o| o.kernel("absent").is_some()))
        });
        let c = ours(&|bytes, device| {
            // SAFETY: the pointer and the length are those of one slice, and the device ends in a zero.
            unsafe { through_c(bytes.as_ptr(), bytes.len(), device.as_ptr()) }
        });
        let (comgr, llvm) = (peer(&peers[0], &files, kernels)?, peer(&peers[1], &files, kernels)?);
        let (allocations, bytes) = (used.allocations as f64 / kernels as f64, used.bytes / kernels);
        println!(
            "| {name} | {kernels} | {comgr:.0} | {llvm:.0} | {parse:.0} | {:.0} | {look_up:.0} | {c:.0} | {allocations:.2} | {bytes} |",
            comgr.min(llvm) / parse
        );
    }
    Ok(())
}

fn peers(Context { args, scratch, .. }: &Context) -> Result<[PathBuf; 2]> {
    let compile = |name: &str| {
        Run::new("g++", "-O2 -std=c++17").arg(source(&format!("conformance/peers/{name}.cpp")))
    };
    let mut comgr = compile("comgr").words("-lamd_comgr");
    if let Some(prefix) = args.comgr.as_deref().map(Path::display) {
        comgr = comgr.arg(format!("-I{prefix}/include")).arg(format!("-L{prefix}/lib"));
        comgr = comgr.arg(format!("-Wl,-rpath,{prefix}/lib"));
    }
    let llvm =
        compile("llvm").words(&Run::new("llvm-config-22", "--cppflags --ldflags --libs").text()?);
    Ok([
        comgr.make(scratch, "comgr").context("install Debian's libamd-comgr-dev")?,
        llvm.make(scratch, "llvm").context("install Debian's llvm-22-dev")?,
    ])
}

/// A peer's nanoseconds for each kernel of `files`.
fn peer(program: &Path, files: &[PathBuf], kernels: usize) -> Result<f64> {
    let output = files.iter().fold(Run::new(program, ""), Run::arg).text()?;
    let numbers = output.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>()?;
    let [nanos, found] = [0, 1].map(|column| numbers.iter().skip(column).step_by(2).sum::<usize>());
    ensure!(found == kernels, "{program:?} read {found} kernels, not {kernels}");
    Ok(nanos as f64 / kernels as f64)
}
