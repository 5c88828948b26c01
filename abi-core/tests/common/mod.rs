//! Kernels as compilers declare them, typed out here and not taken from the spec.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod launches;

use amdgpu_abi::{Arg, ArgKind, HiddenKind, Services};
use proptest::test_runner::{Config, RngSeed};

pub type Row = (&'static str, u32, u32);

#[rustfmt::skip]
pub const V5: [Row; 23] = [
    ("hidden_block_count_x", 0, 4), ("hidden_block_count_y", 4, 4), ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2), ("hidden_group_size_y", 14, 2), ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2), ("hidden_remainder_y", 20, 2), ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8), ("hidden_global_offset_y", 48, 8), ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2), ("hidden_printf_buffer", 72, 8), ("hidden_hostcall_buffer", 80, 8),
    ("hidden_multigrid_sync_arg", 88, 8), ("hidden_heap_v1", 96, 8), ("hidden_default_queue", 104, 8),
    ("hidden_completion_action", 112, 8), ("hidden_dynamic_lds_size", 120, 4),
    ("hidden_private_base", 192, 4), ("hidden_shared_base", 196, 4), ("hidden_queue_ptr", 200, 8),
];

/// What every kernel with a V5 block lists.
pub const V5_PLAIN: &[Row] = V5.split_at(13).0;

#[rustfmt::skip]
pub const V4: [Row; 8] = [
    ("hidden_global_offset_x", 0, 8), ("hidden_global_offset_y", 8, 8), ("hidden_global_offset_z", 16, 8),
    ("hidden_printf_buffer", 24, 8), ("hidden_hostcall_buffer", 24, 8), ("hidden_default_queue", 32, 8),
    ("hidden_completion_action", 40, 8), ("hidden_multigrid_sync_arg", 48, 8),
];

/// `explicit`, then `hidden` moved to `base`.
pub fn args(explicit: &[Row], base: u32, hidden: &[Row]) -> Vec<Arg<'static>> {
    let rows = explicit.iter().map(|row| (row, 0)).chain(hidden.iter().map(|row| (row, base)));
    rows.map(|(&(name, offset, size), base)| Arg {
        offset: base + offset,
        size,
        kind: ArgKind::from_metadata(name, None),
    })
    .collect()
}

pub fn all_services() -> Services {
    Services::new()
        .with_printf_buffer(0xA1A2_A3A4_A5A6_A7A8)
        .with_hostcall_buffer(0xB1B2_B3B4_B5B6_B7B8)
        .with_multigrid_sync_arg(0xC1)
        .with_heap_v1(0xD1)
        .with_default_queue(0xE1)
        .with_completion_action(0xF1)
        .with_private_base(0x7172_7374)
        .with_shared_base(0x8182_8384)
        .with_queue_ptr(0x91)
}

pub fn kind(name: &str) -> HiddenKind {
    HiddenKind::from_name(name).unwrap()
}

pub fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|c| c.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect()
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
