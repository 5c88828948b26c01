//! Opening files, and finding kernels in them.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

use crate::common::{fixture, module, open, output, text};

#[test]
fn a_module_lists_what_it_took_and_what_it_could_not() {
    let module = open(fixture("library.so"), c"gfx90a:xnack-").unwrap();
    let image = |index| output(|out| amdgpu_module_image(Some(&module), index, out));
    assert_eq!(
        image(1).map(|image| (image.version, text(image.target_id))),
        Ok((6, "gfx90a".into()))
    );
    assert_eq!(image(2).unwrap_err().0, AmdgpuLoaderInvalidArgument);
    let refusal = |device| open(fixture("library.so"), device).err().unwrap().0;
    assert_eq!(
        [c"gfx90a:", c"gfx942"].map(refusal),
        [AmdgpuLoaderInvalidArgument, AmdgpuLoaderNoMatch]
    );

    let mixed = open(fixture("mixed.bin"), c"gfx90a").unwrap();
    assert_eq!(output(|out| amdgpu_module_describe(Some(&mixed), out)).unwrap().unread_count, 3);
    assert!(
        text(output(|out| amdgpu_module_unread(Some(&mixed), 0, out)).unwrap()).contains("bitcode")
    );
}

unsafe extern "C" fn count_release(counter: *mut c_void) {
    // SAFETY: each caller gives a counter that outlives its modules.
    unsafe { &*counter.cast::<AtomicUsize>() }.fetch_add(1, Relaxed);
}

#[test]
fn modules_share_the_callers_bytes_and_release_them_once() {
    let (bytes, released) = (fixture("library.so"), AtomicUsize::new(0));
    let (release, context) = (Some(count_release as _), released.as_ptr().cast());
    let source =
        Source { path: null(), bytes: bytes.as_ptr().cast(), size: bytes.len(), release, context };
    let devices = [c"gfx90a", c"gfx942", c"gfx1100"].map(CStr::as_ptr);
    let (mut modules, mut statuses) = ([null_mut(); 3], [AmdgpuLoaderInternalError; 3]);
    // SAFETY: the bytes are never freed, and each array has three entries.
    let mut open = |statuses| unsafe {
        amdgpu_modules_open(
            Some(&source),
            devices.as_ptr(),
            3,
            None,
            modules.as_mut_ptr(),
            statuses,
        )
    };
    assert_eq!((open(null_mut()), released.swap(0, Relaxed)), (AmdgpuLoaderNoMatch, 1));
    assert_eq!(open(statuses.as_mut_ptr()), AmdgpuLoaderOk);
    assert_eq!(statuses, [AmdgpuLoaderOk, AmdgpuLoaderNoMatch, AmdgpuLoaderOk]);
    assert!(modules[1].is_null());
    for module in [modules[0], modules[2]] {
        // SAFETY: the handle is a box.
        let module = unsafe { Box::from_raw(module) };
        let image = output(|out| amdgpu_module_image(Some(&module), 0, out)).unwrap();
        assert!(bytes.as_ptr_range().contains(&image.bytes.cast()) && released.load(Relaxed) == 0);
        amdgpu_module_close(Some(module));
    }
    assert_eq!(released.load(Relaxed), 1);
}

#[test]
fn lent_threads_get_the_compressed_bundles() {
    unsafe extern "C" fn backwards(jobs: *mut c_void, count: usize, job: Job, work: *mut c_void) {
        // SAFETY: the test gives a counter, and the library its own job.
        unsafe {
            *jobs.cast::<usize>() += count;
            (0..count).rev().for_each(|index| job(work, index));
        }
    }
    let (bytes, mut jobs) = (fixture("ccob-v3-zlib.bin").repeat(100), 0usize);
    let (threads, threads_context) = (Some(backwards as _), (&raw mut jobs).cast());
    let options =
        OpenOptions { max_bundle: 0, max_total: 0, skip_hashes: false, threads, threads_context };
    // SAFETY: the size is the vector's, and the name ends in a zero.
    let module = output(|out| unsafe {
        amdgpu_module_open_bytes(
            bytes.as_ptr().cast(),
            bytes.len(),
            c"gfx90a".as_ptr(),
            Some(&options),
            out,
        )
    });
    let info = output(|out| amdgpu_module_describe(module.as_deref().ok(), out)).unwrap();
    assert_eq!((info.object_count, jobs), (100, 100));
}

#[test]
fn a_module_says_what_it_lacks() {
    let find = |module, name: &CStr| {
        // SAFETY: the name ends in a zero.
        output(|out| unsafe { amdgpu_module_find_kernel(Some(module), name.as_ptr(), out) })
            .map(|found| found.object_index)
    };
    let part = module("units.so", c"gfx1100").unwrap();
    let info = output(|out| amdgpu_module_describe(Some(part), out)).unwrap();
    assert_eq!((info.object_count, info.unit_count, info.missing_count), (1, 2, 1));
    assert!(
        text(output(|out| amdgpu_module_missing(Some(part), 0, out)).unwrap())
            .ends_with("built for gfx90a")
    );
    assert_eq!(
        (find(part, c"first.kd"), find(part, c"second").unwrap_err().0),
        (Ok(0), AmdgpuLoaderNoMatch)
    );

    let (whole, twin) = (module("units.so", c"gfx90a").unwrap(), c"_ZL10other_codePi");
    assert_eq!(find(whole, twin).unwrap_err().0, AmdgpuLoaderAmbiguous);
    let nth = |index| {
        // SAFETY: the name ends in a zero.
        output(|out| unsafe { amdgpu_module_kernel_named(Some(whole), twin.as_ptr(), index, out) })
    };
    assert_eq!(
        (nth(1).ok().unwrap().object_index, nth(2).err().unwrap().0),
        (1, AmdgpuLoaderNotFound)
    );

    let with_init = module("descriptors.co", c"gfx900").unwrap();
    assert!(output(|out| amdgpu_module_init_kernel(Some(with_init), 0, out)).is_ok());
    assert!(output(|out| amdgpu_module_fini_kernel(Some(with_init), 0, out)).is_err());
}

#[test]
fn no_code_is_not_damage() {
    let host_only = std::fs::read(std::env::current_exe().unwrap()).unwrap().leak();
    assert_eq!(open(host_only, c"gfx90a").err().unwrap().0, AmdgpuLoaderNoCode);
    // SAFETY: both texts end in a zero.
    let absent = output(|out| unsafe {
        amdgpu_module_open(c"absent".as_ptr(), c"gfx90a".as_ptr(), None, out)
    });
    assert!(
        matches!(absent, Err((AmdgpuLoaderIoError, message)) if message.starts_with("absent: "))
    );
}
