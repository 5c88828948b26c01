//! A whole launch, beside a copy of as many bytes.

use std::hint::black_box;

use amdgpu_abi::compiler::{Parameter, Usage};
use amdgpu_abi::{Arguments, Dispatch, HiddenKind, Packet, Plan, Services, Submission};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Result, ensure};

use super::shapes::{self, LAUNCHES, Launch};
use super::{Context, heap, inputs, race, time};

const SLOTS: usize = 16;

/// A kernarg buffer and a slot of the queue. `slot` in peers/launch.c is the same.
#[repr(C, align(64))]
#[derive(Clone, PartialEq)]
struct Slot {
    packet: [u8; 64],
    kernarg: [u8; 512],
}

type Ring = [Slot; SLOTS];
type CLoop = unsafe extern "C" fn(*const Launch, usize, &mut Ring, *const *const u8, *const usize);

/// What a runtime keeps for a kernel and for a queue. It is read again at every launch.
struct State<A> {
    plan: Plan,
    arguments: A,
    queue: Services,
    kernel_object: u64,
}

#[inline(never)]
fn copy<const SIZE: usize>(ring: &mut Ring, source: &Slot) {
    black_box(&mut *ring);
    for index in 0..LAUNCHES {
        let (source, slot) = (black_box(source), &mut ring[index % SLOTS]);
        slot.kernarg[..SIZE].copy_from_slice(&source.kernarg[..SIZE]);
        slot.packet = source.packet;
    }
}

#[inline(never)]
fn whole<L, A: Arguments>(
    launches: &[L],
    ring: &mut Ring,
    state: &State<A>,
    dispatch: impl Fn(&L) -> Dispatch,
) {
    black_box(&mut *ring);
    for (index, launch) in launches.iter().enumerate() {
        let (State { plan, arguments, queue, kernel_object }, slot) =
            (black_box(state), &mut ring[index % SLOTS]);
        let submission = Submission::new(*kernel_object, 0x8000 + (index % SLOTS * 512) as u64);
        let packet: Result<Packet, _> =
            plan.launch(&dispatch(launch), *arguments, queue, &submission, &mut slot.kernarg);
        slot.packet = *packet.expect("the launches are valid").as_bytes();
    }
}

pub fn run(context: &Context) -> Result<()> {
    println!("\nA whole launch, over {LAUNCHES} varying launches\n");
    println!("| arguments | | ns | times the copy |\n|---|---|--:|--:|");
    let (p, n) = (0x7f00_1000u64, 77u32);
    let few = kernel::<280>(context, "3", (p, p, n))?;
    let many =
        kernel::<384>(context, "20", (p, p, p, p, p, p, n, n, p, n, n, n, n, p, p, n, n, p, p, p))?;
    kernel::<328>(context, "3, one a struct", (p, [n; 14], n))?;
    println!("\nMaking a plan takes {few:.0} ns for 3 arguments, and {many:.0} ns for 20.");
    Ok(())
}

/// Prints the rows of a kernel whose segment has `SIZE` bytes, and returns what its plan takes.
fn kernel<const SIZE: usize>(
    context: &Context,
    title: &str,
    arguments: impl Arguments,
) -> Result<f64> {
    let mut values = Vec::new();
    arguments.each(|value| {
        values.extend(if let amdgpu_abi::ArgValue::Bytes(bytes) = value {
            Some(bytes.to_vec())
        } else {
            None
        })
    });
    let declare = |value: &Vec<u8>| {
        Parameter::by_value(value.len() as u32, if value.len() == 8 { 8 } else { 4 })
    };
    let declared = (Usage::NONE.calls_unknown(), values.iter().map(declare).collect());
    let bytes = std::fs::read(inputs::code_object(&context.scratch, &[declared])?)?;
    let object = CodeObject::parse(&bytes)?;
    let services = Services::new()
        .with_heap_v1(0x2000)
        .deferring(HiddenKind::HostcallBuffer)
        .deferring(HiddenKind::QueuePtr);
    let plan = object.kernels()[0].plan(&services)?;
    ensure!(plan.kernarg_size() == SIZE, "the segment has {} bytes", plan.kernarg_size());

    let (launches, queue) =
        (&shapes::launches(), Services::new().with_hostcall_buffer(0x1000).with_queue_ptr(0x3000));
    let dispatches: &Vec<_> = &launches.iter().map(Launch::dispatch::<true>).collect();
    let slices: Vec<_> = values.iter().map(Vec::as_slice).collect();
    let typed = &State { plan: plan.clone(), arguments, queue, kernel_object: 0x4000 };
    let sliced = &State { plan, arguments: &slices[..], queue, kernel_object: 0x4000 };
    let blank = Slot { packet: [0; 64], kernarg: [0; 512] };
    let (pointers, sizes): (Vec<_>, Vec<_>) =
        slices.iter().map(|value| (value.as_ptr(), value.len())).unzip();
    let library = context.c_side("gcc", "launch")?;
    // SAFETY: those are their types in peers/launch.c, and the bytes outlive every use of the plan.
    let [through_library, through_header]: [CLoop; 2] = unsafe {
        library.function::<unsafe extern "C" fn(*const u8, usize)>("prepare")?(
            bytes.as_ptr(),
            bytes.len(),
        );
        [library.function("through_library")?, library.function("through_header")?]
    };
    // SAFETY: the launches have that count, and there is a pointer and a size for each argument.
    let in_c = |run: CLoop, ring: &mut Ring| unsafe {
        run(launches.as_ptr(), LAUNCHES, ring, pointers.as_ptr(), sizes.as_ptr())
    };

    let copy_title = format!("a copy of {} bytes", SIZE + 64);
    type Job<'a> = (&'a str, &'a dyn Fn(&mut Ring));
    let jobs: [Job; 6] = [
        (&copy_title, &|ring| copy::<SIZE>(ring, &blank)),
        ("Rust, typed", &|ring| whole(dispatches, ring, typed, |dispatch| *dispatch)),
        ("Rust, typed, with its dispatch", &|ring| {
            whole(launches, ring, typed, Launch::dispatch::<true>)
        }),
        ("Rust, byte slices, with its dispatch", &|ring| {
            whole(launches, ring, sliced, Launch::dispatch::<true>)
        }),
        ("C library, with its dispatch", &|ring| in_c(through_library, ring)),
        ("C header, with its dispatch", &|ring| in_c(through_header, ring)),
    ];
    let mut rings = vec![[(); SLOTS].map(|()| blank.clone()); jobs.len()];
    let mut runs: Vec<_> =
        jobs.iter().zip(&mut rings).map(|(job, ring)| move || job.1(ring)).collect();
    let allocations = heap::measure(|| runs.iter_mut().for_each(|run| run())).allocations;
    let times = race(1500, &mut runs.iter_mut().map(|run| run as _).collect::<Vec<_>>());
    ensure!(
        allocations == 0 && rings[2..].iter().all(|ring| *ring == rings[1]),
        "launches allocate, or differ"
    );
    for ((name, _), time) in jobs.iter().zip(&times) {
        println!("| {title} | {name} | {:.1} | {:.2} |", time / LAUNCHES as f64, time / times[0]);
    }
    let kernel = &object.kernels()[0];
    Ok(time(200, || (0..100).for_each(|_| drop(black_box(black_box(kernel).plan(&services)))))
        / 100.0)
}
