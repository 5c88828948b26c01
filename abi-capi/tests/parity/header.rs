//! Builds header.c, and calls it.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::process::Command;
use std::sync::LazyLock;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{CServices, Inputs, KernelProperties, Submission};
use amdgpu_abi_capi::CArguments;

use crate::cases::{Kernel, Launch};
use crate::{Outcome, Written};

static LIBRARY: LazyLock<libloading::Library> = LazyLock::new(|| {
    let (folder, here) = (tempfile::tempdir().unwrap(), env!("CARGO_MANIFEST_DIR"));
    let library = folder.path().join("header.so");
    let build = Command::new("cc")
        .args([
            "-std=c99",
            "-O2",
            "-shared",
            "-fPIC",
            "-I../abi-core/include",
            "tests/parity/header.c",
            "-o",
        ])
        .arg(&library)
        .current_dir(here)
        .status();
    assert!(build.expect("tests need cc").success());
    // SAFETY: it was just built from our own source, and has no initialisers.
    unsafe { libloading::Library::new(&library) }.unwrap()
});

#[repr(C)]
struct Arg {
    kind: *const u8,
    length: usize,
    offset: u32,
    size: u32,
    pointee_align: u32,
}

#[repr(C)]
struct Metadata<'a> {
    args: *const Arg,
    count: usize,
    keys: &'a KernelProperties,
    keys_size: usize,
    descriptor: KernelDescriptor,
    elf_abi_version: u32,
    processor: u32,
    segment_size: u32,
}

fn with_metadata<T>(kernel: &Kernel, call: impl FnOnce(&Metadata) -> T) -> T {
    let args = kernel.explicit.iter().chain(&kernel.hidden).map(|arg| Arg {
        kind: arg.kind.as_ptr(),
        length: arg.kind.len(),
        offset: arg.offset,
        size: arg.size,
        pointee_align: arg.pointee_align,
    });
    let args: Vec<_> = args.collect();
    call(&Metadata {
        args: args.as_ptr(),
        count: args.len(),
        keys: &kernel.keys,
        keys_size: size_of::<KernelProperties>(),
        descriptor: kernel.descriptor,
        elf_abi_version: kernel.version - 2,
        processor: kernel.processor.elf.into(),
        segment_size: kernel.segment_size,
    })
}

/// `function` is `launch` or `launch_in_pieces`.
pub fn launch(function: &str, kernel: &Kernel, launch: &Launch) -> Outcome<u32> {
    type Function = unsafe extern "C" fn(
        &Metadata,
        &Inputs,
        &CArguments,
        &CServices,
        &Submission,
        *mut u8,
        usize,
        &mut [u64; 8],
    ) -> u32;
    let Launch { inputs, submission, room, .. } = launch;
    let mut written = Written::before(launch);
    let status = with_metadata(kernel, |metadata| {
        launch.with_c_arguments(|arguments| {
            let (kernarg, packet) = written.parts(*room);
            // SAFETY: both functions have that type, and every pointer outlives the call.
            unsafe {
                let function = LIBRARY.get::<Function>(function).unwrap();
                function(
                    metadata,
                    inputs,
                    arguments,
                    &kernel.services,
                    submission,
                    kernarg.as_mut_ptr(),
                    *room,
                    packet,
                )
            }
        })
    });
    ((status != 0).then_some(status), written)
}

pub fn objection(kernel: &Kernel, inputs: &Inputs) -> Option<String> {
    type Function = unsafe extern "C" fn(&Metadata, &Inputs) -> *const c_char;
    // SAFETY: that is its type, and it returns null or this thread's own text.
    with_metadata(kernel, |metadata| unsafe {
        let text = LIBRARY.get::<Function>("objection").unwrap()(metadata, inputs);
        (!text.is_null()).then(|| CStr::from_ptr(text).to_str().unwrap().into())
    })
}

/// Calls `from_blocks` with `u32` sizes, or `from_wide_grid` with `u64` ones.
pub fn construct<T>(function: &str, sizes: &[T; 3], group: &[T; 3]) -> Result<Inputs, u32> {
    type Function<T> = unsafe extern "C" fn(&mut MaybeUninit<Inputs>, &[T; 3], &[T; 3]) -> u32;
    let mut made = MaybeUninit::uninit();
    // SAFETY: that is its type, and it sets every member if it returns 0.
    unsafe {
        match LIBRARY.get::<Function<T>>(function).unwrap()(&mut made, sizes, group) {
            0 => Ok(made.assume_init()),
            status => Err(status),
        }
    }
}
