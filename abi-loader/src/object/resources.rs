//! What a kernel really takes of a processor.

use amdgpu_abi::{ArgKind, HiddenKind, KernelProperties, Occupancy, Processor};

use crate::object::kernel::{Kernel, Registers};

/// What a kernel takes of a processor. It goes by the descriptor, which is what the hardware reads. That
/// often has more registers than the metadata, and in hand-written code far more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resources {
    /// Its registers and spills. `vgprs` includes the AGPRs. From gfx10 on every wavefront gets all the SGPRs,
    /// and `sgprs` is how many it uses.
    pub registers: Registers,
    /// Its limits and its fixed sizes of memory, as a plan has them.
    pub properties: KernelProperties,
    /// Whether its arguments show that a launch adds LDS. A launch may add some to any kernel.
    pub has_dynamic_lds: bool,
    /// The metadata's counts.
    stated: Registers,
    /// Whether its descriptor was read for a processor whose limits the spec has.
    is_known: bool,
}

impl Kernel<'_> {
    /// What it takes of its processor. Generic code in a [`Module`](crate::Module) has the limits of that
    /// module's device.
    pub fn resources(&self) -> Resources {
        let (mut info, mut registers, descriptor) =
            (*self.info(), self.registers(), self.descriptor());
        let stated = registers;
        descriptor.iter().for_each(|found| info.reconcile(&found.fields, self.processor()));
        let (properties, is_known) =
            (info.properties, descriptor.is_ok() && self.processor().is_some_and(has_limits));
        if is_known {
            registers.vgprs = properties.allocated_vgprs.into();
        }
        if is_known && properties.sgpr_file > 0 {
            registers.sgprs = properties.allocated_sgprs.into();
        }
        let has_dynamic_lds = self.args().any(|arg| {
            matches!(
                arg.kind(),
                ArgKind::LocalPointer { .. } | ArgKind::Hidden(HiddenKind::DynamicLdsSize)
            )
        });
        Resources { registers, properties, has_dynamic_lds, stated, is_known }
    }
}

fn has_limits(processor: &Processor) -> bool {
    processor.generation.is_some()
}

impl Resources {
    /// The same on `device`, which is one of those that generic code runs on.
    #[must_use]
    pub fn on(mut self, device: &Processor) -> Self {
        self.properties.set_limits(device);
        Self { is_known: self.is_known && has_limits(device), ..self }
    }

    /// Whether the registers are those that the descriptor allocates. If the kernel has none, or the spec
    /// lacks its processor, they are only those that the metadata states.
    pub fn is_known(&self) -> bool {
        self.is_known
    }

    /// The occupancy of a launch that adds `dynamic_lds` bytes, with groups of `group` work-items or else of
    /// the [default](KernelProperties::default_group) size. It is `None` if the kernel has no descriptor, or
    /// the spec lacks its processor's limits.
    pub fn occupancy(&self, group: Option<u32>, dynamic_lds: u32) -> Option<Occupancy> {
        let group = group.unwrap_or_else(|| self.properties.default_group());
        let [real, unpadded] =
            [self.properties, self.unpadded()].map(|it| it.occupancy(group, dynamic_lds));
        let is_padding_idle = (real.waves, real.groups) == (unpadded.waves, unpadded.groups);
        self.is_known.then_some(if is_padding_idle { unpadded } else { real })
    }

    /// When something else limits a kernel's occupancy, LLVM raises its register counts until one
    /// more wavefront would not fit (`getMinNumVGPRs`). This leaves that padding out, so that
    /// registers are not blamed for the limit.
    fn unpadded(&self) -> KernelProperties {
        let mut it = self.properties;
        let granule = u16::from(it.vgpr_granule) * if it.wavefront_size == 32 { 2 } else { 1 };
        let [vgprs, sgprs] = [
            (it.allocated_vgprs, granule, self.stated.vgprs),
            (it.allocated_sgprs.into(), it.sgpr_granule.into(), self.stated.sgprs),
        ]
        .map(|(allocated, granule, used)| {
            used.clamp(allocated.saturating_sub(granule).into(), allocated.into())
        });
        (it.allocated_vgprs, it.allocated_sgprs) = (vgprs as u16, sgprs as u8);
        it
    }
}
