//! The C header by itself. abi-capi's parity test holds its launches against Rust's.

use std::process::Command;

use amdgpu_abi::Processor;
use amdgpu_abi::kernel_descriptor::{BIT_FIELDS, KernelDescriptor};

/// What a C program prints. It must build without a warning, and succeed.
fn run(source: &str) -> String {
    run_at("-O1", source)
}

fn run_at(level: &str, source: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), source).unwrap();
    let build = Command::new("cc")
        .arg(level)
        .args("-std=c99 -Wall -Wextra -Werror -pedantic main.c -o main -I".split(' '))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/include"))
        .current_dir(&folder)
        .status();
    assert!(build.expect("tests need cc").success());
    let output = Command::new(folder.path().join("main")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_struct_left_zero_is_safe_or_refused() {
    run(include_str!("../c/misuse.c"));
}

#[test]
fn small_buffers_draw_no_warning() {
    run_at("-O2", include_str!("../c/small_buffers.c"));
}

#[test]
fn a_patch_is_right_or_refused() {
    run(include_str!("../c/indirect.c"));
}

#[test]
fn a_patch_in_code_for_gfx12_keeps_group_ids_within_16_bits() {
    let program = r#"
        #include <stdio.h>
        #include "amdgpu_abi.h"
        int main(void) {
          amdgpu_dispatch_packet packet = {.workgroup_size_x = 1, .workgroup_size_y = 1, .workgroup_size_z = 1};
          const amdgpu_status fits = amdgpu_patch_group_counts(&packet, NULL, 0, 5, 70000, 65536, 1),
                              y = amdgpu_patch_group_counts(&packet, NULL, 0, 5, 1, 65537, 1),
                              z = amdgpu_patch_group_counts(&packet, NULL, 0, 5, 1, 1, 65537);
          printf("%d %d %d", !fits, y == AMDGPU_ERROR_GROUP_ID_WRAPS_Y, z == AMDGPU_ERROR_GROUP_ID_WRAPS_Z);
        }"#;
    // Clang defines these for the processor that it compiles for.
    for (name, expected) in [("gfx1201", "1 1 1"), ("gfx12_generic", "1 1 1"), ("gfx1100", "1 0 0")]
    {
        assert_eq!(run(&format!("#define __{name}__ 1\n{program}\n")), expected, "{name}");
    }
}

#[test]
fn bit_fields_and_sgprs_are_the_same_as_in_rust() {
    let fields: String = BIT_FIELDS.iter().map(|field| format!("X({}) ", field.name)).collect();
    let printed = run(&format!("#define FIELDS {fields}\n{}", include_str!("../c/bit_fields.c")));
    let mut lines = printed.lines();
    for number in 0..=255u8 {
        let processor = Processor::from_elf(number);
        let mut bytes = std::array::from_fn(|at| {
            number.wrapping_mul(37).wrapping_add(at as u8).wrapping_mul(101)
        });
        for (field, value) in
            BIT_FIELDS.iter().flat_map(|f| [1, 33, 0, 300, 70_000].map(|v| (f, v)))
        {
            let is_set = field.set(&mut bytes, processor, value).is_ok();
            let got = field.get(&bytes, processor).unwrap_or(0);
            let sum = bytes
                .iter()
                .fold(0u32, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
            let expected = format!("{} {got} {sum}", u8::from(is_set));
            assert_eq!(lines.next(), Some(&*expected), "{} = {value} on {number:#x}", field.name);
        }
        let sgprs = lines.next().unwrap();
        if let Some(processor) = processor {
            let descriptor = KernelDescriptor::from_bytes(&bytes);
            let first = ["kernarg_preload", "workgroup_id_y", "workgroup_info"].map(|name| {
                let found = descriptor.initial_sgprs(processor).find(|sgprs| sgprs.name == name);
                found.map_or(-1, |sgprs| sgprs.registers.start as i32)
            });
            assert_eq!(sgprs, format!("{first:?}"), "on {}", processor.name);
        }
    }
}
