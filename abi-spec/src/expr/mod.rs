//! The expression language: names, integers and a few operators, evaluated as `u64`.
//!
//! Every expression has a known [`Range`], and one that could overflow or divide by zero is
//! refused, so generated code needs no run-time checks for either.

mod op;
mod parse;

use std::fmt;

pub use op::Op;
pub(crate) use parse::ExprError;

use crate::keywords::Type;

/// A dimension of a launch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    /// The first.
    X,
    /// The second.
    Y,
    /// The third.
    Z,
}

impl Axis {
    /// All three, in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// Each axis if `per_axis`, else a single `None`.
    pub fn each(per_axis: bool) -> Vec<Option<Self>> {
        if per_axis { Self::ALL.map(Some).to_vec() } else { vec![None] }
    }

    /// `name` with the axis as its suffix, if there is one.
    pub fn suffixed(name: &str, axis: Option<Self>) -> String {
        axis.map_or_else(|| name.to_owned(), |axis| format!("{name}_{axis}"))
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z"][*self as usize])
    }
}

/// The least and the greatest value that something can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub min: u64,
    /// The greatest.
    pub max: u64,
}

impl Type {
    /// The values that it can hold.
    pub fn range(self) -> Range {
        let max = if self == Self::Flag { 1 } else { u64::MAX >> (64 - 8 * self.size()) };
        Range { min: 0, max }
    }
}

/// Whose a name in an expression is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// The launch's: it is an input.
    Launch,
    /// A dispatch constructor's: it is the grid or the group, before it is narrowed to its type.
    Constructor,
    /// A generated function's: it is a variable that stands for an input or a property.
    Local,
    /// The kernel's: it is a property.
    Kernel,
    /// The submission's.
    Submission,
    /// The code object's: it is `version`.
    CodeObject,
    /// That of the block with this layout: it is a field.
    Block(String),
    /// The packet's: it is a field.
    Packet,
    /// That of a record which gives the kernel a property: it is a field or a bit field.
    Record,
}

/// What a name in an expression stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Var {
    /// Whose it is.
    pub owner: Owner,
    /// Its name, without the axis.
    pub name: String,
    /// Which of the three it is, if there is one for each axis.
    pub axis: Option<Axis>,
    /// The type in which it is stored.
    pub ty: Type,
}

/// A checked expression.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expr {
    /// A number.
    Int(u64),
    /// A name.
    Var(Var, Range),
    /// An operator with its left and right operands.
    Binary(Op, Box<[Expr; 2]>, Range),
    /// A condition, the value if it holds, and the value if it does not.
    If(Box<[Expr; 3]>, Range),
    /// An expression that has a name.
    Term(Box<Term>),
}

/// An expression that has a name: a term of the spec, or a kernel property with its default.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    /// Its name, without the axis.
    pub name: String,
    /// Which of the three it is, if there is one for each axis.
    pub axis: Option<Axis>,
    /// What it stands for.
    pub value: Expr,
}

/// The expression as a spec could write it. A field of the packet is marked as one.
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(n) => n.fmt(f),
            Self::Var(var, _) if var.owner == Owner::Packet => write!(f, "packet.{}", var.name),
            Self::Var(var, _) => f.write_str(&Axis::suffixed(&var.name, var.axis)),
            Self::Binary(op, operands, _) => {
                let [left, right] = operands.each_ref().map(|operand| match operand {
                    Self::Binary(..) => format!("({operand})"),
                    _ => operand.to_string(),
                });
                write!(f, "{left} {} {right}", op.symbol())
            }
            Self::If(parts, _) => write!(f, "if({}, {}, {})", parts[0], parts[1], parts[2]),
            Self::Term(term) => f.write_str(&Axis::suffixed(&term.name, term.axis)),
        }
    }
}

impl Expr {
    /// The values that it can have.
    pub fn range(&self) -> Range {
        match self {
            Self::Int(n) => Range { min: *n, max: *n },
            Self::Var(_, range) | Self::Binary(_, _, range) | Self::If(_, range) => *range,
            Self::Term(term) => term.value.range(),
        }
    }

    /// Whether it yields true or false rather than a number.
    pub fn is_condition(&self) -> bool {
        matches!(self.unnamed(), Self::Binary(op, ..) if op.is_condition())
    }

    /// The condition that holds just when this one does not, or `None` for a number.
    pub fn negated(&self) -> Option<Self> {
        let (op, operands) = match self {
            Self::Term(_) if self.is_condition() => (Op::Eq, [self.clone(), Self::Int(0)]),
            Self::Binary(Op::Eq, operands, _)
                if operands[0].is_condition() && operands[1] == Self::Int(0) =>
            {
                return Some(operands[0].clone());
            }
            Self::Binary(op @ (Op::And | Op::Or), operands, _) => {
                (op.opposite()?, [operands[0].negated()?, operands[1].negated()?])
            }
            Self::Binary(op, operands, _) => (op.opposite()?, (**operands).clone()),
            _ => return None,
        };
        Some(Self::Binary(op, Box::new(operands), self.range()))
    }

    /// The expressions that it is made of, one level down.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Int(_) | Self::Var(..) => &[],
            Self::Binary(_, operands, _) => &**operands,
            Self::If(parts, _) => &**parts,
            Self::Term(term) => std::slice::from_ref(&term.value),
        }
    }

    /// What it stands for if it is a term, and else itself.
    pub fn unnamed(&self) -> &Self {
        if let Self::Term(term) = self { term.value.unnamed() } else { self }
    }

    /// How many numbers, names and operators it has, with its terms spelled out.
    pub fn size(&self) -> usize {
        1 + self.unnamed().parts().iter().map(Self::size).sum::<usize>()
    }

    /// The names that it uses, from left to right, with its terms spelled out.
    pub fn vars(&self) -> Vec<&Var> {
        match self {
            Self::Var(var, _) => vec![var],
            _ => self.parts().iter().flat_map(Self::vars).collect(),
        }
    }

    /// The same expression with its terms spelled out, and each name changed by `change`.
    pub fn with_vars(&self, change: &impl Fn(&Var) -> Var) -> Self {
        let changed = |part: &Self| part.with_vars(change);
        match self {
            Self::Int(_) => self.clone(),
            Self::Var(var, range) => Self::Var(change(var), *range),
            Self::Binary(op, operands, range) => {
                Self::Binary(*op, Box::new(operands.each_ref().map(changed)), *range)
            }
            Self::If(parts, range) => Self::If(Box::new(parts.each_ref().map(changed)), *range),
            Self::Term(term) => changed(&term.value),
        }
    }

    /// Whether it depends on anything of `owner`'s.
    pub fn uses(&self, owner: &Owner) -> bool {
        self.vars().iter().any(|var| var.owner == *owner)
    }

    /// Whether it can be computed for any kernel, even one to which its rule does not apply.
    pub fn suits_any_kernel(&self) -> bool {
        let any =
            |var: &Var, range| if var.owner == Owner::Kernel { var.ty.range() } else { range };
        self.given(&any).is_some()
    }

    /// The same expression where each name keeps to the range that `of` gives, or `None` if it could
    /// then overflow or divide by zero.
    pub(crate) fn given(&self, of: &dyn Fn(&Var, Range) -> Range) -> Option<Self> {
        match self {
            Self::Int(_) => Some(self.clone()),
            Self::Var(var, range) => Some(Self::Var(var.clone(), of(var, *range))),
            Self::Binary(op, operands, _) => match operands[0].given(of)? {
                left if *op == Op::Or && left.range().min > 0 => Some(left),
                left => Self::binary(*op, left, operands[1].given(of)?).ok(),
            },
            Self::If(parts, _) => {
                Self::choice([parts[0].given(of)?, parts[1].given(of)?, parts[2].given(of)?]).ok()
            }
            Self::Term(term) => Some(Self::term(&term.name, term.axis, term.value.given(of)?)),
        }
    }

    /// `value` under a name, unless it is no more than a number or another name.
    pub(crate) fn term(name: &str, axis: Option<Axis>, value: Self) -> Self {
        match value {
            Self::Binary(..) | Self::If(..) => {
                Self::Term(Box::new(Term { name: name.into(), axis, value }))
            }
            _ => value,
        }
    }

    /// `if(condition, then, otherwise)`.
    pub(crate) fn choice([condition, then, otherwise]: [Self; 3]) -> Result<Self, String> {
        let condition = match condition.is_condition() {
            true => condition,
            false => Self::binary(Op::Ne, condition, Self::Int(0))?,
        };
        if let Self::Int(holds) = condition {
            return Ok(if holds != 0 { then } else { otherwise });
        }
        // `if(a != 0, a, 1)` is never 0, so it can be a divisor.
        let is_tested = matches!(&condition, Self::Binary(Op::Ne, sides, _)
            if sides[0] == then && sides[1] == Self::Int(0));
        let (first, second) = (then.range(), otherwise.range());
        let min = first.min.max(is_tested.into()).min(second.min);
        Ok(match (Range { min, max: first.max.max(second.max) }) {
            range if range.min == range.max => Self::Int(min),
            range => Self::If(Box::new([condition, then, otherwise]), range),
        })
    }

    /// Folds what the ranges decide: C compilers warn about a comparison that is always true.
    pub(crate) fn binary(op: Op, left: Self, right: Self) -> Result<Self, String> {
        if matches!(op, Op::Div | Op::Rem) && right.range().min == 0 {
            return Err("a divisor must have a minimum of 1".into());
        }
        let logical = matches!(op, Op::And | Op::Or);
        let is_truth = |e: &Self| e.is_condition() || matches!(e, Self::Int(0 | 1));
        if logical && !(is_truth(&left) && is_truth(&right)) {
            return Err(format!("`{}` needs a comparison on each side", op.symbol()));
        }
        let range = op.range(left.range(), right.range())?;
        Ok(match (left, right) {
            _ if range.min == range.max => Self::Int(range.min),
            (Self::Int(_), other) | (other, Self::Int(_)) if logical => other,
            (left, right) => Self::Binary(op, Box::new([left, right]), range),
        })
    }
}
