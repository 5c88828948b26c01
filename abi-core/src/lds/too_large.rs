//! Explaining a frame that is past the limit.

use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::error::{Error, Reached};
use super::graph::Graph;
use super::input::{Function, Variable};
use super::pack::Oversized;

/// How many variables an oversized frame's error names.
const CULPRITS: usize = 3;

pub(super) fn too_large(
    graph: &Graph,
    variables: &[Variable],
    functions: &[Function],
    kernel: usize,
    Oversized { size, mut members }: Oversized,
    limit: u32,
) -> Error {
    let mut caller = vec![None; graph.len()];
    let mut first_user = vec![None; variables.len()];
    let mut queue = VecDeque::from([kernel]);
    while let Some(node) = queue.pop_front() {
        for &variable in graph.uses(node) {
            first_user[variable as usize].get_or_insert(node);
        }
        for callee in graph.calls(node).iter().map(|&callee| callee as usize) {
            if caller[callee].is_none() {
                caller[callee] = Some(node);
                queue.push_back(callee);
            }
        }
    }
    members.sort_by_key(|&variable| Reverse(variables[variable].size));
    let reached = |&index: &usize| {
        let nodes = core::iter::successors(first_user[index], |&node| caller[node]);
        let name = |node: usize| functions.get(node).map_or("(indirect call)", |f| f.name).into();
        let mut path: Vec<String> = nodes.map(name).collect();
        path.reverse();
        Reached { variable: variables[index].name.into(), size: variables[index].size, path }
    };
    let largest = members.iter().take(CULPRITS).map(reached).collect();
    Error::FrameTooLarge { kernel: functions[kernel].name.into(), size, limit, largest }
}
