//! Any bytes as a code object's note, through to a launch of each kernel.
#![no_main]

#[path = "../../abi-loader/tests/common/mod.rs"]
mod common;

use amdgpu_abi::{Dispatch, Services};
use amdgpu_abi_loader::CodeObject;

libfuzzer_sys::fuzz_target!(|metadata: &[u8]| {
    // A whole fixture will do as a seed: its note starts at this map.
    let start = metadata.windows(15).position(|window| window == b"\xaeamdhsa.kernels");
    let bytes = common::code_object(&metadata[start.map_or(0, |at| at.saturating_sub(1))..]);
    let Ok(object) = CodeObject::parse(&bytes) else { return };
    object.check();
    for kernel in object.kernels() {
        if kernel.name().len() == kernel.name_bytes().len() {
            assert_eq!(object.kernel(kernel.name()).unwrap().name(), kernel.name());
        }
        assert_eq!(kernel.needs(), kernel.info().needs(kernel.args().map(|arg| arg.layout())));
        let mut services = Services::new();
        kernel.needs().iter().for_each(|kind| services.set(kind, 1).unwrap());
        let Ok(plan) = kernel.plan(&services) else { continue };

        let mut segment = [0xAA; 4096];
        if plan.fill(&Dispatch::from_blocks([1; 3], [1; 3]).unwrap(), &mut segment).is_err() {
            assert_eq!(segment, [0xAA; 4096]);
            continue;
        }
        let untouched = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0xAA);
        assert!(untouched(&segment[kernel.kernarg_segment_size() as usize..]));
        for arg in kernel.args().map(|arg| arg.layout()) {
            let bytes = segment.get(arg.offset as usize..arg.end() as usize);
            if arg.kind.is_explicit() {
                assert!(untouched(bytes.unwrap()));
            } else if arg.end() <= kernel.kernarg_segment_size().into() {
                assert!(!bytes.unwrap().contains(&0xAA));
            }
        }
        assert_eq!(kernel.decode(&segment).unwrap().inconsistencies, []);
    }
});
