//! A launch's inputs, its kernel's properties and its submission.

use std::collections::HashSet;

use super::at_most;
use super::rules::{self, Scope, limit_rule};
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Owner, Range, Var};
use crate::keywords::Type;
use crate::model::{Constant, Input, Launch};
use crate::raw;
use crate::rule::Formula;

/// The inputs that a dispatch's constructors take.
const SIZES: [&str; 2] = ["grid", "group"];

pub fn launch(raw: &raw::Launch) -> Checked<Launch> {
    at_most(raw.inputs.len() + raw.kernel_properties.len(), 64, "launch inputs and properties")?;
    at_most(raw.submission.len() + raw.terms.len(), 64, "launch submission and terms")?;
    at_most(raw.rules.len() + raw.kernel_rules.len(), 64, "launch rules")?;
    // The expression language's own names, and the members and methods of the public types.
    let mut names =
        Names::new("axis version listed block_size from_grid from_wide_grid from_blocks clone");
    let mut inputs = Vec::new();
    for raw in &raw.inputs {
        let entry = &format!("input `{}`", raw.name);
        ensure!(raw.ty != Type::Flag, entry, "only a kernel property can be a `flag`");
        ensure!(raw.key.is_none(), entry, "only a kernel property has a `key`");
        ensure!(!raw.name.starts_with("with_"), entry, "names that start with `with_` are setters");
        if SIZES.contains(&raw.name.as_str()) {
            ensure!(
                raw.per_axis && raw.ty == Type::U32 && raw.default.is_none() && raw.min >= Some(1),
                entry,
                "must be a `per_axis` u32 with a `min` of at least 1 and no default"
            );
        } else {
            ensure!(raw.default.is_some(), entry, "needs a `default`");
        }
        inputs.push(input(entry, raw, Owner::Launch, &mut names)?);
    }
    for name in SIZES {
        ensure!(inputs.iter().any(|i| i.name == name), "launch", "needs an input named `{name}`");
    }
    let (mut properties, mut taken) = (Vec::new(), HashSet::new());
    for raw in &raw.kernel_properties {
        let entry = &format!("kernel property `{}`", raw.name);
        ensure!(
            raw.min.or(raw.max).is_none(),
            entry,
            "comes from a file, so it takes no `min` or `max`"
        );
        let property = input(entry, raw, Owner::Kernel, &mut names)?;
        properties.push(Input { keys: keys(entry, raw, &mut taken)?, ..property });
    }
    let mut submission = Vec::new();
    for raw in &raw.submission {
        let entry = &format!("submission `{}`", raw.name);
        let plain = raw.ty != Type::Flag && raw.key.is_none() && !raw.per_axis;
        ensure!(plain, entry, "cannot be a `flag`, be `per_axis` or have a `key`");
        submission.push(input(entry, raw, Owner::Submission, &mut names)?);
    }
    let mut launch = Launch {
        terms: Vec::new(),
        local_pointers: raw.local_pointers.clone(),
        rules: Vec::new(),
        kernel_rules: Vec::new(),
        inputs,
        properties,
        submission,
    };
    for raw in &raw.terms {
        let term = rules::term(raw, Scope::whole(&launch), &mut names)?;
        launch.terms.push(term);
    }
    let each = |raw: &[raw::Rule], scope| {
        raw.iter().map(|raw| rules::rule(raw, scope)).collect::<Checked<_>>()
    };
    (launch.rules, launch.kernel_rules) = (
        each(&raw.rules, Scope::inputs(&launch))?,
        each(&raw.kernel_rules, Scope::whole(&launch))?,
    );
    Ok(launch)
}

/// Checks that `local_pointers` names what it says.
pub fn local_pointers(launch: &Launch, constants: &[Constant]) -> Checked<()> {
    let Some(names) = &launch.local_pointers else { return Ok(()) };
    let has = |list: &[Input], name: &str| {
        list.iter().any(|input| input.name == name && input.ty == Type::U32 && !input.per_axis)
    };
    let entry = "local_pointers";
    ensure!(has(&launch.properties, &names.fixed), entry, "`fixed` must name a u32 property");
    ensure!(has(&launch.inputs, &names.dynamic), entry, "`dynamic` must name a u32 input");
    let aligns =
        constants.iter().any(|c| c.name == names.default_alignment && c.value.is_power_of_two());
    ensure!(aligns, entry, "`default_alignment` must name a constant that is a power of two");
    Ok(())
}

/// A property's metadata keys. No two properties share one, since a reader stops at the first.
fn keys(entry: &str, raw: &raw::Input, taken: &mut HashSet<String>) -> Checked<Vec<String>> {
    let keys = match &raw.key {
        None => vec![format!(".{}", raw.name)],
        Some(raw::Keys::One(key)) => vec![key.clone()],
        Some(raw::Keys::Several(keys)) => keys.clone(),
    };
    at_most(keys.len(), 8, entry)?;
    for key in &keys {
        text::word(entry, key.strip_prefix('.').unwrap_or(key), "_")?;
        let axes = Axis::ALL.into_iter().filter(|_| raw.per_axis).map(Some);
        for spelling in axes.chain([None]).map(|axis| Axis::suffixed(key, axis)) {
            ensure!(taken.insert(spelling), entry, "duplicate key `{key}`");
        }
    }
    Ok(keys)
}

fn input(entry: &str, raw: &raw::Input, owner: Owner, names: &mut Names) -> Checked<Input> {
    ensure!(raw.ty != Type::I64, entry, "cannot have a sign");
    let name = names.claim_each(entry, &raw.name, raw.per_axis)?;
    let limit = raw.ty.range().max;
    let range @ Range { min, max } =
        Range { min: raw.min.unwrap_or(0), max: raw.max.unwrap_or(limit) };
    ensure!(min <= max && max <= limit, entry, "needs min <= max <= {limit}");
    ensure!(
        raw.default.is_none_or(|value| (min..=max).contains(&value)),
        entry,
        "its default is not from {min} to {max}"
    );
    let may_be_rare = owner == Owner::Launch && raw.default.is_some();
    ensure!(
        !raw.rare || may_be_rare,
        entry,
        "only a launch's input with a `default` can be `rare`"
    );

    // A size can arrive wider than it is stored, so its maximum is always checked.
    let is_size = SIZES.contains(&name.as_str());
    let (owner, given) = if is_size { (Owner::Constructor, Type::U64) } else { (owner, raw.ty) };
    let mut bounds = Vec::new();
    for (op, bound) in [(Op::Ge, min), (Op::Le, max)] {
        let var = |axis| Var { owner: owner.clone(), name: name.clone(), axis, ty: given };
        let axes = Axis::each(raw.per_axis).into_iter();
        let values = axes.map(|axis| (axis, Expr::Var(var(axis), given.range())));
        bounds.extend(limit_rule(&name, values, op, bound, ""));
    }
    let doc = text::prose(entry, "doc", &raw.doc)?;
    let &raw::Input { ty, per_axis, default, rare, .. } = raw;
    Ok(Input { name, ty, per_axis, keys: Vec::new(), range, bounds, default, rare, doc })
}

/// The `value` of a field in the block, which must fit it for every valid launch.
pub fn field_value(entry: &str, text: &str, ty: Type, launch: Option<&Launch>) -> Checked<Formula> {
    let launch = launch.ok_or_else(|| Fault::new(entry, "a `value` needs a `launch` section"))?;
    let value = Scope::inputs(launch).formula(entry, text, None)?;
    let max = value.expr.range().max;
    ensure!(max <= ty.range().max, entry, "its value can reach {max}, too large for {}", ty.name());
    Ok(value)
}
