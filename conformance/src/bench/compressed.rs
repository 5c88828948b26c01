//! Opening compressed bundles: beside HIP, on lent threads, and in how much memory.

use std::ffi::c_char;
use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use amdgpu_abi_loader::{File, Module, Options, Threads};
use anyhow::{Context as _, Result};

use super::hip::{Peer, TURNS, deferred};
use super::module::DEVICE;
use super::{Context, MILLI, inputs, race};

type LoadInC = unsafe extern "C" fn(*const u8, usize, *const c_char, bool);

pub fn run(context: &Context) -> Result<()> {
    beside_hip(context)?;
    by_count(context)
}

/// Lends the calling thread and a new one.
fn two_threads(count: usize, job: &(dyn Fn(usize) + Sync)) {
    let next = AtomicUsize::new(0);
    let indices = || std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
    let run_jobs = || indices().take_while(|&index| index < count).for_each(job);
    std::thread::scope(|scope| {
        scope.spawn(run_jobs);
        run_jobs();
    });
}

fn open(file: &File, threads: Option<Threads>) -> Result<Module> {
    Ok(Module::for_devices(file, &[DEVICE.parse()?], threads)?.remove(0)?)
}

/// A library's zstd bundles, each under a header of version 2, which is the only one that HIP 6.3 loads.
fn bundles_of(library: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = fs::read(library)?;
    let bundle = |rest: &[u8]| {
        let size = |at: usize| Some(u32::from_le_bytes(*rest.get(at..)?.first_chunk()?));
        let (plain, hash_at) = match rest.first_chunk()? {
            b"CCOB\x02\0\x01\0" => (size(12)?, 16),
            b"CCOB\x03\0\x01\0" => (size(16)?, 24),
            _ => return None,
        };
        let hash_and_payload = rest.get(hash_at..size(8)? as usize)?;
        let sizes = [16 + hash_and_payload.len() as u32, plain].map(u32::to_le_bytes);
        Some([b"CCOB\x02\0\x01\0", sizes.as_flattened(), hash_and_payload].concat())
    };
    Ok((0..bytes.len()).filter_map(|at| bundle(&bytes[at..])).collect())
}

fn beside_hip(context: &Context) -> Result<()> {
    let (hip, scratch, services) = (Peer::build(context)?, &context.scratch, &deferred());
    // SAFETY: that is its type in peers/compressed.c.
    let in_c: LoadInC = unsafe { context.c_side("gcc", "compressed")?.function("load_bundles") }?;
    let device = std::ffi::CString::new(DEVICE)?;
    println!(
        "\nLoading compressed bundles and planning every kernel, in ms. HIP checks no hash.\n"
    );
    println!(
        "| | bundles | HIP | one thread | times faster than HIP | without hashes | two threads | gain | \
         from C | two threads | gain |\n|---|{}",
        "--:|".repeat(10)
    );
    let generated = ("generated".into(), inputs::fat_library(scratch, 250, 20, true)?);
    for (title, library) in context.libraries().chain([generated]) {
        let (bundles, mut files) = (bundles_of(&library)?, Vec::new());
        if bundles.is_empty() {
            println!("| {title} | 0 |");
            continue;
        }
        for bundle in &bundles {
            let module = open(&Options::new().borrow(bundle), None).context(title.clone())?;
            let names = module.kernels().flat_map(|it| [it.name_bytes(), b"\0"].concat());
            let names: Vec<_> = names.collect();
            files.extend([scratch.write("bundle", bundle)?, scratch.write("names", names)?]);
        }
        let all = bundles.concat();
        let load = |options: Options, threads: Option<Threads>| {
            let module = open(&options.borrow(&all), threads).expect("each bundle has opened");
            for kernel in module.kernels() {
                black_box(kernel.plan(services).expect("every service is deferred"));
            }
        };
        // SAFETY: the pointer and the length are those of one slice, and the device ends in a zero.
        let from_c = |lends| unsafe { in_c(all.as_ptr(), all.len(), device.as_ptr(), lends) };
        let mut jobs: [&mut dyn FnMut(); 5] = [
            &mut || load(Options::new(), None),
            &mut || load(Options::new().verify_hashes(false), None),
            &mut || load(Options::new(), Some(&two_threads)),
            &mut || from_c(false),
            &mut || from_c(true),
        ];
        let mut best = [f64::MAX; 6];
        for _ in 0..TURNS {
            let times =
                hip.run(DEVICE, "load", &files)?.into_iter().take(1).chain(race(1500, &mut jobs));
            best.iter_mut().zip(times).for_each(|(best, time)| *best = best.min(time / MILLI));
        }
        let [hip, one, trusting, two, one_in_c, two_in_c] = best;
        println!(
            "| {title} | {} | {hip:.0} | {one:.1} | {:.1} | {trusting:.1} | {two:.1} | {:.2} | \
             {one_in_c:.1} | {two_in_c:.1} | {:.2} |",
            bundles.len(),
            hip / one,
            one / two,
            one_in_c / two_in_c,
        );
    }
    Ok(())
}

fn by_count(context: &Context) -> Result<()> {
    let in_c = context.c_side("gcc", "compressed")?;
    // SAFETY: those are their types in peers/peak.c and peers/compressed.c.
    let (start_peak, released_bytes) = unsafe {
        (
            in_c.function::<extern "C" fn()>("start_peak")?,
            in_c.function::<extern "C" fn() -> i64>("released_bytes")?,
        )
    };
    println!("\nPeak MB in opening a compressed library, beyond what the module keeps\n");
    println!("| bundles | expanded, MB | one thread | two threads |\n|{}", "--:|".repeat(4));
    for count in [5, 50, 500] {
        let library = inputs::fat_library(&context.scratch, 250, count, true)?;
        let plain = |bundle: &Vec<u8>| crate::stand_in::number(bundle, 12, 4);
        let expanded = bundles_of(&library)?.iter().map(plain).sum::<u64>() as f64 / 1e6;
        let passing = |threads: Option<Threads>| {
            start_peak();
            let _module = open(&Options::new().open(&library)?, threads)?;
            anyhow::Ok(released_bytes() as f64 / 1e6)
        };
        let (one, two) = (passing(None)?, passing(Some(&two_threads))?);
        println!("| {count} | {expanded:.0} | {one:.1} | {two:.1} |");
    }
    Ok(())
}
