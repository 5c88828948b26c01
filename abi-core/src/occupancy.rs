//! How many of a kernel's wavefronts run at once, as in LLVM 23's `getOccupancyWithWorkGroupSizes` and
//! `GCNSubtarget::computeOccupancy`.

use crate::KernelProperties;
use crate::constants::TRAP_HANDLER_SGPRS;

/// The spec's rule `group_over_hardware_limit` refuses any more work-items.
const LARGEST_GROUP: u32 = 1024;

/// How many of a kernel's wavefronts a processor holds at once. More of them hide more of memory's delay.
///
/// ```
/// use amdgpu_abi::{KernelProperties, Limiter, Processor};
///
/// // Usually a plan's `kernel().properties`, or the loader's `Kernel::resources`.
/// let mut kernel = KernelProperties { allocated_vgprs: 136, wavefront_size: 64, ..Default::default() };
/// kernel.set_limits(Processor::from_name("gfx90a").unwrap());
/// let occupancy = kernel.occupancy(256, 0);
/// assert_eq!((occupancy.waves, occupancy.groups), (3, 3));
/// assert!(occupancy.is_limited_by(Limiter::Vgprs));
/// assert_eq!(occupancy.next.and_then(|next| next.vgprs), Some(128));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The wavefronts on one SIMD, as LLVM counts them. It is 0 if the kernel does not allow the group, or if
    /// the group has more LDS than the processor.
    pub waves: u32,
    /// The most that a SIMD holds of any kernel.
    pub slots: u32,
    /// The whole work-groups on one compute unit, or on a pair of them if the kernel's groups take a pair.
    /// It is 0 if the kernel cannot be launched so.
    pub groups: u32,
    /// What would give a SIMD one more wavefront, if anything but another group size would.
    pub next: Option<NextWave>,
    /// The wavefronts that each [`Limiter`] allows, in the order of [`Limiter::ALL`].
    allowed: [u32; 6],
}

/// Something that can keep a SIMD from holding more wavefronts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Limiter {
    /// The SIMD is full.
    Slots,
    /// Its vector registers.
    Vgprs,
    /// Its scalar registers, before gfx10.
    Sgprs,
    /// The compute unit's LDS.
    Lds,
    /// The compute unit's barriers, of which each group of several wavefronts takes one.
    Barriers,
    /// The group's size: another whole group does not fit, or the kernel does not allow this one.
    Group,
}

impl Limiter {
    /// All of them.
    pub const ALL: [Self; 6] =
        [Self::Slots, Self::Vgprs, Self::Sgprs, Self::Lds, Self::Barriers, Self::Group];

    /// Its name in lower case.
    pub const fn name(self) -> &'static str {
        ["slots", "vgprs", "sgprs", "lds", "barriers", "group"][self as usize]
    }
}

/// The most that a kernel may use, for one more wavefront on a SIMD. What is low enough already is `None`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct NextWave {
    /// The VGPRs of a work-item.
    pub vgprs: Option<u32>,
    /// The SGPRs of a wavefront, the special ones included.
    pub sgprs: Option<u32>,
    /// The bytes of LDS of a work-group, fixed and dynamic together.
    pub lds: Option<u32>,
}

impl Occupancy {
    /// Whether `limiter` allows no more wavefronts than there are. Several can, but a full SIMD has only
    /// [`Limiter::Slots`].
    pub fn is_limited_by(&self, limiter: Limiter) -> bool {
        self.allowed[limiter as usize] == self.waves
            && (self.waves < self.slots || limiter == Limiter::Slots)
    }

    /// Each limiter that it [is limited by](Self::is_limited_by). There is at least one.
    pub fn limiters(self) -> impl Iterator<Item = Limiter> {
        Limiter::ALL.into_iter().filter(move |&limiter| self.is_limited_by(limiter))
    }
}

/// Registers or LDS, which each user takes in whole granules.
#[derive(Clone, Copy)]
struct Pool {
    size: u32,
    granule: u32,
    /// What the system adds to each user's share.
    reserved: u32,
}

impl Pool {
    /// How many users fit, each of which takes `used`. A pool of no size is one that is not shared.
    fn users(self, used: u32) -> u32 {
        let granule = self.granule.max(1);
        let granules = used.saturating_add(self.reserved).div_ceil(granule);
        (self.size / granule).checked_div(granules).filter(|_| self.size > 0).unwrap_or(u32::MAX)
    }

    /// The most that each may take for `users` to fit, if that is less than `used`.
    fn most(self, users: u32, used: u32) -> Option<u32> {
        let granule = self.granule.max(1);
        (self.users(used) < users)
            .then(|| (self.size / granule / users * granule).saturating_sub(self.reserved))
    }
}

impl KernelProperties {
    /// The work-items of the kernel's required group, or else of the largest that it allows.
    pub fn default_group(&self) -> u32 {
        match (self.required_group(), self.max_flat_workgroup_size) {
            (0, 0) => LARGEST_GROUP,
            (0, most) => most.min(LARGEST_GROUP),
            (required, _) => required,
        }
    }

    fn required_group(&self) -> u32 {
        self.reqd_workgroup_size.into_iter().fold(1, u32::saturating_mul)
    }

    /// The occupancy of a launch whose groups have `group` work-items and add `dynamic_lds` bytes.
    ///
    /// These properties must have the processor's [limits](Self::set_limits) and
    /// [the descriptor's registers](crate::KernelInfo::reconcile).
    pub fn occupancy(&self, group: u32, dynamic_lds: u32) -> Occupancy {
        let units = 1 + u32::from(self.workgroup_processor_mode);
        let (wave_size, scale) = if self.wavefront_size == 32 { (32, 2) } else { (64, 1) };
        let (slots, simds) =
            (u32::from(self.wave_slots).max(1), u32::from(self.simds).max(1) * units);
        let pool = |size: u32, granule: u32, reserved| Pool { size, granule, reserved };
        let vgpr_file =
            pool(u32::from(self.vgpr_file) * scale, u32::from(self.vgpr_granule) * scale, 0);
        let sgpr_file =
            pool(self.sgpr_file.into(), self.sgpr_granule.into(), TRAP_HANDLER_SGPRS as u32);
        let lds_pool = pool(self.lds_limit.saturating_mul(units), self.lds_granule.into(), 0);
        let (vgprs, sgprs) = (u32::from(self.allocated_vgprs), u32::from(self.allocated_sgprs));
        let lds = self.group_segment_fixed_size.saturating_add(dynamic_lds);

        let is_allowed = (1..=self.default_group().min(LARGEST_GROUP)).contains(&group)
            && self.required_group() <= group;
        let group_waves = group.div_ceil(wave_size).max(1);
        let groups_by_slots = if is_allowed { slots * simds / group_waves } else { 0 };
        let groups_by_barriers =
            if group_waves > 1 { u32::from(self.barriers) * units } else { u32::MAX };
        let groups_by_lds = if lds > self.lds_limit { 0 } else { lds_pool.users(lds) };

        let waves_of = |groups: u32| groups.saturating_mul(group_waves).div_ceil(simds);
        let [by_lds, by_barriers, by_group] =
            [groups_by_lds, groups_by_barriers, groups_by_slots].map(waves_of);
        let (by_vgprs, by_sgprs) = (vgpr_file.users(vgprs), sgpr_file.users(sgprs));
        let allowed = [slots, by_vgprs, by_sgprs, by_lds, by_barriers, by_group];
        let waves = allowed.into_iter().fold(slots, u32::min);

        // LLVM does not round its figure down to whole groups, as the hardware and HIP's calculator do.
        let groups_by_registers = by_vgprs.min(by_sgprs).min(slots) * simds / group_waves;
        let groups =
            groups_by_slots.min(groups_by_barriers).min(groups_by_lds).min(groups_by_registers);
        let next = (waves < slots.min(by_barriers).min(by_group)).then(|| NextWave {
            vgprs: vgpr_file.most(waves + 1, vgprs),
            sgprs: sgpr_file.most(waves + 1, sgprs),
            lds: match lds_pool.most(waves * simds / group_waves + 1, lds) {
                None if lds > self.lds_limit => Some(self.lds_limit),
                most => most.map(|most| most.min(self.lds_limit)),
            },
        });
        Occupancy { waves, slots, groups, next, allowed }
    }
}
