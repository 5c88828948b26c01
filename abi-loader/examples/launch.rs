//! A runtime's launch path, from a fat binary to the bytes that would go to the GPU.
//!
//! `cargo run --example launch -- FILE DEVICE KERNEL`; without arguments it uses a test fixture.

use std::error::Error;

use amdgpu_abi::{Dispatch, HiddenKind, Services, constants};
use amdgpu_abi_loader::Binary;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |index, default: &str| std::env::args().nth(index).unwrap_or(default.into());
    let file = argument(1, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/library.so"));
    let (device, name) = (argument(2, "gfx90a:sramecc+:xnack-"), argument(3, "report"));

    // At load: the code for this device, one code object for each translation unit.
    let bytes = std::fs::read(file)?;
    let binary = Binary::parse_for(&bytes, &device.parse()?)?;
    let objects =
        binary.images().iter().map(|image| image.parse()).collect::<Result<Vec<_>, _>>()?;
    let kernel = objects.iter().find_map(|object| object.kernel(&name)).ok_or("no such kernel")?;

    // Once per kernel: set up only what it needs. These addresses stand for device allocations.
    let mut services = Services::new();
    for (kind, address) in kernel.needs().iter().zip((0x7000_0000..).step_by(constants::HEAP_SIZE))
    {
        let how = if kind == HiddenKind::HeapV1 { "zeroed memory" } else { "a service" };
        println!("{name} needs {how} for {kind}");
        services.set(kind, address)?;
    }
    let plan = kernel.plan(&services)?;

    // Each launch: the explicit arguments are ours to write, and the hidden ones the plan's.
    let dispatch = Dispatch::from_blocks([40, 1, 1], [256, 1, 1])?.with_dynamic_lds(1024);
    let mut kernarg = vec![0; plan.kernarg_size()];
    for arg in kernel.args().filter(|arg| arg.kind().is_explicit()) {
        kernarg[arg.offset() as usize..][..arg.size() as usize].fill(0x11);
    }
    plan.fill(&dispatch, &mut kernarg)?;
    let mut packet = plan.packet(&dispatch)?;
    packet.kernarg_address = kernarg.as_ptr() as u64;

    // Here a runtime sets `kernel_object`, copies the packet into its queue, and stores `header`.
    println!(
        "{} kernarg bytes; grid {}, group {}, {} bytes of LDS",
        kernarg.len(),
        packet.grid_size_x,
        packet.workgroup_size_x,
        packet.group_segment_size
    );
    Ok(())
}
