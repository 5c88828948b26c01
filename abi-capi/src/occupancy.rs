//! How many of a kernel's wavefronts run at once.

use std::mem::MaybeUninit;

use crate::boundary::{Status, fail, give, need};
use crate::kernel::Kernel;

/// In `limited_by`: the SIMD is full.
pub const AMDGPU_LIMITED_BY_SLOTS: u32 = 1;
/// In `limited_by`: the SIMD's vector registers.
pub const AMDGPU_LIMITED_BY_VGPRS: u32 = 2;
/// In `limited_by`: the SIMD's scalar registers, before gfx10.
pub const AMDGPU_LIMITED_BY_SGPRS: u32 = 4;
/// In `limited_by`: the compute unit's LDS.
pub const AMDGPU_LIMITED_BY_LDS: u32 = 8;
/// In `limited_by`: the compute unit's barriers, of which each group of several wavefronts takes one.
pub const AMDGPU_LIMITED_BY_BARRIERS: u32 = 16;
/// In `limited_by`: another whole group does not fit, or the kernel does not allow this one.
pub const AMDGPU_LIMITED_BY_GROUP: u32 = 32;

/// How many of a kernel's wavefronts a processor holds at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Occupancy {
    /// The wavefronts on one SIMD, as LLVM counts them.
    pub waves: u32,
    /// The whole work-groups on one compute unit, or on a pair of them if the kernel has
    /// `workgroup_processor_mode`. It is 0 if the kernel cannot be launched so.
    pub groups: u32,
    /// An `AMDGPU_LIMITED_BY_` bit for each thing that allows no more wavefronts.
    pub limited_by: u32,
    /// The VGPRs that the descriptor allocates for a work-item, AGPRs included.
    pub vgprs: u32,
    /// The SGPRs that it allocates for a wavefront, or from gfx10 on those that are used.
    pub sgprs: u32,
}

/// The occupancy, on the module's device, of a launch whose groups have `group` work-items and add
/// `dynamic_lds` bytes. A `group` of 0 stands for the kernel's required size, or else its largest.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_kernel_occupancy(
    kernel: Option<&Kernel>,
    group: u32,
    dynamic_lds: u32,
    occupancy: Option<&mut MaybeUninit<Occupancy>>,
) -> Status {
    give(occupancy, || {
        let Kernel(kernel) = need(kernel, "kernel")?;
        let resources = kernel.resources();
        let found =
            resources.occupancy((group > 0).then_some(group), dynamic_lds).ok_or_else(|| {
                let name = kernel.name().escape_debug();
                fail(
                    Status::AmdgpuLoaderUnsupported,
                    format_args!(
                        "kernel {name}: its descriptor or its processor's limits are missing"
                    ),
                )
            })?;
        let limited_by = found.limiters().map(|limiter| 1 << limiter as u32).sum();
        let (vgprs, sgprs) = (resources.registers.vgprs, resources.registers.sgprs);
        Ok(Occupancy { waves: found.waves, groups: found.groups, limited_by, vgprs, sgprs })
    })
}
