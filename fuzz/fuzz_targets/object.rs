//! Any bytes as a code object: its symbols, descriptors and relocations, and every check.
#![no_main]

use amdgpu_abi_loader::CodeObject;
use amdgpu_abi_loader::printf::Formats;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    for finding in object.check() {
        assert!(!finding.flaw.to_string().contains(char::is_control));
    }
    let _ = Formats::of(&object);
    for kernel in object.kernels() {
        assert!(kernel.code().is_none_or(|code| code.len() <= bytes.len()));
        let Ok(descriptor) = kernel.descriptor() else { continue };
        assert_eq!(descriptor.fields.to_bytes(), bytes[descriptor.file_offset..][..64]);
        for sgprs in kernel
            .processor()
            .into_iter()
            .flat_map(|processor| descriptor.fields.initial_sgprs(processor))
        {
            assert!(!sgprs.registers.is_empty());
        }
    }
});
