//! Rust and the C header give the same status and the same bytes, and touch no others.

mod common;

use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::LazyLock;

use amdgpu_abi::{
    CServices, CodeObjectVersion, Dispatch, FillError, KernelInfo, KernelProperties, KindSet,
    LaunchError, Plan, PlanError, Services,
};
use common::{Row, args, kind};
use proptest::array::uniform3;
use proptest::prelude::*;
use proptest::sample::select;

const CANARY: u8 = 0xC5;
const MARGIN: usize = 67;

/// `launch` in c/launch.c.
#[derive(Debug, Clone, Default)]
#[repr(C)]
struct Launch {
    sizes: [u64; 3],
    group: [u64; 3],
    global_offset: [u64; 3],
    listed: u64,
    services: CServices,
    form: u32,
    dims: u32,
    dynamic_lds: u32,
    stack_size: u32,
    version: u32,
    block_size: u32,
    max_flat: u32,
    required: [u32; 3],
    max_groups: [u32; 3],
    uniform: u32,
    group_fixed: u32,
    private_fixed: u32,
    dynamic_stack: u32,
}

/// The status as text, the buffer with its canaries, and the packet.
type Outcome = (Option<String>, Vec<u8>, [u8; 64]);

static LIBRARY: LazyLock<libloading::Library> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("launch.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/c/launch.c");
    let options = ["-std=c99", "-O2", "-shared", "-fPIC", source, "-o"];
    assert!(
        Command::new("cc").args(options).arg(&library).status().expect("tests need cc").success()
    );
    // SAFETY: it was just built from our own source, and has no initialisers.
    unsafe { libloading::Library::new(&library) }.unwrap()
});

fn in_c(function: &str, launch: &Launch, room: usize) -> Outcome {
    type Function = unsafe extern "C" fn(&Launch, *mut u8, usize, &mut [u8; 64]) -> *const c_char;
    let (mut buffer, mut packet) = (vec![CANARY; room + 2 * MARGIN], [0; 64]);
    // SAFETY: each function has that type, writes within the buffer, and returns null or a literal.
    let status = unsafe {
        let text = LIBRARY.get::<Function>(function).unwrap()(
            launch,
            buffer[MARGIN..].as_mut_ptr(),
            room,
            &mut packet,
        );
        (!text.is_null()).then(|| CStr::from_ptr(text).to_str().unwrap().to_owned())
    };
    (status, buffer, packet)
}

impl Launch {
    fn dispatch(&self) -> Result<Dispatch, LaunchError> {
        let (sizes, group) = (self.sizes.map(|n| n as u32), self.group.map(|n| n as u32));
        let dispatch = match self.form {
            0 => Dispatch::from_grid(sizes, group),
            1 => Dispatch::from_blocks(sizes, group),
            _ => Dispatch::from_wide_grid(self.sizes, self.group),
        };
        let dispatch = dispatch?.with_global_offset(self.global_offset)?.with_dims(self.dims)?;
        Ok(dispatch.with_dynamic_lds(self.dynamic_lds).with_stack_size(self.stack_size))
    }

    fn rows(&self) -> &'static [Row] {
        if self.version < 5 { &common::V4 } else { &common::V5 }
    }

    /// Errors are put in the words of the C status that stands for them.
    fn in_rust(&self, room: usize) -> Outcome {
        let (mut buffer, mut packet) = (vec![CANARY; room + 2 * MARGIN], [0; 64]);
        let mut run = || {
            let dispatch = self.dispatch().map_err(|error| error.to_string())?;
            let version = CodeObjectVersion::from_number(self.version).unwrap();
            let mut kernel = KernelInfo::new(version, self.block_size);
            kernel.properties = KernelProperties {
                max_flat_workgroup_size: self.max_flat,
                reqd_workgroup_size: self.required,
                max_num_workgroups: self.max_groups,
                uniform_work_group_size: self.uniform != 0,
                group_segment_fixed_size: self.group_fixed,
                private_segment_fixed_size: self.private_fixed,
                uses_dynamic_stack: self.dynamic_stack != 0,
                ..Default::default()
            };
            let mut rows = self.rows().to_vec();
            rows.retain(|row| self.listed & bit(row) != 0);
            let plan = Plan::new(&kernel, args(&[], 0, &rows), &Services::from(&self.services));
            let plan = plan.map_err(|error| match error {
                PlanError::MissingServices(kinds) => {
                    format!(
                        "the kernel needs {}, which was not supplied",
                        kinds.iter().next().unwrap()
                    )
                }
                PlanError::SharedSlot { .. } => {
                    "printf_or_hostcall_buffer holds one service, but more were given".into()
                }
                other => other.to_string(),
            })?;
            let words = |error| match error {
                FillError::BufferTooShort { .. } => "the buffer is too short for the block".into(),
                other => other.to_string(),
            };
            plan.fill(&dispatch, &mut buffer[MARGIN..][..room]).map_err(words)?;
            packet = *plan.packet(&dispatch).map_err(words)?.as_bytes();
            Ok::<(), String>(())
        };
        (run().err(), buffer, packet)
    }
}

fn bit(row: &Row) -> u64 {
    KindSet::EMPTY.with(kind(row.0)).bits()
}

fn mostly<T: std::fmt::Debug + Clone + 'static>(
    usual: impl Strategy<Value = T> + 'static,
    odd: &'static [T],
) -> BoxedStrategy<T> {
    prop_oneof![15 => usual, 1 => select(odd)].boxed()
}

prop_compose! {
    fn services()(values in any::<[u64; 9]>(), absent in prop_oneof![Just(0), any::<u16>()], explicit_nulls: u64) -> CServices {
        let value = |index: usize| if absent >> index & 1 == 0 { values[index] } else { 0 };
        CServices {
            printf_buffer: value(0),
            hostcall_buffer: value(1),
            multigrid_sync_arg: value(2),
            heap_v1: value(3),
            default_queue: value(4),
            completion_action: value(5),
            private_base: value(6) as u32,
            shared_base: value(7) as u32,
            queue_ptr: value(8),
            explicit_nulls,
            ..Default::default()
        }
    }
}

prop_compose! {
    fn launches()(
        sizes in uniform3(mostly(prop_oneof![1..70u64, 1..1u64 << 20], &[0, 1 << 24, (1 << 32) - 1, 1 << 32])),
        group in uniform3(mostly(1..12u64, &[0, 1024, 65535, 65536])),
        global_offset in any::<[u64; 3]>(),
        (form, used, dims) in (0..3u32, 1..=3usize, mostly(Just(None), &[Some(0), Some(1), Some(2), Some(4)])),
        (version, listed, services) in (3..=6u32, any::<u64>(), services()),
        block_size in prop_oneof![Just(None), (0..300u32).prop_map(Some)],
        [dynamic_lds, stack_size, group_fixed] in uniform3(mostly(0..70_000u32, &[u32::MAX])),
        (max_flat, required, max_groups) in (
            select(&[0, 256, 1024][..]),
            uniform3(mostly(Just(0), &[1, 4])),
            uniform3(mostly(Just(0), &[1, 30, u32::MAX])),
        ),
        (uniform, dynamic_stack) in (select(&[0, 0, 0, 2][..]), 0..3u32),
    ) -> Launch {
        let mut launch = Launch {
            sizes, group, global_offset, services, form, version, dynamic_lds, stack_size, group_fixed,
            max_flat, required, max_groups, uniform, dynamic_stack,
            dims: dims.unwrap_or(used as u32),
            block_size: block_size.unwrap_or(if version < 5 { 56 } else { 256 }),
            private_fixed: stack_size % 1000,
            listed: 0,
        };
        for axis in used..3 {
            (launch.sizes[axis], launch.group[axis], launch.global_offset[axis]) = (1, 1, 0);
        }
        // A compiler always lists the first few. Hand-written metadata need only start the block.
        let always = if listed >> 63 == 0 { 1 } else if version < 5 { 3 } else { 13 };
        let chosen = launch.rows().iter().enumerate().filter(|(index, _)| *index < always || listed >> index & 1 != 0);
        launch.listed = chosen.map(|(_, row)| bit(row)).sum();
        launch
    }
}

proptest! {
    #![proptest_config(common::seeded(10_000))]

    #[test]
    fn with_a_plan(launch in launches(), spare in mostly(0..9isize, &[-1])) {
        let room = (launch.block_size as usize).saturating_add_signed(spare);
        let rust = launch.in_rust(room);
        prop_assert_eq!(&in_c("with_plan", &launch, room), &rust);
        let outside = rust.1[..MARGIN].iter().chain(&rust.1[MARGIN + room.min(launch.block_size as usize)..]);
        prop_assert!(outside.into_iter().all(|&byte| byte == CANARY));
    }

    /// One call is as a plan for a kernel that lists all that is given, and has no limits.
    #[test]
    fn without_a_plan(launch in launches()) {
        let Launch { sizes, group, global_offset, form, dims, dynamic_lds, version, block_size, .. } = launch;
        let services = CServices { explicit_nulls: 0, ..launch.services };
        let given = |row: &&Row| !kind(row.0).is_service() || Services::from(&services).get(kind(row.0)).is_some();
        let listed = launch.rows().iter().filter(given).map(bit).sum();
        let plain = Launch {
            sizes, group, global_offset, form, dims, dynamic_lds, version, block_size, services, listed,
            ..Launch::default()
        };
        let (c, rust) = (in_c("without_plan", &launch, block_size as usize), plain.in_rust(block_size as usize));
        prop_assert_eq!((c.0, c.1), (rust.0, rust.1));
    }
}

#[test]
fn c_refuses_what_was_not_made_by_a_constructor() {
    let launch = Launch { sizes: [8; 3], group: [2; 3], dims: 3, ..Launch::default() };
    for (case, expected) in
        ["group must be at least 1", "grid must be at least 1", "unknown code object version"]
            .iter()
            .enumerate()
    {
        let (status, buffer, _) = in_c("by_hand", &launch, case);
        assert!(status.unwrap().contains(expected));
        assert!(buffer.iter().all(|&byte| byte == CANARY));
    }
}
