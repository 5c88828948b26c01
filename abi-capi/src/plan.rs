//! Plans: making one, and what it tells.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use amdgpu_abi::{CServices, KernelProperties, KindSet, PlanError, Services};

use crate::Kernel;
use crate::boundary::{Status, fail, give, items, need, string};

/// How to launch one kernel. It borrows nothing.
pub struct Plan {
    pub(crate) plan: amdgpu_abi::Plan,
    pub(crate) kernel: Box<[u8]>,
}

/// The value of a hidden argument whose kind is newer than this library, or a symbol's address.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct NamedValue {
    /// Its `.value_kind` or its name, which ends in a zero byte.
    pub name: *const c_char,
    /// Its value.
    pub value: u64,
}

/// What a plan can be told besides its services. Start from all zeroes.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct PlanOptions {
    /// The `AMDGPU_HIDDEN_` bits of services that each launch will bring. The plan then refuses a
    /// launch without one, and not the kernel.
    pub deferred: u64,
    /// Values for hidden kinds that are newer than this library.
    pub values: *const NamedValue,
    /// How many of those there are.
    pub value_count: usize,
}

/// What a plan knows of its kernel. Where descriptor and metadata disagree, it is safe for both. Its
/// `kernarg_size` is the bytes that a kernarg buffer must have.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct PlanInfo {
    /// The alignment that the segment's address on the device must have.
    pub kernarg_align: usize,
    /// How many explicit arguments a launch gives.
    pub explicit_count: usize,
    /// Where the block starts in the segment if it is whole and laid out as the spec says, or -1.
    pub block_offset: i64,
    /// The `AMDGPU_HIDDEN_` bits of the services that the kernel cannot run without.
    pub needs: u64,
    #[allow(missing_docs, reason = "the header has its members in its place, with their docs")]
    pub properties: KernelProperties,
}

/// Plans the kernel's launches, and refuses it if a service that it needs is missing. Release the
/// plan with `amdgpu_plan_destroy`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_create(
    kernel: Option<&Kernel>,
    services: Option<&CServices>,
    plan: Option<&mut MaybeUninit<*mut Plan>>,
) -> Status {
    let options = PlanOptions { deferred: 0, values: std::ptr::null(), value_count: 0 };
    // SAFETY: the options point to nothing.
    unsafe { amdgpu_plan_create_with(kernel, services, Some(&options), plan) }
}

/// As `amdgpu_plan_create`, with options.
///
/// # Safety
///
/// The options' pointers are as their docs say.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_plan_create_with(
    kernel: Option<&Kernel>,
    services: Option<&CServices>,
    options: Option<&PlanOptions>,
    plan: Option<&mut MaybeUninit<*mut Plan>>,
) -> Status {
    give(plan, || {
        let (Kernel(kernel), options) = (need(kernel, "kernel")?, need(options, "options")?);
        let deferred = KindSet::from_bits(options.deferred).iter();
        let services = deferred.fold(need(services, "services")?.into(), Services::deferring);
        // SAFETY: the caller promises the count of values and the zero byte of each name.
        let names = unsafe {
            let given = &*need(items(options.values.cast_mut(), options.value_count), "values")?;
            given
                .iter()
                .map(|v| Ok((string(v.name, "a name")?, v.value)))
                .collect::<Result<Vec<_>, _>>()?
        };
        let values: Vec<_> = names.iter().map(|(name, value)| (&**name, *value)).collect();
        let plan =
            kernel.plan_with_values(&services, &values).map_err(|error| match error.cause {
                PlanError::MissingServices(_) => fail(Status::AmdgpuLoaderMissingService, error),
                PlanError::ValueTooLarge { .. } => fail(Status::AmdgpuLoaderInvalidArgument, error),
                _ => fail(Status::AmdgpuLoaderBadKernel, error),
            })?;
        Ok(Box::into_raw(Box::new(Plan { plan, kernel: kernel.name_bytes().into() })))
    })
}

/// Releases a plan. Null is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_destroy(plan: Option<Box<Plan>>) {
    drop(plan);
}

/// The bytes that a kernarg buffer must have.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_kernarg_size(
    plan: Option<&Plan>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(size, || Ok(need(plan, "plan")?.plan.kernarg_size()))
}

/// What the plan knows of its kernel.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_describe(
    plan: Option<&Plan>,
    info: Option<&mut MaybeUninit<PlanInfo>>,
) -> Status {
    give(info, || {
        let Plan { plan, .. } = need(plan, "plan")?;
        Ok(PlanInfo {
            kernarg_align: plan.kernarg_align(),
            explicit_count: plan.explicit_args().len(),
            block_offset: plan.block_offset().map_or(-1, i64::from),
            needs: plan.needs().bits(),
            properties: KernelProperties {
                kernarg_size: plan.kernarg_size() as u32,
                ..plan.kernel().properties
            },
        })
    })
}

/// Where in the segment the kernel gets the kind with this `AMDGPU_HIDDEN_` bit. The status is
/// `AMDGPU_LOADER_NOT_FOUND` if it does not get it.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_plan_offset_of(
    plan: Option<&Plan>,
    hidden: u64,
    offset: Option<&mut MaybeUninit<u32>>,
) -> Status {
    give(offset, || {
        let plan = &need(plan, "plan")?.plan;
        let kind = KindSet::from_bits(hidden).iter().next().filter(|_| hidden.is_power_of_two());
        let kind = kind.ok_or_else(|| {
            fail(Status::AmdgpuLoaderInvalidArgument, "`hidden` is not one kind's bit")
        })?;
        let absent =
            || fail(Status::AmdgpuLoaderNotFound, format_args!("the kernel does not get {kind}"));
        plan.offset_of(kind).ok_or_else(absent)
    })
}
