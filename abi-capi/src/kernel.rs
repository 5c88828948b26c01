//! What a kernel declares.

use std::mem::MaybeUninit;

use amdgpu_abi::{ArgKind, KernelProperties, KindSet};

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
    /// Its kernarg segment's size. Size buffers by `amdgpu_plan_kernarg_size`, which can be larger.
    pub kernarg_segment_size: u32,
    /// Its code object version, such as 5.
    pub version: u32,
    /// The `AMDGPU_HIDDEN_` bits of the services that it cannot run without.
    pub needs: u64,
    #[allow(missing_docs, reason = "the header has its members in its place, with their docs")]
    pub properties: KernelProperties,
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
        Ok(KernelDetails {
            name: Text::new(kernel.name()),
            symbol: Text::borrowed(Some(kernel.symbol())),
            argument_count: kernel.args().len(),
            needs: kernel.needs().bits(),
            kernarg_segment_size: kernel.kernarg_segment_size(),
            version: kernel.info().version.number(),
            properties: *kernel.properties(),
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
