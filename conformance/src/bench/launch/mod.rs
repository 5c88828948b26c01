//! A whole launch on every signature of real libraries, beside the loop that runtimes write by hand.

mod in_c;
mod report;
mod ring;
mod signatures;
mod typed;

use std::hint::black_box;
use std::path::Path;

use amdgpu_abi::Packed;
use amdgpu_abi_loader::Module;
use anyhow::{Context as _, Result, bail, ensure};

use super::shapes::{self, LAUNCHES, Launch};
use super::{Context, heap, hip, race, time};
use crate::tools::installed;
use in_c::CSide;
use ring::{Ring, SLOTS};
use signatures::Signature;
use typed::Typed;

/// A library is timed on its code for the first of these that it has.
const DEVICES: [&str; 4] =
    ["gfx90a:sramecc+:xnack-", "gfx942:sramecc+:xnack-", "gfx1100", "gfx1030"];
/// The milliseconds for one library. They are spread over passes, since noise comes in bursts.
const MILLIS: usize = 9000;
const PASSES: usize = 3;

const BY_HAND: &str = "unchecked loop";
const INTERFACES: [&str; 7] = [
    BY_HAND,
    "C library",
    "header, gcc",
    "header, clang",
    "Rust, slices",
    "Rust, packed",
    "Rust, typed",
];

/// Makes the launches into a ring, and returns how often it allocated.
type Job<'a> = Box<dyn Fn(&[Launch], &mut [u8]) -> usize + 'a>;

/// The nanoseconds of one launch through each of `INTERFACES` that can make it.
type Times = [Option<f64>; INTERFACES.len()];

pub fn run(context: &Context) -> Result<()> {
    let sides = [CSide::build(context, "gcc")?, CSide::build(context, "clang-22")?];
    println!("\nA whole launch with its dispatch and submission, over {LAUNCHES} varying launches");
    let rocrand = installed("librocrand.so.1", "librocrand1")?;
    for path in [&rocrand].into_iter().chain(&context.args.library) {
        library(context, &sides, path).with_context(|| path.display().to_string())?;
    }
    Ok(())
}

fn open(path: &Path) -> Result<(Module, &'static str)> {
    for device in DEVICES {
        match Module::open(path, &device.parse()?) {
            Err(error) if error.no_match().is_some() => continue,
            opened => return Ok((opened?, device)),
        }
    }
    bail!("it has no code for any of {}", DEVICES.join(", "))
}

fn library(context: &Context, sides: &[CSide; 2], path: &Path) -> Result<()> {
    let (module, device) = open(path)?;
    let (name, kernels) = (path.file_name().unwrap_or_default(), module.kernels().count());
    println!("\n{} for {device}, with {kernels} kernels\n", name.display());
    let signatures = signatures::distinct(&module)?;
    ensure!(!signatures.is_empty(), "it has no kernel to time");
    let typed = Typed::build(context, &signatures)?;

    let millis = (MILLIS / PASSES / signatures.len()).min(200) as u64;
    let mut best = vec![Times::default(); signatures.len()];
    for _ in 0..PASSES {
        for (signature, best) in signatures.iter().zip(&mut best) {
            let times = measure(signature, sides, &typed, device, millis);
            for (interface, nanos) in times.with_context(|| signature.to_string())? {
                best[interface] = Some(best[interface].map_or(nanos, |best| best.min(nanos)));
            }
        }
    }

    let mut columns: Vec<(&str, Vec<_>)> = (INTERFACES.iter().enumerate())
        .map(|(index, &name)| (name, best.iter().map(|times| times[index]).collect()))
        .collect();
    if context.args.hip.is_given() {
        let kernels = signatures.iter().map(|signature| signature.kernel);
        let times = hip::launches(context, device, kernels)?;
        columns.push(("hipModuleLaunchKernel", times.into_iter().map(Some).collect()));
    }
    report::summary(&signatures, &columns);
    if !context.args.hip.is_given() {
        println!("HIP's own launch is left out, since --hip was not given.");
    }
    let (least, median, worst) = report::range(signatures.iter().map(planning).collect());
    println!("Making a plan takes {least:.0} to {worst:.0} ns, and {median:.0} in the median.");
    if context.args.each_signature {
        report::each(&signatures, &columns);
    }
    Ok(())
}

fn planning(Signature { kernel, .. }: &Signature) -> f64 {
    let services = signatures::device_services();
    time(1, || (0..100).for_each(|_| drop(black_box(black_box(kernel).plan(&services))))) / 100.0
}

/// Checks what each interface writes, and gives its index with its nanoseconds for a launch. The
/// unchecked loop comes once for each compiler, and the faster counts.
fn measure(
    signature: &Signature,
    [gcc, clang]: &[CSide; 2],
    typed: &Typed,
    device: &str,
    millis: u64,
) -> Result<Vec<(usize, f64)>> {
    let (plan, launches) = (&signature.plan, &shapes::launches_of(signature.plan.kernel()));
    let slices = &signature.values()[..];
    let (gcc, clang) =
        (gcc.prepare(signature, device, slices)?, clang.prepare(signature, device, slices)?);
    let mut jobs: Vec<(usize, Job)> = vec![
        (0, gcc.job("by_hand")?),
        (0, clang.job("by_hand")?),
        (1, gcc.job("through_library")?),
        (2, gcc.job("through_header")?),
        (3, clang.job("through_header")?),
        (4, Box::new(|launches, ring| ring::launch_all(plan, slices, launches, ring))),
        (
            5,
            Box::new(|launches, ring| {
                ring::launch_all(plan, Packed(&signature.packed), launches, ring)
            }),
        ),
    ];
    if let Some(run) = typed.function(signature)? {
        jobs.push((6, Box::new(move |launches, ring| run(plan, slices, launches, ring))));
    }

    let blank = || Ring::new(plan.kernarg_size());
    let listed = signature.listed();
    for launches in launches.chunks(SLOTS) {
        let mut expected = blank();
        ring::launch_all(plan, slices, launches, expected.bytes());
        for (interface, job) in &jobs {
            let (name, mut ring) = (INTERFACES[*interface], blank());
            ensure!(job(launches, ring.bytes()) == 0, "{name}: it allocates");
            let is_same = match name {
                BY_HAND => ring.agrees_in(&mut expected, &listed),
                _ => ring.bytes() == expected.bytes(),
            };
            ensure!(is_same, "{name}: it writes other bytes than Rust does from slices");
        }
    }

    // One ring serves all, so that none gains by where its memory lies.
    let ring = &std::cell::RefCell::new(blank());
    let mut runs: Vec<_> =
        jobs.iter().map(|(_, job)| move || _ = job(launches, ring.borrow_mut().bytes())).collect();
    let times = race(millis, &mut runs.iter_mut().map(|run| run as _).collect::<Vec<_>>());
    Ok(jobs.iter().zip(times).map(|(job, time)| (job.0, time / LAUNCHES as f64)).collect())
}
