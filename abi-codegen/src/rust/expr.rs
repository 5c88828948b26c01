//! Expressions and rules as Rust, over the locals `inputs`, `kernel` and `version`.

use amdgpu_abi_spec::{Expr, Op, Owner, Rule, Var};
use proc_macro2::TokenStream;
use quote::quote;

use super::{tokens, variant};
use crate::text::element;

/// `expr` as a `u64`.
pub fn value(expr: &Expr) -> TokenStream {
    tokens(&number(expr))
}

fn number(expr: &Expr) -> String {
    match expr {
        Expr::Int(n) => format!("{n}u64"),
        Expr::Var(var, _) => format!("({} as u64)", variable(var)),
        _ if expr.is_condition() => format!("(({}) as u64)", binary(expr)),
        _ => format!("({})", binary(expr)),
    }
}

fn binary(expr: &Expr) -> String {
    let Expr::Binary(op, operands, _) = expr else { return number(expr) };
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
        Owner::CodeObject | Owner::Constructor => "",
        Owner::Block(_) | Owner::Packet => unreachable!("only device code reads fields"),
    };
    format!("{owner}{}", element(&var.name, var.axis))
}

/// Statements that return the error of the first of `rules` that is broken.
pub fn checks<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> TokenStream {
    let each = rules.into_iter().flat_map(|rule| {
        rule.violations().map(|(axis, broken)| {
            let (broken, name) = (tokens(&binary(&broken)), variant(&rule.name));
            let axis = axis.map(|axis| tokens(&format!("(Axis::{axis:?})")));
            quote!(if #broken { return Err(LaunchError::#name #axis); })
        })
    });
    each.collect()
}
