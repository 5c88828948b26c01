//! A kernel's descriptor.

use amdgpu_abi::kernel_descriptor::KernelDescriptor;

/// A kernel's descriptor, and where it and the kernel's code are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// What it holds.
    pub fields: KernelDescriptor,
    /// Where it is in the code object's bytes.
    pub file_offset: usize,
    /// Its address in the code object, or `None` if that is not linked. A packet's `kernel_object`
    /// is this plus the address at which the code object was loaded.
    pub address: Option<u64>,
}

impl Descriptor {
    /// The address of the kernel's first instruction in the code object, if that is linked.
    pub fn entry(&self) -> Option<u64> {
        Some(self.address?.wrapping_add_signed(self.fields.kernel_code_entry_byte_offset))
    }
}

/// Why a kernel has no descriptor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DescriptorError {
    /// The code object does not define the symbol that the metadata names.
    #[error("the code object does not define its .symbol")]
    Missing,
    /// The file is damaged in this way.
    #[error("its descriptor cannot be read: {0}")]
    Unreadable(&'static str),
}
