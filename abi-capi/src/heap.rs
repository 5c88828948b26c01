//! The state of device-side `malloc`, and the memory that it asks the host for.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;

use amdgpu_abi_loader::heap;

use crate::boundary::{Context, Status, call, fail, give, items, need};

/// Makes the first `AMDGPU_RUNTIME_HEAP_SIZE` of the `size` bytes at `heap` an empty heap. Once they are in device
/// memory, their address is the `heap_v1` service. A device has one heap, which is prepared once.
///
/// # Safety
///
/// `heap` has room for `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_heap_prepare(heap: *mut c_void, size: usize) -> Status {
    call(|| {
        let start = need(items(heap.cast::<u8>(), size), "heap")?.cast::<u8>();
        let invalid = |error| fail(Status::AmdgpuLoaderInvalidArgument, error);
        let mut state = vec![0; size.min(heap::SIZE)];
        heap::prepare(&mut state).map_err(invalid)?;
        // SAFETY: the caller promises the room, and `state` is no longer than that.
        unsafe { start.copy_from_nonoverlapping(state.as_ptr(), state.len()) };
        Ok(())
    })
}

/// Where one heap gets its memory. The hostcall servers of all a device's queues share one, since a kernel
/// may free what a kernel on another queue allocated.
pub struct DeviceMemory(pub(crate) Arc<heap::DeviceMemory>);

/// Gives the address on the device of `size` new bytes that are aligned to `align`, or 0 if there is no
/// room. They need not be zeroed.
pub type AllocateCallback =
    Option<extern "C" fn(size: u64, align: u64, context: *mut c_void) -> u64>;

/// Frees what the `amdgpu_allocate_callback` gave. It gets no other address, and none twice.
pub type FreeCallback = Option<extern "C" fn(address: u64, context: *mut c_void)>;

/// Wraps a runtime's allocator, whose functions get `context` on any thread and must not throw. Release it
/// with `amdgpu_device_memory_destroy`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_memory_create(
    allocate: AllocateCallback,
    deallocate: FreeCallback,
    context: *mut c_void,
    memory: Option<&mut MaybeUninit<Box<DeviceMemory>>>,
) -> Status {
    give(memory, || {
        let (allocate, free) = (need(allocate, "allocate")?, need(deallocate, "deallocate")?);
        let context = Context::new(context);
        let memory = heap::DeviceMemory::new(
            move |size, align| Some(allocate(size, align, context.get())),
            move |address| free(address, context.get()),
        );
        Ok(Box::new(DeviceMemory(Arc::new(memory))))
    })
}

/// Once no server has it either, frees all that kernels still have allocated. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_device_memory_destroy(memory: Option<Box<DeviceMemory>>) {
    drop(memory);
}
