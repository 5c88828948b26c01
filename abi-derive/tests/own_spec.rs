//! New fields, inputs, rules and versions need an edit of the YAML and nothing else.

use std::process::Command;

#[no_implicit_prelude]
#[allow(dead_code)]
mod revised {
    ::amdgpu_abi_derive::define_abi!("tests/specs/v7.yaml");
}

#[allow(dead_code)]
mod minimal {
    amdgpu_abi_derive::define_abi!("tests/specs/minimal.yaml");
}

use revised::CodeObjectVersion::{self, V6, V7, V8};
use revised::{Dispatch, HiddenKind, LaunchError, Place, Services, v5, v8};

#[test]
fn version_7_has_the_new_fields_and_version_6_does_not() {
    assert_eq!(CodeObjectVersion::from_elf_abi_version(5), Ok(V7));
    assert_eq!(HiddenKind::from_name("hidden_tracer"), Some(HiddenKind::Tracer));
    assert_eq!(HiddenKind::Tracer.place(V6), None);
    assert_eq!(HiddenKind::Tracer.place(V7), Some(Place { offset: 8, size: 8 }));
    assert_eq!(V6.member_at(9).map(|member| member.name), Some("reserved_4"));
    assert_eq!((v5::offset::TRACER, v8::offset::TRACER, v8::SIZE, v8::ALIGN), (8, 8, 32, 16));
    assert!(V7 < V8);
}

const V8_BYTES: [u8; 32] =
    *b"\x0a\0\0\0\xa0\0\0\0\x34\x12\0\0\0\0\0\0\0\0\x04\x03\x02\x01\0\0\0\x01\0\0\0\0\0\0";

#[allow(dead_code)]
mod whole {
    amdgpu_abi_derive::define_abi!("../abi-spec/spec/amdgpu.yaml");
}

#[test]
fn an_own_spec_makes_its_packets_and_checks_every_rule() {
    let kernel = whole::KernelProperties { uses_dynamic_stack: true, ..Default::default() };
    let dispatch = whole::Dispatch::from_grid([640, 1, 1], [64, 1, 1]).unwrap();
    let submission = whole::Submission::new(0x4000, 0x8000);
    let make = |dispatch| {
        whole::make_packet(&kernel, whole::CodeObjectVersion::V5, &dispatch, &submission)
    };
    assert_eq!(make(dispatch).unwrap()[..16], *b"\x02\x15\x03\0\x40\0\x01\0\x01\0\0\0\x80\x02\0\0");
    assert_eq!(make(dispatch.with_stack_size(0)), Err(whole::LaunchError::NoStack));
}

#[test]
fn rust_fills_them() {
    let dispatch = Dispatch::from_grid([640, 1, 1], [64, 1, 1]).unwrap();
    assert_eq!(dispatch.with_cluster(3), Err(LaunchError::OddCluster));
    let dispatch = &dispatch.with_cluster(4).unwrap();
    let services = &Services::new().with_tracer(0x1234).with_askew(0x0102_0304);
    let block = v8::ImplicitArgs::new(dispatch, services).unwrap();
    assert_eq!([*block.as_bytes(), block.to_bytes()], [V8_BYTES; 2]);
    assert_eq!(
        v5::ImplicitArgs::for_version(V7, dispatch, services).unwrap().as_bytes(),
        &V8_BYTES[..24]
    );
    for early in [
        v5::ImplicitArgs::new(dispatch, services),
        v5::ImplicitArgs::for_version(V6, dispatch, services),
    ] {
        assert_eq!(early.unwrap().as_bytes()[1..], [0; 23]);
    }
}

fn run_c(header: &str, main: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("{header}\n#include <stdio.h>\nint main(void) {{ {main} return 0; }}\n");
    std::fs::write(folder.path().join("main.c"), text).unwrap();
    let strict =
        "-std=c99 -O2 -Wall -Wextra -Werror -pedantic -Wconversion main.c -o main".split(' ');
    assert!(Command::new("cc").args(strict).current_dir(&folder).status().unwrap().success());
    Command::new(folder.path().join("main")).output().unwrap().stdout
}

#[test]
fn c_fills_them() {
    let written = run_c(
        revised::C_HEADER,
        "const amdgpu_u32 grid[3] = {640, 1, 1}, group[3] = {64, 1, 1};
         const amdgpu_services services = {0x1234, 0x01020304, 0};
         unsigned char block[32];
         amdgpu_dispatch dispatch;
         if (amdgpu_dispatch_from_grid(&dispatch, grid, group) ||
             amdgpu_dispatch_set_cluster(&dispatch, 3) != AMDGPU_ERROR_ODD_CLUSTER ||
             amdgpu_dispatch_set_cluster(&dispatch, 4)) return 1;
         for (amdgpu_u32 version = 6; version <= 8; version++) {
           const amdgpu_u32 size = amdgpu_block_size(version);
           const amdgpu_kernel_info kernel = {version, size, amdgpu_hidden_within(version, size), 0};
           amdgpu_block_plan plan;
           if (amdgpu_plan_block(&plan, &kernel, &services) ||
               amdgpu_fill_block(&plan, &dispatch, block, size)) return 1;
           fwrite(block, 1, size, stdout);
         }",
    );
    assert_eq!(written, [&[10][..], &[0; 23], &V8_BYTES[..24], &V8_BYTES].concat());
}

#[test]
fn a_spec_can_be_just_a_layout() {
    let block = minimal::mine::ImplicitArgs { answer: 42, ..Default::default() };
    assert_eq!(block.as_bytes()[3..6], [0, 42, 0]);
    assert_eq!(run_c(minimal::C_HEADER, "putchar(AMDGPU_IMPLICIT_ARGS_MINE_ANSWER_OFFSET);"), [4]);
}
