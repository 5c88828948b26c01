//! The GPU, with one queue and memory that the host shares with it.

use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use amdgpu_abi::{Packet, Services};
use amdgpu_abi_loader::Target;
use anyhow::{Context, Result};

use crate::hsa::{self, Handle, Hsa, Queue};

/// Every kernel here takes far less.
const PATIENCE: Duration = Duration::from_secs(30);

/// What it holds of HSA's lasts until the process ends.
pub struct Gpu {
    pub hsa: Hsa,
    pub agent: Handle,
    pub target: Target,
    pub compute_units: u32,
    /// The signal that each packet must name for its completion.
    pub done: Handle,
    pool: Handle,
    queue: *const Queue,
}

impl Gpu {
    pub fn first() -> Result<Self> {
        let hsa = Hsa::start()?;
        let agent = first_agent(&hsa, hsa::DEVICE_TYPE_GPU)?.context("HSA finds no GPU")?;
        let host = first_agent(&hsa, hsa::DEVICE_TYPE_CPU)?.context("HSA finds no CPU")?;
        let (target, pool) = (target(&hsa, agent)?, kernarg_pool(&hsa, host)?);
        let (mut queue, mut done) = (null_mut(), 0);
        // SAFETY: the agent is HSA's, the size is a u32, and each null is an option left out.
        unsafe {
            let size = hsa.get(hsa.agent_get_info, agent, hsa::AGENT_INFO_QUEUE_MIN_SIZE)?;
            let (kind, any) = (hsa::QUEUE_TYPE_MULTI, u32::MAX);
            hsa.check((hsa.queue_create)(
                agent,
                size,
                kind,
                null(),
                null_mut(),
                any,
                any,
                &mut queue,
            ))?;
            hsa.check((hsa.signal_create)(0, 0, null(), &mut done))?;
        }
        // SAFETY: the agent is HSA's, and the count is a u32.
        let compute_units =
            unsafe { hsa.get(hsa.agent_get_info, agent, hsa::AGENT_INFO_COMPUTE_UNIT_COUNT) }?;
        Ok(Self { hsa, agent, target, compute_units, done, pool, queue })
    }

    /// The services that come with the queue.
    pub fn queue_services(&self) -> Services {
        // SAFETY: the queue is never destroyed, and these fields never change.
        let (private, shared) = unsafe { ((*self.queue).private_base, (*self.queue).shared_base) };
        Services::new()
            .with_queue_ptr(self.queue as u64)
            .with_private_base(private)
            .with_shared_base(shared)
    }

    /// Zeroed memory, aligned to a page, that has one address for the host and the GPU.
    pub fn allocate(&self, size: usize) -> Result<Memory<'_>> {
        let (hsa, mut start) = (&self.hsa, null_mut());
        // SAFETY: the pool and the agent are HSA's, and the allocation has at least `size` bytes.
        unsafe {
            hsa.check((hsa.amd_memory_pool_allocate)(self.pool, size.max(1), 0, &mut start))?;
            hsa.check((hsa.amd_agents_allow_access)(1, &self.agent, null(), start))?;
            start.write_bytes(0, size);
        }
        Ok(Memory { hsa, start, size })
    }

    /// Submits a packet, and calls `meanwhile` again and again until it completes.
    pub fn run(&self, packet: &Packet, mut meanwhile: impl FnMut()) {
        let (hsa, queue) = (&self.hsa, self.queue);
        // SAFETY: the queue and the signals are live. Each earlier packet has completed, and `Gpu` is
        // not `Sync`, so the slot is free and is this thread's.
        unsafe {
            (hsa.signal_store_screlease)(self.done, 1);
            let index = (hsa.queue_add_write_index_relaxed)(queue, 1);
            let slot = (index % u64::from((*queue).size)) as usize;
            packet.publish((*queue).base_address.add(slot * size_of::<Packet>()));
            (hsa.signal_store_screlease)((*queue).doorbell, index as i64);
        }
        let start = Instant::now();
        // SAFETY: the signal is live.
        while unsafe {
            (hsa.signal_wait_scacquire)(self.done, hsa::CONDITION_LT, 1, 0, hsa::WAIT_ACTIVE)
        } > 0
        {
            meanwhile();
            if start.elapsed() > PATIENCE {
                // Returning would free memory that the kernel still uses.
                eprintln!(
                    "error: a kernel has not ended in {PATIENCE:?}; hostcall needs PCIe atomics"
                );
                std::process::exit(1);
            }
        }
    }
}

pub struct Memory<'g> {
    hsa: &'g Hsa,
    start: *mut u8,
    size: usize,
}

impl Memory<'_> {
    pub fn address(&self) -> u64 {
        self.start as u64
    }

    /// The memory as words that the GPU may change at any time.
    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the bytes are ours, initialised and aligned, and `bytes` cannot borrow them meanwhile.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.size / 8) }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the bytes are ours and initialised, and the GPU writes them only during `Gpu::run`.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        // SAFETY: it came from the pool, and no kernel is running.
        unsafe { (self.hsa.amd_memory_pool_free)(self.start) };
    }
}

fn first_agent(hsa: &Hsa, device_type: u32) -> Result<Option<Handle>> {
    // SAFETY: the visitor goes with its list, and a device's type is a u32.
    unsafe {
        for agent in hsa.list(|visit, all| (hsa.iterate_agents)(visit, all))? {
            if hsa.get::<u32>(hsa.agent_get_info, agent, hsa::AGENT_INFO_DEVICE)? == device_type {
                return Ok(Some(agent));
            }
        }
    }
    Ok(None)
}

/// An agent's first ISA is its own, and any others are generic.
fn target(hsa: &Hsa, agent: Handle) -> Result<Target> {
    // SAFETY: the visitor goes with its list, the length is a u32, and the name has room.
    let name = unsafe {
        let isas = hsa.list(|visit, all| (hsa.agent_iterate_isas)(agent, visit, all))?;
        let isa = *isas.first().context("the GPU has no ISA")?;
        let length: u32 = hsa.get(hsa.isa_get_info_alt, isa, hsa::ISA_INFO_NAME_LENGTH)?;
        let mut name = vec![0u8; length as usize + 1];
        hsa.check((hsa.isa_get_info_alt)(isa, hsa::ISA_INFO_NAME, name.as_mut_ptr().cast()))?;
        name
    };
    Ok(String::from_utf8(name)?.trim_end_matches('\0').parse()?)
}

/// The host's pool for kernargs. It is fine-grained, so results can come back through it too.
fn kernarg_pool(hsa: &Hsa, host: Handle) -> Result<Handle> {
    // SAFETY: the visitor goes with its list, and both attributes are u32.
    unsafe {
        for pool in hsa.list(|visit, all| (hsa.amd_agent_iterate_memory_pools)(host, visit, all))? {
            let get = |attribute| hsa.get::<u32>(hsa.amd_memory_pool_get_info, pool, attribute);
            if get(hsa::POOL_INFO_SEGMENT)? == hsa::SEGMENT_GLOBAL
                && get(hsa::POOL_INFO_GLOBAL_FLAGS)? & hsa::POOL_FLAG_KERNARG != 0
            {
                return Ok(pool);
            }
        }
    }
    anyhow::bail!("HSA has no memory pool for kernargs")
}
