//! Expressions printed for Rust and for C, fully parenthesised.

use amdgpu_abi_spec::{Axis, Expr, Launch, Op, Rule, Var};

/// The members of a dispatch that hold `grid / group` and `grid % group`. They are stored so that a
/// launch that was counted in groups never divides, and no other divides twice.
const FULL_GROUPS: &str = "full_groups";
const LEFTOVER: &str = "leftover";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    C,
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
                if let Some(member) = stored(*op, operands) {
                    return (self.variable)(&member);
                }
                let [left, right] = operands.each_ref().map(|operand| self.number(operand));
                format!("({left} {} {right})", op.symbol())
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

    /// The condition under which `rule` is worth checking at all, if it has one.
    pub fn guard(&self, rule: &Rule) -> Option<String> {
        let parts: Vec<_> = rule.when.iter().map(|part| self.number(part)).collect();
        match parts.as_slice() {
            [] => None,
            [only] => Some(format!("{only} != 0")),
            _ => Some(format!("({}) != 0", parts.join(" | "))),
        }
    }
}

/// The member that holds the result, if this divides the grid by the group in one axis.
fn stored(op: Op, operands: &[Expr; 2]) -> Option<Var> {
    let [Expr::Var(Var::Input(grid, a), _), Expr::Var(Var::Input(group, b), _)] = operands else {
        return None;
    };
    let name = match op {
        Op::Div => FULL_GROUPS,
        Op::Rem => LEFTOVER,
        _ => return None,
    };
    (grid == "grid" && group == "group" && a == b).then(|| Var::Input(name.into(), *a))
}

/// The condition that holds just when `condition` does not.
pub fn negated(condition: &Expr) -> Expr {
    let Expr::Binary(op, operands, range) = condition else {
        unreachable!("rules are comparisons")
    };
    let opposites = [(Op::Eq, Op::Ne), (Op::Lt, Op::Ge), (Op::Le, Op::Gt), (Op::And, Op::Or)];
    let mut both_ways = opposites.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let (_, opposite) = both_ways.find(|pair| pair.0 == *op).expect("rules are comparisons");
    let operands = match op {
        Op::And | Op::Or => Box::new(operands.each_ref().map(negated)),
        _ => operands.clone(),
    };
    Expr::Binary(opposite, operands, *range)
}

/// The kernel rules that hang on a limit per axis, and the others. A plan notes once that its kernel
/// has none of the first, which are also checked first.
pub fn rare_and_usual(launch: &Launch) -> (Vec<&Rule>, Vec<&Rule>) {
    launch.kernel_rules.iter().partition(|rule| rule.when.len() > 1)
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
