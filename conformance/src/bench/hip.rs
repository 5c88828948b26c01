//! Loading and launching, beside AMD's HIP runtime over the stand-in for HSA.

use std::fs;
use std::hint::black_box;
use std::path::PathBuf;

use amdgpu_abi::compiler::{Parameter, Usage};
use amdgpu_abi::{KindSet, Packet, Plan, Services, Submission};
use amdgpu_abi_loader::{CodeObject, Kernel, Module, Target};
use anyhow::{Context as _, Result, ensure};

use super::shapes::{self, LAUNCHES};
use super::{Context, MILLI, inputs, race, time};
use crate::stand_in::StandIn;
use crate::tools::{Run, installed};

const DEVICE: &str = "gfx90a:sramecc+:xnack-";
/// HIP is in another process, and the two sides take this many turns, so that noise hits them alike.
const TURNS: usize = 3;

pub fn run(context: &Context) -> Result<()> {
    let program = context.args.hip.program(&context.scratch, "peers/hip.c")?;
    let stand_in = StandIn::build(&context.scratch)?;
    let hip = |task: &str, files: &[PathBuf]| {
        let said = files
            .iter()
            .fold(stand_in.run(&program, Some(DEVICE), None).arg(task), Run::arg)
            .text()?;
        Ok(said.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
    };
    loads(context, &hip)?;
    launches(context, &hip)
}

/// Runs peers/hip.c, and returns the numbers that it prints.
type Hip<'a> = &'a dyn Fn(&str, &[PathBuf]) -> Result<Vec<f64>>;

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
fn sets(context: &Context, device: &Target) -> Result<Vec<(String, Vec<Vec<u8>>)>> {
    let mut sets = Vec::new();
    for library in
        [&installed("librocrand.so.1", "librocrand1")?].into_iter().chain(&context.args.library)
    {
        let module = Module::open(library, device)?;
        let objects =
            module.objects().iter().filter(|parsed| !parsed.object().kernels().is_empty());
        let title = library.file_name().unwrap_or_default().display().to_string();
        sets.push((title, objects.map(|parsed| parsed.image().bytes().to_vec()).collect()));
    }
    for count in [200, 8_000] {
        let object = inputs::code_object(&context.scratch, &inputs::varied(count))?;
        sets.push(("generated".into(), vec![fs::read(object)?]));
    }
    Ok(sets)
}

fn loads(context: &Context, hip: Hip) -> Result<()> {
    let (device, peak) = (&DEVICE.parse()?, context.c_side("gcc", "peak")?);
    // SAFETY: those are their types in peers/load.c and peers/peak.c.
    let (in_c, start_peak, peak_bytes) = unsafe {
        (
            context
                .c_side("gcc", "load")?
                .function::<unsafe extern "C" fn(*const u8, usize)>("load_and_plan_all")?,
            peak.function::<extern "C" fn()>("start_peak")?,
            peak.function::<extern "C" fn() -> i64>("peak_bytes")?,
        )
    };
    let services = &KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring);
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
        let mut in_place = || {
            let parsed = objects
                .iter()
                .map(|bytes| CodeObject::parse(black_box(bytes)).expect("it has parsed"));
            let parsed: Vec<_> = parsed.collect();
            let mut plans = Vec::<Plan>::with_capacity(kernels);
            plans.extend(parsed.iter().flat_map(CodeObject::kernels).map(plan));
            black_box(plans);
        };
        let mut copied = || {
            let modules = objects
                .iter()
                .map(|bytes| Module::from_bytes(black_box(bytes), device).expect("it fits"));
            let modules: Vec<_> = modules.collect();
            let mut plans = Vec::<Plan>::with_capacity(kernels);
            plans.extend(modules.iter().flat_map(Module::kernels).map(|kernel| plan(&kernel)));
            black_box(plans);
        };
        // SAFETY: the pointer and the length are those of one slice.
        let mut from_c =
            || objects.iter().for_each(|bytes| unsafe { in_c(bytes.as_ptr(), bytes.len()) });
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
            let [nanos, peak] = hip("load", &files)?[..].try_into()?;
            peaks[0] = peak;
            let times = [nanos].into_iter().chain(race(400, &mut jobs));
            best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
        }
        let names =
            ["HIP", "CodeObject::parse", "Module::from_bytes", "C library, keeping no plan"];
        for ((name, time), peak) in names.iter().zip(best).zip(peaks) {
            let (millis, ratio, peak) = (time / MILLI, best[0] / time, peak / 1e6);
            println!("| {title} | {kernels} | {name} | {millis:.3} | {ratio:.0} | {peak:.1} |");
        }
    }
    Ok(())
}

fn launches(context: &Context, hip: Hip) -> Result<()> {
    let parameters =
        vec![Parameter::GLOBAL_BUFFER, Parameter::GLOBAL_BUFFER, Parameter::by_value(4, 4)];
    let bytes = fs::read(inputs::code_object(
        &context.scratch,
        &[(Usage::NONE.calls_unknown(), parameters)],
    )?)?;
    let launches = shapes::launches();
    let words = launches
        .iter()
        .flat_map(|it| [&it.blocks[..], &it.grid, &it.group, &[it.dynamic_lds]].concat());
    let mut files = files_of(context, &bytes)?.to_vec();
    files.push(
        context.scratch.write("launches", words.flat_map(u32::to_ne_bytes).collect::<Vec<_>>())?,
    );

    let deferred = KindSet::REQUIRED.iter().fold(Services::new(), Services::deferring);
    let plan = CodeObject::parse(&bytes)?.kernels()[0].plan(&deferred)?;
    let services =
        Services::new().with_hostcall_buffer(0x1000).with_heap_v1(0x2000).with_queue_ptr(0x3000);
    // HIP takes untyped arguments, so ours are bytes too.
    let (pointer, count) = (0x7f00_1000u64.to_le_bytes(), 77u32.to_le_bytes());
    let values = [&pointer[..], &pointer, &count];
    let mut ring = [(Packet::from_bytes([0; 64]), [0; 512]); 16];
    let (mut theirs, mut ours, mut are_valid) = (f64::MAX, f64::MAX, true);
    for _ in 0..TURNS {
        theirs = theirs.min(*hip("launch", &files)?.first().context("HIP's peer said nothing")?);
        ours = ours.min(time(400, || {
            for (index, launch) in launches.iter().enumerate() {
                let (plan, values, services) = black_box((&plan, &values[..], &services));
                let (slot, kernarg) = black_box(&mut ring[index % 16]);
                let submission = Submission::new(0x4000, 0x8000 + (index % 16 * 512) as u64);
                match plan.launch(
                    &launch.dispatch::<true>(),
                    values,
                    services,
                    &submission,
                    kernarg,
                ) {
                    // SAFETY: the slot is a packet, and is borrowed for this alone.
                    Ok(packet) => unsafe { packet.publish(std::ptr::from_mut(slot).cast()) },
                    Err(_) => are_valid = false,
                }
            }
        }));
    }
    ensure!(are_valid, "a launch was refused");
    println!(
        "\nA launch with 3 arguments, over {LAUNCHES} varying launches. HIP does more: it also locks,"
    );
    println!("allocates the segment, tracks the command and rings the doorbell.\n");
    println!("| | ns |\n|---|--:|");
    println!("| hipModuleLaunchKernel | {:.0} |", theirs / LAUNCHES as f64);
    println!("| A dispatch, Plan::launch and Packet::publish | {:.1} |", ours / LAUNCHES as f64);
    Ok(())
}
