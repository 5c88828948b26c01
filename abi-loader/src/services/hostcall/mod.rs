//! A server for hostcall, by which a running kernel asks the host to print, to allocate or to call a
//! function.
//!
//! HIP's `printf`, `assert` and `malloc` all work so. A wavefront puts its request in a packet of a buffer that
//! the host and the device share, and waits for the reply. The server starts no thread and never waits:
//! the runtime calls [`Server::serve`] in a loop, or whenever the doorbell rings.
//!
//! ```
//! use std::sync::atomic::AtomicU64;
//!
//! use amdgpu_abi::{Processor, Services};
//! use amdgpu_abi_loader::hostcall::{self, Server, Transport};
//!
//! let packets = hostcall::packets_for(Processor::from_name("gfx90a").unwrap(), 104).unwrap();
//! let size = Transport::Stack.buffer_size(packets).unwrap();
//! // These stand for fine-grained memory from HSA, and for its address on the device.
//! let (memory, address) = (Vec::from_iter((0..size / 8).map(|_| AtomicU64::new(0))), 0x7000_0000);
//!
//! let mut server = Server::new(Transport::Stack, &memory, address)?;
//! let services = Services::new().with_hostcall_buffer(address); // for each launch on this queue
//! assert_eq!(server.serve()?, 0); // again and again, until the kernel ends
//! # Ok::<(), hostcall::HostcallError>(())
//! ```

mod messages;
mod server;
mod stack;
mod transport;

pub use messages::{MAX_MESSAGE, MAX_OPEN_MESSAGES};
pub use server::{Server, Stream};
pub use transport::{MAX_PACKETS, Transport, packets_for};

pub use super::error::HostcallError;
