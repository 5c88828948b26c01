//! Expressions printed for Rust and for C, fully parenthesised.

use amdgpu_abi_spec::{Axis, Expr, Op, Var};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    C,
    /// C without the host's helper functions.
    DeviceC,
}

/// How a language spells numbers, and how the function at hand reaches each name.
pub struct Printer<'a> {
    pub language: Language,
    /// A variable as a 64-bit unsigned value.
    pub variable: &'a dyn Fn(&Var) -> String,
}

impl Printer<'_> {
    /// `expr` as a 64-bit unsigned value, in a form that can be an operand.
    pub fn number(&self, expr: &Expr) -> String {
        let rust = self.language == Language::Rust;
        match expr {
            Expr::Int(n) if rust => format!("{n}u64"),
            Expr::Int(n) => format!("{n}u"),
            Expr::Var(var, _) => (self.variable)(var),
            _ if expr.is_condition() && rust => format!("(({}) as u64)", self.condition(expr)),
            _ if expr.is_condition() => format!("AMDGPU_ABI_U64({})", self.condition(expr)),
            Expr::Binary(op, operands, _) => {
                let [left, right] = operands.each_ref().map(|operand| self.number(operand));
                let narrow = self.language != Language::DeviceC
                    && operands.iter().all(|e| e.range().max <= u32::MAX.into());
                let prefix = if rust { "" } else { "amdgpu_abi_" };
                match op {
                    Op::Div if narrow => format!("{prefix}quotient({left}, {right})"),
                    Op::Rem if narrow => format!("{prefix}remainder({left}, {right})"),
                    _ => format!("({left} {} {right})", op.symbol()),
                }
            }
        }
    }

    /// `expr`, which is a comparison or a combination of them, as a truth value.
    pub fn condition(&self, expr: &Expr) -> String {
        let Expr::Binary(op, operands, _) = expr else { return self.number(expr) };
        let [left, right] = operands.each_ref().map(|operand| match op {
            Op::And | Op::Or => format!("({})", self.condition(operand)),
            _ => self.number(operand),
        });
        format!("{left} {} {right}", op.symbol())
    }
}

/// `name`, or its element for an axis.
pub fn element(name: &str, axis: Option<Axis>) -> String {
    axis.map_or_else(|| name.to_owned(), |axis| format!("{name}[{}]", axis as usize))
}

/// Whether `expr` depends on the input `name`.
pub fn mentions(expr: &Expr, name: &str) -> bool {
    match expr {
        Expr::Var(Var::Input(input, _), _) => input == name,
        Expr::Binary(_, operands, _) => operands.iter().any(|operand| mentions(operand, name)),
        _ => false,
    }
}
