//! Any bytes as a code object: its symbols, descriptors and relocations, its image, and every check.
#![no_main]

use amdgpu_abi_loader::printf::Formats;
use amdgpu_abi_loader::{CodeObject, Flaw};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(object) = CodeObject::parse(bytes) else { return };
    for finding in object.check() {
        assert!(!finding.flaw.to_string().contains(char::is_control));
    }
    let _ = Formats::of(&object);
    load(&object);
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

/// A load defines the whole image or writes nothing, and `check` finds an error where it fails.
fn load(object: &CodeObject) {
    let Ok(size @ ..0x10_0000) = object.load_size() else { return };
    let (mut first, mut second) = (vec![0xAA; size + 1], vec![0x55; size + 1]);
    let loaded = object.load_into_with(&mut first, 0, |_| Some(8));
    assert_eq!(loaded, object.load_into_with(&mut second, 0, |_| Some(8)));
    match loaded {
        Ok(()) => assert!(first[..size] == second[..size] && first[size] == 0xAA),
        Err(error) => {
            assert!(first == vec![0xAA; size + 1]);
            let is_cause = |flaw: &Flaw| {
                matches!(
                    flaw,
                    Flaw::Unloadable(_) | Flaw::Truncated { .. } | Flaw::UndefinedSymbol { .. }
                )
            };
            assert!(object.check().iter().any(|finding| is_cause(&finding.flaw)), "{error}");
        }
    }
    for variable in object.variables().unwrap_or_default() {
        assert!(variable.address.unwrap() + variable.size <= size as u64);
        assert_eq!(object.variable(&variable.name).unwrap().name, variable.name);
    }
}
