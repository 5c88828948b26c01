//! The spec's terms as small functions, and the calls of them.

use std::collections::BTreeMap;

use amdgpu_abi_spec::{Definition, Expr, Launch, Op, Owner, Rule, Type};

use super::expr::{condition, converted, for_any_axis, local};
use super::{body, type_name};
use crate::text::lines;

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
        Type::Flag => condition(&with_calls(launch, value)),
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

/// The terms that a plan keeps: those of the kernel alone that the rules of admission name, and those
/// rules' guards.
pub struct Kept {
    /// The members of `amdgpu_abi_terms`.
    pub members: String,
    /// The statements that set them.
    pub values: String,
    /// Those rules, reading each such term from `terms`.
    pub rules: Vec<Rule>,
}

impl Kept {
    pub fn of(launch: &Launch) -> Self {
        let (mut found, mut rules) = (BTreeMap::new(), Vec::new());
        for mut rule in launch.admission_rules().cloned() {
            for check in &mut rule.checks {
                check.holds = keeping(launch, &check.holds, &mut found);
            }
            // Testing this one member, and not each axis, takes a tenth off a launch under gcc.
            rule.guard = rule.guard.map(|guard| {
                let name = format!("guard_{}", rule.name);
                let member = local(format!("terms->{name}"), Type::Flag, guard.range());
                found.insert(name, (Type::Flag, condition(&with_calls(launch, &guard))));
                member
            });
            rules.push(rule);
        }
        // C has no empty struct.
        if found.is_empty() {
            found.insert("none".into(), (Type::U32, "0".into()));
        }
        let members = lines(&found, |(name, (ty, _))| format!("  {} {name};", type_name(*ty)));
        let values = lines(&found, |(name, (_, value))| format!("  terms.{name} = {value};"));
        Self { members, values, rules }
    }
}

/// `expr` with a member of `terms` in the place of each that a plan can keep. Adds those to `found`.
fn keeping(launch: &Launch, expr: &Expr, found: &mut BTreeMap<String, (Type, String)>) -> Expr {
    let mut inner = |part: &Expr| keeping(launch, part, found);
    match expr {
        Expr::Binary(op, operands, range) => {
            Expr::Binary(*op, Box::new(operands.each_ref().map(&mut inner)), *range)
        }
        Expr::Term(used)
            if used.axis.is_none() && !expr.is_condition() && expr.suits_any_kernel() =>
        {
            let is_of_kernel = expr.vars().iter().all(|var| var.owner == Owner::Kernel);
            match launch.terms.iter().find(|term| is_of_kernel && term.name == used.name) {
                None => expr.clone(),
                Some(term) => {
                    let (name, ty) = (format!("term_{}", term.name), output(term));
                    found.insert(name.clone(), (ty, converted(&with_calls(launch, expr), ty)));
                    local(format!("terms->{name}"), ty, expr.range())
                }
            }
        }
        _ => expr.clone(),
    }
}
