//! The expression language: names, integers and a few operators, evaluated as `u64`.
//!
//! Every expression has a known [`Range`], and one that could overflow or divide by zero is
//! refused, so generated code needs no run-time checks for either.

use std::fmt;

use crate::keywords::Type;

const MAX_LENGTH: usize = 200;
const MAX_PARENTHESES: usize = 16;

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
    fn opposite(self) -> Option<Self> {
        use Op::*;
        let pairs = [(Eq, Ne), (Lt, Ge), (Le, Gt), (And, Or)];
        pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|p| p.0 == self).map(|p| p.1)
    }

    fn from_syn(op: &syn::BinOp) -> Option<Self> {
        use syn::BinOp as B;
        Some(match op {
            B::Add(_) => Self::Add,
            B::Sub(_) => Self::Sub,
            B::Mul(_) => Self::Mul,
            B::Div(_) => Self::Div,
            B::Rem(_) => Self::Rem,
            B::Eq(_) => Self::Eq,
            B::Ne(_) => Self::Ne,
            B::Lt(_) => Self::Lt,
            B::Le(_) => Self::Le,
            B::Gt(_) => Self::Gt,
            B::Ge(_) => Self::Ge,
            B::And(_) => Self::And,
            B::Or(_) => Self::Or,
            _ => return None,
        })
    }

    fn range(self, a: Range, b: Range) -> Result<Range, String> {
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

/// A checked expression.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Expr {
    /// A number.
    Int(u64),
    /// A name.
    Var(Var, Range),
    /// An operator with its left and right operands.
    Binary(Op, Box<[Expr; 2]>, Range),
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
        }
    }
}

/// Why an expression is refused.
pub(crate) enum ExprError {
    UnknownName(String),
    Other(String),
}

impl fmt::Display for ExprError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName(name) => {
                write!(f, "unknown name `{name}` (one that is `per_axis` ends in _x, _y or _z)")
            }
            Self::Other(cause) => f.write_str(cause),
        }
    }
}

type Resolve<'a> = &'a dyn Fn(&str) -> Option<Expr>;

impl Expr {
    /// The values that it can have.
    pub fn range(&self) -> Range {
        match self {
            Self::Int(n) => Range { min: *n, max: *n },
            Self::Var(_, range) | Self::Binary(_, _, range) => *range,
        }
    }

    /// Whether it yields true or false rather than a number.
    pub fn is_condition(&self) -> bool {
        matches!(self, Self::Binary(op, ..) if op.is_condition())
    }

    /// The condition that holds just when this one does not, or `None` for a number.
    pub fn negated(&self) -> Option<Self> {
        let Self::Binary(op, operands, range) = self else { return None };
        let operands = match op {
            Op::And | Op::Or => Box::new([operands[0].negated()?, operands[1].negated()?]),
            _ => operands.clone(),
        };
        Some(Self::Binary(op.opposite()?, operands, *range))
    }

    /// The names that it uses, from left to right.
    pub fn vars(&self) -> Vec<&Var> {
        match self {
            Self::Int(_) => Vec::new(),
            Self::Var(var, _) => vec![var],
            Self::Binary(_, operands, _) => operands.iter().flat_map(Self::vars).collect(),
        }
    }

    /// The same expression with each name changed by `change`.
    pub fn with_vars(&self, change: &impl Fn(&Var) -> Var) -> Self {
        match self {
            Self::Int(_) => self.clone(),
            Self::Var(var, range) => Self::Var(change(var), *range),
            Self::Binary(op, operands, range) => Self::Binary(
                *op,
                Box::new(operands.each_ref().map(|e| e.with_vars(change))),
                *range,
            ),
        }
    }

    /// Whether it depends on anything of `owner`'s.
    pub fn uses(&self, owner: &Owner) -> bool {
        self.vars().iter().any(|var| var.owner == *owner)
    }

    /// The values that it can have while each name keeps to the range that `of` gives, or `None` if
    /// it could then overflow or divide by zero.
    pub(crate) fn range_given(&self, of: &dyn Fn(&Var) -> Range) -> Option<Range> {
        match self {
            Self::Int(_) => Some(self.range()),
            Self::Var(var, _) => Some(of(var)),
            Self::Binary(op, operands, _) => match operands[0].range_given(of)? {
                left if *op == Op::Or && left.min > 0 => Some(left),
                left => op.range(left, operands[1].range_given(of)?).ok(),
            },
        }
    }

    /// Parses `text`. With an `axis`, a bare name also stands for its suffixed form.
    pub(crate) fn parse(text: &str, axis: Option<Axis>, names: Resolve) -> Result<Self, ExprError> {
        let refuse = |cause: String| Err(ExprError::Other(cause));
        if text.len() > MAX_LENGTH || text.matches('(').count() > MAX_PARENTHESES {
            return refuse(format!(
                "past the limit of {MAX_LENGTH} characters and {MAX_PARENTHESES} parentheses"
            ));
        }
        let allowed = |c: char| c.is_ascii_alphanumeric() || " \t\n_()+-*/%<>=!&|".contains(c);
        if !text.chars().all(allowed) || text.contains("//") || text.contains("/*") {
            return refuse(format!("`{text}` {ONLY}"));
        }
        let tree = match syn::parse_str(text) {
            Ok(tree) => tree,
            Err(error) => return refuse(format!("cannot parse `{text}`: {error}")),
        };
        Self::from_syn(&tree, &|name| match axis {
            Some(axis) if name == "axis" => Some(Self::Int(axis as u64)),
            _ => names(name).or_else(|| names(&Axis::suffixed(name, axis))),
        })
    }

    fn from_syn(tree: &syn::Expr, names: Resolve) -> Result<Self, ExprError> {
        let unsupported = || ExprError::Other(format!("an expression {ONLY}"));
        match tree {
            syn::Expr::Paren(inner) => Self::from_syn(&inner.expr, names),
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(n), .. }) if n.suffix().is_empty() => {
                n.base10_parse().map(Self::Int).map_err(|e| ExprError::Other(e.to_string()))
            }
            syn::Expr::Path(path) => {
                let name = path.path.get_ident().ok_or_else(unsupported)?.to_string();
                names(&name).ok_or(ExprError::UnknownName(name))
            }
            syn::Expr::Binary(node) => {
                let op = Op::from_syn(&node.op).ok_or_else(unsupported)?;
                let left = Self::from_syn(&node.left, names)?;
                let right = Self::from_syn(&node.right, names)?;
                Self::binary(op, left, right).map_err(ExprError::Other)
            }
            _ => Err(unsupported()),
        }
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

const ONLY: &str = "may hold only names, integers, parentheses and + - * / % == != < <= > >= && ||";
