//! Counting what a job allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub allocations: usize,
    pub bytes: usize,
}

thread_local! {
    static USED: Cell<Option<Usage>> = const { Cell::new(None) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn note(bytes: usize) {
    if let Some(used) = USED.get() {
        USED.set(Some(Usage { allocations: used.allocations + 1, bytes: used.bytes + bytes }));
    }
}

// SAFETY: every request goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size());
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(size);
        // SAFETY: the caller's contract is the same.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract is the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// All that `job` allocates on this thread, whether or not it frees it.
pub fn measure(job: impl FnOnce()) -> Usage {
    USED.set(Some(Usage::default()));
    job();
    USED.take().unwrap_or_default()
}
