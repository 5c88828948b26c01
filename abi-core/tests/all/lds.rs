//! LDS frames against literal expectations, and against a plain search.

use crate::common;
use std::collections::BTreeSet;

use amdgpu_abi::lds::{Access, Error, Function, Layout, Variable, plan};
use proptest::collection::vec;
use proptest::prelude::*;

fn variable(name: &str, size: u32, align: u32) -> Variable<'_> {
    Variable { name, size, align }
}

/// A name that starts with `k` is a kernel's. Among the calls, `*` is an indirect one, and `&` says
/// that the function's own address is taken.
fn function<'a>(name: &'a str, uses: &'a str, calls: &'a str) -> Function<'a> {
    Function {
        name,
        kernel: name.starts_with('k'),
        uses: uses.split_whitespace().collect(),
        calls: calls.split_whitespace().filter(|word| !"*&".contains(word)).collect(),
        calls_indirectly: calls.contains('*'),
        address_taken: calls.contains('&'),
    }
}

fn frames(variables: &[Variable], layout: &Layout) -> Vec<String> {
    let slot = |slot: &amdgpu_abi::lds::Slot| {
        format!(" {}@{}", variables[slot.variable].name, slot.offset)
    };
    layout
        .frames
        .iter()
        .map(|f| format!("{}:{}", f.size, f.slots.iter().map(slot).collect::<String>()))
        .collect()
}

#[test]
fn a_frame_holds_what_its_kernel_reaches() {
    let variables =
        [variable("a", 8, 8), variable("b", 1, 1), variable("c", 4, 4), variable("unused", 4, 4)];
    let functions = [
        function("k2", "", "even"),
        function("k1", "a", "*"),
        function("k0", "", ""),
        function("even", "", "odd"),
        function("odd", "b", "even &"),
        function("never", "c", ""),
    ];
    let layout = plan(&variables, &functions, 9).unwrap();
    assert_eq!(frames(&variables, &layout), ["1: b@0", "9: a@0 b@8", "0:"]);
    assert_eq!(
        layout.access,
        [Access::Fixed(0), Access::Table { column: 0 }, Access::Unreached, Access::Unreached]
    );
    assert_eq!(
        layout.frames.iter().map(|frame| frame.id).collect::<Vec<_>>(),
        [Some(1), Some(0), None]
    );
    assert_eq!((layout.columns, layout.table), (vec![1], vec![vec![Some(8)], vec![Some(0)]]));
}

#[test]
fn small_variables_fill_gaps_and_dynamic_ones_share_the_end() {
    let variables = [
        variable("a", 3, 16),
        variable("b", 2, 16),
        variable("c", 4, 4),
        variable("x", 0, 4),
        variable("y", 0, 8),
    ];
    let functions = [function("k", "a b c x y", ""), function("k2", "x", "")];
    let layout = plan(&variables, &functions, 64).unwrap();
    assert_eq!(frames(&variables, &layout), ["24: a@0 c@4 b@16 y@24 x@24", "0: x@0"]);
    assert_eq!((layout.frames[0].dynamic_base, layout.access[3]), (Some(24), Access::PerKernel));
    assert!(layout.table.is_empty());
}

#[test]
fn an_oversized_frame_names_its_causes() {
    let variables = [variable("small", 8, 4), variable("big", u32::MAX, 4)];
    let functions =
        [function("k", "small", "f"), function("f", "", "*"), function("g", "big", "&")];
    assert_eq!(
        plan(&variables, &functions, 65536).unwrap_err().to_string(),
        "kernel \"k\" needs 4294967304 bytes of LDS, over the limit of 65536
  \"big\" has 4294967295 bytes and is reached by k -> f -> (indirect call) -> g
  \"small\" has 8 bytes and is reached by k"
    );
}

#[test]
fn bad_modules() {
    let a = variable("a", 4, 4);
    let error = |variables: &[Variable], functions: &[Function]| {
        plan(variables, functions, 64).unwrap_err()
    };
    assert_eq!(error(&[a, a], &[]), Error::DuplicateVariable("a".into()));
    assert_eq!(
        error(&[], &[function("f", "", ""), function("f", "", "")]),
        Error::DuplicateFunction("f".into())
    );
    assert_eq!(
        error(&[variable("a", 4, 3)], &[]).to_string(),
        "variable \"a\": alignment 3 is not a power of two"
    );
    assert_eq!(
        error(&[a], &[function("f", "b", "")]).to_string(),
        "function \"f\" uses the unknown variable \"b\""
    );
    assert_eq!(
        error(&[], &[function("f", "", "g")]).to_string(),
        "function \"f\" calls the unknown function \"g\""
    );
    assert!(matches!(error(&[], &[function("k", "", "k")]), Error::CallsKernel { .. }));
}

#[test]
fn a_long_chain_needs_no_stack() {
    let names: Vec<_> = (0..100_000).map(|index| format!("f{index}")).collect();
    let mut functions: Vec<_> =
        names.windows(2).map(|pair| function(&pair[0], "", &pair[1])).collect();
    functions.extend([function("f99999", "a", "f0"), function("k", "", "f0")]);
    assert_eq!(plan(&[variable("a", 4, 4)], &functions, 4).unwrap().frames[0].size, 4);
}

proptest! {
    #![proptest_config(common::seeded(200))]

    /// With more than 64 kernels, so that the walk's batches are crossed.
    #[test]
    fn frames_match_a_plain_search(
        sizes in vec((0..40u32, 0..6u32), 12),
        bodies in vec((vec(0..12usize, 0..3), vec(0..20usize, 0..3), 0..20u8), 21..100),
    ) {
        let names: Vec<_> = (0..100).map(|index| index.to_string()).collect();
        let variables: Vec<_> = sizes.iter().zip(&names).map(|(&(size, log), name)| variable(name, size, 1 << log)).collect();
        let named = |indices: &[usize]| indices.iter().map(|&index| &*names[index]).collect();
        let functions: Vec<_> = bodies.iter().enumerate().map(|(index, (uses, calls, flags))| Function {
            name: &names[index],
            kernel: index >= 20,
            uses: named(uses),
            calls: named(calls),
            calls_indirectly: *flags == 0,
            address_taken: *flags == 1,
        }).collect();
        let layout = plan(&variables, &functions, u32::MAX).unwrap();

        for frame in &layout.frames {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![frame.kernel]);
            while let Some(next) = pending.pop() {
                if seen.insert(next) {
                    pending.extend(&bodies[next].1);
                    pending.extend((0..20).filter(|&f| functions[next].calls_indirectly && functions[f].address_taken));
                }
            }
            let expected: BTreeSet<_> = seen.iter().flat_map(|&f| &bodies[f].0).collect();
            prop_assert_eq!(frame.slots.iter().map(|slot| &slot.variable).collect::<BTreeSet<_>>(), expected);
            let mut end = 0;
            for slot in &frame.slots {
                let Variable { size, align, .. } = variables[slot.variable];
                prop_assert!(slot.offset >= end && slot.offset % align == 0);
                end = slot.offset + size;
                // A function finds the variable where its kernel has it.
                if seen.iter().any(|&f| f < 20 && bodies[f].0.contains(&slot.variable)) {
                    let found = match layout.access[slot.variable] {
                        Access::Fixed(address) => Some(address),
                        Access::Table { column } => layout.table[frame.id.unwrap() as usize][column],
                        _ => None,
                    };
                    prop_assert_eq!(found, Some(slot.offset));
                }
            }
            prop_assert_eq!(end, frame.size);
        }
    }
}

#[test]
fn a_long_chain_of_calls_is_shown_by_its_ends() {
    let names: Vec<_> =
        ["k".into()].into_iter().chain((1..1000).map(|step| format!("f{step}"))).collect();
    let mut functions: Vec<_> =
        names.windows(2).map(|pair| function(&pair[0], "", &pair[1])).collect();
    functions.push(function("f999", "big", ""));
    let error = plan(&[variable("big", 8, 4)], &functions, 4).unwrap_err().to_string();
    assert!(
        error.ends_with("by k -> f1 -> f2 -> f3 -> (992 more) -> f996 -> f997 -> f998 -> f999"),
        "{error}"
    );
}
