//! The header, the C library and Rust give the same verdict and the same bytes, and touch no others.

mod cases;
mod header;
mod object;

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;

use amdgpu_abi::{
    ArgValue, CServices, Dispatch, FillError, InPlace, Inputs, Packed, Packet, Plan, Pointers,
    Services,
};
use amdgpu_abi_capi::{self as capi, Status::AmdgpuLoaderOk};
use amdgpu_abi_loader::{KernelError, Module};
use cases::{Dice, Form, Kernel, LOCAL, Launch};

const KERNELS: u64 = 4000;
const LAUNCHES: usize = 10;
/// Bytes on each side of the kernarg buffer. The odd number also misaligns it.
const MARGIN: usize = 67;

/// The kernarg buffer with its margins, and the packet.
#[derive(Debug, Clone, PartialEq)]
struct Written(Vec<u8>, [u64; 8]);

/// Why a launch was refused, if it was, and what memory holds afterwards.
type Outcome<E> = (Option<E>, Written);

impl Written {
    fn before(launch: &Launch) -> Self {
        Self(Dice::new(launch.seed).bytes(launch.room + 2 * MARGIN), [launch.seed; 8])
    }

    fn parts(&mut self, room: usize) -> (&mut [u8], &mut [u64; 8]) {
        (&mut self.0[MARGIN..][..room], &mut self.1)
    }
}

fn words(packet: &Packet) -> [u64; 8] {
    std::array::from_fn(|at| {
        u64::from_ne_bytes(packet.as_bytes()[8 * at..][..8].try_into().unwrap())
    })
}

fn in_rust(
    plan: &Plan,
    launch: &Launch,
    run: impl FnOnce(&Plan, &Dispatch, &mut [u8]) -> Result<Packet, FillError>,
) -> Outcome<FillError> {
    let mut written = Written::before(launch);
    let (kernarg, packet) = written.parts(launch.room);
    let made =
        Dispatch::try_from(launch.inputs).map_err(Into::into).and_then(|d| run(plan, &d, kernarg));
    (made.map(|made| *packet = words(&made)).err(), written)
}

fn in_its_form(plan: &Plan, launch: &Launch) -> Outcome<FillError> {
    let (none, submission) = (&Services::new(), &launch.submission);
    in_rust(plan, launch, |plan, dispatch, kernarg| match &launch.form {
        Form::InPlace => plan.launch(dispatch, InPlace, none, submission, kernarg),
        Form::Packed(bytes) => plan.launch(dispatch, Packed(bytes), none, submission, kernarg),
        Form::Pointers(..) => {
            launch.with_c_arguments(|&capi::CArguments { count, values, sizes }| {
                // SAFETY: there are `count` of each, and a value has its stated size, or else the kernel's.
                let pointers = unsafe {
                    let sizes =
                        (!sizes.is_null()).then(|| std::slice::from_raw_parts(sizes, count));
                    Pointers::new(std::slice::from_raw_parts(values, count), sizes)
                };
                plan.launch(dispatch, pointers, none, submission, kernarg)
            })
        }
    })
}

fn last_error() -> String {
    // SAFETY: it is this thread's text, and is copied at once.
    unsafe { CStr::from_ptr(capi::amdgpu_loader_last_error()) }.to_str().unwrap().into()
}

fn plan_in_library(
    bytes: &[u8],
    kernel: &Kernel,
    services: &CServices,
) -> Result<Box<capi::Plan>, String> {
    let device = CString::new(object::device(kernel)).unwrap();
    let (mut module, mut found, mut plan) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each output is read only after its call has succeeded, and each handle is a box.
    unsafe {
        let opened = capi::amdgpu_module_open_bytes(
            bytes.as_ptr().cast(),
            bytes.len(),
            device.as_ptr(),
            None,
            Some(&mut module),
        );
        assert_eq!(opened, AmdgpuLoaderOk, "{}", last_error());
        let module = module.assume_init();
        assert_eq!(
            capi::amdgpu_module_find_kernel(Some(&module), c"k".as_ptr(), Some(&mut found)),
            AmdgpuLoaderOk
        );
        match capi::amdgpu_plan_create(
            found.assume_init().kernel.as_ref(),
            Some(services),
            Some(&mut plan),
        ) {
            AmdgpuLoaderOk => Ok(Box::from_raw(plan.assume_init())),
            _ => Err(last_error()),
        }
    }
}

fn in_library(plan: &capi::Plan, launch: &Launch) -> Outcome<String> {
    let Launch { inputs, submission, room, .. } = launch;
    let mut written = Written::before(launch);
    let (kernarg, packet) = written.parts(*room);
    // SAFETY: the buffer has that room, the arguments outlive the call, and a packet is 64 bytes.
    let status = launch.with_c_arguments(|arguments| unsafe {
        let (kernarg, packet) =
            (kernarg.as_mut_ptr().cast(), (&raw mut *packet).cast::<MaybeUninit<Packet>>());
        capi::amdgpu_plan_launch(
            Some(plan),
            Some(inputs),
            Some(arguments),
            None,
            Some(submission),
            kernarg,
            *room,
            packet.as_mut(),
        )
    });
    ((status != AmdgpuLoaderOk).then(last_error), written)
}

/// A launch that went well has the same bytes as slices, and as a block and a packet.
fn check_other_ways(plan: &Plan, kernel: &Kernel, launch: &Launch, expected: &Written) {
    let Form::Pointers(values, _) = &launch.form else { return };
    let slices =
        kernel.explicit.iter().zip(values.iter().flatten()).map(|(arg, bytes)| match arg.kind {
            LOCAL => ArgValue::Local(usize::from_ne_bytes(bytes[..].try_into().unwrap())),
            _ => ArgValue::Bytes(bytes),
        });
    let slices: Vec<_> = slices.collect();
    let of_slices = in_rust(plan, launch, |plan, dispatch, kernarg| {
        plan.launch(dispatch, &slices[..], &Services::new(), &launch.submission, kernarg)
    });
    assert_eq!(of_slices, (None, expected.clone()));

    if plan.local_args() == 0 && launch.submission.kernarg_address != 0 {
        let mut pieces = Written::before(launch);
        if kernel.hidden.iter().any(|arg| arg.kind != "hidden_none") {
            let start = plan.explicit_args().map(|arg| arg.offset + arg.size).max().unwrap_or(0);
            let block =
                MARGIN + start.next_multiple_of(8) as usize..MARGIN + kernel.segment_size as usize;
            pieces.0[block.clone()].copy_from_slice(&expected.0[block]);
        }
        pieces.1 = expected.1;
        assert_eq!(header::launch("launch_in_pieces", kernel, launch), (None, pieces));
    }
}

/// Returns the status of each launch of the kernel of this seed.
fn check_kernel(seed: u64) -> Vec<u32> {
    let dice = &Dice::new(seed);
    let kernel = &cases::kernel(dice);
    let bytes = object::code_object(kernel);
    let module = Module::from_bytes(&bytes, &object::device(kernel).parse().unwrap()).unwrap();
    let plan = module.kernel("k").unwrap().plan(&Services::from(&kernel.services));
    let of_library = plan_in_library(&bytes, kernel, &kernel.services);
    let refusal = plan.as_ref().err().map(KernelError::to_string);
    assert_eq!(of_library.as_ref().err(), refusal.as_ref(), "seed {seed}");
    let plan = match plan {
        Ok(plan) => plan,
        Err(error) => {
            let launch = &cases::launch(dice, kernel, 512);
            let expected = (Some(error.cause.status()), Written::before(launch));
            assert_eq!(header::launch("launch", kernel, launch), expected, "seed {seed}: {error}");
            return vec![error.cause.status()];
        }
    };

    let check_launch = |_| {
        let launch = &cases::launch(dice, kernel, plan.kernarg_size());
        let (error, written) = in_its_form(&plan, launch);
        let text = error.map(|error| format!("kernel k: {error}"));
        let status = error.map(|error| error.status());
        assert_eq!(
            in_library(of_library.as_ref().unwrap(), launch),
            (text, written.clone()),
            "seed {seed}"
        );
        let of_header = header::launch("launch", kernel, launch);
        assert_eq!(
            of_header,
            (status, written.clone()),
            "seed {seed}: {error:?} of {launch:?} of {kernel:?}"
        );

        let admitted = Dispatch::try_from(launch.inputs).and_then(|d| plan.kernel().admit(&d));
        assert_eq!(
            header::objection(kernel, &launch.inputs),
            admitted.err().map(|e| e.to_string())
        );

        let mut untouched = Written::before(launch);
        if error.is_none() {
            let segment = MARGIN..MARGIN + plan.kernarg_size();
            untouched.0[segment.clone()].copy_from_slice(&written.0[segment]);
            untouched.1 = written.1;
            check_other_ways(&plan, kernel, launch, &written);
        }
        assert_eq!(written, untouched, "seed {seed}");
        status.unwrap_or(0)
    };
    (0..LAUNCHES).map(check_launch).collect()
}

/// Returns the status of a dispatch that is made from the sizes of this seed.
fn check_constructors(seed: u64) -> u32 {
    let dice = Dice::new(seed);
    let size = |limit| {
        dice.mostly(8, 1 + u64::from(dice.below(limit)), &[0, 65536, (1 << 32) - 1, 1 << 32])
    };
    let (sizes, group) = ([1 << 30, 99, 99].map(size), [12; 3].map(size));
    let of_library = |call: &dyn Fn(&mut MaybeUninit<Inputs>) -> u32| {
        let mut made = MaybeUninit::uninit();
        match call(&mut made) {
            // SAFETY: a constructor that returns 0 has set it.
            0 => Ok(unsafe { made.assume_init() }),
            status => Err(status),
        }
    };
    let (blocks, narrow) = (sizes.map(|n| n as u32), group.map(|n| n as u32));
    let expected = Dispatch::from_blocks(blocks, narrow).map(Inputs::from).map_err(|e| e.status());
    assert_eq!(header::construct("from_blocks", &blocks, &narrow), expected);
    assert_eq!(
        of_library(&|out| capi::amdgpu_dispatch_from_blocks(
            Some(out),
            Some(&blocks),
            Some(&narrow)
        )),
        expected
    );

    let expected = Dispatch::from_wide_grid(sizes, group).map(Inputs::from).map_err(|e| e.status());
    assert_eq!(header::construct("from_wide_grid", &sizes, &group), expected);
    assert_eq!(
        of_library(&|out| capi::amdgpu_dispatch_from_wide_grid(
            Some(out),
            Some(&sizes),
            Some(&group)
        )),
        expected
    );
    expected.err().unwrap_or(0)
}

#[test]
fn all_three_agree_and_every_status_is_reached() {
    let statuses: Vec<_> = (0..KERNELS).flat_map(check_kernel).collect();
    assert!(statuses.iter().filter(|&&status| status == 0).count() > 10_000);
    let reached: BTreeSet<_> =
        statuses.into_iter().chain((0..KERNELS).map(check_constructors)).collect();

    // No kernel in a file gives these. abi-core's tests of the header reach those that it returns.
    let others = "UNKNOWN_VERSION NOTHING_LISTED AMBIGUOUS_PACKET BIT_FIELD_ABSENT BIT_FIELD_OVERFLOW NULL_OR_UNKNOWN_PARAMETER";
    let all = amdgpu_abi::C_HEADER.lines().filter_map(|line| {
        let (name, number) = line.strip_prefix("  AMDGPU_ERROR_")?.split_once(" = ")?;
        Some((name, number.trim_end_matches(',').parse::<u32>().unwrap()))
    });
    // The cases know the statuses up to this one. A revision of the spec numbers its own after it.
    let known: Vec<_> = all.take_while(|(name, _)| *name != "AMBIGUOUS_PACKET").collect();
    assert!(known.len() > 70);
    let missed = known.iter().filter(|(name, number)| {
        !reached.contains(number) && !others.split(' ').any(|other| other == *name)
    });
    assert_eq!(missed.collect::<Vec<_>>(), Vec::<&(&str, u32)>::new());
}
