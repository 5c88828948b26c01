//! The host's side of the stack transport (ockl's `hostcall_impl.cl`).
//!
//! The device can overwrite all of the buffer, so places and counts are kept here and never read back.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use amdgpu_abi::constants::HOSTCALL_PAYLOAD_SIZE;
use amdgpu_abi::hostcall_buffer::offset as buffer;
use amdgpu_abi::hostcall_header::offset as header;
use amdgpu_abi::{hostcall_buffer, hostcall_doorbell, hostcall_header, hostcall_lane};

use crate::services::error::HostcallError;

const WORD: usize = size_of::<u64>();
/// HIP keeps a word of its own before the headers. Leaving it makes the two buffers alike in a debugger.
const HEADERS: usize = hostcall_buffer::SIZE + WORD;
const PACKET: usize = hostcall_header::SIZE + HOSTCALL_PAYLOAD_SIZE;
/// The bit that a wavefront waits on, in the word that has both the service and the control.
const WAITING: u64 = 1 << (8 * (header::CONTROL - header::SERVICE));

/// Where the doorbell for polling is, after the headers and the payloads.
fn doorbell(packets: usize) -> usize {
    (HEADERS + packets * PACKET).next_multiple_of(hostcall_doorbell::ALIGN)
}

pub fn size(packets: usize) -> usize {
    doorbell(packets) + hostcall_doorbell::SIZE
}

/// The most packets that fit in `size` bytes.
pub fn packets_in(size: usize) -> usize {
    let room = size.saturating_sub(hostcall_doorbell::SIZE) / hostcall_doorbell::ALIGN;
    (room * hostcall_doorbell::ALIGN).saturating_sub(HEADERS) / PACKET
}

/// Some bytes that the device shares, as its little-endian words.
#[derive(Clone, Copy)]
pub struct Words<'m>(&'m [AtomicU64]);

impl Words<'_> {
    fn part(self, offset: usize, size: usize) -> Self {
        Self(&self.0[offset / WORD..][..size / WORD])
    }

    fn load(self, offset: usize) -> u64 {
        u64::from_le(self.0[offset / WORD].load(Relaxed))
    }

    fn store(self, offset: usize, value: u64, order: Ordering) {
        self.0[offset / WORD].store(value.to_le(), order);
    }

    /// A lane's word at `index`.
    pub fn get(self, index: usize) -> u64 {
        self.load(index * WORD)
    }

    pub fn set(self, index: usize, value: u64) {
        self.store(index * WORD, value, Relaxed);
    }
}

/// A request that is the host's until it is released.
pub struct Packet<'m> {
    pub service: u32,
    active_lanes: u64,
    header: Words<'m>,
    payload: Words<'m>,
}

impl<'m> Packet<'m> {
    /// The row of each lane that takes part, from the lowest.
    pub fn lanes(&self) -> impl Iterator<Item = Words<'m>> + use<'m> {
        let (mut left, payload) = (self.active_lanes, self.payload);
        std::iter::from_fn(move || {
            let lane = (left != 0).then_some(left.trailing_zeros() as usize)?;
            left &= left - 1;
            Some(payload.part(lane * hostcall_lane::SIZE, hostcall_lane::SIZE))
        })
    }

    /// Lets the wavefront read its replies and go on.
    pub fn release(&self) {
        self.header.store(header::SERVICE, self.service.into(), Release);
    }
}

pub struct Stack<'m> {
    memory: Words<'m>,
    /// For each packet, the number of the last walk that met it.
    met: Vec<u64>,
    walks: u64,
}

impl<'m> Stack<'m> {
    /// Prepares `memory`, which has room for `packets` and is at `address` on the device.
    pub fn new(memory: &'m [AtomicU64], packets: usize, address: u64) -> Self {
        let stack = Self { memory: Words(memory), met: vec![0; packets], walks: 0 };
        // An entry is a packet's index with a tag in the bits above it. An entry of 0 ends a stack,
        // so packet 0 starts with a tag of 1.
        let entry = |index: usize| if index == 0 { stack.mask() + 1 } else { index as u64 };
        let cleared = [(0, stack.payloads()), (doorbell(packets), hostcall_doorbell::SIZE)];
        for (offset, size) in cleared {
            stack.memory.part(offset, size).0.iter().for_each(|word| word.store(0, Relaxed));
        }
        (1..packets)
            .for_each(|index| stack.header(index).store(header::NEXT, entry(index - 1), Relaxed));
        let fields = [
            (buffer::HEADERS, address + HEADERS as u64),
            (buffer::PAYLOADS, address + stack.payloads() as u64),
            (buffer::DOORBELL, address + doorbell(packets) as u64),
            (buffer::FREE_STACK, entry(packets - 1)),
            (buffer::INDEX_MASK, stack.mask()),
        ];
        fields.into_iter().for_each(|(offset, value)| stack.memory.store(offset, value, Release));
        stack
    }

    pub fn packets(&self) -> usize {
        self.met.len()
    }

    fn mask(&self) -> u64 {
        self.packets().next_power_of_two() as u64 - 1
    }

    fn payloads(&self) -> usize {
        HEADERS + self.packets() * hostcall_header::SIZE
    }

    fn header(&self, index: usize) -> Words<'m> {
        self.memory.part(HEADERS + index * hostcall_header::SIZE, hostcall_header::SIZE)
    }

    pub fn set_doorbell(&self, signal: u64) {
        self.memory.store(buffer::DOORBELL, signal, Release);
    }

    /// Adds the packets that are ready to `ready`, the newest first. After an error it has those before
    /// the damage.
    pub fn take_ready(&mut self, ready: &mut Vec<Packet<'m>>) -> Result<(), HostcallError> {
        let top = &self.memory.0[buffer::READY_STACK / WORD];
        // A host that polls an empty stack then writes nothing that the device must fetch again.
        if top.load(Relaxed) == 0 {
            return Ok(());
        }
        let mut entry = u64::from_le(top.swap(0, Acquire));
        self.walks += 1;
        while entry != 0 {
            let index = (entry & self.mask()) as usize;
            let corrupt =
                |how| HostcallError::Corrupt(format!("its ready stack has packet {index}{how}"));
            let met = self.met.get_mut(index).ok_or_else(|| corrupt(", which is past the last"))?;
            if std::mem::replace(met, self.walks) == self.walks {
                return Err(corrupt(" twice"));
            }
            let header = self.header(index);
            let request = header.load(header::SERVICE);
            if request & WAITING == 0 {
                return Err(corrupt(", for which no wavefront waits"));
            }
            let payload = self
                .memory
                .part(self.payloads() + index * HOSTCALL_PAYLOAD_SIZE, HOSTCALL_PAYLOAD_SIZE);
            let active_lanes = header.load(header::ACTIVE_LANES);
            ready.push(Packet { service: request as u32, active_lanes, header, payload });
            entry = header.load(header::NEXT);
        }
        Ok(())
    }
}
