//! From an expression's text to its tree.

use std::fmt;

use super::{Axis, Expr, Op};

const MAX_LENGTH: usize = 200;
const MAX_PARENTHESES: usize = 16;
const ONLY: &str =
    "may hold only names, integers, parentheses, if(a, b, c) and + - * / % == != < <= > >= && ||";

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
    /// Parses `text`. With an `axis`, a bare name also stands for its suffixed form.
    pub(crate) fn parse(text: &str, axis: Option<Axis>, names: Resolve) -> Result<Self, ExprError> {
        let refuse = |cause: String| Err(ExprError::Other(cause));
        if text.len() > MAX_LENGTH || text.matches('(').count() > MAX_PARENTHESES {
            return refuse(format!(
                "past the limit of {MAX_LENGTH} characters and {MAX_PARENTHESES} parentheses"
            ));
        }
        let allowed = |c: char| c.is_ascii_alphanumeric() || " \t\n_(),+-*/%<>=!&|".contains(c);
        if !text.chars().all(allowed) || text.contains("//") || text.contains("/*") {
            return refuse(format!("`{text}` {ONLY}"));
        }
        // Rust's grammar has a call named `if` only as a raw identifier.
        let tree = match syn::parse_str(&text.replace("if(", "r#if(")) {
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
            syn::Expr::Call(call) => {
                let is_if =
                    matches!(&*call.func, syn::Expr::Path(name) if name.path.is_ident("r#if"));
                let parts = call.args.iter().map(|part| Self::from_syn(part, names));
                let parts = parts.collect::<Result<Vec<_>, _>>()?.try_into().ok().filter(|_| is_if);
                Self::choice(parts.ok_or_else(unsupported)?).map_err(ExprError::Other)
            }
            _ => Err(unsupported()),
        }
    }
}

impl Op {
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
}
