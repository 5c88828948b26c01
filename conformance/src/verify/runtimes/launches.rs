//! Seeded launches, and the script that takes them to probes/script.h.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;

use super::Runtime;
use super::corpus::Object;
use crate::metadata::Kernel;

/// Which of the runtime's functions makes the launch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Call {
    ByBlocks,
    ByGrid,
    Cooperative,
}

#[derive(Debug)]
pub struct Launch {
    /// Its indices in the corpus and in its code object.
    pub object: usize,
    pub kernel: usize,
    pub call: Call,
    pub queue: u32,
    pub dims: u32,
    pub grid: [u32; 3],
    pub group: [u32; 3],
    pub dynamic_lds: u32,
    pub values: Vec<Vec<u8>>,
}

pub fn seeded(runtime: Runtime, device: &str, objects: &[Object], seed: u64) -> Vec<Launch> {
    let (mut rng, mut launches) = (Rng::with_seed(seed), Vec::new());
    for (index, object) in objects.iter().enumerate() {
        for (at, kernel) in object.kernels.iter().enumerate() {
            let one = |_| Launch {
                object: index,
                kernel: at,
                ..random(&mut rng, runtime, device, kernel)
            };
            launches.extend((0..object.launches_per_kernel).map(one));
        }
    }
    launches
}

fn random(rng: &mut Rng, runtime: Runtime, device: &str, kernel: &Kernel) -> Launch {
    // LLVM's interface has whole groups only, and no cooperative launch. Nor has HIP before gfx9.
    let call = match (runtime, rng.u32(..8)) {
        (Runtime::Hip, 0) if !device.starts_with("gfx8") => Call::Cooperative,
        (Runtime::Hip, 1..=4) => Call::ByGrid,
        _ => Call::ByBlocks,
    };
    let used = rng.usize(1..=3);
    // Now and then a launch disregards the kernel's own limit.
    let mut room = if rng.u32(..6) == 0 { 1024 } else { kernel.max_flat_workgroup_size };
    let (mut grid, mut group) = ([1; 3], [1; 3]);
    for axis in 0..used {
        let most = room.min(1 << rng.u32(2..=10));
        group[axis] = rng.u32(1..=most);
        room /= group[axis];
        let most_blocks = match call {
            // All its groups must be on the device at once.
            Call::Cooperative => 3,
            _ if used == 1 => 1 << rng.u32(..22),
            _ => 1 << rng.u32(..8),
        };
        let missing = if call == Call::ByGrid { rng.u32(..group[axis]) } else { 0 };
        grid[axis] = rng.u32(1..=most_blocks) * group[axis] - missing;
    }
    let explicit = kernel.args.iter().filter(|arg| !arg.is_hidden());
    Launch {
        object: 0,
        kernel: 0,
        call,
        queue: rng.u32(..2),
        dims: if runtime == Runtime::Hip { 3 } else { used as u32 },
        grid,
        group,
        dynamic_lds: rng.u32(..2) * rng.u32(..16_000),
        values: explicit.map(|arg| (0..arg.size).map(|_| rng.u8(..)).collect()).collect(),
    }
}

pub fn script(objects: &[Object], launches: &[Launch]) -> Result<String> {
    let mut text = String::new();
    for of_object in launches.chunk_by(|a, b| a.object == b.object) {
        let object = &objects[of_object[0].object];
        writeln!(text, "load {}", object.path.display())?;
        for Launch { kernel, call, queue, dims, grid, group, dynamic_lds, values, .. } in of_object
        {
            let kernel = &object.kernels[*kernel];
            write!(text, "launch {} {} {queue} {dims}", kernel.name, *call as u32)?;
            grid.iter().chain(group).try_for_each(|size| write!(text, " {size}"))?;
            write!(text, " {dynamic_lds} {}", values.len())?;
            for (arg, value) in kernel.args.iter().filter(|arg| !arg.is_hidden()).zip(values) {
                write!(text, " {} {} ", arg.offset, arg.size)?;
                value.iter().try_for_each(|byte| write!(text, "{byte:02x}"))?;
            }
            text.push('\n');
        }
    }
    Ok(text)
}
