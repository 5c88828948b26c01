//! Seeded kernels and launches. Most are sound, and each thing that can be wrong sometimes is.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{CServices, Inputs, KernelProperties, Processor, Submission};
use amdgpu_abi_capi::CArguments;
use fastrand::Rng;

pub const LOCAL: &str = "dynamic_shared_pointer";

/// The blocks as compilers declare them, typed out here and not taken from the spec.
#[rustfmt::skip]
const V5: [(&str, u32, u32); 23] = [
    ("hidden_block_count_x", 0, 4), ("hidden_block_count_y", 4, 4), ("hidden_block_count_z", 8, 4),
    ("hidden_group_size_x", 12, 2), ("hidden_group_size_y", 14, 2), ("hidden_group_size_z", 16, 2),
    ("hidden_remainder_x", 18, 2), ("hidden_remainder_y", 20, 2), ("hidden_remainder_z", 22, 2),
    ("hidden_global_offset_x", 40, 8), ("hidden_global_offset_y", 48, 8), ("hidden_global_offset_z", 56, 8),
    ("hidden_grid_dims", 64, 2), ("hidden_printf_buffer", 72, 8), ("hidden_hostcall_buffer", 80, 8),
    ("hidden_multigrid_sync_arg", 88, 8), ("hidden_heap_v1", 96, 8), ("hidden_default_queue", 104, 8),
    ("hidden_completion_action", 112, 8), ("hidden_dynamic_lds_size", 120, 4),
    ("hidden_private_base", 192, 4), ("hidden_shared_base", 196, 4), ("hidden_queue_ptr", 200, 8),
];

#[rustfmt::skip]
const V4: [(&str, u32, u32); 7] = [
    ("hidden_global_offset_x", 0, 8), ("hidden_global_offset_y", 8, 8), ("hidden_global_offset_z", 16, 8),
    ("hidden_hostcall_buffer", 24, 8), ("hidden_default_queue", 32, 8), ("hidden_completion_action", 40, 8),
    ("hidden_multigrid_sync_arg", 48, 8),
];

#[derive(Debug, Clone, Copy)]
pub struct Arg {
    pub kind: &'static str,
    pub offset: u32,
    pub size: u32,
    pub pointee_align: u32,
}

#[derive(Debug)]
pub struct Kernel {
    pub version: u32,
    pub processor: &'static Processor,
    pub explicit: Vec<Arg>,
    pub hidden: Vec<Arg>,
    pub segment_size: u32,
    pub keys: KernelProperties,
    pub descriptor: KernelDescriptor,
    pub services: CServices,
}

#[derive(Debug)]
pub enum Form {
    /// Each argument's bytes, or `None` for a null pointer, and whether their sizes are given.
    Pointers(Vec<Option<Vec<u8>>>, bool),
    Packed(Vec<u8>),
    InPlace,
}

#[derive(Debug)]
pub struct Launch {
    pub inputs: Inputs,
    pub submission: Submission,
    pub form: Form,
    /// The bytes that the kernarg buffer has.
    pub room: usize,
    /// The seed of what that buffer holds beforehand.
    pub seed: u64,
}

/// A source of choices that can be asked several times in one expression.
pub struct Dice(RefCell<Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed).into())
    }

    pub fn below(&self, limit: u32) -> u32 {
        self.0.borrow_mut().u32(..limit)
    }

    pub fn one_in(&self, times: u32) -> bool {
        self.below(times) == 0
    }

    fn any(&self) -> u64 {
        self.0.borrow_mut().u64(..)
    }

    fn pick<T: Copy>(&self, all: &[T]) -> T {
        all[self.below(all.len() as u32) as usize]
    }

    /// `usual`, but one time in `rarity` one of the `odd` ones.
    pub fn mostly<T: Copy>(&self, rarity: u32, usual: T, odd: &[T]) -> T {
        if self.one_in(rarity) { self.pick(odd) } else { usual }
    }

    pub fn bytes(&self, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        self.0.borrow_mut().fill(&mut bytes);
        bytes
    }
}

fn end_of(args: &[Arg]) -> u32 {
    args.iter().map(|arg| arg.offset.saturating_add(arg.size)).max().unwrap_or(0)
}

fn explicit(dice: &Dice) -> Vec<Arg> {
    let (mut args, mut end, has_locals) = (Vec::new(), 0u32, dice.one_in(6));
    for _ in 0..dice.mostly(60, dice.below(12), &[0, 256, 257]) {
        let (kind, size, pointee_align) = match has_locals && dice.one_in(3) {
            true => (LOCAL, dice.pick(&[4, 4, 8]), dice.pick(&[0, 1, 16])),
            false => ("by_value", dice.pick(&[8, 8, 8, 4, 4, 4, 1, 2, 0, 3, 12, 16, 40, 100]), 0),
        };
        let offset = end.next_multiple_of(1 << u32::trailing_zeros(size).min(4))
            + dice.mostly(20, 0, &[1, 8]);
        args.push(Arg { kind, offset, size, pointee_align });
        end = offset + size;
    }
    if dice.one_in(8) || args.len() > 100 {
        dice.0.borrow_mut().shuffle(&mut args);
    }
    args
}

/// One fault in the explicit arguments, unless the change happens to be harmless.
fn damage(dice: &Dice, args: &mut [Arg]) {
    let Some(last) = args.len().checked_sub(1) else { return };
    let arg = &mut args[dice.below(last as u32 + 1) as usize];
    match dice.below(5) {
        0 => (arg.kind, arg.size) = (LOCAL, dice.pick(&[2, 16])),
        1 => (arg.kind, arg.size, arg.pointee_align) = (LOCAL, 4, 24),
        2 => arg.offset = u32::MAX - arg.size - dice.below(8),
        _ => arg.offset = arg.offset.saturating_sub(1 + dice.below(8)),
    }
}

/// The hidden arguments of a block at `base`, and its size.
fn hidden(dice: &Dice, version: u32, base: u32) -> (Vec<Arg>, u32) {
    let (rows, always, size) = if version < 5 { (&V4[..], 3, 56) } else { (&V5[..], 13, 256) };
    let always = dice.mostly(10, always, &[0, 1]);
    let mut args = Vec::new();
    for (index, &(kind, offset, size)) in rows.iter().enumerate() {
        let arg = |kind| Arg { kind, offset: base + offset, size, pointee_align: 0 };
        match (index < always || dice.one_in(3), version < 5) {
            (true, true) if offset == 24 => {
                let both = [arg(kind), arg("hidden_printf_buffer")];
                args.extend(dice.mostly(8, dice.pick(&[&both[..1], &both[1..]]), &[&both]));
            }
            (true, _) => args.push(arg(kind)),
            (false, true) => args.push(arg("hidden_none")),
            (false, false) => {}
        }
    }
    (args, dice.mostly(8, size, &[1 + dice.below(size), size + 24]))
}

fn services(dice: &Dice) -> CServices {
    let value = || dice.mostly(16, dice.any() | 1, &[0]);
    CServices {
        printf_buffer: value(),
        hostcall_buffer: value(),
        multigrid_sync_arg: value(),
        heap_v1: value(),
        default_queue: value(),
        completion_action: value(),
        private_base: value() as u32,
        shared_base: value() as u32,
        queue_ptr: value(),
        explicit_nulls: dice.any() & dice.any(),
        ..Default::default()
    }
}

pub fn kernel(dice: &Dice) -> Kernel {
    let name = dice.pick(&[
        "gfx600", "gfx906", "gfx90a", "gfx950", "gfx1030", "gfx1100", "gfx1201", "gfx1250",
        "gfx1250",
    ]);
    let processor = Processor::ALL.iter().find(|processor| processor.name == name).unwrap();
    let (version, mut explicit) = (3 + dice.below(4), explicit(dice));
    let fault = dice.below(50);
    if fault < 4 {
        damage(dice, &mut explicit);
    }
    let end = end_of(&explicit);
    let (mut hidden, segment_size) = match end > 1 << 20 || dice.one_in(5) {
        true => (Vec::new(), dice.mostly(4, end, &[end / 2, end.saturating_add(20)])),
        false => {
            let (args, size) = hidden(dice, version, end.next_multiple_of(8));
            (args, end.next_multiple_of(8) + size)
        }
    };
    // The header lists hidden arguments before it sees any other fault, so these come alone.
    match hidden.iter_mut().find(|arg| arg.kind != "hidden_none").filter(|_| explicit.len() < 100) {
        Some(arg) if fault == 4 => arg.kind = "hidden_newer",
        Some(arg) if fault == 5 => arg.size /= 2,
        _ => {}
    }
    let clusters = [[1, 1, 1], [2, 1, 1], [1, 2, 2], [16, 1, 1], [4, 4, 2], [0, 3, 0]];
    let keys = KernelProperties {
        kernarg_segment_align: if fault == 3 || fault == 6 {
            24
        } else {
            dice.pick(&[0, 4, 8, 8, 16, 64])
        },
        group_segment_fixed_size: dice.mostly(30, dice.below(9000), &[40_000, 70_000, u32::MAX]),
        private_segment_fixed_size: dice.mostly(30, dice.below(999), &[120_000, 250_000, u32::MAX]),
        wavefront_size: dice.pick(&[32, 64]),
        max_flat_workgroup_size: dice.pick(&[0, 256, 1024, 1024]),
        reqd_workgroup_size: dice.mostly(8, [0; 3], &[[64, 1, 1], [4, 4, 2]]),
        max_num_workgroups: [0; 3].map(|_| dice.mostly(20, 0, &[1, 30, u32::MAX])),
        cluster_dims: dice.mostly(if name == "gfx1250" { 2 } else { 30 }, [0; 3], &clusters),
        uniform_work_group_size: dice.one_in(2),
        uses_dynamic_stack: dice.one_in(6),
        ..Default::default()
    };
    let mut descriptor = KernelDescriptor::from_bytes(&[0; 64]);
    descriptor.group_segment_fixed_size = dice.mostly(6, 0, &[5000]);
    descriptor.private_segment_fixed_size = dice.mostly(6, 0, &[500]);
    descriptor.kernarg_size = dice.mostly(6, 0, &[64, 600, segment_size]);
    descriptor.compute_pgm_rsrc1 = dice.any() as u32 & dice.mostly(4, !0x38, &[!0]);
    descriptor.kernel_code_properties = dice.any() as u16 & dice.mostly(6, !0x800, &[!0]);
    descriptor.kernarg_preload = dice.mostly(6, 0, &[14, 8 << 7, dice.any() as u16]);
    Kernel {
        version,
        processor,
        explicit,
        hidden,
        segment_size,
        keys,
        descriptor,
        services: services(dice),
    }
}

fn inputs(dice: &Dice, keys: &KernelProperties) -> Inputs {
    let mut inputs = Inputs::new([1; 3], [1; 3]);
    let used = dice.mostly(3, 3, &[1, 2]);
    let group =
        dice.mostly(3, [64, 1, 1], &[[4, 4, 2], [1024, 1, 1], [8, 8, 8], [33, 7, 1], [64, 32, 1]]);
    let group = if keys.reqd_workgroup_size == [0; 3] { group } else { keys.reqd_workgroup_size };
    inputs.cluster =
        dice.mostly(10, [0; 3], &[[1; 3], [2, 1, 1], [2, 2, 2], keys.cluster_dims.map(Into::into)]);
    for (axis, &size) in group.iter().enumerate().take(used) {
        inputs.group[axis] = dice.mostly(80, size, &[0, 2, 65536]);
        inputs.cluster[axis] = dice.mostly(150, inputs.cluster[axis], &[3, 17]);
        let cluster = inputs.cluster[axis].max(keys.cluster_dims[axis].into()).max(1);
        let count = dice.mostly(25, 1 + dice.below(40), &[65535, 65536, 65537]) * cluster;
        let grid = count.saturating_mul(inputs.group[axis]);
        inputs.grid[axis] =
            dice.mostly(20, grid, &[grid / 3 + 1, grid.saturating_add(1), 0, u32::MAX]);
        inputs.global_offset[axis] = dice.mostly(60, dice.any() >> 1, &[u64::MAX - 9]);
    }
    // Rust has a path of its own for a launch with no offset.
    if dice.one_in(2) {
        inputs.global_offset = [0; 3];
    }
    inputs.global_offset[dice.below(3) as usize] |= u64::from(dice.one_in(30));
    inputs.dims = dice.mostly(30, used as u32, &[0, 1, 2, 4]);
    inputs.dynamic_lds = dice.mostly(30, dice.below(9000), &[30_000, 200_000, u32::MAX]);
    inputs.stack_size = dice.mostly(6, inputs.stack_size, &[0, 100, 200_000, u32::MAX]);
    inputs
}

fn submission(dice: &Dice) -> Submission {
    Submission {
        completion_signal: dice.any(),
        barrier: dice.mostly(20, 1, &[0, 0, 2]),
        acquire_scope: dice.mostly(20, 2, &[0, 1, 3]),
        release_scope: dice.mostly(20, 2, &[0, 1, 3]),
        is_initialized: dice.mostly(5, 1, &[0]),
        ..Submission::new(
            dice.mostly(50, 0x4000, &[0, 0x4020]),
            dice.mostly(15, 0x8000, &[0, 8, 16]),
        )
    }
}

fn form(dice: &Dice, kernel: &Kernel) -> Form {
    let end = end_of(&kernel.explicit).min(1 << 16) as usize;
    match dice.below(4) {
        0 => return Form::InPlace,
        1 => {
            let odd =
                [end.saturating_sub(1), end.next_multiple_of(8), end + dice.below(80) as usize];
            return Form::Packed(dice.bytes(dice.mostly(2, end, &odd)));
        }
        _ => {}
    }
    let has_sizes = dice.one_in(2);
    let value = |arg: &Arg| {
        let mut bytes = match arg.kind {
            LOCAL => dice
                .mostly(20, 1 + dice.below(900) as usize, &[0, 1 << 20, 1 << 32, usize::MAX])
                .to_ne_bytes()
                .into(),
            _ => dice.bytes(arg.size as usize),
        };
        bytes.extend((has_sizes && dice.one_in(200)).then_some(0));
        (!dice.one_in(400)).then_some(bytes)
    };
    let mut values: Vec<_> = kernel.explicit.iter().map(value).collect();
    values.resize(
        dice.mostly(50, values.len(), &[values.len() / 2, values.len() + 1]),
        Some(vec![0; 8]),
    );
    Form::Pointers(values, has_sizes)
}

/// `needed` is the size of the kernel's segment.
pub fn launch(dice: &Dice, kernel: &Kernel, needed: usize) -> Launch {
    Launch {
        inputs: inputs(dice, &kernel.keys),
        submission: submission(dice),
        form: form(dice, kernel),
        room: dice.mostly(
            4,
            needed,
            &[needed.saturating_sub(1), needed + 1, needed + 300, needed + 300],
        ),
        seed: dice.any(),
    }
}

impl Launch {
    pub fn with_c_arguments<T>(&self, call: impl FnOnce(&CArguments) -> T) -> T {
        let of = |bytes: &Vec<u8>| (bytes.as_ptr().cast::<c_void>(), bytes.len());
        let (count, all, has_sizes) = match &self.form {
            Form::Pointers(values, has_sizes) => {
                let all = values.iter().map(|value| value.as_ref().map_or((null(), 0), of));
                (values.len(), all.collect(), *has_sizes)
            }
            Form::Packed(bytes) => (usize::MAX, vec![of(bytes)], true),
            Form::InPlace => {
                return call(&CArguments { count: usize::MAX - 1, values: null(), sizes: null() });
            }
        };
        let (values, sizes): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        call(&CArguments {
            count,
            values: values.as_ptr(),
            sizes: if has_sizes { sizes.as_ptr() } else { null() },
        })
    }
}
