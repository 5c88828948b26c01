//! Rust and the C header give the same status and the same bytes, and touch no others.

mod common;

use std::ffi::{CStr, c_char};
use std::process::Command;
use std::sync::LazyLock;

use amdgpu_abi::{
    CServices, CodeObjectVersion, Dispatch, FillError, KernelInfo, KernelProperties, KindSet,
    LaunchError, Local, Plan, PlanError, Processor, Services, Submission,
};
use common::{Row, args, kind};
use proptest::array::{uniform2, uniform3};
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
    processor: u32,
    wavefront_size: u32,
    cluster: [u32; 3],
    /// The sizes of LDS for two `local` pointers.
    locals: [u32; 2],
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
    let (mut buffer, mut packet) = (vec![CANARY; room + 2 * MARGIN], [CANARY; 64]);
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

    fn kernel(&self, explicit_size: u32) -> KernelInfo {
        let version = CodeObjectVersion::from_number(self.version).unwrap();
        let mut kernel = KernelInfo::new(version, explicit_size + self.block_size);
        kernel.properties = KernelProperties {
            max_flat_workgroup_size: self.max_flat,
            reqd_workgroup_size: self.required,
            max_num_workgroups: self.max_groups,
            uniform_work_group_size: self.uniform != 0,
            group_segment_fixed_size: self.group_fixed,
            private_segment_fixed_size: self.private_fixed,
            uses_dynamic_stack: self.dynamic_stack != 0,
            wavefront_size: self.wavefront_size,
            cluster_dims: self.cluster.map(|size| size as u16),
            ..Default::default()
        };
        Processor::from_elf(self.processor as u8)
            .inspect(|found| kernel.properties.set_limits(found));
        kernel
    }

    /// Errors are put in the words of the C status that stands for them.
    fn in_rust(&self, room: usize, is_whole: bool) -> Outcome {
        let (mut buffer, mut packet) = (vec![CANARY; room + 2 * MARGIN], [CANARY; 64]);
        let mut run = || {
            let dispatch = self.dispatch().map_err(|error| words(error.into()))?;
            let mut rows = self.rows().to_vec();
            rows.retain(|row| self.listed & bit(row) != 0);
            let (explicit, base) = if is_whole { (EXPLICIT, 24) } else { (&[][..], 0) };
            let plan = Plan::new(
                &self.kernel(base),
                args(explicit, base, &rows),
                &Services::from(&self.services),
            );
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
            let kernarg = &mut buffer[MARGIN..][..room];
            if is_whole {
                let [first, second] = self.locals.map(|size| Local(size as usize));
                let (arguments, submission) =
                    ((7u16, first, 9u64, second), Submission::new(0x40, 0x80));
                let made =
                    plan.launch(&dispatch, arguments, &Services::new(), &submission, kernarg);
                packet = *made.map_err(words)?.as_bytes();
            } else {
                plan.fill(&dispatch, kernarg).map_err(words)?;
            }
            Ok::<(), String>(())
        };
        (run().err(), buffer, packet)
    }
}

const EXPLICIT: &[Row] = &[
    ("by_value", 0, 2),
    ("dynamic_shared_pointer", 4, 4),
    ("global_buffer", 8, 8),
    ("dynamic_shared_pointer", 16, 4),
];

fn words(error: FillError) -> String {
    match error {
        FillError::BufferTooShort { .. } => "the buffer is too short for the block".into(),
        FillError::EmptyLocal { .. } | FillError::LocalsTooLarge => {
            "the arguments differ from the kernel's in number or size".into()
        }
        // C gives the numbers of a kernel's rules apart, and launch.c appends them.
        FillError::Launch(
            LaunchError::GlobalIdWraps { .. } | LaunchError::GroupOverHardwareLimit { .. },
        ) => error.to_string().rsplit_once(" (").unwrap().0.into(),
        other => other.to_string(),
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
        global_offset in uniform3(mostly(any::<u64>(), &[u64::MAX - 9])),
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
        (processor, wavefront_size, cluster, locals) in (
            select(&[0, 0x3f, 0x4f, 0x41, 0x49, 0x49][..]),
            select(&[32, 64][..]),
            mostly(select(&[[0; 3], [0; 3], [1; 3]][..]), &[[2, 1, 1], [1, 0, 1], [4, 4, 2]]),
            uniform2(mostly(1..900u32, &[0, u32::MAX])),
        ),
    ) -> Launch {
        let mut launch = Launch {
            sizes, group, global_offset, services, form, version, dynamic_lds, stack_size, group_fixed,
            max_flat, required, max_groups, uniform, dynamic_stack, processor, wavefront_size, cluster, locals,
            dims: dims.unwrap_or(used as u32),
            block_size: block_size.unwrap_or(if version < 5 { 56 } else { 256 }),
            private_fixed: stack_size % 1000 * 150,
            listed: 0,
        };
        for axis in used..3 {
            (launch.sizes[axis], launch.group[axis], launch.global_offset[axis]) = (1, 1, 0);
        }
        // A compiler always lists the first few. Hand-written metadata need only start the block.
        let always = if listed >> 63 == 0 { 1 } else if version < 5 { 3 } else { 13 };
        let chosen = launch.rows().iter().enumerate().filter(|(index, _)| *index < always || listed >> index & 1 != 0);
        launch.listed = chosen.map(|(_, row)| bit(row)).filter(|_| launch.block_size > 0).sum();
        launch
    }
}

proptest! {
    #![proptest_config(common::seeded(10_000))]

    #[test]
    fn with_a_plan(launch in launches(), spare in mostly(0..9isize, &[-1])) {
        let room = (launch.block_size as usize).saturating_add_signed(spare);
        let rust = launch.in_rust(room, false);
        prop_assert_eq!(&in_c("with_plan", &launch, room), &rust);
        let outside = rust.1[..MARGIN].iter().chain(&rust.1[MARGIN + room.min(launch.block_size as usize)..]);
        prop_assert!(outside.into_iter().all(|&byte| byte == CANARY));
    }

    #[test]
    fn a_whole_launch(launch in launches()) {
        let room = 24 + launch.block_size as usize;
        prop_assert_eq!(in_c("whole", &launch, room), launch.in_rust(room, true));
    }

    /// Patching a launch of one group gives what a launch of that many would have been.
    #[test]
    fn an_indirect_launch(launch in launches()) {
        let Launch { sizes, group, version, cluster, services, .. } = launch;
        let (services, block_size) = (CServices { explicit_nulls: !0, ..services }, launch.block_size);
        let listed = launch.rows().iter().filter(|row| block_size > 0 && !kind(row.0).is_service()).map(bit).sum();
        let plain = Launch { sizes, group, version, cluster, services, block_size, listed, processor: if cluster.iter().any(|&n| n > 1) { 0x49 } else { 0x3f }, form: 1, dims: 3, locals: [1; 2], ..Launch::default() };
        let room = 24 + block_size as usize;
        let (c, rust) = (in_c("patched", &plain, room), plain.in_rust(room, true));
        if sizes.map(|size| size as u32).contains(&0) && c.0.is_none() {
            let at = if plain.processor == 0x3f { [12, 16, 20] } else { [12, 16, 18] };
            prop_assert!((0..3).all(|axis| sizes[axis] as u32 != 0 || c.2[at[axis]..][..2] == [0; 2]));
        } else if rust.0.is_none() {
            prop_assert_eq!(c, rust);
        } else {
            prop_assert!(c.0.is_some());
        }
    }

    /// One call is as a plan for a kernel that lists all that is given, and has no limits.
    #[test]
    fn without_a_plan(launch in launches()) {
        let launch = Launch { dynamic_lds: launch.dynamic_lds % 65536, ..launch };
        let Launch { sizes, group, global_offset, form, dims, dynamic_lds, version, block_size, .. } = launch;
        let services = CServices { explicit_nulls: 0, ..launch.services };
        let given = |row: &&Row| !kind(row.0).is_service() || Services::from(&services).get(kind(row.0)).is_some();
        let listed = launch.rows().iter().filter(given).map(bit).sum();
        let plain = Launch {
            sizes, group, global_offset, form, dims, dynamic_lds, version, block_size, services, listed,
            processor: 0x3f, ..Launch::default()
        };
        let (c, rust) = (in_c("without_plan", &launch, block_size as usize), plain.in_rust(block_size as usize, false));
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

#[test]
fn null_addresses_and_a_forgotten_block_size_are_refused_in_c() {
    // SAFETY: these are their types in launch.c, and they take no pointers.
    let (submit, has_no_stray_figures) = unsafe {
        (
            LIBRARY.get::<extern "C" fn(u64, u64, u32, u64) -> u32>("submit").unwrap(),
            LIBRARY.get::<extern "C" fn() -> i32>("has_no_stray_figures").unwrap(),
        )
    };
    assert_eq!([submit(64, 16, 256, 1), submit(64, 0, 0, 0)], [0, 0]);
    assert_eq!(submit(0, 16, 256, 1), LaunchError::NullKernelObject.status());
    assert_ne!(submit(64, 0, 256, 1), 0);
    assert_eq!(submit(64, 16, 0, 1), 2, "AMDGPU_ERROR_BLOCK_TOO_SHORT");
    assert_eq!(has_no_stray_figures(), 1);
}

#[test]
fn c_lists_a_hidden_argument_only_in_its_own_place() {
    type Function = unsafe extern "C" fn(u32, *const c_char, usize, usize) -> u64;
    let list = |version, kind: &str, offset, size| {
        let kind = std::ffi::CString::new(kind).unwrap();
        // SAFETY: that is its type in launch.c, and the name outlives the call.
        let listed = unsafe {
            LIBRARY.get::<Function>("list_hidden").unwrap()(version, kind.as_ptr(), offset, size)
        };
        (listed != u64::MAX).then_some(listed)
    };
    for (version, rows) in [(4, &common::V4[..]), (5, &common::V5)] {
        for row @ &(kind, offset, size) in rows {
            let (offset, size) = (offset as usize, size as usize);
            assert_eq!(list(version, kind, offset, size), Some(bit(row)));
            assert_eq!(list(version, kind, offset + size, size), None);
            assert_eq!(list(version, kind, offset, size / 2), None);
        }
    }
    assert_eq!(list(4, "hidden_none", 24, 8), Some(0));
    assert_eq!([list(5, "hidden_newer", 80, 8), list(4, "hidden_heap_v1", 96, 8)], [None; 2]);
}

#[test]
fn the_descriptors_fields_are_the_same_in_c() {
    use amdgpu_abi::kernel_descriptor::{BIT_FIELDS, KernelDescriptor};
    type Function =
        unsafe extern "C" fn(&mut KernelDescriptor, u32, u32, u32, &mut [i32; 4]) -> u32;
    // SAFETY: that is its type in launch.c.
    let in_c = unsafe { LIBRARY.get::<Function>("set_field") }.unwrap();
    let names = [
        "next_free_vgpr",
        "lds_size",
        "user_sgpr_count",
        "user_sgpr_kernarg_preload_offset",
        "tg_split",
    ];
    for (processor, seed) in Processor::ALL.iter().zip(1u8..) {
        for ((name, index), value) in
            names.iter().zip(0..).flat_map(|field| [0, 1, 33, 300, 70_000].map(|v| (field, v)))
        {
            let mut bytes = std::array::from_fn(|at| {
                seed.wrapping_mul(37).wrapping_add(at as u8).wrapping_mul(101)
            });
            let (mut theirs, mut found) = (KernelDescriptor::from_bytes(&bytes), [0; 4]);
            // SAFETY: it writes only through the two references.
            let status =
                unsafe { in_c(&mut theirs, processor.elf.into(), index, value, &mut found) };
            let field = BIT_FIELDS.iter().find(|field| field.name == *name).unwrap();
            assert_eq!(status == 0, field.set(&mut bytes, Some(processor), value).is_ok());
            let first = |name| {
                theirs
                    .initial_sgprs(processor)
                    .find(|s| s.name == name)
                    .map_or(-1, |s| s.registers.start as i32)
            };
            let got = field.get(&bytes, Some(processor)).unwrap_or(0) as i32;
            let expected =
                [got, first("kernarg_preload"), first("workgroup_id_y"), first("workgroup_info")];
            assert_eq!(
                (theirs.to_bytes(), found),
                (bytes, expected),
                "{name} on {}",
                processor.name
            );
        }
    }
}
