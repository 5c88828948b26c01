//! Which protocol a buffer follows, and how large it must be.

use amdgpu_abi::{HiddenKind, KernelProperties, Processor};

use super::stack;
use crate::object::code_object::CodeObject;
use crate::services::error::HostcallError;

/// The most packets that a buffer may have. The largest devices need about 10,000.
pub const MAX_PACKETS: u32 = 1 << 18;

/// How wavefronts hand packets to the host. The device library that a kernel was built with decides it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// On two lock-free stacks, as in ROCm 3.0 to 10.1.
    Stack,
}

impl Transport {
    /// The bytes of a buffer with this many packets, which is a multiple of 64. It is `None` for no packets,
    /// and for more than [`MAX_PACKETS`].
    pub fn buffer_size(self, packets: u32) -> Option<usize> {
        match self {
            Self::Stack => {
                (1..=MAX_PACKETS).contains(&packets).then(|| stack::size(packets as usize))
            }
        }
    }

    /// Looks for signs that `object` uses another transport, with which its kernels would wait for ever.
    /// No field states the transport, and a stripped code object has no such signs.
    ///
    /// # Errors
    ///
    /// It has them.
    pub fn check(self, object: &CodeObject) -> Result<(), HostcallError> {
        match self {
            Self::Stack if uses_phases(object) => Err(HostcallError::OtherTransport),
            Self::Stack => Ok(()),
        }
    }
}

/// Only the device library's code for the phase transport has a static variable of this name.
fn uses_phases(object: &CodeObject) -> bool {
    let names = || object.tables.elf.section_named(b".strtab").unwrap_or_default();
    object.needs().contains(HiddenKind::HostcallBuffer)
        && memchr::memmem::find(names(), b"last_signal_time").is_some()
}

/// How many packets a buffer needs: one for each wavefront that the device can hold at once. The device does
/// not notice when it runs out, and corrupts the buffer.
///
/// `compute_units` is what HSA or the driver reports. From gfx10 on, HIP's `multiProcessorCount` is half of it.
/// The result is `None` if the spec lacks the processor's wave slots, or if no buffer can have that many.
pub fn packets_for(processor: &Processor, compute_units: u32) -> Option<u32> {
    processor.generation?;
    let mut limits = KernelProperties::default();
    limits.set_limits(processor);
    let packets =
        compute_units.checked_mul(u32::from(limits.simds) * u32::from(limits.wave_slots))?;
    (1..=MAX_PACKETS).contains(&packets).then_some(packets)
}
