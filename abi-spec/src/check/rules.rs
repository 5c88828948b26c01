//! The names that expressions can use, and the rules made of them.

use super::at_most;
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Owner, Range, Var};
use crate::keywords::Type;
use crate::model::{Definition, Input, Launch};
use crate::raw;
use crate::rule::{Check, Formula, Rule};

/// Terms may name terms, so without this limit a short spec could stand for a huge expression.
const MAX_TERM_SIZE: usize = 256;

/// The names that an expression may use.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    launch: &'a Launch,
    /// Whether it sees the kernel, its version and the submission, and not only the inputs.
    whole: bool,
    /// A property that is known not to be 0.
    set: Option<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn inputs(launch: &'a Launch) -> Self {
        Self { launch, whole: false, set: None }
    }

    pub fn whole(launch: &'a Launch) -> Self {
        Self { whole: true, ..Self::inputs(launch) }
    }

    pub fn knowing(self, property: &'a Input) -> Self {
        Self { set: Some(&property.name), ..self }
    }

    pub fn property(self, name: &str) -> Option<&'a Input> {
        self.launch.properties.iter().find(|property| property.name == name && self.whole)
    }

    fn resolve(self, name: &str) -> Option<Expr> {
        let Launch { inputs, properties, submission, terms, .. } = self.launch;
        let find = |list: &[Input], owner: Owner| {
            list.iter().find_map(|input| {
                let mut axes = Axis::each(input.per_axis).into_iter();
                let axis = axes.find(|&axis| Axis::suffixed(&input.name, axis) == name)?;
                variable(input, &owner, axis)
            })
        };
        let term = terms.iter().find_map(|term| {
            let mut values = term.values.iter();
            let (axis, value) = values.find(|v| Axis::suffixed(&term.name, v.0) == name)?;
            Some(Expr::term(&term.name, *axis, value.clone()))
        });
        let version = (name == "version").then(|| {
            let (owner, ty) = (Owner::CodeObject, Type::U32);
            Expr::Var(Var { owner, name: name.into(), axis: None, ty }, Type::U8.range())
        });
        let found = (term.or(version))
            .or_else(|| find(inputs, Owner::Launch))
            .or_else(|| find(properties, Owner::Kernel))
            .or_else(|| find(submission, Owner::Submission))?;
        let is_seen = self.whole || found.vars().iter().all(|var| var.owner == Owner::Launch);
        let known = |var: &Var, range: Range| Range {
            min: range.min.max((self.set == Some(&var.name)).into()),
            ..range
        };
        found.given(&known).filter(|_| is_seen)
    }

    pub fn formula(self, entry: &str, text: &str, axis: Option<Axis>) -> Checked<Formula> {
        let expr = Expr::parse(text, axis, &|name| self.resolve(name));
        Ok(Formula { expr: expr.map_err(|e| Fault::new(entry, e))?, text: text::one_line(text) })
    }

    /// The condition under which a `when` does not apply. A property's name stands for its being set:
    /// on `axis`, or on any of its axes.
    pub fn unless(self, entry: &str, when: &str, axis: Option<Axis>) -> Checked<Expr> {
        let Some(property) = self.property(when) else {
            let refusal = format!("`{when}` is no kernel property here, and no comparison");
            let parsed = Expr::parse(when, axis, &|name| self.resolve(name));
            return parsed.ok().and_then(|e| e.negated()).ok_or_else(|| Fault::new(entry, refusal));
        };
        let axes = if axis.is_some() { vec![None] } else { Axis::each(property.per_axis) };
        axes.into_iter().try_fold(Expr::Int(1), |all, each| {
            let text = Axis::suffixed(&property.name, each) + " == 0";
            join(entry, Op::And, all, self.formula(entry, &text, axis)?.expr)
        })
    }
}

fn variable(input: &Input, owner: &Owner, axis: Option<Axis>) -> Option<Expr> {
    let var = Var { owner: owner.clone(), name: input.name.clone(), axis, ty: input.ty };
    let stored = Expr::Var(var, input.range);
    let Some(default) = input.default.filter(|_| *owner == Owner::Kernel) else {
        return Some(stored);
    };
    let value = Expr::choice([stored.clone(), stored, Expr::Int(default)]).ok()?;
    Some(Expr::term(&input.name, axis, value))
}

pub fn join(entry: &str, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
    Expr::binary(op, left, right).map_err(|cause| Fault::new(entry, cause))
}

pub fn term(raw: &raw::Term, scope: Scope, names: &mut Names) -> Checked<Definition> {
    let entry = &format!("term `{}`", raw.name);
    let name = names.claim_each(entry, &raw.name, raw.per_axis)?;
    let mut values = Vec::new();
    for axis in Axis::each(raw.per_axis) {
        let value = scope.formula(entry, &raw.value, axis)?.expr;
        ensure!(
            value.size() <= MAX_TERM_SIZE,
            entry,
            "with its terms spelled out, it is past the limit of {MAX_TERM_SIZE} names and operators"
        );
        values.push((axis, value));
    }
    Ok(Definition { name, text: text::one_line(&raw.value), values })
}

/// The rule that each of `values` is within `bound`, unless they cannot be otherwise.
pub fn limit_rule(
    name: &str,
    values: impl IntoIterator<Item = (Option<Axis>, Expr)>,
    op: Op,
    bound: u64,
    owner: &str,
) -> Option<Rule> {
    let checks: Vec<_> = (values.into_iter())
        .filter_map(|(axis, value)| Some((axis, Expr::binary(op, value, Expr::Int(bound)).ok()?)))
        .filter(|(_, holds)| holds.is_condition())
        .map(|(axis, holds)| Check { axis, holds, figures: Vec::new() })
        .collect();
    let (suffix, word) = if op == Op::Ge { ("small", "least") } else { ("large", "most") };
    Some(Rule {
        name: format!("{name}_too_{suffix}"),
        per_axis: checks.first()?.axis.is_some(),
        text: format!("{name} {} {bound}", op.symbol()),
        guard: None,
        checks,
        reports: Vec::new(),
        message: format!("{owner}{name} must be at {word} {bound}"),
    })
}

pub fn rule(raw: &raw::Rule, scope: Scope) -> Checked<Rule> {
    let entry = &format!("rule `{}`", raw.name);
    let property = raw.when.as_ref().and_then(|name| scope.property(name));
    // A rule for one axis hangs on that axis of the property, and any other on all of them.
    let known = property.filter(|property| raw.per_axis || !property.per_axis);
    let inner = known.map_or(scope, |property| scope.knowing(property));
    at_most(raw.reports.len(), 4, &format!("{entry}, reports"))?;
    let mut names = Names::new("axis");
    raw.reports.iter().try_for_each(|name| names.claim(entry, name).map(drop))?;

    let mut checks = Vec::new();
    for axis in Axis::each(raw.per_axis) {
        let mut holds = inner.formula(entry, &raw.require, axis)?.expr;
        ensure!(
            holds.is_condition() || holds.range().max <= 1 && holds.vars().is_empty(),
            entry,
            "`require` must be a comparison"
        );
        if let Some(when) = &raw.when {
            holds = join(entry, Op::Or, scope.unless(entry, when, axis)?, holds)?;
        }
        ensure!(holds != Expr::Int(0), entry, "can never hold");
        let figures = raw.reports.iter().map(|name| Ok(scope.formula(entry, name, axis)?.expr));
        let figures = figures.collect::<Checked<_>>()?;
        checks.extend(holds.is_condition().then_some(Check { axis, holds, figures }));
    }
    let guard = property.filter(|property| raw.per_axis && property.per_axis);
    let guard = guard.map(|property| scope.unless(entry, &property.name, None)).transpose()?;
    let guard = guard.and_then(|unset| unset.negated());
    let require = text::one_line(&raw.require);
    Ok(Rule {
        name: raw.name.clone(),
        per_axis: raw.per_axis,
        text: match raw.when.as_deref().map(text::one_line) {
            Some(name) if property.is_some() => format!("{name} == 0 || ({require})"),
            Some(condition) => format!("if({condition}, {require}, 1)"),
            None => require,
        },
        guard,
        checks,
        reports: raw.reports.clone(),
        message: text::prose(entry, "message", &raw.message)?,
    })
}
