//! Making a dispatch and filling a block, beside three baselines.

use std::ffi::c_void;
use std::hint::black_box;

use amdgpu_abi::compiler::{Parameter, Usage};
use amdgpu_abi::{Arg, ArgKind, Dispatch, HiddenKind, Plan, Services, v5};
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

/// The design of AMD's HIP runtime: a switch for each listed argument into a staging buffer, which
/// is then copied. It checks nothing.
#[inline(never)]
fn switch(launches: &[Launch], ring: &mut Ring, args: &[(HiddenKind, usize)], services: &[u64; 3]) {
    use HiddenKind::*;
    let staging = std::cell::RefCell::new([0u8; SEGMENT]);
    each(launches, ring, args, |args, Launch { grid, group, dynamic_lds, .. }, kernarg| {
        let staging = &mut *staging.borrow_mut();
        for &(kind, offset) in args {
            macro_rules! put {
                ($value:expr) => {{
                    let bytes = $value.to_le_bytes();
                    staging[offset..][..bytes.len()].copy_from_slice(&bytes)
                }};
            }
            match kind {
                BlockCountX => put!(grid[0] / group[0]),
                BlockCountY => put!(grid[1] / group[1]),
                BlockCountZ => put!(grid[2] / group[2]),
                GroupSizeX => put!(group[0] as u16),
                GroupSizeY => put!(group[1] as u16),
                GroupSizeZ => put!(group[2] as u16),
                RemainderX => put!((grid[0] % group[0]) as u16),
                RemainderY => put!((grid[1] % group[1]) as u16),
                RemainderZ => put!((grid[2] % group[2]) as u16),
                GridDims => put!(3u16),
                HostcallBuffer => put!(services[0]),
                HeapV1 => put!(services[1]),
                QueuePtr => put!(services[2]),
                DynamicLdsSize => put!(dynamic_lds),
                _ => put!(0u64),
            }
        }
        kernarg[BASE..].copy_from_slice(&staging[BASE..]);
    });
}

/// The design of LLVM's offload plugin: zeroes, then eight stores. It checks nothing.
#[inline(never)]
fn unchecked(launches: &[Launch], ring: &mut Ring) {
    each(launches, ring, &(), |(), Launch { blocks, group, dynamic_lds, .. }, kernarg| {
        let block = &mut kernarg[BASE..];
        block.fill(0);
        let mut put =
            |offset: usize, bytes: &[u8]| block[offset..][..bytes.len()].copy_from_slice(bytes);
        for axis in 0..3 {
            put(v5::offset::BLOCK_COUNT_X + 4 * axis, &blocks[axis].to_le_bytes());
            put(v5::offset::GROUP_SIZE_X + 2 * axis, &(group[axis] as u16).to_le_bytes());
        }
        put(v5::offset::GRID_DIMS, &3u16.to_le_bytes());
        put(v5::offset::DYNAMIC_LDS_SIZE, &dynamic_lds.to_le_bytes());
    });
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
    let pointers @ [hostcall, heap, queue] = &[0x1000, 0x2000, 0x3000];
    let services =
        Services::new().with_hostcall_buffer(*hostcall).with_heap_v1(*heap).with_queue_ptr(*queue);
    let plan = &kernel.plan(&services)?;
    let hidden = kernel.args().filter_map(|arg| match arg.layout() {
        Arg { offset, kind: ArgKind::Hidden(kind), .. } => Some((kind, offset as usize)),
        _ => None,
    });
    let hidden = &hidden.collect::<Vec<_>>();

    let dispatches = &launches.iter().map(Launch::dispatch::<false>).collect::<Vec<_>>();

    let by_switch = format!("switch over {} arguments", hidden.len());
    let mut jobs: Vec<Job> = vec![
        ("bare 256-byte copy".into(), Form::Baseline, Box::new(|r| copy(launches, r, &[7; 256]))),
        (by_switch, Form::Grid, Box::new(|r| switch(launches, r, hidden, pointers))),
        (
            "zeroes and 8 unchecked stores".into(),
            Form::Baseline,
            Box::new(|r| unchecked(launches, r)),
        ),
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
            // It also writes a field that this kernel does not list.
            ("header_without_plan", Form::Baseline),
            ("library_from_blocks", Form::Blocks),
            ("library_fill_alone", Form::FillAlone),
        ] {
            // SAFETY: that is its type in peers/fill.c, where the ring has the same shape.
            let function: CLoop = unsafe { library.function(name) }?;
            let input = match form {
                Form::FillAlone => dispatches.as_ptr().cast(),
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
    println!(
        "| | ns | times the copy | times faster than the switch | times Rust's |\n|---|--:|--:|--:|--:|"
    );
    for (((name, form, _), time), ring) in jobs.iter().zip(&times).zip(&rings) {
        let rust = jobs.iter().position(|job| job.1 == *form && job.0.starts_with("Rust"));
        ensure!(
            rust.is_none_or(|rust| *ring == rings[rust]),
            "{name} writes other bytes than Rust"
        );
        let rust = rust.map_or(String::new(), |rust| format!("{:.2}", time / times[rust]));
        let (nanos, copy, switch) = (time / LAUNCHES as f64, time / times[0], times[1] / time);
        println!("| {name} | {nanos:.2} | {copy:.2} | {switch:.1} | {rust} |");
    }
    Ok(())
}
