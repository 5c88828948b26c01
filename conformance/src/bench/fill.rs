//! Making a dispatch and filling a block, beside a copy of as many bytes.

use std::ffi::c_void;
use std::hint::black_box;

use amdgpu_abi::compiler::{Parameter, Usage};
use amdgpu_abi::{Dispatch, Inputs, Plan, Services};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Result, ensure};

use super::shapes::{self, LAUNCHES, Launch};
use super::{Context, heap, inputs, race};

/// A runtime cycles through a few kernarg buffers. Each has three pointers, then the block.
const SLOTS: usize = 16;
const SLOT: usize = 320;
const SEGMENT: usize = 280;
const BASE: usize = 24;

#[repr(C, align(64))]
#[derive(Clone, PartialEq)]
struct Ring([[u8; SLOT]; SLOTS]);

/// `state` is read again, and the stores are kept, at every launch.
#[inline(always)]
fn each<L, S: ?Sized>(
    launches: &[L],
    ring: &mut Ring,
    state: &S,
    fill: impl Fn(&S, &L, &mut [u8]),
) {
    black_box(&mut *ring);
    for (index, launch) in launches.iter().enumerate() {
        fill(black_box(state), launch, &mut ring.0[index % SLOTS][..SEGMENT]);
    }
}

#[inline(never)]
fn copy(launches: &[Launch], ring: &mut Ring, block: &[u8; 256]) {
    each(launches, ring, block, |block, _, kernarg| kernarg[BASE..].copy_from_slice(block));
}

#[inline(never)]
fn checked<const BLOCKS: bool>(launches: &[Launch], ring: &mut Ring, plan: &Plan) {
    each(launches, ring, plan, |plan, launch, kernarg| {
        plan.fill(&launch.dispatch::<BLOCKS>(), kernarg).expect("the launches are valid");
    });
}

/// The fill alone, of dispatches that were made before.
#[inline(never)]
fn fill_alone(dispatches: &[Dispatch], ring: &mut Ring, plan: &Plan) {
    each(dispatches, ring, plan, |plan, dispatch, kernarg| {
        plan.fill(dispatch, kernarg).expect("the launches are valid");
    });
}

/// What a row times. Rows of one form must write the same bytes.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Baseline,
    Blocks,
    Grid,
    FillAlone,
}

type CLoop = unsafe extern "C" fn(*const c_void, usize, &mut Ring);
type Job<'a> = (String, Form, Box<dyn Fn(&mut Ring) + 'a>);

pub fn run(context: &Context) -> Result<()> {
    let launches = &shapes::launches();
    let kernel = (Usage::NONE.calls_unknown(), vec![Parameter::GLOBAL_BUFFER; 3]);
    let bytes = std::fs::read(inputs::code_object(&context.scratch, &[kernel])?)?;
    let object = CodeObject::parse(&bytes)?;
    let kernel = &object.kernels()[0];
    let services =
        Services::new().with_hostcall_buffer(0x1000).with_heap_v1(0x2000).with_queue_ptr(0x3000);
    let plan = &kernel.plan(&services)?;
    let dispatches = &launches.iter().map(Launch::dispatch::<false>).collect::<Vec<_>>();
    let for_c: Vec<Inputs> = dispatches.iter().map(|&dispatch| dispatch.into()).collect();

    let mut jobs: Vec<Job> = vec![
        ("bare 256-byte copy".into(), Form::Baseline, Box::new(|r| copy(launches, r, &[7; 256]))),
        (
            "Rust, from blocks".into(),
            Form::Blocks,
            Box::new(|r| checked::<true>(launches, r, plan)),
        ),
        ("Rust, from grid".into(), Form::Grid, Box::new(|r| checked::<false>(launches, r, plan))),
        ("Rust, fill alone".into(), Form::FillAlone, Box::new(|r| fill_alone(dispatches, r, plan))),
    ];
    for compiler in ["gcc", "clang-22"] {
        let library = context.c_side(compiler, "fill")?;
        // SAFETY: that is its type in peers/fill.c, and the bytes outlive every use of the plans.
        unsafe {
            library.function::<unsafe extern "C" fn(*const u8, usize)>("prepare")?(
                bytes.as_ptr(),
                bytes.len(),
            )
        };
        for (name, form) in [
            ("header_from_blocks", Form::Blocks),
            ("header_from_grid", Form::Grid),
            ("library_from_blocks", Form::Blocks),
            ("library_fill_alone", Form::FillAlone),
        ] {
            // SAFETY: that is its type in peers/fill.c, where the ring has the same shape.
            let function: CLoop = unsafe { library.function(name) }?;
            let input = match form {
                Form::FillAlone => for_c.as_ptr().cast(),
                _ => launches.as_ptr().cast(),
            };
            // SAFETY: the input has that many entries, of the type that this function takes.
            let job = move |ring: &mut Ring| unsafe { function(input, LAUNCHES, ring) };
            jobs.push((format!("C, {compiler}, {}", name.replace('_', " ")), form, Box::new(job)));
        }
    }

    let mut rings = vec![Ring([[0; SLOT]; SLOTS]); jobs.len()];
    let mut runs: Vec<_> =
        jobs.iter().zip(&mut rings).map(|(job, ring)| move || job.2(ring)).collect();
    let allocations = heap::measure(|| runs.iter_mut().for_each(|run| run())).allocations;
    let times = race(3000, &mut runs.iter_mut().map(|run| run as _).collect::<Vec<_>>());

    println!(
        "\nA dispatch and a checked fill, over {LAUNCHES} varying launches ({allocations} allocations)\n"
    );
    println!("| | ns | times the copy | times Rust's |\n|---|--:|--:|--:|");
    for (((name, form, _), time), ring) in jobs.iter().zip(&times).zip(&rings) {
        let rust = jobs.iter().position(|job| job.1 == *form && job.0.starts_with("Rust"));
        ensure!(
            rust.is_none_or(|rust| *ring == rings[rust]),
            "{name} writes other bytes than Rust"
        );
        let rust = rust.map_or(String::new(), |rust| format!("{:.2}", time / times[rust]));
        let (nanos, copy) = (time / LAUNCHES as f64, time / times[0]);
        println!("| {name} | {nanos:.2} | {copy:.2} | {rust} |");
    }
    Ok(())
}
