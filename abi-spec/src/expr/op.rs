//! The operators, and the range of each one's result.

use super::Range;

/// A binary operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `/`, rounding down.
    Div,
    /// `%`
    Rem,
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `>`
    Gt,
    /// `>=`
    Ge,
    /// `&&`
    And,
    /// `||`
    Or,
}

impl Op {
    /// How the spec, Rust and C all spell it.
    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&&", "||"][self as usize]
    }

    /// Whether it yields true or false, which count as 1 and 0.
    pub fn is_condition(self) -> bool {
        !matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem)
    }

    /// The condition that holds just when this one does not, once the operands of `&&` and `||` are
    /// negated too.
    pub(super) fn opposite(self) -> Option<Self> {
        use Op::*;
        let pairs = [(Eq, Ne), (Lt, Ge), (Le, Gt), (And, Or)];
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|p| p.0 == self).map(|p| p.1)
    }

    pub(super) fn range(self, a: Range, b: Range) -> Result<Range, String> {
        let truth = |always: bool, never: bool| (Some(always.into()), Some((!never).into()));
        let equal = a == b && a.min == a.max;
        let apart = a.max < b.min || b.max < a.min;
        let bounds = match self {
            Self::Div | Self::Rem if b.min == 0 => (None, None),
            Self::Add => (a.min.checked_add(b.min), a.max.checked_add(b.max)),
            Self::Sub => (a.min.checked_sub(b.max), a.max.checked_sub(b.min)),
            Self::Mul => (a.min.checked_mul(b.min), a.max.checked_mul(b.max)),
            Self::Div => (Some(a.min / b.max), Some(a.max / b.min)),
            Self::Rem => (Some(0), Some(a.max.min(b.max - 1))),
            Self::Eq => truth(equal, apart),
            Self::Ne => truth(apart, equal),
            Self::Lt => truth(a.max < b.min, a.min >= b.max),
            Self::Le => truth(a.max <= b.min, a.min > b.max),
            Self::Gt => return Self::Lt.range(b, a),
            Self::Ge => return Self::Le.range(b, a),
            Self::And => truth(a.min > 0 && b.min > 0, a.max == 0 || b.max == 0),
            Self::Or => truth(a.min > 0 || b.min > 0, a.max == 0 && b.max == 0),
        };
        match bounds {
            (Some(min), Some(max)) => Ok(Range { min, max }),
            _ => Err(format!("`{}` can leave the range of 64 unsigned bits", self.symbol())),
        }
    }
}
