//! Every place where a real runtime's launch is not ours, and why ours stays as it is.
//!
//! Each says what both sides write. A step fails if either writes anything else, and if no
//! launch shows the difference.

use amdgpu_abi::HiddenKind;
use amdgpu_abi::kernel_descriptor::KernelDescriptor;

use super::Runtime::{self, Hip, Offload};
use super::launches::Launch;
use crate::metadata::Kernel;
use crate::stand_in::{Record, number};

/// A launch that the runtime made.
pub struct Case<'a> {
    pub runtime: Runtime,
    pub launch: &'a Launch,
    pub record: &'a Record,
    /// The kernel, as llvm-readelf lists it.
    pub listed: &'a Kernel,
    pub version: u32,
    pub descriptor: KernelDescriptor,
    pub has_dynamic_stack: bool,
}

/// A hidden argument, a field of the packet, or one of the facts below.
pub struct Field<'a> {
    pub name: &'a str,
    pub theirs: u64,
    pub ours: u64,
}

/// 1 if the launch goes ahead.
pub const ACCEPTED: &str = "accepted";
/// The segment's alignment, counted no higher than HIP's own least or the kernel's.
pub const ALIGNMENT: &str = "alignment";
/// The header, where ours has the defaults of a `Submission`.
pub const DEFAULT_HEADER: &str = "default header";
/// 1 if each byte of the segment that is in no listed argument is zero.
pub const GAPS_ARE_ZERO: &str = "gaps are zero";

pub struct Difference {
    pub runtimes: &'static [Runtime],
    pub title: &'static str,
    /// The runtime's value of a field and ours, if this difference decides them.
    pub due: fn(&Case, &Field) -> Option<[u64; 2]>,
}

/// The first that applies to a field decides it. HIP's are in hipamd/src/hip_module.cpp and
/// rocclr/device/rocm/rocvirtual.cpp, and LLVM's in offload/plugins-nextgen/amdgpu/src/rtl.cpp.
pub const ALL: &[Difference] = &[
    // We refuse it, since the compiler built the kernel on the promise of that limit.
    Difference {
        runtimes: &[Hip, Offload],
        title: "more groups than the kernel allows go ahead",
        due: |Case { launch, listed, .. }, field| {
            let most = [listed.max_groups_x, listed.max_groups_y, listed.max_groups_z];
            let is_over = |axis: usize| {
                most[axis] != 0 && launch.grid[axis].div_ceil(launch.group[axis]) > most[axis]
            };
            (field.name == ACCEPTED && (0..3).any(is_over)).then_some([1, 0])
        },
    },
    // We refuse it for the same reason, as HIP does.
    Difference {
        runtimes: &[Offload],
        title: "a larger group than the kernel allows goes ahead",
        due: |Case { launch, listed, .. }, field| {
            let is_over = || launch.group.iter().product::<u32>() > listed.max_flat_workgroup_size;
            (field.name == ACCEPTED && is_over()).then_some([1, 0])
        },
    },
    // We keep the group that was asked for, as one partial group, so the same work-items run. A kernel
    // that cannot have that group is refused, and not given another size in silence.
    Difference {
        runtimes: &[Hip],
        title: "a group shrinks to a smaller grid",
        due: |Case { launch: Launch { grid, group, .. }, listed, .. }, field| {
            if field.name == ACCEPTED {
                let is_unfit = listed.uniform_groups == 1
                    || group.iter().product::<u32>() > listed.max_flat_workgroup_size;
                return (is_unfit && (0..3).any(|axis| grid[axis] < group[axis])).then_some([1, 0]);
            }
            let (name, axis) = field.name.rsplit_once('_')?;
            let axis = ["x", "y", "z"].iter().position(|known| *known == axis)?;
            let (grid, group) = (grid[axis].into(), group[axis].into());
            match name {
                _ if grid >= group => None,
                "workgroup_size" | "hidden_group_size" => Some([grid, group]),
                "hidden_block_count" => Some([1, 0]),
                "hidden_remainder" => Some([0, grid]),
                _ => None,
            }
        },
    },
    // We zero them, so that a segment depends on its launch alone.
    Difference {
        runtimes: &[Hip, Offload],
        title: "gaps keep stale bytes",
        due: |_, field| (field.name == GAPS_ARE_ZERO).then_some([field.theirs, 1]),
    },
    // Our default is the barrier and system-wide fences, which is safe with no tracking of commands.
    Difference {
        runtimes: &[Hip, Offload],
        title: "the header has weaker fences or no barrier",
        due: |case, field| {
            let known: &[u64] = if case.runtime == Hip { &[0x0b02, 0x1502] } else { &[0x1402] };
            (field.name == DEFAULT_HEADER && known.contains(&field.theirs))
                .then_some([field.theirs, 0x1502])
        },
    },
    // HSA asks for 16, and the caller may give more.
    Difference {
        runtimes: &[Hip],
        title: "a segment is aligned to at least 128",
        due: |case, field| {
            (field.name == ALIGNMENT)
                .then(|| [128, 16].map(|least| case.listed.segment_align.max(least).into()))
        },
    },
    // We add the stack to the fixed size, as AMDGPUUsage says, so that a large frame cannot use it up.
    // Before version 5 the fixed size already counts a stack.
    Difference {
        runtimes: &[Hip, Offload],
        title: "a dynamic stack is not added to the fixed frame, and is cut at 16,384",
        due: |case, field| {
            let fixed = u64::from(case.listed.private_size);
            let theirs = if case.runtime == Hip { fixed.clamp(1024, 16384) } else { 16384 };
            let ours = if case.version >= 5 { fixed + 16384 } else { fixed };
            (field.name == "private_segment_size" && case.has_dynamic_stack)
                .then_some([theirs, ours])
        },
    },
    // We take the larger of the two, which is safe whichever the code was written for.
    Difference {
        runtimes: &[Hip],
        title: "the metadata's LDS size wins over the descriptor's",
        due: |Case { listed, descriptor, launch, .. }, field| {
            let sizes = [listed.group_size, descriptor.group_segment_fixed_size];
            (field.name == "group_segment_size" && sizes[0] < sizes[1])
                .then(|| sizes.map(|fixed| (fixed + launch.dynamic_lds).into()))
        },
    },
    // We go by the metadata, which says where the kernel reads. HIP confirms our values.
    Difference {
        runtimes: &[Offload],
        title: "version 5's block is written over any other layout",
        due: |Case { listed: Kernel { args, .. }, launch, .. }, field| {
            let arg = args.iter().find(|arg| arg.kind == field.name)?;
            let ends = args.iter().filter(|arg| !arg.is_hidden()).map(|arg| arg.offset + arg.size);
            let base = ends.max().unwrap_or(0).next_multiple_of(8);
            if args.iter().any(|arg| arg.kind == "hidden_block_count_x" && arg.offset == base) {
                return None;
            }
            Some([number(&llvm_block(launch), arg.offset.checked_sub(base)?, arg.size), field.ours])
        },
    },
    // We write the caller's, and refuse a kernel that needs one and lacks it, since a null would fault.
    Difference {
        runtimes: &[Offload],
        title: "every service is null",
        due: |_, field| HiddenKind::from_name(field.name)?.is_service().then_some([0, field.ours]),
    },
    // We state the number that the caller gave, which OpenCL's get_work_dim must return.
    Difference {
        runtimes: &[Offload],
        title: "the number of dimensions follows from the sizes",
        due: |Case { launch, .. }, field| {
            let is_dims = ["setup", "hidden_grid_dims"].contains(&field.name);
            is_dims.then(|| [llvm_dims(launch).into(), launch.dims.into()])
        },
    },
];

fn llvm_dims(launch: &Launch) -> u16 {
    launch.grid.iter().rposition(|&size| size > 1).map_or(1, |axis| axis as u16 + 1)
}

/// The block that LLVM writes for every kernel.
fn llvm_block(launch: &Launch) -> [u8; 256] {
    let mut block = [0; 256];
    let mut put =
        |offset: usize, bytes: &[u8]| block[offset..][..bytes.len()].copy_from_slice(bytes);
    for axis in 0..3 {
        put(4 * axis, &(launch.grid[axis] / launch.group[axis]).to_le_bytes());
        put(12 + 2 * axis, &(launch.group[axis] as u16).to_le_bytes());
    }
    put(64, &llvm_dims(launch).to_le_bytes());
    put(120, &launch.dynamic_lds.to_le_bytes());
    block
}
