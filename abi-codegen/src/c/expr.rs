//! Expressions and rules as C, with only the parentheses and casts that change something.

use amdgpu_abi_spec::{Axis, Expr, Op, Owner, Range, Type, Var};

use super::status;
use crate::text::element;

/// The type in which C computes something, after promotion.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Int,
    U32,
    U64,
}

impl Width {
    fn of(ty: Type) -> Self {
        [Self::Int, Self::U32, Self::U64][ty.size() as usize / 4]
    }
}

/// How tightly the outermost operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Atom,
}

struct Code {
    text: String,
    binding: Binding,
    width: Width,
}

impl Code {
    fn atom(text: String, width: Width) -> Self {
        Self { text, binding: Binding::Atom, width }
    }

    fn within(self, needs_parentheses: impl Fn(Binding) -> bool) -> String {
        if needs_parentheses(self.binding) { format!("({})", self.text) } else { self.text }
    }
}

/// `expr` as a value for a field of type `ty`, which takes its low bits.
pub fn value(expr: &Expr, ty: Type) -> String {
    number(expr, ty.range().max).text
}

/// `expr`, converted to `ty` where C would warn of an implicit conversion.
pub fn converted(expr: &Expr, ty: Type) -> String {
    let code = number(expr, ty.range().max);
    let fits = matches!(expr, Expr::Var(var, _) if var.ty.size() <= ty.size())
        || matches!(expr, Expr::Int(number) if *number <= ty.range().max);
    match fits || (code.width != Width::Int && code.width <= Width::of(ty)) {
        true => code.text,
        false => format!("AMDGPU_ABI_CAST({}, {})", super::type_name(ty), code.text),
    }
}

/// The one text, with a variable `axis`, that stands for the texts of all three axes.
pub fn for_any_axis(each: &[(Option<Axis>, String)]) -> Option<String> {
    let general = |(axis, text): &(Option<Axis>, String)| {
        let index = (*axis)? as usize;
        let text = text.replace(&format!("[{index}]"), "[axis]");
        let of_call = |last| (format!("{last}, {index})"), format!("{last}, axis)"));
        let calls = ["kernel", "dispatch", "submission"].map(of_call);
        Some(calls.iter().fold(text, |text, (own, any)| text.replace(own, any)))
    };
    let all = each.iter().map(general).collect::<Option<Vec<_>>>()?;
    let is_same = all.len() == 3 && all.iter().all(|text| *text == all[0]);
    (is_same && all[0] != each[0].1).then(|| all[0].clone())
}

/// A variable of the generated function, or any other C that binds as tightly.
pub fn local(name: String, ty: Type, range: Range) -> Expr {
    Expr::Var(Var { owner: Owner::Local, name, axis: None, ty }, range)
}

pub fn condition(expr: &Expr) -> String {
    truth(expr).text
}

pub fn refuse_if(condition: &str, name: &str) -> String {
    format!("  if ({condition})\n    return {};", status(name))
}

fn variable(var: &Var) -> Code {
    let owner = match &var.owner {
        Owner::Constructor | Owner::Local => String::new(),
        Owner::Launch => "dispatch->".into(),
        Owner::Kernel | Owner::CodeObject => "kernel->".into(),
        Owner::Submission => "submission->".into(),
        Owner::Block(layout) => format!("AMDGPU_ABI_BLOCK({layout})->"),
        Owner::Packet => "AMDGPU_ABI_PACKET()->".into(),
        Owner::Record => "record->".into(),
    };
    Code::atom(owner + &element(&var.name, var.axis), Width::of(var.ty))
}

/// Whether `expr` is 0 or 1 by its nature. C lets a flag be any number.
fn is_truth(expr: &Expr) -> bool {
    match expr {
        Expr::Var(var, _) => var.ty == Type::Flag,
        Expr::Binary(Op::Mul, operands, _) => operands.iter().all(is_truth),
        _ => expr.is_condition(),
    }
}

/// An expression that [`is_truth`], as a condition.
fn truth(expr: &Expr) -> Code {
    let (op, [left, right]) = match expr {
        Expr::Var(var, _) => return variable(var),
        Expr::Binary(Op::Mul, operands, _) => (Op::And, &**operands),
        Expr::Binary(op, operands, _) => (*op, &**operands),
        Expr::Term(term) => return truth(&term.value),
        Expr::Int(_) | Expr::If(..) => return number(expr, 1),
    };
    match (op, left, right) {
        (Op::Ne, flag @ Expr::Var(..), Expr::Int(0)) if is_truth(flag) => truth(flag),
        (Op::Eq, flag @ Expr::Var(..), Expr::Int(0)) if is_truth(flag) => {
            Code::atom(format!("!{}", truth(flag).text), Width::Int)
        }
        (Op::Lt | Op::Le | Op::Gt | Op::Ge, Expr::Int(_), _) => {
            let mirrored = [(Op::Lt, Op::Gt), (Op::Le, Op::Ge), (Op::Gt, Op::Lt), (Op::Ge, Op::Le)];
            let op = mirrored.into_iter().find(|pair| pair.0 == op).map_or(op, |pair| pair.1);
            truth(&Expr::Binary(op, Box::new([right.clone(), left.clone()]), expr.range()))
        }
        (Op::And | Op::Or, ..) => {
            let binding = if op == Op::And { Binding::And } else { Binding::Or };
            // Compilers ask for parentheses around && within || too.
            let other = |inner| inner <= Binding::And && inner != binding;
            let [left, right] = [left, right].map(|side| truth(side).within(other));
            Code { text: format!("{left} {} {right}", op.symbol()), binding, width: Width::Int }
        }
        _ => {
            let side = |side| number(side, u64::MAX).within(|inner| inner <= Binding::Comparison);
            let text = format!("{} {} {}", side(left), op.symbol(), side(right));
            Code { text, binding: Binding::Comparison, width: Width::Int }
        }
    }
}

/// `expr` as a number, of which only the bits in `kept` matter.
fn number(expr: &Expr, kept: u64) -> Code {
    arithmetic(expr, kept, Width::U32)
}

/// As [`number`], with any arithmetic done in `least` or a wider type.
fn arithmetic(expr: &Expr, kept: u64, least: Width) -> Code {
    let (op, left, right) = match expr {
        Expr::Int(n @ ..=0x7fff_ffff) => return Code::atom(n.to_string(), Width::Int),
        Expr::Int(n @ ..=0xffff_ffff) => return Code::atom(format!("{n:#x}"), Width::U32),
        Expr::Int(n) => return Code::atom(format!("{n:#x}"), Width::U64),
        Expr::Var(var, _) if var.ty == Type::Flag => {
            return Code::atom(format!("!!{}", variable(var).text), Width::Int);
        }
        Expr::Var(var, _) => return variable(var),
        Expr::Term(term) => return arithmetic(&term.value, kept, least),
        Expr::If(parts, _) => {
            let [then, otherwise] = [1, 2].map(|at| number(&parts[at], kept));
            let width = then.width.max(otherwise.width);
            let [then, otherwise] = [then, otherwise].map(|c| c.within(|b| b == Binding::Choice));
            let text = format!("{} ? {then} : {otherwise}", truth(&parts[0]).text);
            return Code { text, binding: Binding::Choice, width };
        }
        _ if is_truth(expr) => return truth(expr),
        Expr::Binary(op, operands, _) => (*op, &operands[0], &operands[1]),
    };
    if let Some((test, value)) =
        [(left, right), (right, left)].into_iter().find(|pair| op == Op::Mul && is_truth(pair.0))
    {
        let value = number(value, kept);
        let width = value.width;
        let text = format!("{} ? {} : 0", truth(test).text, value.within(|b| b == Binding::Choice));
        return Code { text, binding: Binding::Choice, width };
    }
    let kept_below = if matches!(op, Op::Div | Op::Rem) { u64::MAX } else { kept };
    let needed = if expr.range().max.min(kept) > u32::MAX.into() { Width::U64 } else { least };
    let (mut first, second) = (arithmetic(left, kept_below, needed), number(right, kept_below));
    let mut width = first.width.max(second.width);
    if width < needed {
        let cast = if needed == Width::U64 { "AMDGPU_ABI_U64" } else { "AMDGPU_ABI_U32" };
        (first, width) = (Code::atom(format!("{cast}({})", first.text), needed), needed);
    }
    let binding = if matches!(op, Op::Add | Op::Sub) { Binding::Sum } else { Binding::Product };
    let (first, second) = (first.within(|b| b < binding), second.within(|b| b <= binding));
    Code { text: format!("{first} {} {second}", op.symbol()), binding, width }
}
