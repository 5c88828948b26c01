//! What a compiler tells the planner about a module.

use alloc::vec::Vec;

/// The most entries that all frames together, or the table, may have.
pub const MAX_ENTRIES: usize = 1 << 25;

/// An LDS variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable<'a> {
    /// Its name, which no other variable has.
    pub name: &'a str,
    /// Its size in bytes, or 0 for a dynamic variable, whose size the launch gives.
    pub size: u32,
    /// Its alignment, a power of two.
    pub align: u32,
}

/// A function or a kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Function<'a> {
    /// Its name, which no other function has.
    pub name: &'a str,
    /// Whether it is a kernel. Nothing calls a kernel.
    pub kernel: bool,
    /// The variables that it names itself.
    pub uses: Vec<&'a str>,
    /// The functions that it calls directly.
    pub calls: Vec<&'a str>,
    /// Whether it calls through a pointer, and so reaches every function whose address is taken.
    pub calls_indirectly: bool,
    /// Whether its address is taken.
    pub address_taken: bool,
}
