//! The sizes of launches, as programs make them.

use amdgpu_abi::{Dispatch, KernelInfo};
use fastrand::Rng;

pub const LAUNCHES: usize = 4096;

/// One launch, both as groups and as a grid whose last group may be partial.
#[repr(C)]
pub struct Launch {
    pub blocks: [u32; 3],
    pub grid: [u32; 3],
    pub group: [u32; 3],
    pub dynamic_lds: u32,
}

impl Launch {
    #[inline(always)]
    pub fn dispatch<const BLOCKS: bool>(&self) -> Dispatch {
        let dispatch = match BLOCKS {
            true => Dispatch::from_blocks(self.blocks, self.group),
            false => Dispatch::from_grid(self.grid, self.group),
        };
        dispatch.expect("the launches are valid").with_dynamic_lds(self.dynamic_lds)
    }
}

const GROUPS: [[u32; 3]; 10] = [
    [256, 1, 1],
    [64, 1, 1],
    [128, 1, 1],
    [512, 1, 1],
    [1024, 1, 1],
    [192, 1, 1],
    [16, 16, 1],
    [32, 8, 1],
    [24, 10, 1],
    [8, 8, 4],
];

fn launch(rng: &mut Rng, groups: &[[u32; 3]]) -> Launch {
    let group = groups[rng.usize(..groups.len())];
    let blocks = group.map(|size| if size > 1 { rng.u32(1..5000) } else { 1 });
    let grid =
        [0, 1, 2].map(|axis| blocks[axis] * group[axis] - rng.u32(..2) * rng.u32(..group[axis]));
    Launch { blocks, grid, group, dynamic_lds: rng.u32(..4) * 1024 }
}

pub fn launches() -> Vec<Launch> {
    let mut rng = Rng::with_seed(4);
    (0..LAUNCHES).map(|_| launch(&mut rng, &GROUPS)).collect()
}

/// Launches of whole groups that `kernel` allows.
pub fn launches_of(kernel: &KernelInfo) -> Vec<Launch> {
    let allows = |launch: &Launch| kernel.admit(&launch.dispatch::<true>()).is_ok();
    let single = |group| Launch { blocks: [1; 3], grid: group, group, dynamic_lds: 0 };
    let mut groups: Vec<_> = GROUPS.into_iter().filter(|&group| allows(&single(group))).collect();
    if groups.is_empty() {
        groups.push(kernel.properties.reqd_workgroup_size.map(|size| size.max(1)));
    }
    let mut rng = Rng::with_seed(4);
    let drawn = (0..LAUNCHES).map(|_| launch(&mut rng, &groups));
    drawn.map(|launch| if allows(&launch) { launch } else { single(launch.group) }).collect()
}
