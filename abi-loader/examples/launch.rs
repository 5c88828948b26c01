//! A runtime's launch path, from a fat library to the bytes that would go to the GPU.
//!
//! `cargo run --example launch -- FILE DEVICE`; without arguments it uses a test fixture.

use std::error::Error;

use amdgpu_abi::{Dispatch, HiddenKind, Services, Submission};
use amdgpu_abi_loader::Module;

/// These stand for what HSA would give: where it loaded a code object, and memory for the GPU.
const LOADED_AT: u64 = 0x7f00_0000_0000;
const KERNARG_AT: u64 = 0x7f10_0000_0000;
const OUTPUT_AT: u64 = 0x7f20_0000_0000;
const HOSTCALL_BUFFERS: [u64; 2] = [0x7f30_0000_0000, 0x7f40_0000_0000];

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let file = argument(1, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/library.so"));

    // At load. A runtime hands `kernel.image().bytes()` to HSA.
    let module = Module::open(file, &argument(2, "gfx90a:sramecc+:xnack-").parse()?)?;
    println!("{}", module.coverage());
    let kernel = module.kernel("report")?;
    let descriptor = kernel.descriptor()?.address.ok_or("the code object is not linked")?;

    // Once for each kernel. Each queue has a hostcall buffer of its own, so the launches bring that.
    println!("report needs {}", kernel.needs());
    let plan = kernel.plan(&Services::new().deferring(HiddenKind::HostcallBuffer))?;
    let mut kernarg = vec![0; plan.kernarg_size()];

    for hostcall in HOSTCALL_BUFFERS {
        let dispatch = Dispatch::from_blocks([40, 1, 1], [256, 1, 1])?.with_dynamic_lds(1024);
        let of_queue = Services::new().with_hostcall_buffer(hostcall);
        let submission = Submission::new(LOADED_AT + descriptor, KERNARG_AT);
        let packet = plan.launch(&dispatch, (OUTPUT_AT,), &of_queue, &submission, &mut kernarg)?;

        // A runtime now calls `packet.publish(slot)` and rings its queue's doorbell.
        let fields = packet.ordinary().ok_or("it is the packet for clusters")?;
        let (grid, lds) = (fields.grid_size_x, fields.group_segment_size);
        println!("{} kernarg bytes; grid {grid}, {lds} bytes of LDS", kernarg.len());
    }
    Ok(())
}
