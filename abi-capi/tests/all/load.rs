//! Loading and variables, as C calls them.

use std::ffi::{CStr, CString};
use std::ptr::null;

use amdgpu_abi_capi::Status::*;
use amdgpu_abi_capi::*;

use crate::common::outcome;

fn open(name: &str) -> (&'static Module, &'static Object) {
    let path = format!("{}/../abi-loader/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
    let path = CString::new(path).unwrap();
    // SAFETY: both texts end in a zero, and the module is never closed.
    unsafe {
        let module =
            outcome(|out| amdgpu_module_open(path.as_ptr(), c"gfx90a".as_ptr(), None, out));
        let module = &*Box::leak(module.unwrap());
        (module, &*outcome(|out| amdgpu_module_object(Some(module), 0, out)).unwrap())
    }
}

#[test]
fn an_image_is_written_whole_or_not_at_all() {
    let (_, object) = open("relocations.co");
    assert_eq!(outcome(|out| amdgpu_object_load_size(Some(object), out)), Ok(0x670));
    let symbols = [(c"optional", 0), (c"outside", 0x5500)]
        .map(|(name, value)| NamedValue { name: name.as_ptr(), value });
    let load = |size, count| {
        let mut memory = [0xAA_u8; 0x670];
        let given = if count == 0 { null() } else { symbols.as_ptr() };
        // SAFETY: no size or count below is more than its array's.
        let status = unsafe {
            amdgpu_object_load(
                Some(object),
                memory.as_mut_ptr().cast(),
                size,
                0x10000,
                given,
                count,
            )
        };
        (status, memory)
    };
    assert_eq!(load(0x66f, 2), (AmdgpuLoaderInvalidArgument, [0xAA; 0x670]));
    assert_eq!(load(0x670, 0), (AmdgpuLoaderNotFound, [0xAA; 0x670]));
    assert_eq!(load(0x670, 1), (AmdgpuLoaderNotFound, [0xAA; 0x670]));
    // SAFETY: the text lasts until the next failure.
    assert_eq!(unsafe { CStr::from_ptr(amdgpu_loader_last_error()) }, c"undefined symbol outside");
    let (status, memory) = load(0x670, 2);
    assert_eq!((status, &memory[0x600..0x604]), (AmdgpuLoaderOk, &b"\x24\x06\x01\0"[..]));
    assert_eq!(&memory[0x610..0x614], b"\x10\x55\0\0");

    let unlinked = open("v4.o").1;
    assert_eq!(
        outcome(|out| amdgpu_object_load_size(Some(unlinked), out)),
        Err(AmdgpuLoaderUnsupported)
    );
}

#[test]
fn variables_are_listed_and_found() {
    let (module, object) = open("relocations.co");
    let place = |it: Variable| (it.name.size, it.address, it.size);
    let at = |index| outcome(|out| amdgpu_object_variable(Some(object), index, out)).map(place);
    assert_eq!(
        [0, 1, 2].map(at),
        [Ok((5, 0x600, 32)), Ok((6, 0x620, 8)), Err(AmdgpuLoaderNotFound)]
    );
    let find = |name: &CStr| {
        // SAFETY: the name ends in a zero.
        outcome(|out| unsafe { amdgpu_module_find_variable(Some(module), name.as_ptr(), out) })
            .map(|found| (found.object_index, place(found.variable)))
    };
    assert_eq!(
        [c"target", c"private"].map(find),
        [Ok((0, (6, 0x620, 8))), Err(AmdgpuLoaderNotFound)]
    );
}
