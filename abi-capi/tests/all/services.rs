//! The hostcall server and the heap, as C calls them.

#[path = "../../../abi-loader/tests/common/device.rs"]
#[allow(dead_code, reason = "the loader's tests use the rest")]
mod device;

use std::ffi::c_void;
use std::sync::Mutex;

use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;
use device::{ADDRESS, Device};

use crate::common::outcome;

fn create(
    device: &Device,
    skew: usize,
    options: Option<&HostcallOptions>,
) -> Result<Box<Hostcall>, Status> {
    let (buffer, size) =
        (device.0.as_ptr().cast_mut().wrapping_byte_add(skew), 8 * device.0.len() - skew);
    // SAFETY: the bytes are the device's, which each test keeps for longer than the server.
    outcome(|out| unsafe {
        amdgpu_hostcall_create(AMDGPU_HOSTCALL_STACK, buffer.cast(), size, ADDRESS, options, out)
    })
}

fn ask(
    device: &Device,
    server: &Hostcall,
    service: u32,
    words: &[u64],
) -> ([u64; 2], Result<usize, Status>) {
    let packet = device.send(service, &[(0, words)]);
    let served = outcome(|out| amdgpu_hostcall_serve(Some(server), out));
    (device.receive(packet)[0], served)
}

#[test]
fn with_no_options_malloc_gets_null_and_no_function_is_called() {
    // SAFETY: each name ends in a zero.
    let packets = [c"gfx90a:xnack-", c"gfx9999"]
        .map(|id| outcome(|out| unsafe { amdgpu_hostcall_packets(id.as_ptr(), 2, out) }));
    assert_eq!(packets, [Ok(64), Err(AmdgpuLoaderInvalidArgument)]);
    assert_eq!(
        [(0, 2), (1, 0), (1, 2)].map(|(kind, count)| amdgpu_hostcall_size(kind, count)),
        [0, 0, 8384]
    );
    let device = Device::new(8384);
    assert_eq!(create(&device, 4, None).err(), Some(AmdgpuLoaderInvalidArgument));
    let server = create(&device, 0, None).unwrap();
    assert_eq!(ask(&device, &server, 3, &[0, 64]), ([0, 64], Ok(1)));
    assert_eq!(ask(&device, &server, 1, &[8, 1]), ([0, 0], Err(AmdgpuLoaderRequestRefused)));
    device.word(32).store(1, std::sync::atomic::Ordering::SeqCst);
    assert_eq!(outcome(|out| amdgpu_hostcall_serve(Some(&server), out)), Err(AmdgpuLoaderBadInput));
}

#[test]
fn each_option_reaches_its_callback() {
    fn log(context: *mut c_void, line: String) {
        // SAFETY: the context is this test's log, which outlives the server.
        unsafe { &*context.cast::<Mutex<Vec<String>>>() }.lock().unwrap().push(line);
    }
    extern "C" fn print(text: Text, is_stderr: bool, context: *mut c_void) {
        // SAFETY: the text lasts until this returns.
        let text = unsafe { std::slice::from_raw_parts(text.data.cast::<u8>(), text.size) };
        log(context, format!("{} {is_stderr}", text.escape_ascii()));
    }
    extern "C" fn allocate(size: u64, align: u64, context: *mut c_void) -> u64 {
        log(context, format!("allocate {size} {align}"));
        0x5000
    }
    extern "C" fn free(address: u64, context: *mut c_void) {
        log(context, format!("free {address:#x}"));
    }
    extern "C" fn call(
        function: u64,
        arguments: *const u64,
        results: *mut u64,
        _: *mut c_void,
    ) -> bool {
        // SAFETY: there are 7 arguments and 2 results.
        unsafe { results.add(1).write(*arguments.add(6)) };
        function == 8
    }
    let (device, lines) = (
        Device::new(amdgpu_hostcall_size(AMDGPU_HOSTCALL_STACK, 1)),
        Mutex::<Vec<String>>::default(),
    );
    let context = (&raw const lines).cast_mut().cast();
    let memory =
        outcome(|out| amdgpu_device_memory_create(Some(allocate), Some(free), context, out))
            .unwrap();
    let options = HostcallOptions {
        doorbell: 0x40,
        print: Some(print),
        memory: Some(&memory),
        call: Some(call),
        context,
    };
    let server = create(&device, 0, Some(&options)).unwrap();
    amdgpu_device_memory_destroy(Some(memory));
    assert_eq!((device.get(16), ask(&device, &server, 3, &[0, 5000]).0[0]), (0x40, 0x5000));
    assert_eq!(ask(&device, &server, 1, &[8, 1, 2, 3, 4, 5, 6, 7]), ([0, 7], Ok(1)));
    assert_eq!(
        ask(&device, &server, 2, &[3 | 3 << 5, 1, u64::from(u16::from_le_bytes(*b"%x")), 255]).0[0],
        2
    );
    amdgpu_hostcall_destroy(Some(server));
    assert_eq!(*lines.lock().unwrap(), ["allocate 5000 4096", "ff true", "free 0x5000"]);
}

#[test]
fn a_heap_is_prepared_whole_or_not_at_all() {
    let mut heap = vec![7u8; 131072];
    let mut prepare = |size| {
        // SAFETY: neither size is past the vector's.
        (unsafe { amdgpu_heap_prepare(heap.as_mut_ptr().cast(), size) }, heap[0], heap[4097])
    };
    assert_eq!(
        [prepare(131071), prepare(131072)],
        [(AmdgpuLoaderInvalidArgument, 7, 7), (AmdgpuLoaderOk, 0, 1)]
    );
}
