//! Inputs, rules and the packet: everything that holds an expression over a launch.

use std::collections::HashSet;

use super::text::{self, Names};
use super::{at_most, record};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Owner, Range, Var};
use crate::keywords::Type;
use crate::model::{Field, Formula, Input, Launch, Packet, Record, Rule};
use crate::raw;

/// The inputs that a dispatch's constructors take.
const SIZES: [&str; 2] = ["grid", "group"];

/// The names that an expression may use.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    inputs: &'a [Input],
    properties: &'a [Input],
    version: bool,
}

impl Scope<'_> {
    fn resolve(self, name: &str) -> Option<Expr> {
        let find = |list: &'_ [Input], owner: Owner| {
            list.iter().find_map(|input| {
                let mut axes = Axis::each(input.per_axis).into_iter();
                let axis = axes.find(|&axis| Axis::suffixed(&input.name, axis) == name)?;
                let var =
                    Var { owner: owner.clone(), name: input.name.clone(), axis, ty: input.ty };
                Some(Expr::Var(var, input.range))
            })
        };
        if self.version && name == "version" {
            let var =
                Var { owner: Owner::CodeObject, name: name.into(), axis: None, ty: Type::U32 };
            return Some(Expr::Var(var, Type::U8.range()));
        }
        find(self.inputs, Owner::Launch).or_else(|| find(self.properties, Owner::Kernel))
    }

    fn formula(self, entry: &str, text: &str, axis: Option<Axis>) -> Checked<Formula> {
        let expr = Expr::parse(text, axis, &|name| self.resolve(name));
        Ok(Formula { expr: expr.map_err(|e| Fault::new(entry, e))?, text: text::one_line(text) })
    }
}

pub fn launch(raw: &raw::Launch) -> Checked<Launch> {
    at_most(raw.inputs.len() + raw.kernel_properties.len(), 64, "launch inputs and properties")?;
    at_most(raw.rules.len() + raw.kernel_rules.len(), 64, "launch rules")?;
    // The expression language's own names, and the members and methods of the public types.
    let mut names = Names::new(
        "axis version listed block_size validate from_grid from_wide_grid from_blocks clone",
    );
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
        inputs.push(input(entry, raw, &mut names)?);
    }
    for name in SIZES {
        ensure!(inputs.iter().any(|i| i.name == name), "launch", "needs an input named `{name}`");
    }
    let (mut properties, mut taken) = (Vec::new(), HashSet::new());
    for raw in &raw.kernel_properties {
        let entry = &format!("kernel property `{}`", raw.name);
        ensure!(
            raw.min.or(raw.max).or(raw.default).is_none(),
            entry,
            "comes from a file, so it takes no `min`, `max` or `default`"
        );
        let property = input(entry, raw, &mut names)?;
        properties.push(Input { keys: keys(entry, raw, &mut taken)?, ..property });
    }
    let rules = |raw: &[raw::Rule], properties| -> Checked<Vec<Rule>> {
        let scope = Scope { inputs: &inputs, properties, version: false };
        raw.iter().map(|raw| rule(raw, scope)).collect()
    };
    let (rules, kernel_rules) = (rules(&raw.rules, &[])?, rules(&raw.kernel_rules, &properties)?);
    Ok(Launch { inputs, rules, properties, kernel_rules })
}

/// A property's metadata keys. No two properties share one, since a reader stops at the first.
fn keys(entry: &str, raw: &raw::Input, taken: &mut HashSet<String>) -> Checked<Vec<String>> {
    let keys = match &raw.key {
        None => vec![format!(".{}", raw.name)],
        Some(raw::Keys::One(key)) => vec![key.clone()],
        Some(raw::Keys::Several(keys)) => keys.clone(),
    };
    ensure!((1..=8).contains(&keys.len()), entry, "needs from 1 to 8 keys");
    for key in &keys {
        text::word(entry, key.strip_prefix('.').unwrap_or(key), "_")?;
        let axes = Axis::ALL.into_iter().filter(|_| raw.per_axis).map(Some);
        for spelling in axes.chain([None]).map(|axis| Axis::suffixed(key, axis)) {
            ensure!(taken.insert(spelling), entry, "duplicate key `{key}`");
        }
    }
    Ok(keys)
}

fn input(entry: &str, raw: &raw::Input, names: &mut Names) -> Checked<Input> {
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

    // A size can arrive wider than it is stored, so its maximum is always checked.
    let is_size = SIZES.contains(&name.as_str());
    let (owner, given) =
        if is_size { (Owner::Constructor, Type::U64) } else { (Owner::Launch, raw.ty) };
    let mut bounds = Vec::new();
    for (suffix, op, bound, word) in
        [("small", Op::Ge, min, "least"), ("large", Op::Le, max, "most")]
    {
        let var = |axis| Var { owner: owner.clone(), name: name.clone(), axis, ty: given };
        let axes = Axis::each(raw.per_axis).into_iter();
        let values = axes.map(|axis| (axis, Expr::Var(var(axis), given.range())));
        let message = format!("{name} must be at {word} {bound}");
        bounds.extend(limit_rule(&name, suffix, values, op, bound, message));
    }
    let doc = text::prose(entry, "doc", &raw.doc)?;
    let &raw::Input { ty, per_axis, default, .. } = raw;
    Ok(Input { name, ty, per_axis, keys: Vec::new(), range, bounds, default, doc })
}

/// The rule that each of `values` is within `bound`, unless they cannot be otherwise.
fn limit_rule(
    name: &str,
    suffix: &str,
    values: impl Iterator<Item = (Option<Axis>, Expr)>,
    op: Op,
    bound: u64,
    message: String,
) -> Option<Rule> {
    let checks: Vec<_> = values
        .filter_map(|(axis, value)| Some((axis, Expr::binary(op, value, Expr::Int(bound)).ok()?)))
        .filter(|(_, check)| check.is_condition())
        .collect();
    Some(Rule {
        name: format!("{name}_too_{suffix}"),
        per_axis: checks.first()?.0.is_some(),
        text: format!("{name} {} {bound}", op.symbol()),
        checks,
        message,
    })
}

fn rule(raw: &raw::Rule, scope: Scope) -> Checked<Rule> {
    let entry = &format!("rule `{}`", raw.name);
    let when = raw.when.as_ref().map(|name| {
        (scope.properties.iter().find(|property| property.name == *name))
            .ok_or_else(|| Fault::new(entry, format_args!("`{name}` is no kernel property here")))
    });
    let when = when.transpose()?;
    let mut checks = Vec::new();
    for axis in Axis::each(raw.per_axis) {
        let mut check = scope.formula(entry, &raw.require, axis)?.expr;
        ensure!(check != Expr::Int(0), entry, "can never hold");
        if check == Expr::Int(1) {
            continue;
        }
        ensure!(check.is_condition(), entry, "`require` must be a comparison");
        if let Some(property) = when {
            // A rule for one axis hangs on that axis of the property, and any other on all of them.
            let axes = if raw.per_axis { vec![None] } else { Axis::each(property.per_axis) };
            let unset = axes.iter().map(|&axis| Axis::suffixed(&property.name, axis) + " == 0");
            let mut parts = unset.map(|text| Ok(scope.formula(entry, &text, axis)?.expr));
            let join = |op, a, b| Expr::binary(op, a, b).map_err(|cause| Fault::new(entry, cause));
            let unset =
                parts.try_fold(Expr::Int(1), |all, part: Checked<_>| join(Op::And, all, part?))?;
            check = join(Op::Or, unset, check)?;
        }
        checks.push((axis, check));
    }
    let require = text::one_line(&raw.require);
    let text = when.map_or(require.clone(), |when| format!("{} == 0 || ({require})", when.name));
    let message = text::prose(entry, "message", &raw.message)?;
    Ok(Rule { name: raw.name.clone(), per_axis: raw.per_axis, text, checks, message })
}

/// The `value` of a field in the block, which must fit it for every valid launch.
pub fn field_value(entry: &str, text: &str, ty: Type, launch: Option<&Launch>) -> Checked<Formula> {
    let launch = launch.ok_or_else(|| Fault::new(entry, "a `value` needs a `launch` section"))?;
    let value = Scope { inputs: &launch.inputs, ..Scope::default() }.formula(entry, text, None)?;
    let max = value.expr.range().max;
    ensure!(max <= ty.range().max, entry, "its value can reach {max}, too large for {}", ty.name());
    Ok(value)
}

pub fn packet(raw: &raw::Packet, launch: Option<&Launch>) -> Checked<Packet> {
    let launch = launch.ok_or_else(|| Fault::new("packet", "needs a `launch` section"))?;
    at_most(raw.fields.len(), 64, "packet, fields")?;
    let scope = Scope { inputs: &launch.inputs, properties: &launch.properties, version: true };
    let mut names = Names::new("");
    let (mut fields, mut rules) = (Vec::new(), Vec::new());
    for &raw::PacketField { ref name, offset, ty, ref value, ref doc } in &raw.fields {
        let entry = &format!("packet, field `{name}`");
        let name = names.claim(entry, name)?;
        let value = value.as_ref().map(|text| scope.formula(entry, text, None)).transpose()?;
        if let Some(Formula { expr, .. }) = &value {
            let max = ty.range().max;
            ensure!(expr.range().min <= max, entry, "its value never fits {}", ty.name());
            let message = format!("the packet's {name} must be at most {max}");
            let values = [(None, expr.clone())].into_iter();
            rules.extend(limit_rule(&name, "large", values, Op::Le, max, message));
        }
        let doc = text::prose(entry, "doc", doc)?;
        let field = Field { name, offset, ty, since: 0, kinds: Vec::new(), value, doc };
        record::alignment(entry, &field, false)?;
        fields.push(field);
    }
    let draft = Record { size: raw.size, align: raw.align, doc: raw.doc.clone(), fields };
    Ok(Packet { record: record::record("packet", draft)?, rules })
}
