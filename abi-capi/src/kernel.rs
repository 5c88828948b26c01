//! What a kernel declares.

use std::mem::MaybeUninit;

use amdgpu_abi::kernel_descriptor::KernelDescriptor;
use amdgpu_abi::{ArgKind, KernelProperties, KindSet};
use amdgpu_abi_loader::{DescriptorError, MetadataValue};

use crate::boundary::{Status, Text, fail, give, in_range, need};

/// A kernel, which belongs to its object.
///
/// cbindgen:no-export
#[repr(transparent)]
pub struct Kernel<'a>(pub(crate) amdgpu_abi_loader::Kernel<'a>);

impl<'a> Kernel<'a> {
    pub(crate) fn handle(kernel: &amdgpu_abi_loader::Kernel<'a>) -> *const Self {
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
    /// Its `.kind`: "normal", or "init" or "fini" for one that a loader must run.
    pub kind: Text,
    /// Its metadata as it is in the note: one MessagePack map.
    pub raw_metadata: Text,
    /// How many arguments it lists, explicit and hidden.
    pub argument_count: usize,
    /// Its kernarg segment's size. Size buffers by `amdgpu_plan_kernarg_size`, which can be larger.
    pub kernarg_segment_size: u32,
    /// Its code object version, such as 5.
    pub version: u32,
    /// The low byte of its code object's `e_flags`, or 0 if this library does not know that processor.
    pub processor: u32,
    /// Vector registers of a work-item.
    pub vgpr_count: u32,
    /// Accumulator registers of a work-item.
    pub agpr_count: u32,
    /// Scalar registers of a wavefront.
    pub sgpr_count: u32,
    /// Stores of vector registers that did not fit.
    pub vgpr_spill_count: u32,
    /// Stores of scalar registers that did not fit.
    pub sgpr_spill_count: u32,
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
    /// Its `.name`. This and the next four are empty where the metadata has none.
    pub name: Text,
    /// Its `.type_name`.
    pub type_name: Text,
    /// Its `.address_space`.
    pub address_space: Text,
    /// Its `.access`.
    pub access: Text,
    /// Its `.actual_access`.
    pub actual_access: Text,
    /// Its `AMDGPU_HIDDEN_` bit, or 0 if it is explicit, padding or of an unknown kind.
    pub hidden: u64,
    /// Bytes from the start of the kernarg segment.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// Whether the caller passes it.
    pub is_explicit: bool,
}

/// A kernel's descriptor, and where it and the kernel's code are.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct DescriptorInfo {
    /// What it holds.
    pub fields: KernelDescriptor,
    /// Where it is in the code object's bytes.
    pub file_offset: usize,
    /// Its address in the code object. A packet's `kernel_object` is this plus the address at which
    /// the code object was loaded.
    pub address: u64,
    /// The address of the kernel's first instruction in the code object.
    pub entry: u64,
    /// Whether the code object is linked. If it is not, it has no addresses, and those two are 0.
    pub is_linked: bool,
}

fn text(value: Option<MetadataValue>) -> Text {
    Text::new(value.and_then(MetadataValue::text).unwrap_or_default())
}

/// The kernel's descriptor. The status is `AMDGPU_LOADER_NOT_FOUND` if its code object has none.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_kernel_find_descriptor(
    kernel: Option<&Kernel>,
    info: Option<&mut MaybeUninit<DescriptorInfo>>,
) -> Status {
    give(info, || {
        let Kernel(kernel) = need(kernel, "kernel")?;
        let found = kernel.descriptor().map_err(|error| {
            let is_missing = error == DescriptorError::Missing;
            let status = if is_missing {
                Status::AmdgpuLoaderNotFound
            } else {
                Status::AmdgpuLoaderBadInput
            };
            fail(status, format_args!("kernel {}: {error}", kernel.name().escape_debug()))
        })?;
        Ok(DescriptorInfo {
            fields: found.fields,
            file_offset: found.file_offset,
            address: found.address.unwrap_or(0),
            entry: found.entry().unwrap_or(0),
            is_linked: found.address.is_some(),
        })
    })
}

/// What the kernel declares.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_kernel_describe(
    kernel: Option<&Kernel>,
    details: Option<&mut MaybeUninit<KernelDetails>>,
) -> Status {
    give(details, || {
        let Kernel(kernel) = need(kernel, "kernel")?;
        let registers = kernel.registers();
        Ok(KernelDetails {
            name: Text::new(kernel.name_bytes()),
            symbol: text(kernel.get(".symbol")),
            kind: Text::new(kernel.kind().name()),
            raw_metadata: Text::new(kernel.raw_metadata()),
            processor: kernel.processor().map_or(0, |processor| processor.elf.into()),
            vgpr_count: registers.vgprs,
            agpr_count: registers.agprs,
            sgpr_count: registers.sgprs,
            vgpr_spill_count: registers.vgpr_spills,
            sgpr_spill_count: registers.sgpr_spills,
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
        let hidden = match arg.kind() {
            ArgKind::Hidden(kind) => KindSet::EMPTY.with(kind),
            _ => KindSet::EMPTY,
        };
        Ok(Argument {
            value_kind: text(arg.get(".value_kind")),
            name: text(arg.get(".name")),
            type_name: text(arg.get(".type_name")),
            address_space: text(arg.get(".address_space")),
            access: text(arg.get(".access")),
            actual_access: text(arg.get(".actual_access")),
            hidden: hidden.bits(),
            offset: arg.offset(),
            size: arg.size(),
            is_explicit: arg.kind().is_explicit(),
        })
    })
}
