//! Loading and launching, beside AMD's HIP runtime over the stand-in for HSA.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::CString;
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::sync::Arc;

use amdgpu_abi::{KindSet, Plan, Services};
use amdgpu_abi_loader::{CodeObject, Error, Kernel, Module, ModuleKernel, Target};
use anyhow::{Result, ensure};

use super::shapes::{self, LAUNCHES};
use super::{Context, MILLI, inputs, race};
use crate::stand_in::StandIn;
use crate::tools::{Run, installed};

const DEVICE: &str = "gfx90a:sramecc+:xnack-";
/// HIP is in another process, and the two sides take this many turns, so that noise hits them alike.
const TURNS: usize = 3;

type Object = Arc<[u8]>;

/// peers/hip.c, over the stand-in.
struct Peer(PathBuf, StandIn);

impl Peer {
    fn build(Context { args, scratch, .. }: &Context) -> Result<Self> {
        Ok(Self(args.hip.program(scratch, "peers/hip.c")?, StandIn::build(scratch)?))
    }

    /// The numbers that it prints.
    fn run(&self, device: &str, task: &str, files: &[PathBuf]) -> Result<Vec<f64>> {
        let run = self.1.run(&self.0, Some(device), None).arg(task);
        let said = files.iter().fold(run, Run::arg).text()?;
        Ok(said.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    }
}

/// The two files by which peers/hip.c takes a code object.
fn files_of(Context { scratch, .. }: &Context, bytes: &[u8]) -> Result<[PathBuf; 2]> {
    let object = CodeObject::parse(bytes)?;
    let names = object.kernels().iter().map(|kernel| [kernel.name_bytes(), b"\0"].concat());
    Ok([
        scratch.write("object.co", bytes)?,
        scratch.write("names", names.collect::<Vec<_>>().concat())?,
    ])
}

/// Each row's title and code objects.
fn sets(context: &Context, device: &Target) -> Result<Vec<(String, Vec<Object>)>> {
    let mut sets = Vec::new();
    for library in
        [&installed("librocrand.so.1", "librocrand1")?].into_iter().chain(&context.args.library)
    {
        let module = Module::open(library, device)?;
        let objects =
            module.objects().iter().filter(|parsed| !parsed.object().kernels().is_empty());
        let title = library.file_name().unwrap_or_default().display().to_string();
        sets.push((title, objects.map(|parsed| parsed.image().bytes().into()).collect()));
    }
    for count in [200, 8_000] {
        let object = inputs::code_object(&context.scratch, &inputs::varied(count))?;
        sets.push(("generated".into(), vec![fs::read(object)?.into()]));
    }
    Ok(sets)
}

pub fn run(context: &Context) -> Result<()> {
    let hip = Peer::build(context)?;
    let (device, peak) = (&DEVICE.parse()?, context.c_side("gcc", "peak")?);
    // SAFETY: those are their types in peers/load.c and peers/peak.c.
    let (in_c, start_peak, peak_bytes) = unsafe {
        (
            context.c_side("gcc", "load")?.function::<super::parse::Load>("load")?,
            peak.function::<extern "C" fn()>("start_peak")?,
            peak.function::<extern "C" fn() -> i64>("peak_bytes")?,
        )
    };
    let (services, device_in_c) = (&deferred(), CString::new(DEVICE)?);
    let plan = |kernel: &Kernel| kernel.plan(services).expect("each kernel was planned before");

    println!(
        "\nLoading the code for {DEVICE} and planning every kernel, beside hipModuleLoadData and"
    );
    println!(
        "hipModuleGetFunction. HIP's time leaves out HSA's loader, its walks of the symbols, and unloading.\n"
    );
    println!("| | kernels | | ms | times faster than HIP | peak MB |\n|---|--:|---|--:|--:|--:|");
    for (title, objects) in sets(context, device)? {
        let (mut files, mut kernels) = (Vec::new(), 0);
        for bytes in &objects {
            files.extend(files_of(context, bytes)?);
            let object = CodeObject::parse(bytes)?;
            object.kernels().iter().try_for_each(|kernel| kernel.plan(services).map(drop))?;
            kernels += object.kernels().len();
        }
        // Like HIP, Rust keeps every object and plan until all are made.
        let load = |open: &dyn Fn(&Object) -> Result<Module, Error>| {
            let modules = objects.iter().map(|bytes| open(black_box(bytes)).expect("it fits"));
            let modules: Vec<_> = modules.collect();
            let mut plans = Vec::<Plan>::with_capacity(kernels);
            plans.extend(modules.iter().flat_map(Module::kernels).map(|kernel| plan(&kernel)));
            black_box(plans);
        };
        let mut in_place = || load(&|bytes| Module::from_shared(bytes.clone(), device));
        let mut copied = || load(&|bytes| Module::from_bytes(bytes, device));
        let mut from_c = || {
            for bytes in &objects {
                // SAFETY: the pointer and the length are those of one slice, and the device ends in a zero.
                unsafe { in_c(bytes.as_ptr(), bytes.len(), device_in_c.as_ptr(), true) };
            }
        };
        let mut jobs: [&mut dyn FnMut(); 3] = [&mut in_place, &mut copied, &mut from_c];

        let mut peaks = vec![0.0];
        for job in &mut jobs {
            // The first call also brings in the pages of the code that it runs.
            job();
            start_peak();
            job();
            peaks.push(peak_bytes() as f64);
        }
        let mut best = [f64::MAX; 4];
        for _ in 0..TURNS {
            let [nanos, peak] = hip.run(DEVICE, "load", &files)?[..].try_into()?;
            peaks[0] = peak;
            let times = [nanos].into_iter().chain(race(400, &mut jobs));
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        let names =
            ["HIP", "Module::from_shared", "Module::from_bytes", "C library, keeping no plan"];
        for ((name, time), peak) in names.iter().zip(best).zip(peaks) {
            let (millis, ratio, peak) = (time / MILLI, best[0] / time, peak / 1e6);
            println!("| {title} | {kernels} | {name} | {millis:.3} | {ratio:.0} | {peak:.1} |");
        }
    }
    Ok(())
}

/// The nanoseconds that hipModuleLaunchKernel takes for each kernel, on the launches that ours get.
pub fn launches<'m>(
    context: &Context,
    device: &str,
    kernels: impl Iterator<Item = ModuleKernel<'m>>,
) -> Result<Vec<f64>> {
    let (scratch, mut objects, mut files) = (&context.scratch, HashMap::new(), Vec::new());
    for kernel in kernels {
        let object = match objects.entry(kernel.object_index()) {
            Entry::Occupied(written) => written.into_mut(),
            Entry::Vacant(new) => new.insert(scratch.write("object.co", kernel.image().bytes())?),
        };
        let launches = shapes::launches_of(kernel.plan(&deferred())?.kernel());
        let words = launches
            .iter()
            .flat_map(|it| [&it.blocks[..], &it.grid, &it.group, &[it.dynamic_lds]].concat());
        files.extend([
            object.clone(),
            scratch.write("names", [kernel.name_bytes(), b"\0"].concat())?,
            scratch.write("launches", words.flat_map(u32::to_ne_bytes).collect::<Vec<_>>())?,
        ]);
    }
    let times = Peer::build(context)?.run(device, "launch", &files)?;
    ensure!(times.len() * 3 == files.len(), "HIP's peer timed only {} kernels", times.len());
    Ok(times.iter().map(|time| time / LAUNCHES as f64).collect())
}

fn deferred() -> Services {
    KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring)
}
