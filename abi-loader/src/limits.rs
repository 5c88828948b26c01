//! What is refused, so that no file can take unbounded time or memory.

/// The deepest nesting of containers. Real files reach 5.
pub const DEPTH: usize = 16;
/// The most code objects and unreadable entries in a file. Real files reach thousands.
pub const ENTRIES: usize = 1 << 18;
/// The most translation units that a library which kpack has split may claim.
pub const SPLIT_UNITS: usize = 1 << 15;
/// The most bytes in the name of a package's member.
pub const MEMBER_NAME: usize = 1024;
/// The most bytes of headers and padding between two members of a tar file.
pub const TAR_HEADERS: u64 = 16 << 20;
/// The default of [`Options::max_bundle`](crate::Options::max_bundle).
pub const DECOMPRESSED_BUNDLE: u64 = 8 << 30;
/// The default of [`Options::max_total`](crate::Options::max_total).
pub const DECOMPRESSED_FILE: u64 = 32 << 30;
