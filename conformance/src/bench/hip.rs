//! Loading and launching, beside AMD's HIP runtime over the stand-in for HSA.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::{CString, c_char};
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::sync::Arc;

use amdgpu_abi::{KindSet, Plan, Services};
use amdgpu_abi_loader::{CodeObject, Error, Kernel, Module, ModuleKernel, Target};
use anyhow::{Result, ensure};

use super::shapes::{self, LAUNCHES};
use super::{Context, MILLI, inputs, time};
use crate::stand_in::StandIn;
use crate::tools::{Run, installed};

/// A library is loaded for the first of these that it has code for.
const DEVICES: [&str; 2] = ["gfx90a:sramecc+:xnack-", "gfx942:sramecc+:xnack-"];
/// HIP is in another process, and the two sides take this many turns, so that noise hits them alike.
pub const TURNS: usize = 3;

type Object = Arc<[u8]>;
type Load = unsafe extern "C" fn(*const *const u8, *const usize, usize, usize, *const c_char);

/// peers/hip.c, over the stand-in.
pub struct Peer(PathBuf, StandIn);

impl Peer {
    pub fn build(Context { args, scratch, .. }: &Context) -> Result<Self> {
        Ok(Self(args.hip.program(scratch, "peers/hip.c")?, StandIn::build(scratch)?))
    }

    /// The numbers that it prints.
    pub fn run(&self, device: &str, task: &str, files: &[PathBuf]) -> Result<Vec<f64>> {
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

/// Each row's title, device and code objects.
fn sets(context: &Context) -> Result<Vec<(String, &'static str, Vec<Object>)>> {
    let mut sets = Vec::new();
    for library in
        [&installed("librocrand.so.1", "librocrand1")?].into_iter().chain(&context.args.library)
    {
        let open = |id: &'static str| anyhow::Ok((id, Module::open(library, &id.parse()?)?));
        let (id, module) = open(DEVICES[0]).or_else(|_| open(DEVICES[1]))?;
        let objects =
            module.objects().iter().filter(|parsed| !parsed.object().kernels().is_empty());
        let title = library.file_name().unwrap_or_default().display().to_string();
        sets.push((title, id, objects.map(|parsed| parsed.image().bytes().into()).collect()));
    }
    for count in [200, 8_000] {
        let object = inputs::code_object(&context.scratch, &inputs::varied(count))?;
        sets.push(("generated".into(), DEVICES[0], vec![fs::read(object)?.into()]));
    }
    Ok(sets)
}

pub fn run(context: &Context) -> Result<()> {
    let hip = Peer::build(context)?;
    let peak = context.c_side("gcc", "peak")?;
    // SAFETY: those are their types in peers/load.c and peers/peak.c.
    let (in_c, start_peak, peak_bytes) = unsafe {
        (
            context.c_side("gcc", "load")?.function::<Load>("load")?,
            peak.function::<extern "C" fn()>("start_peak")?,
            peak.function::<extern "C" fn() -> i64>("peak_bytes")?,
        )
    };
    let services = &deferred();
    let plan = |kernel: &Kernel| kernel.plan(services).expect("each kernel was planned before");

    println!("\nLoading one device's code and planning every kernel, beside hipModuleLoadData and");
    println!(
        "hipModuleGetFunction. HIP's time leaves out HSA's loader, its walks of the symbols, and unloading.\n"
    );
    println!("| | kernels | | ms | times faster than HIP | peak MB |\n|---|--:|---|--:|--:|--:|");
    for (title, id, objects) in sets(context)? {
        let (device, device_in_c): (&Target, _) = (&id.parse()?, CString::new(id)?);
        let (mut files, mut kernels) = (Vec::new(), 0);
        for bytes in &objects {
            files.extend(files_of(context, bytes)?);
            let object = CodeObject::parse(bytes)?;
            object.kernels().iter().try_for_each(|kernel| kernel.plan(services).map(drop))?;
            kernels += object.kernels().len();
        }
        // Like HIP, each side keeps every object and plan until all are made.
        let load = |open: &dyn Fn(&Object) -> Result<Module, Error>| {
            let modules = objects.iter().map(|bytes| open(black_box(bytes)).expect("it fits"));
            let modules: Vec<_> = modules.collect();
            let mut plans = Vec::<Plan>::with_capacity(kernels);
            plans.extend(modules.iter().flat_map(Module::kernels).map(|kernel| plan(&kernel)));
            black_box(plans);
        };
        let mut in_place = || load(&|bytes| Module::from_shared(bytes.clone(), device));
        let mut copied = || load(&|bytes| Module::from_bytes(bytes, device));
        let (starts, sizes): (Vec<_>, Vec<_>) =
            objects.iter().map(|it| (it.as_ptr(), it.len())).unzip();
        // SAFETY: both arrays have an entry for each object, and the device ends in a zero.
        let mut from_c = || unsafe {
            in_c(starts.as_ptr(), sizes.as_ptr(), objects.len(), kernels, device_in_c.as_ptr());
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
            let [nanos, peak] = hip.run(id, "load", &files)?[..].try_into()?;
            peaks[0] = peak;
            // Each has its rounds in a row, as HIP has. Between copies of the code, the caches would be cold.
            let times = [nanos].into_iter().chain(jobs.iter_mut().map(|job| time(150, job)));
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        let names = ["HIP", "Module::from_shared", "Module::from_bytes", "C library"];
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

pub fn deferred() -> Services {
    KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring)
}
