//! The spec's terms as small functions, and the calls of them.

use amdgpu_abi_spec::{Definition, Expr, Launch, Op, Owner, Type};

use super::expr::{converted, for_any_axis, local};
use super::{body, type_name};

/// The structs that a term's function may take, and whose names each holds.
const STRUCTS: [(&str, &str, &[Owner]); 3] = [
    ("amdgpu_kernel_info", "kernel", &[Owner::Kernel, Owner::CodeObject]),
    ("amdgpu_dispatch", "dispatch", &[Owner::Launch]),
    ("amdgpu_submission", "submission", &[Owner::Submission]),
];

/// The type and the name of each struct that the function for `term` takes.
fn structs(term: &Definition) -> impl Iterator<Item = (&str, &str)> {
    let is_used = |owner| term.values.iter().any(|(_, value)| value.uses(owner));
    STRUCTS.iter().filter(move |found| found.2.iter().any(is_used)).map(|found| (found.0, found.1))
}

fn output(term: &Definition) -> Type {
    let mut values = term.values.iter().map(|(_, value)| value);
    if values.clone().all(Expr::is_condition) {
        Type::Flag
    } else if values.all(|value| value.range().max <= u32::MAX.into()) {
        Type::U32
    } else {
        Type::U64
    }
}

pub fn function(launch: &Launch, term: &Definition) -> String {
    let (ty, returned) = match output(term) {
        Type::Flag => ("int".into(), Type::Flag),
        number => (type_name(number), number),
    };
    let text = |value| match returned {
        Type::Flag => super::expr::condition(&with_calls(launch, value)),
        _ => converted(&with_calls(launch, value), returned),
    };
    let each: Vec<_> = term.values.iter().map(|(axis, value)| (*axis, text(value))).collect();
    let value = for_any_axis(&each).unwrap_or_else(|| match &each[..] {
        [(_, x), (_, y), (_, z)] => format!("axis == 0 ? ({x}) : axis == 1 ? ({y}) : ({z})"),
        _ => each[0].1.clone(),
    });
    let pointers = structs(term).map(|(ty, name)| (name, format!("const {ty} *{name}")));
    let axis = (each.len() > 1).then(|| ("axis", "int axis".into()));
    let (names, parameters): (Vec<_>, Vec<_>) = pointers.chain(axis).unzip();
    format!(
        "\nAMDGPU_ABI_HOT {ty} amdgpu_abi_term_{}({}) {{\n{}\n}}\n",
        term.name,
        if parameters.is_empty() { "void".into() } else { parameters.join(", ") },
        body(&names, format!("  return {value};"))
    )
}

/// `expr` with a call in the place of each term, and of each value that has a default.
pub fn with_calls(launch: &Launch, expr: &Expr) -> Expr {
    let inner = |part: &Expr| with_calls(launch, part);
    match expr {
        Expr::Int(_) | Expr::Var(..) => expr.clone(),
        Expr::Binary(op, operands, range) => {
            Expr::Binary(*op, Box::new(operands.each_ref().map(inner)), *range)
        }
        Expr::If(parts, range) => {
            let is_default = matches!(&parts[0], Expr::Binary(Op::Ne, sides, _)
                if sides[0] == parts[1] && sides[1] == Expr::Int(0));
            if !is_default || range.max > u32::MAX.into() {
                return Expr::If(Box::new(parts.each_ref().map(inner)), *range);
            }
            let [value, default] = [1, 2].map(|at| match &parts[at] {
                Expr::Int(number) => number.to_string(),
                part => converted(&inner(part), Type::U32),
            });
            local(format!("amdgpu_abi_or({value}, {default})"), Type::U32, *range)
        }
        Expr::Term(used) => {
            let Some(term) = launch.terms.iter().find(|term| term.name == used.name) else {
                return inner(&used.value);
            };
            let axis = used.axis.map(|axis| (axis as usize).to_string());
            let arguments: Vec<_> = structs(term).map(|found| found.1.into()).chain(axis).collect();
            let call = format!("amdgpu_abi_term_{}({})", term.name, arguments.join(", "));
            local(call, output(term), expr.range())
        }
    }
}
