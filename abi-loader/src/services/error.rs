//! Why a hostcall buffer cannot be made, or a request cannot be served.

/// Why a hostcall buffer cannot be made, or a request cannot be served.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HostcallError {
    /// The memory is too short for one packet, or long enough for more than there may be.
    #[error("a hostcall buffer has from {least} to {most} bytes, not {size}")]
    #[allow(missing_docs)]
    BufferSize { size: usize, least: usize, most: usize },
    /// The address of the buffer or of the doorbell is null, is no multiple of 8, or leaves no room.
    #[error("{0:#x} cannot be the address of a hostcall buffer or a doorbell")]
    BadAddress(u64),
    /// The code object was built with a device library whose transport is not served.
    #[error(
        "its device library uses hostcall's phase transport, and only the stack transport is served"
    )]
    OtherTransport,
    /// Something has overwritten the buffer in this way. Wavefronts may now wait for ever.
    #[error("the hostcall buffer is corrupt: {0}")]
    Corrupt(String),
    /// A packet asks for a service of this number.
    #[error("a kernel asked for the unknown hostcall service {0}")]
    UnknownService(u32),
    /// A message cannot be printed for this reason.
    #[error("a kernel's printf failed: {0}")]
    Printf(String),
    /// The text could not be written.
    #[error("a kernel's text could not be written: {1}")]
    Output(std::io::ErrorKind, String),
    /// A kernel asked for a call of the host function at this address, and the runtime did not allow it.
    #[error("a kernel asked to call the host function at {0:#x}, which is not allowed")]
    CallRefused(u64),
    /// The runtime's allocator did not keep to the alignment that it was asked for.
    #[error("the allocator gave the address {address:#x}, which is no multiple of {align}")]
    #[allow(missing_docs)]
    MisalignedAllocation { address: u64, align: u64 },
    /// A kernel freed what the allocator did not give, or freed it twice.
    #[error("a kernel freed {address:#x}, which is not allocated")]
    #[allow(missing_docs)]
    NotAllocated { address: u64 },
    /// The address sanitizer in a kernel caught a bad access.
    #[error(
        "the sanitizer caught a bad access of {size} bytes at {address:#x}, by the code at {pc:#x}"
    )]
    #[allow(missing_docs)]
    Sanitizer { address: u64, size: u64, pc: u64 },
}
