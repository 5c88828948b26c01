//! Which variables each kernel reaches through its calls.

use alloc::collections::BinaryHeap;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::take;

use super::graph::{Graph, Lists};
use super::{Error, MAX_ENTRIES};

/// For each of `kernels`, the variables that the functions which it can reach use.
///
/// Sixty-four kernels share one walk, a bit each. With recursion collapsed, a walk that takes
/// callers before callees visits what they reach once, and nothing else.
pub fn through_calls(
    graph: &Graph,
    kernels: &[usize],
    variables: usize,
) -> Result<Vec<Vec<u32>>, Error> {
    let (component_of, components) = components(graph);
    let mut reached = vec![Vec::new(); kernels.len()];
    let mut entries = 0;
    let (mut callers, mut users) = (vec![0u64; components.len()], vec![0u64; variables]);
    let (mut pending, mut used) = (BinaryHeap::new(), Vec::new());

    for (batch, reached) in kernels.chunks(64).zip(reached.chunks_mut(64)) {
        let call = |callers: &mut [u64], pending: &mut BinaryHeap<u32>, callee: u32, bits: u64| {
            let component = component_of[callee as usize];
            if callers[component as usize] == 0 {
                pending.push(component);
            }
            callers[component as usize] |= bits;
        };
        for (bit, &kernel) in batch.iter().enumerate() {
            for &callee in graph.calls(kernel) {
                call(&mut callers, &mut pending, callee, 1 << bit);
            }
        }
        while let Some(component) = pending.pop() {
            let bits = callers[component as usize];
            for &node in components.get(component as usize) {
                for &callee in graph.calls(node as usize) {
                    call(&mut callers, &mut pending, callee, bits);
                }
                for &variable in graph.uses(node as usize) {
                    if users[variable as usize] == 0 {
                        used.push(variable);
                    }
                    users[variable as usize] |= bits;
                }
            }
            callers[component as usize] = 0;
        }
        for variable in used.drain(..) {
            let mut bits = take(&mut users[variable as usize]);
            entries += bits.count_ones() as usize;
            if entries > MAX_ENTRIES {
                return Err(Error::TooManyEntries);
            }
            while bits != 0 {
                reached[bits.trailing_zeros() as usize].push(variable);
                bits &= bits - 1;
            }
        }
    }
    Ok(reached)
}

/// Tarjan's strongly connected components, without recursion: each node's component, and each
/// component's nodes. A callee's component never has a higher number than its caller's.
fn components(graph: &Graph) -> (Vec<u32>, Lists) {
    const NONE: u32 = u32::MAX;
    let mut component_of = vec![NONE; graph.len()];
    let mut components = Lists::new();
    // For a node on `open`, the lowest position there that it is known to reach.
    let mut low = vec![NONE; graph.len()];
    let mut open: Vec<u32> = Vec::new();
    let mut path: Vec<(usize, u32, &[u32])> = Vec::new();

    for root in 0..graph.len() {
        let mut next = (low[root] == NONE).then_some(root);
        loop {
            if let Some(node) = next.take() {
                low[node] = open.len() as u32;
                open.push(node as u32);
                path.push((node, low[node], graph.calls(node)));
            }
            let Some((node, position, rest)) = path.last_mut() else { break };
            match rest.first().map(|&callee| callee as usize) {
                Some(callee) if low[callee] == NONE => next = Some(callee),
                Some(callee) => {
                    if component_of[callee] == NONE {
                        low[*node] = low[*node].min(low[callee]);
                    }
                    *rest = &rest[1..];
                }
                None => {
                    if low[*node] == *position {
                        for member in open.drain(*position as usize..) {
                            component_of[member as usize] = components.len() as u32;
                            components.push(member);
                        }
                        components.end_list();
                    }
                    path.pop();
                }
            }
        }
    }
    (component_of, components)
}
