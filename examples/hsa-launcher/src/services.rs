//! A kernel that allocates and prints, served by the project's hostcall server.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use amdgpu_abi::{Dispatch, Processor};
use amdgpu_abi_loader::Module;
use amdgpu_abi_loader::heap::{self, DeviceMemory};
use amdgpu_abi_loader::hostcall::{self, Server, Transport};
use anyhow::{Context, Result, ensure};

use crate::compile;
use crate::gpu::Gpu;
use crate::program::Program;

const GROUPS: u32 = 3;
/// What the kernel's `malloc` may take in all. Each of its wavefronts may ask for a slab of 2 MiB.
const ARENA: usize = 32 << 20;

pub fn confirm(gpu: &Gpu) -> Result<()> {
    let code = compile::kernel(include_str!("../hostcall.cl"), "", &gpu.target)?;
    let module = Module::from_shared(code, &gpu.target)?;
    Transport::Stack.check(module.objects()[0].object())?;

    let (mut state, arena) = (gpu.allocate(heap::SIZE)?, gpu.allocate(ARENA)?);
    heap::prepare(state.bytes())?;
    let processor = Processor::from_name(gpu.target.processor());
    let packets =
        processor.and_then(|processor| hostcall::packets_for(processor, gpu.compute_units));
    let size = packets.and_then(|count| Transport::Stack.buffer_size(count));
    let buffer = gpu.allocate(size.context("the spec lacks this GPU's wave slots")?)?;
    let mut text = Vec::new();
    let mut server = Server::new(Transport::Stack, buffer.words(), buffer.address())?
        .with_memory(Arc::new(never_reused(arena.address())))
        .with_printer(|_, printed| {
            text.extend_from_slice(printed);
            Ok(())
        });

    let services =
        gpu.queue_services().with_hostcall_buffer(buffer.address()).with_heap_v1(state.address());
    let program = Program::load(gpu, &module, services)?;
    let (dispatch, mut first_error) = (Dispatch::from_blocks([GROUPS, 1, 1], [64, 1, 1])?, None);
    // The kernel waits for each reply, so serving goes on after an error.
    let serve = || first_error = first_error.take().or(server.serve().err());
    program.launch(module.kernel("allocate_and_print")?, &dispatch, (), serve)?;
    program.unload()?;
    first_error.map_or(Ok(()), Err)?;
    drop(server);

    let text = String::from_utf8_lossy(&text);
    ensure!(!text.is_empty(), "the launch completed, and the kernel printed nothing");
    let line = |id| format!("work-item {id} read {} back from the heap", 1000 + id);
    let expected: BTreeSet<_> = (0..64 * GROUPS).map(line).collect();
    let is_right = text.lines().count() == expected.len()
        && text.lines().map(String::from).collect::<BTreeSet<_>>() == expected;
    ensure!(
        is_right,
        "the kernel should have printed a line for each of {} work-items:\n{text}",
        expected.len()
    );
    println!("Each of {} work-items allocated, and printed through hostcall.", expected.len());
    Ok(())
}

/// Gives out the arena at `start` from its low end. A real runtime would ask HSA for device memory.
fn never_reused(start: u64) -> DeviceMemory {
    let next = AtomicU64::new(start);
    let allocate = move |size: u64, align: u64| {
        let end = |next: u64| {
            Some(next.next_multiple_of(align) + size).filter(|&end| end <= start + ARENA as u64)
        };
        next.fetch_update(Relaxed, Relaxed, end).ok().map(|next| next.next_multiple_of(align))
    };
    DeviceMemory::new(allocate, |_| {})
}
