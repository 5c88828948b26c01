//! Expressions as a spec states them: formulas and rules.

use crate::expr::{Axis, Expr, Owner, Var};

/// An expression, and how the spec wrote it.
#[derive(Debug, Clone)]
pub struct Formula {
    /// The text.
    pub text: String,
    /// The tree.
    pub expr: Expr,
}

/// A condition on a launch.
#[derive(Debug, Clone)]
pub struct Rule {
    /// The name of the error.
    pub name: String,
    /// Whether the error names a dimension.
    pub per_axis: bool,
    /// The condition as text.
    pub text: String,
    /// For a rule with a check for each axis, a condition on the kernel without which none can fail.
    pub guard: Option<Expr>,
    /// The condition, for each axis on which it can fail.
    pub checks: Vec<Check>,
    /// The names whose values the error carries.
    pub reports: Vec<String>,
    /// What the error says.
    pub message: String,
}

/// A rule on one axis.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Check {
    /// The axis, if the rule has one for each.
    pub axis: Option<Axis>,
    /// The condition.
    pub holds: Expr,
    /// The values that the error carries.
    pub figures: Vec<Expr>,
}

impl Check {
    /// The condition under which the rule is broken.
    pub fn broken(&self) -> Expr {
        self.holds.negated().unwrap_or(Expr::Int(0))
    }
}

impl Rule {
    fn vars(&self) -> impl Iterator<Item = &Var> {
        let exprs = self.checks.iter().flat_map(|check| check.figures.iter().chain([&check.holds]));
        exprs.flat_map(Expr::vars)
    }

    /// Whether it depends on the input or property `name`.
    pub fn mentions(&self, name: &str) -> bool {
        self.vars().any(|var| var.name == name)
    }

    /// Whether it depends on anything of `owner`'s.
    pub fn uses(&self, owner: &Owner) -> bool {
        self.vars().any(|var| var.owner == *owner)
    }
}
