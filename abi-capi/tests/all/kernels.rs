//! What kernels and code objects tell of themselves.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use amdgpu_abi::Submission;
use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

use crate::common::{find, fixture, module, open, output, text};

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
