//! From ready packets to replies.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::{array, fmt};

use amdgpu_abi::constants::{HOSTCALL_SERVICE_DEVICE_MEMORY, HOSTCALL_SERVICE_FUNCTION_CALL};
use amdgpu_abi::constants::{HOSTCALL_SERVICE_PRINTF, HOSTCALL_SERVICE_SANITIZER};

use super::messages::{self, Call, Messages, Piece};
use super::stack::{self, Packet, Stack, Words};
use super::transport::{MAX_PACKETS, Transport};
use crate::services::error::HostcallError;
use crate::services::heap::DeviceMemory;

/// Text is gathered up to this many bytes, so that a write serves many lines.
const GATHERED: usize = 32 << 10;

/// Where a kernel wants its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Stream {
    /// Standard output, where `printf` writes.
    Stdout,
    /// Standard error, where a failed `assert` writes.
    Stderr,
}

impl Stream {
    /// Writes `text` to this stream of the process, and keeps none back.
    ///
    /// # Errors
    ///
    /// The system could not write it.
    pub fn write(self, text: &[u8]) -> io::Result<()> {
        let write = |to: &mut dyn Write| to.write_all(text).and_then(|()| to.flush());
        match self {
            Self::Stdout => write(&mut io::stdout().lock()),
            Self::Stderr => write(&mut io::stderr().lock()),
        }
    }
}

type Printer<'m> = Box<dyn FnMut(Stream, &[u8]) -> io::Result<()> + Send + 'm>;
type Functions<'m> = Box<dyn FnMut(u64, [u64; 7]) -> Option<[u64; 2]> + Send + 'm>;

/// The host's side of one hostcall buffer. Each queue needs a buffer of its own.
///
/// A new server prints to the process's standard output and error, gives `malloc` null, and refuses to call
/// host functions. Its doorbell is inside the buffer and wakes nobody, so it must be polled.
pub struct Server<'m> {
    stack: Stack<'m>,
    ready: Vec<Packet<'m>>,
    messages: Messages,
    output: Output<'m>,
    memory: Option<Arc<DeviceMemory>>,
    functions: Option<Functions<'m>>,
}

/// Text on its way to the printer.
struct Output<'m> {
    printer: Printer<'m>,
    stream: Stream,
    text: Vec<u8>,
    error: Option<io::Error>,
}

impl Output<'_> {
    fn flush(&mut self) {
        if !self.text.is_empty() {
            let error = (self.printer)(self.stream, &self.text).err();
            self.error = self.error.take().or(error);
            self.text.clear();
        }
    }
}

fn check_address(address: u64, size: usize) -> Result<(), HostcallError> {
    let is_sound = address != 0 && address % 8 == 0 && address.checked_add(size as u64).is_some();
    is_sound.then_some(()).ok_or(HostcallError::BadAddress(address))
}

impl<'m> Server<'m> {
    /// Makes `memory` an empty buffer with as many packets as fit. `address` is where the device sees it,
    /// and is the `hostcall_buffer` service of each launch.
    ///
    /// The host and the device must see each other's atomic operations on it, as in HSA's fine-grained
    /// memory. [`packets_for`](super::packets_for) and [`Transport::buffer_size`] give its size. Take it in
    /// with [`std::slice::from_raw_parts`].
    ///
    /// # Errors
    ///
    /// No buffer has that size or that address. Nothing was written.
    pub fn new(
        transport: Transport,
        memory: &'m [AtomicU64],
        address: u64,
    ) -> Result<Self, HostcallError> {
        let (Transport::Stack, size) = (transport, size_of_val(memory));
        let packets = stack::packets_in(size);
        if !(1..=MAX_PACKETS as usize).contains(&packets) {
            let (least, most) = (stack::size(1), stack::size(MAX_PACKETS as usize));
            return Err(HostcallError::BufferSize { size, least, most });
        }
        check_address(address, size)?;
        let (printer, stream) = (Box::new(Stream::write), Stream::Stdout);
        Ok(Self {
            stack: Stack::new(memory, packets, address),
            ready: Vec::with_capacity(packets),
            messages: Messages::default(),
            output: Output { printer, stream, text: Vec::new(), error: None },
            memory: None,
            functions: None,
        })
    }

    /// Makes wavefronts ring the HSA signal with this handle, so that a thread can sleep until its value
    /// changes. That thread reads the value before each [`serve`](Self::serve), and then waits for another.
    ///
    /// # Errors
    ///
    /// The handle is no address.
    pub fn with_doorbell(self, signal: u64) -> Result<Self, HostcallError> {
        check_address(signal, amdgpu_abi::hostcall_doorbell::SIZE)?;
        self.stack.set_doorbell(signal);
        Ok(self)
    }

    /// Gives text to `printer`, that of one or more whole calls at a time. It may hold any bytes. Its
    /// wavefronts wait until `printer` returns, and one whose `assert` failed then traps, so keep none back.
    #[must_use]
    pub fn with_printer(
        mut self,
        printer: impl FnMut(Stream, &[u8]) -> io::Result<()> + Send + 'm,
    ) -> Self {
        self.output.printer = Box::new(printer);
        self
    }

    /// Serves `malloc` and `free` from `memory`.
    #[must_use]
    pub fn with_memory(self, memory: Arc<DeviceMemory>) -> Self {
        Self { memory: Some(memory), ..self }
    }

    /// Lets kernels ask for calls of host functions. `call` gets the function's address and its arguments,
    /// and gives its results, or `None` to refuse. The device picks the address, so look it up among those
    /// that you gave out.
    #[must_use]
    pub fn with_functions(
        self,
        call: impl FnMut(u64, [u64; 7]) -> Option<[u64; 2]> + Send + 'm,
    ) -> Self {
        Self { functions: Some(Box::new(call)), ..self }
    }

    /// Serves the packets that are ready now, the oldest first, and returns how many there were.
    ///
    /// # Errors
    ///
    /// The first request that failed. Its lane gets -1 from `printf` or else 0, the other requests are
    /// still served, and so the server can go on. After [`HostcallError::Corrupt`], end the queue.
    pub fn serve(&mut self) -> Result<usize, HostcallError> {
        let mut first_error = self.stack.take_ready(&mut self.ready).err();
        for index in (0..self.ready.len()).rev() {
            let service = self.ready[index].service;
            for lane in self.ready[index].lanes() {
                let reply = self.reply(service, lane).unwrap_or_else(|error| {
                    first_error.get_or_insert(error);
                    lane.set(1, 0);
                    if service as usize == HOSTCALL_SERVICE_PRINTF {
                        messages::failure(lane)
                    } else {
                        0
                    }
                });
                lane.set(0, reply);
            }
        }
        self.output.flush();
        let count = self.ready.len();
        self.ready.iter().rev().for_each(Packet::release);
        self.ready.clear();
        let unwritten =
            self.output.error.take().map(|e| HostcallError::Output(e.kind(), e.to_string()));
        first_error.or(unwritten).map_or(Ok(count), Err)
    }

    /// The first word of the reply to one lane.
    fn reply(&mut self, service: u32, lane: Words) -> Result<u64, HostcallError> {
        match service as usize {
            HOSTCALL_SERVICE_PRINTF => self.printf(lane).map_err(HostcallError::Printf),
            HOSTCALL_SERVICE_DEVICE_MEMORY => match (lane.get(0), &self.memory) {
                (0, Some(memory)) => memory.allocate(lane.get(1)),
                (0, None) => Ok(0),
                (address, Some(memory)) => memory.free(address).map(|()| 0),
                (address, None) => Err(HostcallError::NotAllocated { address }),
            },
            HOSTCALL_SERVICE_FUNCTION_CALL => {
                // The function may print too.
                self.output.flush();
                let (function, arguments) =
                    (lane.get(0), array::from_fn(|index| lane.get(index + 1)));
                let results = self.functions.as_mut().and_then(|call| call(function, arguments));
                let [first, second] = results.ok_or(HostcallError::CallRefused(function))?;
                lane.set(1, second);
                Ok(first)
            }
            HOSTCALL_SERVICE_SANITIZER => Err(HostcallError::Sanitizer {
                address: lane.get(0),
                pc: lane.get(1),
                size: lane.get(7),
            }),
            _ => Err(HostcallError::UnknownService(service)),
        }
    }

    fn printf(&mut self, lane: Words) -> Result<u64, String> {
        let call = match self.messages.add(lane)? {
            Piece::Reply(reply) => return Ok(reply),
            Piece::Whole(message) => Call::new(message)?,
        };
        let (output, stream) =
            (&mut self.output, if call.is_stderr() { Stream::Stderr } else { Stream::Stdout });
        if stream != output.stream || output.text.len() >= GATHERED {
            output.flush();
        }
        output.stream = stream;
        call.print(&mut output.text).map(|length| length as u64)
    }
}

impl fmt::Debug for Server<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("packets", &self.stack.packets()).finish_non_exhaustive()
    }
}
