//! Which kernel of one build is which of another.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use amdgpu_abi_loader::Target;
use rayon::slice::ParallelSliceMut;
use serde::Serialize;

use crate::table::{Column, Row};

pub struct Change {
    pub old: Row,
    pub new: Row,
}

impl Change {
    pub fn loss(&self, column: Column) -> i64 {
        self.new.loss(&self.old, column)
    }

    /// The columns that differ, from the one that matters most.
    pub fn columns(&self) -> impl Iterator<Item = Column> {
        Column::BY_WEIGHT.into_iter().filter(|&column| self.loss(column) != 0)
    }

    /// The column that matters most, of those that differ, decides.
    pub fn is_worse(&self) -> bool {
        self.columns().next().is_some_and(|column| self.loss(column) > 0)
    }
}

/// One target's kernels.
#[derive(Default, Serialize)]
pub struct Counts {
    pub same: usize,
    pub worse: usize,
    pub better: usize,
    pub added: usize,
    pub removed: usize,
}

#[derive(Default)]
pub struct Comparison {
    pub changed: Vec<Change>,
    pub added: Vec<Row>,
    pub removed: Vec<Row>,
    pub targets: BTreeMap<Target, Counts>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
enum Side {
    Old,
    New,
}

fn by_kernel(a: &Row, b: &Row) -> Ordering {
    (&a.origin.id, &a.name).cmp(&(&b.origin.id, &b.name))
}

impl Comparison {
    /// Pairs kernels by target and mangled name, whatever files they are in.
    pub fn new(old: Vec<Row>, new: Vec<Row>) -> Self {
        let sides = [(Side::Old, old), (Side::New, new)].into_iter();
        let mut all: Vec<_> =
            sides.flat_map(|(side, rows)| rows.into_iter().map(move |row| (side, row))).collect();
        all.par_sort_by(|a, b| {
            by_kernel(&a.1, &b.1).then_with(|| b.1.contents().cmp(&a.1.contents()))
        });
        let (mut comparison, mut namesakes) = (Self::default(), Vec::<(Side, Row)>::new());
        for next in all {
            if namesakes.last().is_some_and(|last| by_kernel(&last.1, &next.1).is_ne()) {
                comparison.add(&mut namesakes);
            }
            namesakes.push(next);
        }
        comparison.add(&mut namesakes);
        comparison
    }

    /// Takes the kernels of one name and target, of which several translation units may each have one. Those
    /// that are equal pair off first, and the others in the order of their figures.
    fn add(&mut self, namesakes: &mut Vec<(Side, Row)>) {
        let Some((_, first)) = namesakes.first() else { return };
        let counts = self.targets.entry(first.origin.target.clone()).or_default();
        let (mut old, mut new) = (Vec::<Row>::new(), Vec::new());
        // Among equal rows the old come first.
        for (side, row) in namesakes.drain(..) {
            match side {
                Side::Old => old.push(row),
                Side::New if old.last().is_some_and(|last| last.contents() == row.contents()) => {
                    old.pop();
                    counts.same += 1;
                }
                Side::New => new.push(row),
            }
        }
        let paired = old.len().min(new.len());
        counts.removed += old.len() - paired;
        counts.added += new.len() - paired;
        self.removed.extend(old.drain(paired..));
        self.added.extend(new.drain(paired..));
        for change in old.into_iter().zip(new).map(|(old, new)| Change { old, new }) {
            *(if change.is_worse() { &mut counts.worse } else { &mut counts.better }) += 1;
            self.changed.push(change);
        }
    }
}
