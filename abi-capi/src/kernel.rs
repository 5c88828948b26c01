//! What a kernel declares.

use std::mem::MaybeUninit;

use amdgpu_abi::{ArgKind, KindSet};

use crate::boundary::{Status, Text, give, in_range, need};

/// A kernel, which belongs to its object.
///
/// cbindgen:no-export
#[repr(transparent)]
pub struct Kernel(pub(crate) amdgpu_abi_loader::Kernel<'static>);

impl Kernel {
    pub(crate) fn handle(kernel: &amdgpu_abi_loader::Kernel<'static>) -> *const Self {
        std::ptr::from_ref(kernel).cast()
    }
}

/// What a kernel declares. A limit that its metadata does not state is 0.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct KernelDetails {
    /// Its mangled name.
    pub name: Text,
    /// The symbol of its descriptor.
    pub symbol: Text,
    /// How many arguments it lists, explicit and hidden.
    pub argument_count: usize,
    /// The `AMDGPU_HIDDEN_` bits of the services that it cannot run without.
    pub needs: u64,
    /// Its kernarg segment's size. Size buffers by `amdgpu_plan_kernarg_size`, which can be larger.
    pub kernarg_segment_size: u32,
    /// Its kernarg segment's alignment.
    pub kernarg_segment_align: u32,
    /// Bytes of LDS that every launch needs.
    pub group_segment_fixed_size: u32,
    /// Bytes of private memory per work-item, without a dynamic stack.
    pub private_segment_fixed_size: u32,
    /// Work-items in a wavefront.
    pub wavefront_size: u32,
    /// The most work-items in one work-group.
    pub max_flat_workgroup_size: u32,
    /// The only work-group size allowed.
    pub reqd_workgroup_size: [u32; 3],
    /// The most work-groups.
    pub max_num_workgroups: [u32; 3],
    /// Whether no work-group may be partial.
    pub uniform_work_group_size: bool,
    /// Whether it needs a stack beyond its fixed private size.
    pub uses_dynamic_stack: bool,
}

/// One argument of a kernel.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Argument {
    /// Its kind, such as "global_buffer" or "hidden_heap_v1".
    pub value_kind: Text,
    /// Its name, which may be empty.
    pub name: Text,
    /// Its `AMDGPU_HIDDEN_` bit, or 0 if it is explicit, padding or of an unknown kind.
    pub hidden: u64,
    /// Bytes from the start of the kernarg segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Whether the caller passes it.
    pub is_explicit: bool,
}

/// What the kernel declares.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_kernel_describe(
    kernel: Option<&Kernel>,
    details: Option<&mut MaybeUninit<KernelDetails>>,
) -> Status {
    give(details, || {
        let Kernel(kernel) = need(kernel, "kernel")?;
        let properties = kernel.properties();
        Ok(KernelDetails {
            name: Text::new(kernel.name()),
            symbol: Text::borrowed(Some(kernel.symbol())),
            argument_count: kernel.args().len(),
            needs: kernel.needs().bits(),
            kernarg_segment_size: kernel.kernarg_segment_size(),
            kernarg_segment_align: kernel.kernarg_segment_align(),
            group_segment_fixed_size: properties.group_segment_fixed_size,
            private_segment_fixed_size: properties.private_segment_fixed_size,
            wavefront_size: kernel.wavefront_size(),
            max_flat_workgroup_size: properties.max_flat_workgroup_size,
            reqd_workgroup_size: properties.reqd_workgroup_size,
            max_num_workgroups: properties.max_num_workgroups,
            uniform_work_group_size: properties.uniform_work_group_size,
            uses_dynamic_stack: properties.uses_dynamic_stack,
        })
    })
}

/// The kernel's argument at `index`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_kernel_argument(
    kernel: Option<&Kernel>,
    index: usize,
    argument: Option<&mut MaybeUninit<Argument>>,
) -> Status {
    give(argument, || {
        let Kernel(kernel) = need(kernel, "kernel")?;
        let arg = in_range(kernel.arg(index), index, kernel.args().len())?;
        let (hidden, name) = match arg.kind() {
            ArgKind::Hidden(kind) => (KindSet::EMPTY.with(kind), None),
            _ => (KindSet::EMPTY, arg.name()),
        };
        Ok(Argument {
            value_kind: Text::borrowed(Some(arg.value_kind())),
            name: Text::borrowed(name),
            hidden: hidden.bits(),
            offset: arg.offset(),
            size: arg.size(),
            is_explicit: arg.kind().is_explicit(),
        })
    })
}
