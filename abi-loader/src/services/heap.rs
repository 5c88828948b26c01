//! The state of device-side `malloc`, and the memory that it asks the host for.
//!
//! ```
//! use amdgpu_abi_loader::heap;
//!
//! let mut state = vec![0; heap::SIZE];
//! heap::prepare(&mut state)?; // copy it to the device; its address there is the `heap_v1` service
//! # Ok::<(), heap::TooShort>(())
//! ```

use std::collections::HashSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use amdgpu_abi::constants::{HEAP_PAGE_SIZE, HEAP_SIZE, HEAP_SLAB_SIZE};
use amdgpu_abi::constants::{
    HEAP_TABLE_ENTRIES, HEAP_TABLE_OFFSET, HEAP_TABLE_STRIDE, HEAP_TABLE_VALUE,
};

use super::error::HostcallError;

/// The bytes of a heap's state.
pub const SIZE: usize = HEAP_SIZE;

/// Memory of this many bytes is too short for a heap's state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("a heap has {SIZE} bytes, and {0} were given")]
pub struct TooShort(pub usize);

/// Makes the first [`SIZE`] bytes of `memory` an empty heap, as every release of AMD's allocator takes it.
/// A device has one heap, which is prepared once.
///
/// # Errors
///
/// `memory` is too short. Nothing was written.
pub fn prepare(memory: &mut [u8]) -> Result<(), TooShort> {
    let too_short = TooShort(memory.len());
    let heap = memory.get_mut(..SIZE).ok_or(too_short)?;
    heap.fill(0);
    for entry in heap[HEAP_TABLE_OFFSET..].chunks_mut(HEAP_TABLE_STRIDE).take(HEAP_TABLE_ENTRIES) {
        entry[..4].copy_from_slice(&(HEAP_TABLE_VALUE as u32).to_le_bytes());
    }
    Ok(())
}

/// Where one heap gets its memory. The [servers](crate::hostcall::Server) of all a device's queues share
/// one, since a kernel may free what a kernel on another queue allocated.
///
/// The heap never frees its slabs, so dropping this frees all that is still allocated.
pub struct DeviceMemory {
    allocate: Box<dyn Fn(u64, u64) -> Option<u64> + Send + Sync>,
    free: Box<dyn Fn(u64) + Send + Sync>,
    live: Mutex<HashSet<u64>>,
}

impl DeviceMemory {
    /// `allocate` gets a size and an alignment, and gives an address on the device, or `None` if there is no
    /// room. The memory need not be zeroed. `free` gets only such addresses, each once.
    pub fn new(
        allocate: impl Fn(u64, u64) -> Option<u64> + Send + Sync + 'static,
        free: impl Fn(u64) + Send + Sync + 'static,
    ) -> Self {
        Self { allocate: Box::new(allocate), free: Box::new(free), live: Mutex::default() }
    }

    /// The address, or 0 if there is no room.
    pub(super) fn allocate(&self, size: u64) -> Result<u64, HostcallError> {
        let align = if size == HEAP_SLAB_SIZE as u64 { size } else { HEAP_PAGE_SIZE as u64 };
        // An allocator may round the size up with no check.
        let is_sane = (1..=i64::MAX as u64).contains(&size);
        let address = is_sane.then(|| (self.allocate)(size, align)).flatten().unwrap_or(0);
        if address % align != 0 {
            (self.free)(address);
            return Err(HostcallError::MisalignedAllocation { address, align });
        }
        self.live
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .extend((address != 0).then_some(address));
        Ok(address)
    }

    pub(super) fn free(&self, address: u64) -> Result<(), HostcallError> {
        let was_live = self.live.lock().unwrap_or_else(PoisonError::into_inner).remove(&address);
        was_live.then(|| (self.free)(address)).ok_or(HostcallError::NotAllocated { address })
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.live.get_mut().unwrap_or_else(PoisonError::into_inner).drain().for_each(&self.free);
    }
}

impl fmt::Debug for DeviceMemory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceMemory").field("live", &self.live).finish_non_exhaustive()
    }
}
