//! The call graph, with names resolved to indices.

use alloc::string::ToString;
use alloc::vec;
use alloc::vec::Vec;

use super::error::Error;
use super::input::{Function, MAX_ENTRIES, Variable};

/// One node for each function, then one that stands for "any function whose address is taken".
pub struct Graph {
    calls: Lists,
    uses: Lists,
}

/// A list of lists in two allocations.
pub struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Lists {
    pub fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    pub fn push(&mut self, item: u32) {
        self.items.push(item);
    }

    pub fn end_list(&mut self) {
        self.starts.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, list: usize) -> &[u32] {
        &self.items[self.starts[list]..self.starts[list + 1]]
    }
}

/// Names in sorted order, each with its index.
struct Index<'a>(Vec<(&'a str, u32)>);

impl<'a> Index<'a> {
    fn new(names: impl Iterator<Item = &'a str>) -> Result<Self, &'a str> {
        let mut sorted: Vec<_> = names.zip(0..).collect();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            Some(pair) => Err(pair[0].0),
            None => Ok(Self(sorted)),
        }
    }

    fn find(&self, name: &str) -> Option<u32> {
        self.0.binary_search_by_key(&name, |entry| entry.0).ok().map(|at| self.0[at].1)
    }
}

impl Graph {
    pub fn new(variables: &[Variable], functions: &[Function]) -> Result<Self, Error> {
        if variables.len().max(functions.len()) > MAX_ENTRIES {
            return Err(Error::TooManyEntries);
        }
        if let Some(bad) = variables.iter().find(|variable| !variable.align.is_power_of_two()) {
            return Err(Error::BadAlignment { variable: bad.name.into(), align: bad.align });
        }
        let variable_index = Index::new(variables.iter().map(|variable| variable.name))
            .map_err(|name| Error::DuplicateVariable(name.into()))?;
        let function_index = Index::new(functions.iter().map(|function| function.name))
            .map_err(|name| Error::DuplicateFunction(name.into()))?;

        let (mut calls, mut uses) = (Lists::new(), Lists::new());
        for function in functions {
            let user = || function.name.to_string();
            for &name in &function.uses {
                let unknown = || Error::UnknownVariable { function: user(), variable: name.into() };
                uses.push(variable_index.find(name).ok_or_else(unknown)?);
            }
            for &name in &function.calls {
                let unknown = || Error::UnknownFunction { function: user(), callee: name.into() };
                let callee = function_index.find(name).ok_or_else(unknown)?;
                if functions[callee as usize].kernel {
                    return Err(Error::CallsKernel { function: user(), kernel: name.into() });
                }
                calls.push(callee);
            }
            if function.calls_indirectly {
                calls.push(functions.len() as u32);
            }
            calls.end_list();
            uses.end_list();
        }
        for (index, _) in (0..).zip(functions).filter(|(_, f)| f.address_taken && !f.kernel) {
            calls.push(index);
        }
        calls.end_list();
        uses.end_list();
        Ok(Self { calls, uses })
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn calls(&self, node: usize) -> &[u32] {
        self.calls.get(node)
    }

    pub fn uses(&self, node: usize) -> &[u32] {
        self.uses.get(node)
    }
}
