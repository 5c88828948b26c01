//! Inputs, rules and the packet: everything that holds an expression over a launch.

use super::text::{self, Names};
use super::{at_most, record::record};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Range, Var};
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
        let find = |list: &'_ [Input], var: fn(&Input, Option<Axis>) -> Var| {
            list.iter().find_map(|input| {
                let mut axes = Axis::each(input.per_axis).into_iter();
                let axis = axes.find(|&axis| Axis::suffixed(&input.name, axis) == name)?;
                Some(Expr::Var(var(input, axis), input.range))
            })
        };
        if self.version && name == "version" {
            return Some(Expr::Var(Var::Version, Type::U8.range()));
        }
        find(self.inputs, |input, axis| Var::Input(input.name.clone(), axis))
            .or_else(|| find(self.properties, |p, axis| Var::Property(p.name.clone(), axis, p.ty)))
    }

    fn formula(self, entry: &str, text: &str, axis: Option<Axis>) -> Checked<Formula> {
        let expr = Expr::parse(text, axis, &|name| self.resolve(name));
        Ok(Formula { expr: expr.map_err(|e| Fault::new(entry, e))?, text: text::one_line(text) })
    }
}

pub fn launch(raw: &raw::Launch) -> Checked<Launch> {
    at_most(raw.inputs.len() + raw.kernel_properties.len(), 64, "launch inputs and properties")?;
    at_most(raw.rules.len() + raw.kernel_rules.len(), 64, "launch rules")?;
    let mut names = Names::new(
        "axis version listed block_size validate from_grid from_wide_grid from_blocks dispatch \
         status draft blocks wide clone full_groups full_groups_x full_groups_y full_groups_z \
         block bytes packet plan services from_sizes leftover leftover_x leftover_y leftover_z \
         counted size copy narrow",
    );
    let mut inputs = Vec::new();
    for raw in &raw.inputs {
        let entry = &format!("input `{}`", raw.name);
        ensure!(raw.ty != Type::Flag, entry, "only a kernel property can be a `flag`");
        ensure!(
            !raw.name.starts_with("with_") && !raw.name.starts_with("check_"),
            entry,
            "the generated code uses names that start with `with_` and `check_`"
        );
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
    let mut properties = Vec::new();
    for raw in &raw.kernel_properties {
        let entry = &format!("kernel property `{}`", raw.name);
        ensure!(
            raw.min.or(raw.max).or(raw.default).is_none(),
            entry,
            "comes from a file, so it takes no `min`, `max` or `default`"
        );
        properties.push(input(entry, raw, &mut names)?);
    }
    let rules = |raw: &[raw::Rule], properties| -> Checked<Vec<Rule>> {
        let scope = Scope { inputs: &inputs, properties, version: false };
        raw.iter().map(|raw| rule(raw, scope)).collect()
    };
    let (rules, kernel_rules) = (rules(&raw.rules, &[])?, rules(&raw.kernel_rules, &properties)?);
    Ok(Launch { inputs, rules, properties, kernel_rules })
}

fn input(entry: &str, raw: &raw::Input, names: &mut Names) -> Checked<Input> {
    let name = names.claim(entry, &raw.name)?;
    for axis in Axis::each(raw.per_axis).into_iter().filter(Option::is_some) {
        names.claim(entry, &Axis::suffixed(&name, axis))?;
    }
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
    let given = if SIZES.contains(&name.as_str()) { Type::U64 } else { raw.ty }.range();
    let mut bounds = Vec::new();
    for (suffix, op, bound, word) in
        [("small", Op::Ge, min, "least"), ("large", Op::Le, max, "most")]
    {
        let values = Axis::each(raw.per_axis)
            .into_iter()
            .map(|axis| (axis, Expr::Var(Var::Input(name.clone(), axis), given)));
        let message = format!("{name} must be at {word} {bound}");
        bounds.extend(limit_rule(&name, suffix, values, op, bound, message));
    }
    let doc = text::prose(entry, "doc", &raw.doc)?;
    Ok(Input { name, ty: raw.ty, per_axis: raw.per_axis, range, bounds, default: raw.default, doc })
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
        when: Vec::new(),
        checks,
        message,
    })
}

fn rule(raw: &raw::Rule, scope: Scope) -> Checked<Rule> {
    let entry = &format!("rule `{}`", raw.name);
    let mut text = text::one_line(&raw.require);
    let (mut when, mut per_axis_text) = (Vec::new(), None);
    if let Some(name) = &raw.when {
        let property = scope.properties.iter().find(|property| property.name == *name);
        let property = property.ok_or_else(|| {
            Fault::new(entry, format_args!("`{name}` is no kernel property here"))
        })?;
        let each = Axis::each(property.per_axis).into_iter();
        when.extend(each.filter_map(|axis| scope.resolve(&Axis::suffixed(name, axis))));
        text = format!("{name} == 0 || ({text})");
        // One axis being set does not mean that the others are.
        per_axis_text = (property.per_axis && raw.per_axis).then_some(&text);
    }
    let mut checks = Vec::new();
    for axis in Axis::each(raw.per_axis) {
        let check = scope.formula(entry, &raw.require, axis)?.expr;
        ensure!(check != Expr::Int(0), entry, "can never hold");
        if check != Expr::Int(1) {
            ensure!(check.is_condition(), entry, "`require` must be a comparison");
            let guarded = per_axis_text.map(|text| scope.formula(entry, text, axis)).transpose()?;
            checks.push((axis, guarded.map_or(check, |formula| formula.expr)));
        }
    }
    let message = text::prose(entry, "message", &raw.message)?;
    Ok(Rule { name: raw.name.clone(), per_axis: raw.per_axis, text, when, checks, message })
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
        fields.push(Field { name, offset, ty, since: 0, kinds: Vec::new(), value, doc });
    }
    let draft = Record { size: raw.size, align: raw.align, doc: raw.doc.clone(), fields };
    Ok(Packet { record: record("packet", draft)?, rules })
}

/// Each rule becomes a variant of one error type.
pub fn distinct_errors(launch: Option<&Launch>, packet: Option<&Packet>) -> Checked<()> {
    let mut names = Names::new("unknown_version block_too_short stale_dispatch");
    for rule in launch.into_iter().flat_map(|launch| launch.all_rules(packet)) {
        let entry = &format!("rule `{}`", rule.name);
        ensure!(
            !rule.name.starts_with("missing_") && !rule.name.starts_with("shared_"),
            entry,
            "the generated code uses names that start with `missing_` and `shared_`"
        );
        names.claim(entry, &rule.name)?;
        for axis in Axis::ALL.into_iter().filter(|_| rule.per_axis) {
            names.claim(entry, &Axis::suffixed(&rule.name, Some(axis)))?;
        }
    }
    Ok(())
}
