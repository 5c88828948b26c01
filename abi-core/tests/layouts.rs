//! The generated layouts and look-ups against literal values.

mod common;

use amdgpu_abi::CodeObjectVersion::{self, V3, V4, V5, V6};
use amdgpu_abi::{C_HEADER, HiddenKind, Place, Processor, VersionError, constants, packet, v4, v5};
use common::kind;

#[test]
fn every_kind_is_where_compilers_put_it() {
    for (versions, rows) in [([V3, V4], &common::V4[..]), ([V5, V6], &common::V5)] {
        for (version, &(name, offset, size)) in
            versions.iter().flat_map(|v| rows.iter().map(move |r| (*v, r)))
        {
            assert_eq!(kind(name).name(), name);
            assert_eq!(kind(name).place(version), Some(Place { offset, size }), "{name}");
            assert!(version.member_at(offset + size - 1).unwrap().kinds.contains(&kind(name)));
        }
    }
    assert_eq!(HiddenKind::HeapV1.place(V4), None);
    for name in
        ["", "hidden_", "hidden_none", "hidden_heap_v2", "hidden_heap_v1 ", "Hidden_heap_v1"]
    {
        assert_eq!(HiddenKind::from_name(name), None);
    }
}

#[test]
fn look_ups_are_const() {
    const HOSTCALL: Option<Place> = HiddenKind::HostcallBuffer.place(V4);
    const GAP: &amdgpu_abi::Member = V5.member_at(30).unwrap();
    assert_eq!(HOSTCALL, Some(Place { offset: 24, size: 8 }));
    assert_eq!((GAP.offset, GAP.size, GAP.kinds), (24, 16, &[][..]));
    assert_eq!((V5.member_at(256), V4.member_at(56)), (None, None));
}

#[test]
fn structs_and_constants() {
    assert_eq!((v4::SIZE, v5::SIZE, packet::SIZE), (56, 256, 64));
    assert_eq!(
        (v4::offset::PRINTF_BUFFER, v4::offset::HOSTCALL_BUFFER, v5::offset::HOSTCALL_BUFFER),
        (24, 24, 80)
    );
    assert_eq!(v5::ImplicitArgs::default().as_bytes(), &[0; 256]);
    let block = v4::ImplicitArgs { printf_or_hostcall_buffer: 0x0102, ..Default::default() };
    assert_eq!(block.as_bytes()[23..27], [0, 2, 1, 0]);
    assert_eq!(v4::ImplicitArgs::from_bytes(block.as_bytes()), block);
    assert_eq!((constants::HEAP_SIZE, constants::PRINTF_HEADER_SIZE), (128 << 10, 8));
    assert_eq!(Processor::from_name("fiji"), Processor::from_elf(0x2a));
}

#[test]
fn versions() {
    assert!(V3 < V4 && V4 < V5 && V5 < V6);
    assert_eq!([1, 2, 3, 4].map(CodeObjectVersion::from_elf_abi_version), [V3, V4, V5, V6].map(Ok));
    assert_eq!([400, 500, 600].map(CodeObjectVersion::from_oclc_abi_version), [V4, V5, V6].map(Ok));
    assert_eq!(CodeObjectVersion::from_elf_abi_version(0), Err(VersionError::TooOld(2)));
    assert_eq!(CodeObjectVersion::from_elf_abi_version(255), Err(VersionError::TooNew(257)));
    assert_eq!(CodeObjectVersion::from_oclc_abi_version(9900), Err(VersionError::TooNew(99)));
    assert_eq!(CodeObjectVersion::from_oclc_abi_version(5), Err(VersionError::Unknown(5)));
}

#[test]
fn the_committed_header_is_the_macros() {
    assert!(C_HEADER == include_str!("../include/amdgpu_abi.h"), "run `cargo xtask codegen`");
}
