//! Frames for LDS variables that are used outside kernels.
//!
//! A function can be reached from several kernels, each with an LDS frame of its own. [`plan`] gives
//! each kernel a frame of just the variables that it can reach, and says how a function finds each
//! variable: at a fixed address, or through a table indexed by a kernel id.
//!
//! ```
//! use amdgpu_abi::lds::{self, Access, Function, Variable};
//!
//! let variables = [
//!     Variable { name: "tile", size: 1024, align: 16 },
//!     Variable { name: "flag", size: 1, align: 1 },
//! ];
//! let kernel = |name, uses| Function { name, kernel: true, uses, calls: vec!["f"], ..Default::default() };
//! let functions = [
//!     kernel("big", vec!["tile"]),
//!     kernel("small", vec![]),
//!     Function { name: "f", uses: vec!["flag"], ..Default::default() },
//! ];
//! let layout = lds::plan(&variables, &functions, 64 << 10)?;
//! assert_eq!((layout.frames[0].size, layout.frames[1].size), (1025, 1));
//! assert_eq!(layout.access, [Access::Fixed(0), Access::Table { column: 0 }]);
//! assert_eq!(layout.table, [[Some(1024)], [Some(0)]]);
//! # Ok::<(), lds::Error>(())
//! ```

mod error;
mod graph;
mod input;
mod pack;
mod reach;
mod too_large;

use alloc::vec;
use alloc::vec::Vec;

pub use error::{Error, Reached};
use graph::Graph;
pub use input::{Function, MAX_ENTRIES, Variable};
use too_large::too_large;

/// Where every variable lies in every kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// One frame for each kernel, in the order given.
    pub frames: Vec<Frame>,
    /// How code finds each variable, in the order given.
    pub access: Vec<Access>,
    /// The indices of the variables that have a column in the table, in name order.
    pub columns: Vec<usize>,
    /// The table for constant memory, as `table[kernel id][column]`. An entry is `None` where the
    /// kernel cannot reach the variable, so any value will do.
    pub table: Vec<Vec<Option<u32>>>,
}

/// One kernel's LDS.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The kernel's index among the functions.
    pub kernel: usize,
    /// Its `.group_segment_fixed_size`, which includes any padding before the dynamic base.
    pub size: u32,
    /// The address that all its dynamic variables share, if it reaches any.
    pub dynamic_base: Option<u32>,
    /// Its row in the table, if a function that it reaches needs a look-up. Ids follow name order.
    pub id: Option<u32>,
    /// Each variable that it reaches, by address.
    pub slots: Vec<Slot>,
}

/// A variable's place in a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    /// The variable's index.
    pub variable: usize,
    /// Its address.
    pub offset: u32,
}

/// How code finds a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// No kernel reaches it.
    Unreached,
    /// It has this address in every kernel that reaches it, so it needs no look-up.
    Fixed(u32),
    /// Its address differs, but only kernels name it, and each knows its own frame.
    PerKernel,
    /// Its address differs, so functions look it up in the table.
    Table {
        /// Its column.
        column: usize,
    },
}

/// Lays out every kernel's frame, within `limit` bytes of LDS each.
pub fn plan(variables: &[Variable], functions: &[Function], limit: u32) -> Result<Layout, Error> {
    let graph = Graph::new(variables, functions)?;
    let kernels: Vec<usize> = (0..functions.len()).filter(|&f| functions[f].kernel).collect();
    let through_calls = reach::through_calls(&graph, &kernels, variables.len())?;

    let mut access = vec![Access::Unreached; variables.len()];
    let mut frames = Vec::with_capacity(kernels.len());
    for (&kernel, called) in kernels.iter().zip(&through_calls) {
        let reached = called.iter().chain(graph.uses(kernel)).map(|&variable| variable as usize);
        let frame = pack::frame(kernel, reached.collect(), variables, limit)
            .map_err(|over| too_large(&graph, variables, functions, kernel, over, limit))?;
        for &Slot { variable, offset } in &frame.slots {
            access[variable] = match access[variable] {
                Access::Unreached => Access::Fixed(offset),
                Access::Fixed(same) if same == offset => Access::Fixed(offset),
                _ => Access::PerKernel,
            };
        }
        frames.push(frame);
    }

    let mut looked_up = vec![false; variables.len()];
    let mut rows = Vec::new();
    for (frame, called) in through_calls.iter().enumerate() {
        for &variable in called.iter().filter(|&&v| access[v as usize] == Access::PerKernel) {
            looked_up[variable as usize] = true;
            if rows.last() != Some(&frame) {
                rows.push(frame);
            }
        }
    }
    let mut columns: Vec<usize> = (0..variables.len()).filter(|&v| looked_up[v]).collect();
    if rows.len().saturating_mul(columns.len()) > MAX_ENTRIES {
        return Err(Error::TooManyEntries);
    }
    columns.sort_unstable_by_key(|&variable| variables[variable].name);
    rows.sort_unstable_by_key(|&frame| functions[frames[frame].kernel].name);
    for (column, &variable) in columns.iter().enumerate() {
        access[variable] = Access::Table { column };
    }
    let mut table = vec![vec![None; columns.len()]; rows.len()];
    for (id, &frame) in rows.iter().enumerate() {
        frames[frame].id = Some(id as u32);
        for slot in &frames[frame].slots {
            if let Access::Table { column } = access[slot.variable] {
                table[id][column] = Some(slot.offset);
            }
        }
    }
    Ok(Layout { frames, access, columns, table })
}
