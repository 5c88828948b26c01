//! The C functions as C calls them. `examples/loader-plugin` does the same from real C++.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use amdgpu_abi::{CServices, HiddenKind, Inputs, KindSet, Submission};
use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

fn fixture(name: &str) -> &'static [u8] {
    let path = format!("{}/../abi-loader/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(path).unwrap().leak()
}

/// The output of a call, or its status and message once it is known to have left the output alone.
fn output<T>(
    call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> Status,
) -> Result<T, (Status, String)> {
    let mut slot = MaybeUninit::<T>::uninit();
    // SAFETY: the bytes are the slot's own, and they are read only while they are as written here,
    // or as a `T` after a call has stored one.
    unsafe {
        slot.as_mut_ptr().write_bytes(0xC5, 1);
        match call(Some(&mut slot)) {
            AmdgpuLoaderOk => Ok(slot.assume_init()),
            status => {
                let bytes = std::slice::from_raw_parts(slot.as_ptr().cast::<u8>(), size_of::<T>());
                assert!(bytes.iter().all(|&byte| byte == 0xC5));
                Err((status, CStr::from_ptr(amdgpu_loader_last_error()).to_str().unwrap().into()))
            }
        }
    }
}

fn open(bytes: &[u8], device: &CStr) -> Result<Box<Module>, (Status, String)> {
    // SAFETY: the size is the slice's, and the name ends in a zero.
    output(|out| unsafe {
        amdgpu_module_open_bytes(bytes.as_ptr().cast(), bytes.len(), device.as_ptr(), None, out)
    })
}

fn text(text: Text) -> String {
    // SAFETY: each caller's handle is still open.
    String::from_utf8(unsafe { std::slice::from_raw_parts(text.data.cast(), text.size) }.to_vec())
        .unwrap()
}

/// A kernel of a fixture's first code object for gfx90a, or else for gfx1100.
fn find(file: &str, name: &CStr) -> Result<&'static Kernel<'static>, (Status, String)> {
    let module =
        Box::leak(open(fixture(file), c"gfx90a").or_else(|_| open(fixture(file), c"gfx1100"))?);
    let object = output(|out| amdgpu_module_object(Some(module), 0, out))?;
    // SAFETY: the module is never closed, and the name ends in a zero.
    unsafe {
        output(|out| amdgpu_object_find_kernel(object.as_ref(), name.as_ptr(), out))
            .map(|kernel| &*kernel)
    }
}

fn plan(kernel: &Kernel, services: CServices) -> Result<Box<Plan>, (Status, String)> {
    // SAFETY: the handle is a box.
    output(|out| amdgpu_plan_create(Some(kernel), Some(&services), out))
        .map(|plan| unsafe { Box::from_raw(plan) })
}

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
fn failures_have_a_status_and_a_message() {
    assert_eq!(open(b"junk", c"gfx90a").err().unwrap().0, AmdgpuLoaderBadInput);
    assert_eq!(open(fixture("v2.o"), c"gfx90a").err().unwrap().0, AmdgpuLoaderUnsupported);
    assert_eq!(
        find("v6.o", c"nope").err(),
        Some((AmdgpuLoaderNotFound, "no kernel \"nope\"".into()))
    );
    let error = |file, name| plan(find(file, name).unwrap(), CServices::default()).err().unwrap();
    assert_eq!(error("faults.o", c"overlap").0, AmdgpuLoaderBadKernel);
    let (status, message) = error("hip-host.o", c"report");
    assert!(
        status == AmdgpuLoaderMissingService
            && message.contains("report: needs hidden_hostcall_buffer")
    );
    // SAFETY: the texts are literals.
    let texts = [7, 99].map(|status| unsafe { CStr::from_ptr(amdgpu_loader_status_text(status)) });
    assert_eq!(texts, [c"a service that the kernel needs is missing", c"unknown status"]);
}

#[test]
fn null_arguments_are_refused() {
    let kernel = find("hip-host.o", c"saxpy").unwrap();
    let (plan, dispatch) =
        (plan(kernel, CServices::default()).unwrap(), Inputs::new([1; 3], [1; 3]));
    // SAFETY: each pointer is null or valid.
    let statuses = unsafe {
        [
            amdgpu_module_open_bytes(
                null(),
                8,
                c"gfx90a".as_ptr(),
                None,
                Some(&mut MaybeUninit::uninit()),
            ),
            amdgpu_module_describe(None, Some(&mut MaybeUninit::uninit())),
            amdgpu_object_find_kernel(None, null(), Some(&mut MaybeUninit::uninit())),
            amdgpu_kernel_describe(Some(kernel), None),
            amdgpu_plan_create(Some(kernel), None, Some(&mut MaybeUninit::uninit())),
            amdgpu_plan_fill(Some(&plan), Some(&dispatch), null_mut(), 280),
            amdgpu_plan_fill(Some(&plan), None, null_mut(), 0),
        ]
    };
    assert_eq!(statuses, [AmdgpuLoaderNullArgument; 7]);
    amdgpu_plan_destroy(None);
}

#[test]
fn one_plan_serves_many_threads() {
    let kernel = find("library.so", c"report").unwrap();
    let details = output(|out| amdgpu_kernel_describe(Some(kernel), out)).unwrap();
    let hostcall = KindSet::EMPTY.with(HiddenKind::HostcallBuffer).bits();
    assert_eq!(
        (text(details.symbol), details.needs, details.argument_count),
        ("report.kd".into(), hostcall, 15)
    );
    let last = output(|out| amdgpu_kernel_argument(Some(kernel), 14, out)).unwrap();
    assert_eq!((last.hidden, last.offset, last.is_explicit), (hostcall, 88, false));

    let plan = plan(kernel, CServices { explicit_nulls: hostcall, ..Default::default() }).unwrap();
    assert_eq!(output(|out| amdgpu_plan_kernarg_size(Some(&plan), out)), Ok(264));
    std::thread::scope(|scope| {
        for (blocks, plan) in (1..9).zip(std::iter::repeat(&*plan)) {
            scope.spawn(move || {
                let dispatch = Inputs::new([64 * blocks, 1, 1], [64, 1, 1]);
                for size in [263, 264].repeat(500) {
                    let mut kernarg = [0xAAu8; 264];
                    // SAFETY: the buffer has at least that size.
                    let status = unsafe {
                        amdgpu_plan_fill(
                            Some(plan),
                            Some(&dispatch),
                            kernarg.as_mut_ptr().cast(),
                            size,
                        )
                    };
                    let expected = if size == 264 {
                        (AmdgpuLoaderOk, blocks as u8)
                    } else {
                        (AmdgpuLoaderLaunchRefused, 0xAA)
                    };
                    assert_eq!((status, kernarg[8]), expected);
                }
            });
        }
    });
}

#[test]
fn a_whole_launch_with_a_local_pointer_and_this_queues_services() {
    let (kernel, hostcall) = (find("v6.o", c"copy").unwrap(), 1 << 14);
    let services = CServices { explicit_nulls: !hostcall, ..Default::default() };
    let options = PlanOptions { deferred: hostcall, values: null(), value_count: 0 };
    // SAFETY: the options point to nothing, and the handle is never freed.
    let plan = unsafe {
        &*output(|out| amdgpu_plan_create_with(Some(kernel), Some(&services), Some(&options), out))
            .unwrap()
    };
    let info = output(|out| amdgpu_plan_describe(Some(plan), out)).unwrap();
    assert_eq!(
        (info.properties.kernarg_size, info.kernarg_align, info.explicit_count, info.block_offset),
        (272, 16, 2, 16)
    );
    assert_eq!(output(|out| amdgpu_plan_offset_of(Some(plan), hostcall, out)), Ok(96));

    let (pointer, lds) = (0x1122u64, 40usize);
    let values = [(&raw const pointer).cast(), (&raw const lds).cast()];
    let launch = |dispatch: Inputs, count, sizes: Option<[usize; 2]>, hostcall_buffer| {
        let sizes = sizes.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        let (arguments, mut kernarg) =
            (CArguments { count, values: values.as_ptr(), sizes }, [0xAAu8; 272]);
        let (queue, submission) =
            (CServices { hostcall_buffer, ..Default::default() }, Submission::new(64, 16));
        // SAFETY: no count here is above 2, and the segment has that size.
        let packet = output(|out| unsafe {
            amdgpu_plan_launch(
                Some(plan),
                Some(&dispatch),
                Some(&arguments),
                Some(&queue),
                Some(&submission),
                kernarg.as_mut_ptr().cast(),
                272,
                out,
            )
        });
        packet
            .map(|packet| (kernarg[0], kernarg[96], packet.ordinary().unwrap().group_segment_size))
    };
    let one = Inputs::new([1; 3], [1; 3]);
    assert_eq!(launch(one, 2, None, 5), Ok((0x22, 5, 40)));
    assert_eq!(launch(one, 2, Some([8, size_of::<usize>()]), 6), Ok((0x22, 6, 40)));
    assert_eq!(launch(one, 2, None, 0).unwrap_err().0, AmdgpuLoaderMissingService);
    assert!(launch(one, 1, None, 5).unwrap_err().1.contains("has 2 explicit"));
    assert!(launch(one, 2, Some([4, 8]), 5).unwrap_err().1.contains("argument 0 has 8 bytes"));
    assert!(launch(Inputs::new([0; 3], [0; 3]), 2, None, 5).unwrap_err().1.contains("at least 1"));
}

#[test]
fn occupancy_is_that_on_the_modules_device() {
    let on = |device, dynamic_lds| {
        let module = open(fixture("generic.co"), device).unwrap();
        // SAFETY: the name ends in a zero, and the kernel lasts as long as the module.
        let found = output(|out| unsafe {
            let found =
                output(|out| amdgpu_module_find_kernel(Some(&module), c"wide".as_ptr(), out));
            amdgpu_kernel_occupancy(found.unwrap().kernel.as_ref(), 0, dynamic_lds, out)
        });
        found.map(|it| [it.vgprs, it.waves, it.groups, it.limited_by]).unwrap()
    };
    assert_eq!(on(c"gfx1100", 0), [104, 12, 6, AMDGPU_LIMITED_BY_VGPRS]);
    assert_eq!(on(c"gfx1102", 0), [104, 9, 4, AMDGPU_LIMITED_BY_VGPRS]);
    assert_eq!(on(c"gfx1102", 65536), [104, 4, 2, AMDGPU_LIMITED_BY_LDS]);
}

#[test]
fn descriptors_and_any_key() {
    let kernel = find("library.so", c"saxpy").unwrap();
    let descriptor = output(|out| amdgpu_kernel_find_descriptor(Some(kernel), out)).unwrap();
    assert_eq!(
        (descriptor.address % 64, descriptor.entry % 256, descriptor.fields.kernarg_size),
        (0, 0, 280)
    );
    let details = output(|out| amdgpu_kernel_describe(Some(kernel), out)).unwrap();
    assert_eq!(
        (text(details.kind), details.processor, details.properties.lds_limit),
        ("normal".into(), 0x3f, 65536)
    );
    // SAFETY: the keys end in a zero.
    let get =
        |key: &CStr| output(|out| unsafe { amdgpu_kernel_get(Some(kernel), key.as_ptr(), out) });
    assert_eq!(get(c".vgpr_count").unwrap().numbers[0], details.vgpr_count.into());
    let (tiled, key) = (find("v6.o", c"tiled").unwrap(), c".reqd_workgroup_size");
    // SAFETY: the key ends in a zero.
    let sizes = output(|out| unsafe { amdgpu_kernel_get(Some(tiled), key.as_ptr(), out) }).unwrap();
    assert_eq!(sizes.numbers[..sizes.number_count], [8, 4, 2]);
    assert_eq!(get(c".absent").unwrap_err().0, AmdgpuLoaderNotFound);
    let first = output(|out| amdgpu_kernel_argument(Some(kernel), 0, out)).unwrap();
    assert_eq!(text(first.address_space), "global");
    // SAFETY: the key ends in a zero.
    let offset = output(|out| unsafe {
        amdgpu_kernel_argument_get(Some(kernel), 2, c".offset".as_ptr(), out)
    });
    assert_eq!(offset.unwrap().numbers[0], 16);
    let mut submission = MaybeUninit::uninit();
    assert_eq!(amdgpu_submission_init(Some(&mut submission), 64, 16), 0);
    // SAFETY: the call has written it.
    assert_eq!(unsafe { submission.assume_init() }, Submission::new(64, 16));
}

#[test]
fn the_constructors_give_the_headers_statuses() {
    let mut slot = MaybeUninit::uninit();
    assert_eq!(amdgpu_dispatch_from_blocks(Some(&mut slot), Some(&[2; 3]), Some(&[1, 0, 1])), 5);
    let null_status = amdgpu_dispatch_from_blocks(Some(&mut slot), None, Some(&[1; 3]));
    assert!(amdgpu_abi::C_HEADER.contains(&format!("NULL_OR_UNKNOWN_PARAMETER = {null_status}")));
    assert_eq!(amdgpu_dispatch_from_blocks(Some(&mut slot), Some(&[2; 3]), Some(&[4; 3])), 0);
    // SAFETY: the last call set it, the names end in a zero, and each has one value.
    let (statuses, dispatch) = unsafe {
        let mut dispatch = slot.assume_init();
        let mut set =
            |name: &CStr, value| amdgpu_dispatch_set(Some(&mut dispatch), name.as_ptr(), &value, 1);
        (
            [
                set(c"dynamic_lds", 9),
                set(c"dims", 4),
                set(c"grid", 1),
                set(c"dynamic_lds", 1 << 32),
            ],
            dispatch,
        )
    };
    assert_eq!(
        (statuses, dispatch.grid, dispatch.dynamic_lds, dispatch.dims),
        ([0, 17, null_status, null_status], [8; 3], 9, 3)
    );
}

#[test]
fn the_version_is_the_crates() {
    let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
    assert_eq!(amdgpu_loader_version(), parts.fold(0, |version, part| version * 1000 + part));
}

fn module(file: &str, device: &CStr) -> Result<&'static Module, (Status, String)> {
    open(fixture(file), device).map(|module| &*Box::leak(module))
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

#[test]
fn findings_and_printed_text_reach_a_callback() {
    fn push(context: *mut std::ffi::c_void, more: String) {
        // SAFETY: each call below passes its own list.
        unsafe { &mut *context.cast::<Vec<String>>() }.push(more);
    }
    extern "C" fn report(finding: &Finding, context: *mut std::ffi::c_void) {
        push(context, format!("{} {}", finding.is_error, text(finding.message)));
    }
    extern "C" fn print(printed: Text, _: bool, context: *mut std::ffi::c_void) {
        push(context, text(printed));
    }
    let object = |file| {
        let object = output(|out| amdgpu_module_object(module(file, c"gfx90a").ok(), 0, out));
        // SAFETY: the module is never closed.
        unsafe { object.unwrap().as_ref() }
    };
    let mut lines = Vec::<String>::new();
    assert_eq!(
        amdgpu_object_check(object("unloadable.co"), Some(report), (&raw mut lines).cast()),
        AmdgpuLoaderOk
    );
    assert_eq!(std::mem::take(&mut lines)[0], "true undefined symbol cos");

    let (formats, mut buffer) = (
        output(|out| amdgpu_printf_formats_create(object("printf.o"), out)).unwrap(),
        [0xAAu8; 32],
    );
    // SAFETY: the handle is a box, and nothing else has it.
    let spare = unsafe {
        Box::from_raw(output(|out| amdgpu_printf_formats_create(object("printf.o"), out)).unwrap())
    };
    assert_eq!(output(|out| amdgpu_printf_format_count(Some(&spare), out)), Ok(1));
    amdgpu_printf_formats_destroy(Some(spare));
    let note = |index| {
        output(|out| amdgpu_object_note(object("printf.o"), index, out)).map_err(|error| error.0)
    };
    // SAFETY: a note is not empty, and its module is never closed.
    assert_eq!(note(0).map(|note| unsafe { *note.data.cast::<u8>() } & 0xf0), Ok(0x80));
    assert_eq!(note(1).err(), Some(AmdgpuLoaderInvalidArgument));
    // SAFETY: the sizes are the buffer's, and the formats are never destroyed.
    let status = unsafe {
        assert_eq!(
            text(output(|out| amdgpu_printf_format_at(formats.as_ref(), 0, out)).unwrap().text),
            "n: %d, %s\n"
        );
        assert_eq!(amdgpu_printf_prepare(buffer.as_mut_ptr().cast(), 32), AmdgpuLoaderOk);
        buffer[0] = 16;
        buffer[8..20].copy_from_slice(b"\x01\0\0\0\x07\0\0\0hi\0\0");
        amdgpu_printf_decode(
            formats.as_ref(),
            buffer.as_ptr().cast(),
            32,
            Some(print),
            (&raw mut lines).cast(),
        )
    };
    assert_eq!((status, lines), (AmdgpuLoaderBadInput, vec!["n: 7, hi\n".into()]));
}
