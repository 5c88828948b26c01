//! The names that expressions can use, and the rules made of them.

use super::at_most;
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Owner, Range, Var};
use crate::keywords::Type;
use crate::model::{Check, Formula, Input, Launch, Rule};
use crate::raw;

/// The names that an expression may use.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    launch: &'a Launch,
    /// Whether it sees the kernel, its version and the submission, and not only the inputs.
    whole: bool,
    has_terms: bool,
    /// A property that is known not to be 0.
    set: Option<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn inputs(launch: &'a Launch) -> Self {
        Self { launch, whole: false, has_terms: true, set: None }
    }

    pub fn whole(launch: &'a Launch) -> Self {
        Self { whole: true, ..Self::inputs(launch) }
    }

    pub fn knowing(self, property: &'a Input) -> Self {
        Self { set: Some(&property.name), ..self }
    }

    pub fn property(self, entry: &str, name: &str) -> Checked<&'a Input> {
        let found = self.launch.properties.iter().find(|p| p.name == name && self.whole);
        found.ok_or_else(|| Fault::new(entry, format_args!("`{name}` is no kernel property here")))
    }

    fn resolve(self, name: &str) -> Option<Expr> {
        let find = |list: &[Input], owner: Owner| {
            list.iter().find_map(|input| {
                let mut axes = Axis::each(input.per_axis).into_iter();
                let axis = axes.find(|&axis| Axis::suffixed(&input.name, axis) == name)?;
                let var =
                    Var { owner: owner.clone(), name: input.name.clone(), axis, ty: input.ty };
                let min = input.range.min.max((self.set == Some(&input.name)).into());
                Some(Expr::Var(var, Range { min, ..input.range }))
            })
        };
        let Launch { inputs, properties, submission, terms, .. } = self.launch;
        if let Some((_, text)) = terms.iter().find(|term| term.0 == name && self.has_terms) {
            return Self { has_terms: false, ..self }.formula("", text, None).ok().map(|f| f.expr);
        }
        if !self.whole {
            return find(inputs, Owner::Launch);
        }
        if name == "version" {
            let var =
                Var { owner: Owner::CodeObject, name: name.into(), axis: None, ty: Type::U32 };
            return Some(Expr::Var(var, Type::U8.range()));
        }
        (find(inputs, Owner::Launch).or_else(|| find(properties, Owner::Kernel)))
            .or_else(|| find(submission, Owner::Submission))
    }

    pub fn formula(self, entry: &str, text: &str, axis: Option<Axis>) -> Checked<Formula> {
        let expr = Expr::parse(text, axis, &|name| self.resolve(name));
        Ok(Formula { expr: expr.map_err(|e| Fault::new(entry, e))?, text: text::one_line(text) })
    }

    /// The condition that `property` is 0: on `axis`, or on all of its axes.
    pub fn unset(self, entry: &str, property: &Input, axis: Option<Axis>) -> Checked<Expr> {
        let axes = if axis.is_some() { vec![None] } else { Axis::each(property.per_axis) };
        axes.into_iter().try_fold(Expr::Int(1), |all, each| {
            let text = Axis::suffixed(&property.name, each) + " == 0";
            join(entry, Op::And, all, self.formula(entry, &text, axis)?.expr)
        })
    }
}

pub fn join(entry: &str, op: Op, left: Expr, right: Expr) -> Checked<Expr> {
    Expr::binary(op, left, right).map_err(|cause| Fault::new(entry, cause))
}

/// Checks each term once, so that a bad one is named, and not the rule that uses it.
pub fn terms(launch: &Launch) -> Checked<()> {
    let scope = Scope { has_terms: false, ..Scope::whole(launch) };
    let check =
        |(name, text): &(String, String)| scope.formula(&format!("term `{name}`"), text, None);
    launch.terms.iter().try_for_each(|term| check(term).map(drop))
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
        checks,
        reports: Vec::new(),
        message: format!("{owner}{name} must be at {word} {bound}"),
    })
}

pub fn rule(raw: &raw::Rule, scope: Scope) -> Checked<Rule> {
    let entry = &format!("rule `{}`", raw.name);
    let when = raw.when.as_ref().map(|name| scope.property(entry, name)).transpose()?;
    // A rule for one axis hangs on that axis of the property, and any other on all of them.
    let known = when.filter(|property| raw.per_axis || !property.per_axis);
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
        if let Some(property) = when {
            holds = join(entry, Op::Or, scope.unset(entry, property, axis)?, holds)?;
        }
        ensure!(holds != Expr::Int(0), entry, "can never hold");
        let figures = raw.reports.iter().map(|name| Ok(scope.formula(entry, name, axis)?.expr));
        let figures = figures.collect::<Checked<_>>()?;
        checks.extend(holds.is_condition().then_some(Check { axis, holds, figures }));
    }
    let require = text::one_line(&raw.require);
    Ok(Rule {
        name: raw.name.clone(),
        per_axis: raw.per_axis,
        text: when.map_or(require.clone(), |when| format!("{} == 0 || ({require})", when.name)),
        checks,
        reports: raw.reports.clone(),
        message: text::prose(entry, "message", &raw.message)?,
    })
}
