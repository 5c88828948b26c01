//! A server for hostcall, by which a running kernel asks the host to print, to allocate or to call a function.

use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use amdgpu_abi::Processor;
use amdgpu_abi_loader::hostcall::{self, HostcallError, Server, Stream, Transport};

use crate::boundary::{Context, Outcome, Status, Text, fail, give, items, need, target};
use crate::heap::DeviceMemory;
use crate::printf::PrintCallback;

/// How wavefronts hand packets to the host. The device library that a kernel was built with decides it.
pub type HostcallTransport = u32;

/// The transport of two lock-free stacks, as in ROCm 3.0 to 10.1.
pub const AMDGPU_HOSTCALL_STACK: HostcallTransport = 1;

/// The host's side of one hostcall buffer. Each queue needs a buffer of its own.
pub struct Hostcall(Mutex<Server<'static>>);

/// Calls the host function that a kernel asked for with its 7 `arguments`, stores its 2 `results`, and
/// returns true. The device picks `function`, so return false for any that you did not give out.
pub type FunctionCallback = Option<
    extern "C" fn(
        function: u64,
        arguments: *const u64,
        results: *mut u64,
        context: *mut c_void,
    ) -> bool,
>;

/// What a server does for kernels. All zeroes are the defaults. No function here may throw, or use the
/// server.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct HostcallOptions<'a> {
    /// The handle of the HSA signal that wavefronts ring, or 0 for a server that is polled.
    pub doorbell: u64,
    /// Takes the text of one or more whole calls of printf, and must keep none back, since a failed `assert`
    /// traps once it returns. If it is null, text goes to standard output and standard error.
    pub print: PrintCallback,
    /// Where `malloc` gets memory. If it is null, so is what `malloc` gives.
    pub memory: Option<&'a DeviceMemory>,
    /// Calls host functions. If it is null, such calls are refused.
    pub call: FunctionCallback,
    /// What `print` and `call` are given.
    pub context: *mut c_void,
}

fn transport_of(number: HostcallTransport) -> Outcome<Transport> {
    let unknown =
        || fail(Status::AmdgpuLoaderUnsupported, format_args!("{number} is no hostcall transport"));
    (number == AMDGPU_HOSTCALL_STACK).then_some(Transport::Stack).ok_or_else(unknown)
}

fn failed(error: HostcallError) -> Status {
    let status = match error {
        HostcallError::BufferSize { .. } | HostcallError::BadAddress(_) => {
            Status::AmdgpuLoaderInvalidArgument
        }
        HostcallError::Corrupt(_) => Status::AmdgpuLoaderBadInput,
        HostcallError::Output(..) => Status::AmdgpuLoaderIoError,
        _ => Status::AmdgpuLoaderRequestRefused,
    };
    fail(status, error)
}

/// How many packets a buffer needs on a device such as "gfx90a": one for each wavefront that it can hold at
/// once. A device does not notice when it runs out, and corrupts the buffer. `compute_units` is what HSA or the
/// driver reports. From gfx10 on, HIP's `multiProcessorCount` is half of it.
///
/// # Safety
///
/// `device` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_hostcall_packets(
    device: *const c_char,
    compute_units: u32,
    packets: Option<&mut MaybeUninit<u32>>,
) -> Status {
    give(packets, || {
        // SAFETY: the caller promises the zero byte.
        let device = unsafe { target(device) }?;
        let known = Processor::from_name(device.processor());
        known.and_then(|processor| hostcall::packets_for(processor, compute_units)).ok_or_else(
            || {
                let cause = format!(
                    "no number of packets is known for {device} with {compute_units} compute units"
                );
                fail(Status::AmdgpuLoaderInvalidArgument, cause)
            },
        )
    })
}

/// The bytes of a buffer with this many packets. It is 0 for an unknown transport, for no packets, and for
/// more than 262,144.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_hostcall_size(transport: HostcallTransport, packets: u32) -> usize {
    transport_of(transport).ok().and_then(|transport| transport.buffer_size(packets)).unwrap_or(0)
}

/// Makes the `size` bytes at `buffer` an empty hostcall buffer with as many packets as fit, and makes its
/// server. `device_address` is where the device sees it, and is the `hostcall_buffer` service of each launch.
/// `options` may be null. Release the server with `amdgpu_hostcall_destroy`.
///
/// # Safety
///
/// `buffer` is aligned to 8, and is memory in which the host and the device see each other's atomic
/// operations, such as HSA's fine-grained memory. It lasts until the server is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_hostcall_create(
    transport: HostcallTransport,
    buffer: *mut c_void,
    size: usize,
    device_address: u64,
    options: Option<&HostcallOptions>,
    server: Option<&mut MaybeUninit<Box<Hostcall>>>,
) -> Status {
    give(server, || {
        let words = need(items(buffer.cast::<AtomicU64>(), size / 8), "buffer")?;
        let doorbell = options.map_or(0, |options| options.doorbell);
        if let Some(address) = [buffer.addr() as u64, doorbell].into_iter().find(|at| at % 8 != 0) {
            return Err(failed(HostcallError::BadAddress(address)));
        }
        // SAFETY: the words are aligned, and the caller promises them for as long as the server lasts. They
        // are atomic, so the device may change them at any time.
        let made = Server::new(transport_of(transport)?, unsafe { &*words }, device_address);
        let made = made
            .and_then(|made| configured(made.with_printer(print_in_order), options))
            .map_err(failed)?;
        Ok(Box::new(Hostcall(Mutex::new(made))))
    })
}

/// What the program has printed so far may still be in C's buffers, and must come first.
fn print_in_order(stream: Stream, text: &[u8]) -> std::io::Result<()> {
    unsafe extern "C" {
        fn fflush(file: *mut c_void) -> c_int;
    }
    // SAFETY: a null file stands for every stream that is open for writing.
    unsafe { fflush(std::ptr::null_mut()) };
    stream.write(text)
}

fn configured(
    mut server: Server<'static>,
    options: Option<&HostcallOptions>,
) -> Result<Server<'static>, HostcallError> {
    let Some(&HostcallOptions { doorbell, print, memory, call, context }) = options else {
        return Ok(server);
    };
    let context = Context::new(context);
    if let Some(print) = print {
        server = server.with_printer(move |stream, text| {
            print(Text::new(text), stream == Stream::Stderr, context.get());
            Ok(())
        });
    }
    if let Some(DeviceMemory(memory)) = memory {
        server = server.with_memory(memory.clone());
    }
    if let Some(call) = call {
        server = server.with_functions(move |function, arguments| {
            let mut results = [0; 2];
            call(function, arguments.as_ptr(), results.as_mut_ptr(), context.get())
                .then_some(results)
        });
    }
    if doorbell == 0 { Ok(server) } else { server.with_doorbell(doorbell) }
}

/// Serves the packets that are ready now, and counts them. It never waits for the device.
///
/// If a request fails, the others are still served, and the status is `AMDGPU_LOADER_REQUEST_REFUSED`.
/// `AMDGPU_LOADER_BAD_INPUT` means that the buffer was overwritten, so that its queue should be ended.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_hostcall_serve(
    server: Option<&Hostcall>,
    served: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(served, || {
        let broken = |_| fail(Status::AmdgpuLoaderInternalError, "the server has panicked before");
        need(server, "server")?.0.lock().map_err(broken)?.serve().map_err(failed)
    })
}

/// Releases a server, whose buffer no kernel may use any longer. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_hostcall_destroy(server: Option<Box<Hostcall>>) {
    drop(server);
}
