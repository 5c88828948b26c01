//! Expressions and rules as Rust, over the locals `inputs`, `kernel`, `version` and `submission`.

use amdgpu_abi_spec::{Expr, Op, Owner, Rule, Var};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, tokens, variant};
use crate::text::element;

/// `expr` as a `u64`.
pub fn value(expr: &Expr) -> TokenStream {
    tokens(&number(expr))
}

/// `expr`, which is a condition, as a `bool`.
pub fn condition(expr: &Expr) -> TokenStream {
    tokens(&binary(expr))
}

fn number(expr: &Expr) -> String {
    match expr {
        Expr::Int(n) => format!("{n}u64"),
        Expr::Var(var, _) => format!("({} as u64)", variable(var)),
        Expr::Term(term) => number(&term.value),
        Expr::If(parts, _) => {
            let (then, otherwise) = (number(&parts[1]), number(&parts[2]));
            format!("(if {} {{ {then} }} else {{ {otherwise} }})", binary(&parts[0]))
        }
        _ if expr.is_condition() => format!("(({}) as u64)", binary(expr)),
        _ => format!("({})", binary(expr)),
    }
}

fn binary(expr: &Expr) -> String {
    let Expr::Binary(op, operands, _) = expr.unnamed() else { return number(expr) };
    let [left, right] = operands.each_ref().map(|operand| match op {
        Op::And | Op::Or => format!("({})", binary(operand)),
        _ => number(operand),
    });
    format!("{left} {} {right}", op.symbol())
}

fn variable(var: &Var) -> String {
    let owner = match var.owner {
        Owner::Launch => "inputs.",
        Owner::Kernel => "kernel.",
        Owner::Submission => "submission.",
        Owner::CodeObject | Owner::Constructor | Owner::Record => "",
        Owner::Block(_) | Owner::Packet | Owner::Local => {
            unreachable!("only device code reads fields")
        }
    };
    format!("{owner}{}", element(&var.name, var.axis))
}

/// Statements that return the error of the first of `rules` that is broken.
pub fn checks<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> TokenStream {
    let each = rules.into_iter().flat_map(|rule| {
        rule.checks.iter().map(move |check| {
            let axis = check.axis.map(|axis| tokens(&format!("Axis::{axis:?}")));
            let error = error(rule, axis, check.figures.iter().map(value));
            let broken = condition(&check.broken());
            quote!(if #broken { return Err(LaunchError::#error); })
        })
    });
    each.collect()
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
