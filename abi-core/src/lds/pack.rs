//! One kernel's variables to addresses.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{Frame, Slot, Variable};

/// A frame that is over the limit: its size, and its variables.
pub struct Oversized {
    pub size: u64,
    pub members: Vec<usize>,
}

/// Places next whichever variable needs the least padding; of those the most aligned, then the
/// largest. So small variables fill the gaps before aligned ones.
pub fn frame(
    kernel: usize,
    mut members: Vec<usize>,
    variables: &[Variable],
    limit: u32,
) -> Result<Frame, Oversized> {
    members.sort_unstable_by_key(|&index| {
        let Variable { size, align, .. } = variables[index];
        (size == 0, Reverse(align), Reverse(size), index)
    });
    members.dedup();
    let align = |index: usize| u64::from(variables[index].align);
    let (fixed, dynamic) = members.split_at(members.partition_point(|&v| variables[v].size > 0));

    let mut queues: Vec<&[usize]> = fixed.chunk_by(|&a, &b| align(a) == align(b)).collect();
    let mut slots = Vec::with_capacity(members.len());
    let mut end = 0u64;
    let aligned = |end: u64, index: usize| (end + align(index) - 1) & !(align(index) - 1);
    while let Some(best) = (0..queues.len()).min_by_key(|&queue| aligned(end, queues[queue][0])) {
        let variable = queues[best][0];
        let offset = aligned(end, variable);
        end = offset + u64::from(variables[variable].size);
        // A wrapped offset is never returned: such a frame is over any limit.
        slots.push(Slot { variable, offset: offset as u32 });
        queues[best] = &queues[best][1..];
        if queues[best].is_empty() {
            queues.remove(best);
        }
    }

    let size = dynamic.first().map_or(end, |&most_aligned| aligned(end, most_aligned));
    if size > limit.into() {
        return Err(Oversized { size, members });
    }
    let size = size as u32;
    slots.extend(dynamic.iter().map(|&variable| Slot { variable, offset: size }));
    Ok(Frame { kernel, size, dynamic_base: dynamic.first().map(|_| size), id: None, slots })
}
