//! The memory that launches go to, and the loop that makes them in Rust. The crate that `typed`
//! generates includes this file.

use std::hint::black_box;
use std::ops::Range;

use amdgpu_abi::{Arguments, Plan, Services, Submission};

use super::heap;
use super::shapes::Launch;

/// peers/launch.c has these too.
pub const SLOTS: usize = 16;
const PACKET: usize = 64;
const KERNEL_OBJECT: u64 = 0x4000;
const KERNARG_SPACING: u64 = 0x10000;

const CACHE_LINE: usize = 64;

/// The slots that a runtime cycles through. Each is a packet and then a kernarg segment.
pub struct Ring(Vec<u8>);

impl Ring {
    /// No byte of it is zero, so a byte that is not written shows.
    pub fn new(kernarg_size: usize) -> Self {
        Self(vec![0xAA; SLOTS * (PACKET + kernarg_size.next_multiple_of(CACHE_LINE)) + CACHE_LINE])
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        let (start, size) = (self.0.as_ptr().align_offset(CACHE_LINE), self.0.len() - CACHE_LINE);
        &mut self.0[start..][..size]
    }

    /// Whether both have the same packets, and the same bytes in these ranges of each segment.
    pub fn agrees_in(&mut self, other: &mut Self, ranges: &[Range<usize>]) -> bool {
        let stride = self.bytes().len() / SLOTS;
        self.bytes().chunks(stride).zip(other.bytes().chunks(stride)).all(|(a, b)| {
            a[..PACKET] == b[..PACKET]
                && ranges.iter().all(|at| a[PACKET..][at.clone()] == b[PACKET..][at.clone()])
        })
    }
}

/// Makes each launch, and returns how often that allocated.
#[inline(never)]
pub fn launch_all(
    plan: &Plan,
    arguments: impl Arguments,
    launches: &[Launch],
    ring: &mut [u8],
) -> usize {
    let queue = Services::new().with_hostcall_buffer(0x1000).with_queue_ptr(0x3000);
    let (state, stride) = ((plan, arguments, queue, KERNEL_OBJECT), ring.len() / SLOTS);
    let all = || {
        for (index, launch) in launches.iter().enumerate() {
            // What a runtime keeps is read again, and the stores are kept, at every launch.
            let (plan, arguments, queue, kernel_object) = black_box(&state);
            let slot = index % SLOTS;
            let (packet, kernarg) = ring[slot * stride..][..stride].split_at_mut(PACKET);
            let submission = Submission::new(*kernel_object, (slot as u64 + 1) * KERNARG_SPACING);
            let made =
                plan.launch(&launch.dispatch::<true>(), *arguments, queue, &submission, kernarg);
            packet.copy_from_slice(made.expect("the launches are valid").as_bytes());
        }
    };
    heap::measure(all).allocations
}
