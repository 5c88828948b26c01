//! AMD's device library, run on the host, reads back each launch from our block and packet.

use std::path::PathBuf;

use amdgpu_abi::compiler::{Declaration, ModuleFacts, Parameter, Target, Usage};
use amdgpu_abi::{CodeObjectVersion, Dispatch, HiddenKind, Plan, Services};
use anyhow::Result;
use fastrand::Rng;

use super::{Context, none_of};
use crate::tools::{Library, Run, Scratch, installed, source};

const LAUNCHES: usize = 20_000;
const HOSTCALL: u64 = 0x7f12_3456_7000;
/// The library's functions, less `__ockl_get_`, and then the header's accessors.
const COLUMNS: [&str; 12] = [
    "local_size",
    "enqueued_local_size",
    "num_groups",
    "global_size",
    "global_offset",
    "global_id",
    "work_dim",
    "amdgpu_get_group_size",
    "amdgpu_get_group_count",
    "amdgpu_get_global_offset",
    "amdgpu_get_grid_dims",
    "amdgpu_get_hostcall_buffer",
];

type ReadBack =
    unsafe extern "C" fn(u32, *const u8, *const u8, &[u32; 3], &[u32; 3], &mut [[u64; 12]; 3]);

pub fn run(context: &Context) -> Result<String> {
    // SAFETY: that is its type in probes/device_on_host.c.
    let read_back: ReadBack =
        unsafe { Library::open(&build(&context.scratch)?)?.function("read_back") }?;
    let mut rng = Rng::with_seed(1);
    let mut faults = Vec::new();
    for version in [CodeObjectVersion::V4, CodeObjectVersion::V5] {
        let inference = Usage::NONE.escapes().infer(Target { version, aperture_registers: true });
        let parameters = [Parameter::by_value(4, 4)];
        let declaration = Declaration::new(&inference, &parameters, ModuleFacts::default())?;
        let services = Services::new()
            .with_hostcall_buffer(HOSTCALL)
            .with_null(HiddenKind::HeapV1)
            .with_null(HiddenKind::QueuePtr);
        // The launches have more groups than gfx12 allows, which is all that an unknown processor gets.
        let mut kernel = declaration.kernel_info();
        kernel.properties.has_wide_group_ids = true;
        let plan = Plan::new(&kernel, declaration.args(), &services)?;

        for _ in 0..LAUNCHES {
            let dims = rng.usize(1..=3);
            let (mut axes, mut room) = ([Axis::UNUSED; 3], 1024);
            for axis in &mut axes[..dims] {
                *axis = Axis::random(&mut rng, room);
                room /= axis.group;
            }
            rng.shuffle(&mut axes[..dims]);
            let dispatch = Dispatch::from_grid(axes.map(|a| a.grid), axes.map(|a| a.group))?
                .with_global_offset(axes.map(|a| a.offset))?
                .with_dims(dims as u32)?;
            let mut kernarg = vec![0xAA; plan.kernarg_size()];
            let (services, submission) = (Services::new(), amdgpu_abi::Submission::new(64, 256));
            let packet = plan.launch(&dispatch, (0u32,), &services, &submission, &mut kernarg)?;

            let (group_id, item_id) = (axes.map(|a| a.group_id), axes.map(|a| a.item_id));
            let mut found = [[0; 12]; 3];
            // SAFETY: the block starts at 8 and is whole, and so is the packet.
            unsafe {
                let (block, packet) = (kernarg[8..].as_ptr(), packet.as_bytes().as_ptr());
                read_back(
                    version.oclc_abi_version(),
                    block,
                    packet,
                    &group_id,
                    &item_id,
                    &mut found,
                );
            }
            for (axis, found) in axes.iter().zip(found) {
                let pairs = COLUMNS.iter().zip(found).zip(axis.expected(dims as u64));
                faults.extend(pairs.filter(|((_, found), due)| found != due).map(
                    |((name, found), due)| {
                        format!("version {version}, {axis:?}: {name} is {found}, not {due}")
                    },
                ));
            }
        }
    }
    none_of(faults)?;
    Ok(format!("it and the accessors read back {LAUNCHES} launches in each of V4 and V5"))
}

/// One dimension of a launch, and a work-item in it.
#[derive(Debug, Clone, Copy)]
struct Axis {
    grid: u32,
    group: u32,
    offset: u64,
    group_id: u32,
    item_id: u32,
}

impl Axis {
    const UNUSED: Self = Self { grid: 1, group: 1, offset: 0, group_id: 0, item_id: 0 };

    /// Its group has at most `room` work-items.
    fn random(rng: &mut Rng, room: u32) -> Self {
        let group = [1, 1 << rng.u32(..=room.ilog2()), rng.u32(1..=room), room][rng.usize(..4)];
        let grids = [
            1,
            group,
            group + 1,
            rng.u32(1..=group),
            group * rng.u32(1..999),
            rng.u32(1..),
            u32::MAX,
        ];
        let grid = grids[rng.usize(..grids.len())];
        let item = [0, grid - 1, rng.u32(..grid)][rng.usize(..3)];
        let offset = [0, rng.u64(..1000), rng.u64(..u64::MAX >> 1), u64::MAX - u64::from(grid)]
            [rng.usize(..4)];
        Self { grid, group, offset, group_id: item / group, item_id: item % group }
    }

    /// What OpenCL defines each of `COLUMNS` to be.
    fn expected(&self, dims: u64) -> [u64; 12] {
        let [grid, group, group_id, item_id] =
            [self.grid, self.group, self.group_id, self.item_id].map(u64::from);
        let (groups, offset) = (grid.div_ceil(group), self.offset);
        let local = group.min(grid - group_id * group);
        let id = offset.wrapping_add(group_id * group + item_id);
        [local, group, groups, grid, offset, id, dims, group, groups, offset, dims, HOSTCALL]
    }
}

fn build(scratch: &Scratch) -> Result<PathBuf> {
    let functions: String =
        COLUMNS[..7].iter().map(|name| format!(" --func=__ockl_get_{name}")).collect();
    let extract = Run::new("llvm-extract-22", "--recursive -S -o -").words(&functions);
    let ir = crate::ir::for_host(
        &extract.arg(installed("amdgcn/bitcode/ockl.bc", "rocm-device-libs")?).text()?,
    )?;
    (Run::new("clang-22", "-shared -fPIC -Wno-override-module").with_headers())
        .arg(scratch.write("ockl.ll", ir)?)
        .arg(source("conformance/probes/device_on_host.c"))
        .make(scratch, "device.so")
}
