//! Expressions and rules as Rust, over the locals `launch`, `kernel`, `terms`, `version` and `submission`.

use amdgpu_abi_spec::{Axis, Check, Expr, Input, Model, Op, Owner, Rule, Var};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{ident, tokens, variant};
use crate::text::element;

/// The parts of the rules and of the packets' values that depend on the kernel alone. A plan computes
/// them once, as its `KernelTerms`.
pub fn kernel_terms(model: &Model) -> Vec<Expr> {
    fn collect(expr: &Expr, found: &mut Vec<Expr>) {
        let is_of_kernel = expr.vars().iter().all(|var| var.owner == Owner::Kernel);
        // One operator on two names is as quick to compute as to load.
        if !(is_of_kernel && expr.size() > 3 && expr.suits_any_kernel()) {
            expr.parts().iter().for_each(|part| collect(part, found));
        } else if !found.contains(expr) {
            found.push(expr.clone());
        }
    }
    let rules = model.rules().flat_map(|rule| &rule.checks).map(|check| check.broken());
    let fields = model.records.iter().flat_map(|named| &named.record.fields);
    let values = fields.filter_map(|field| Some(field.value.as_ref()?.expr.clone()));
    let choices = model.other_packets().map(|(_, when)| when.clone());
    let guards = model.rules().filter_map(|rule| rule.guard.clone());
    let mut found = Vec::new();
    rules.chain(guards).chain(values).chain(choices).for_each(|expr| collect(&expr, &mut found));
    found
}

/// Prints expressions.
#[derive(Clone, Copy)]
pub struct Printer<'a> {
    /// What is read from the local `terms`.
    pub terms: &'a [Expr],
    /// The launch's inputs, if those that are rare are known to have their defaults.
    pub usual: &'a [Input],
}

impl Printer<'_> {
    pub const PLAIN: Self = Self { terms: &[], usual: &[] };

    /// The member of `KernelTerms` that holds `expr`, if there is one.
    pub fn member(self, expr: &Expr) -> Option<Ident> {
        let index = self.terms.iter().position(|term| term == expr)?;
        let name = match expr {
            Expr::Term(term) => Axis::suffixed(&term.name, term.axis),
            _ => "part".into(),
        };
        Some(ident(&format!("{name}_{index}")))
    }

    /// `expr` as a `u64`.
    pub fn value(self, expr: &Expr) -> TokenStream {
        tokens(&self.number(expr))
    }

    /// `expr`, which is a condition, as a `bool`.
    pub fn condition(self, expr: &Expr) -> TokenStream {
        tokens(&self.bare(expr))
    }

    fn number(self, expr: &Expr) -> String {
        match expr {
            Expr::Int(n) => format!("{n}u64"),
            Expr::Var(var, _) => {
                match self.usual.iter().find(|it| it.rare && it.name == var.name) {
                    Some(input) => format!("{}u64", input.default.unwrap_or(0)),
                    None => format!("({} as u64)", variable(var)),
                }
            }
            _ if expr.is_condition() || self.terms.contains(expr) => {
                format!("(({}) as u64)", self.bare(expr))
            }
            _ => format!("({})", self.bare(expr)),
        }
    }

    /// `expr` in its own type, with no parentheses around it.
    fn bare(self, expr: &Expr) -> String {
        if let Some(member) = self.member(expr) {
            return format!("terms.{member}");
        }
        match expr {
            Expr::Int(_) | Expr::Var(..) => self.number(expr),
            Expr::Term(term) if term.value.is_condition() => self.bare(&term.value),
            Expr::Term(term) => self.number(&term.value),
            Expr::If(parts, _) => {
                let (then, otherwise) = (self.number(&parts[1]), self.number(&parts[2]));
                format!("if {} {{ {then} }} else {{ {otherwise} }}", self.bare(&parts[0]))
            }
            Expr::Binary(op, operands, _) => {
                let [left, right] = operands.each_ref().map(|operand| match op {
                    Op::And | Op::Or => format!("({})", self.bare(operand)),
                    _ => self.number(operand),
                });
                match (op, grid_by_group(operands)) {
                    (Op::Div, Some(axis)) => format!("launch.divided({axis}).0 as u64"),
                    (Op::Rem, Some(axis)) => format!("launch.divided({axis}).1 as u64"),
                    _ => format!("{left} {} {right}", op.symbol()),
                }
            }
        }
    }

    /// Statements that return the error of the first of `rules` that is broken.
    pub fn checks<'a>(self, rules: impl IntoIterator<Item = &'a Rule>) -> TokenStream {
        self.refusals(rules, |rule, check| {
            let axis = check.axis.map(|axis| tokens(&format!("Axis::{axis:?}")));
            let error = error(rule, axis, check.figures.iter().map(|figure| self.value(figure)));
            quote!(Err(LaunchError::#error))
        })
    }

    /// Statements that return the `refusal` for the first of `rules` that is broken.
    pub fn refusals<'a>(
        self,
        rules: impl IntoIterator<Item = &'a Rule>,
        refusal: impl Fn(&Rule, &Check) -> TokenStream,
    ) -> TokenStream {
        let each = rules.into_iter().map(|rule| {
            let checks = rule.checks.iter().map(|check| {
                let (broken, refusal) = (self.condition(&check.broken()), refusal(rule, check));
                quote!(if #broken { unlikely(); return #refusal; })
            });
            match rule.guard.as_ref().map(|guard| self.condition(guard)) {
                Some(guard) => quote!(if #guard { #(#checks)* }),
                None => checks.collect(),
            }
        });
        each.collect()
    }
}

/// The axis, if `operands` are the grid and the group in it.
fn grid_by_group(operands: &[Expr; 2]) -> Option<usize> {
    let [Expr::Var(grid, _), Expr::Var(group, _)] = operands else { return None };
    let is_input = |var: &Var, name| var.owner == Owner::Launch && var.name == name;
    let is_pair = is_input(grid, "grid") && is_input(group, "group") && grid.axis == group.axis;
    grid.axis.filter(|_| is_pair).map(|axis| axis as usize)
}

fn variable(var: &Var) -> String {
    let owner = match var.owner {
        Owner::Launch => "launch.inputs.",
        Owner::Kernel => "kernel.",
        Owner::Submission => "submission.",
        Owner::CodeObject | Owner::Constructor | Owner::Record => "",
        Owner::Block(_) | Owner::Packet | Owner::Local => {
            unreachable!("only device code reads fields")
        }
    };
    format!("{owner}{}", element(&var.name, var.axis))
}

/// A rule's variant of `LaunchError`, as a declaration, a pattern or a value.
pub fn error(
    rule: &Rule,
    axis: Option<TokenStream>,
    figures: impl Iterator<Item = TokenStream>,
) -> TokenStream {
    let (name, axis) = (variant(&rule.name), axis.into_iter());
    let fields = rule.reports.iter().map(|name| ident(name));
    match (rule.per_axis, rule.reports.is_empty()) {
        (false, true) => quote!(#name),
        (true, true) => quote!(#name(#(#axis)*)),
        (_, false) => quote!(#name { #(axis: #axis,)* #(#fields: #figures,)* }),
    }
}
