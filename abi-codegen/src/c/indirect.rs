//! Patching the grid of a launch that has been made, from what its packet tells.
//!
//! The spec's expressions are rewritten for a grid that is `count * group`, which removes nearly
//! every division, and with each value that the packet holds read from there.

use amdgpu_abi_spec::{
    Axis, Check, Expr, Field, Launch, Layout, Model, NamedRecord, Op, Processor, Range, Rule, Type,
    Var,
};

use super::expr::{condition, converted, local};
use super::{body, by_layout, indented, status};
use crate::text::{fill, lines};

/// The bytes of a packet that a runtime holds back until the rest is ready.
const FIRST_WORD: u32 = 4;

/// `None` if some field depends on the grid and on something that no packet tells.
pub fn patch(model: &Model) -> Option<String> {
    let (launch, ordinary) = (model.launch.as_ref()?, model.packet()?);
    let group = Axis::ALL.map(|axis| {
        let holds_it = |field: &&Field| field.launch_value().is_some_and(|v| is(v, "group", axis));
        let field = ordinary.record.fields.iter().find(holds_it)?;
        let has_it = |other: &NamedRecord| other.record.fields.iter().any(|f| is_same(f, field));
        let is_everywhere = model.other_packets().all(|(other, _)| has_it(other));
        is_everywhere.then(|| format!("{}->{}", ordinary.name, field.name))
    });
    let group = group.into_iter().collect::<Option<Vec<_>>>()?.join(", ");
    let pointers = lines(model.records.iter().filter(|named| named.is_packet()), |named| {
        let ty = format!("AMDGPU_ABI_GLOBAL amdgpu_{} *", named.name);
        format!("  {ty}{} = AMDGPU_ABI_CAST({ty}, packet);", named.name)
    });
    let locals = format!(
        "{pointers}\n  const amdgpu_u32 count[3] = {{x, y, z}};\n  const amdgpu_u32 group[3] = {{{group}}};"
    );

    let sizes = Rewriter::default();
    let patchable = model.layouts.iter().filter(|layout| block(layout, &sizes).is_some());
    let versions: Vec<_> =
        patchable.flat_map(|layout| &layout.versions).map(|v| format!("version != {v}")).collect();
    let too_large = launch.size_rules().filter(|rule| rule.name == "grid_too_large");
    let mut steps = vec![note(&versions.join(" && "), "unknown_version")];
    steps.extend(sizes.refusals(too_large, None));
    let mut branches = Vec::new();
    for (other, when) in model.other_packets() {
        let (test, statements) = other_packet(launch, other, when, ordinary)?;
        branches.push(format!("if ({test}) {{\n{}\n  }}", indented(&statements)));
    }
    let refusals = narrow_ids(model).into_iter().chain(sizes.refusals(&ordinary.rules, None));
    let last = sizes.stores(ordinary, refusals.collect())?;
    steps.push(match branches.is_empty() {
        true => last,
        false => format!("  {} else {{\n{}\n  }}", branches.join(" else "), indented(&last)),
    });
    let blocks = by_layout(model, |layout| block(layout, &sizes).unwrap_or_default());
    let blocks = body(&["bytes", "size", "count", "group"], blocks);
    let values = [("block", &*blocks), ("locals", &locals), ("steps", &steps.join("\n"))];
    (!versions.is_empty()).then(|| fill(include_str!("indirect.h.in"), &values))
}

/// Refuses more groups than the number in the rule `group_id_wraps`, in code that is compiled for a
/// processor with narrow group ids.
fn narrow_ids(model: &Model) -> Option<String> {
    let rule =
        model.launch.as_ref()?.kernel_rules.iter().find(|rule| rule.name == "group_id_wraps")?;
    let is_narrow =
        |it: &&Processor| it.limits.get("has_wide_group_ids").is_none_or(|&flag| flag == 0);
    let macros: Vec<_> = (model.processors.iter().filter(is_narrow))
        .map(|processor| format!("defined(__{}__)", processor.name.replace('-', "_")))
        .collect();
    let refusal = |check: &Check| {
        let (axis, most) = (check.axis?, largest_number(&check.holds));
        Some(note(&format!("{axis} > {most}"), &Axis::suffixed(&rule.name, check.axis)))
    };
    let notes = lines(rule.checks.iter().rev().filter_map(refusal), |note| note);
    let test = lines(macros.chunks(3), |some| some.join(" || ")).replace('\n', " || \\\n  ");
    (!macros.is_empty()).then(|| format!("#if {test}\n{notes}\n#endif"))
}

fn largest_number(expr: &Expr) -> u64 {
    match expr {
        Expr::Int(number) => *number,
        _ => expr.parts().iter().map(largest_number).max().unwrap_or(0),
    }
}

fn is(expr: &Expr, name: &str, axis: Axis) -> bool {
    matches!(expr, Expr::Var(var, _) if var.name == name && var.axis == Some(axis))
}

fn is_same(a: &Field, b: &Field) -> bool {
    (a.offset, a.ty, a.launch_value()) == (b.offset, b.ty, b.launch_value())
}

fn has_grid(expr: &Expr) -> bool {
    expr.vars().iter().any(|var| var.name == "grid")
}

/// The fields whose values depend on the grid.
fn of_grid(fields: &[Field]) -> impl Iterator<Item = (&Field, &Expr)> {
    let valued = fields.iter().filter_map(|field| Some((field, &field.value.as_ref()?.expr)));
    valued.filter(|(_, expr)| has_grid(expr))
}

fn note(condition: &str, name: &str) -> String {
    format!("  if ({condition})\n    status = {};", status(name))
}

fn binary(op: Op, left: Expr, right: Expr, max: u64) -> Expr {
    Expr::Binary(op, Box::new([left, right]), Range { min: 0, max })
}

/// Puts expressions in terms of the function's own variables.
#[derive(Default)]
struct Rewriter {
    /// Each value that the packet holds, and how to read it there.
    told: Vec<(Expr, Expr)>,
    /// Each quotient that has a variable: its dividend, its divisor and that variable.
    quotients: Vec<[Expr; 3]>,
}

impl Rewriter {
    /// `None` if `expr` depends on something that the packet does not tell.
    fn rewrite(&self, expr: &Expr) -> Option<Expr> {
        let element = |name: &str, axis: Axis, range| {
            local(format!("{name}[{}]", axis as usize), Type::U32, range)
        };
        let count = |axis| element("count", axis, Type::U32.range());
        if let Some((_, read)) = self.told.iter().find(|(value, _)| value == expr) {
            return Some(read.clone());
        }
        let (op, [left, right], range) = match expr {
            Expr::Int(_) => return Some(expr.clone()),
            Expr::Var(Var { name, axis: Some(axis), .. }, range) if name == "group" => {
                return Some(element("group", *axis, *range));
            }
            Expr::Var(Var { name, axis: Some(axis), .. }, range) if name == "grid" => {
                let group = element("group", *axis, Type::U32.range());
                return Some(binary(Op::Mul, count(*axis), group, range.max));
            }
            Expr::Var(..) => return None,
            Expr::Term(term) => return self.rewrite(&term.value),
            Expr::If(parts, range) => {
                let [test, then, otherwise] = parts.each_ref().map(|part| self.rewrite(part));
                return Some(Expr::If(Box::new([test?, then?, otherwise?]), *range));
            }
            Expr::Binary(op, operands, range) => (*op, &**operands, *range),
        };
        let axis = Axis::ALL.into_iter().find(|&axis| is(left, "grid", axis));
        let operands = match (op, axis, right) {
            (Op::Div, Some(axis), _) if is(right, "group", axis) => return Some(count(axis)),
            (Op::Rem, Some(axis), _) if is(right, "group", axis) => return Some(Expr::Int(0)),
            // Of a remainder of whole groups, a rule asks only whether it is 0.
            (Op::Eq | Op::Ne, _, Expr::Int(0)) if self.multiple(left).is_some() => {
                self.multiple(left)?
            }
            _ => [self.rewrite(left)?, self.rewrite(right)?],
        };
        // What the packet holds is narrower than what it stands for.
        let [a, b] = operands.each_ref().map(|side| side.range().max);
        let max = if op == Op::Mul { range.max.min(a.saturating_mul(b)) } else { range.max };
        let known = self.quotients.iter().find(|known| op == Op::Div && known[..2] == operands);
        Some(known.map_or(Expr::Binary(op, Box::new(operands), Range { max, ..range }), |known| {
            known[2].clone()
        }))
    }

    /// For `grid % (group * n)`, two values that are equal just if that is 0.
    fn multiple(&self, expr: &Expr) -> Option<[Expr; 2]> {
        let Expr::Binary(Op::Rem, sides, range) = expr else { return None };
        let Expr::Binary(Op::Mul, factors, _) = &sides[1] else { return None };
        let groups = [sides[0].clone(), factors[0].clone()];
        let count = self.rewrite(&Expr::Binary(Op::Div, Box::new(groups), *range))?;
        let operands = [count.clone(), self.rewrite(&factors[1])?];
        let [_, n, quotient] = self.quotients.iter().find(|known| known[..2] == operands)?.clone();
        let is_exact =
            Axis::ALL.iter().any(|&a| is(&sides[0], "grid", a) && is(&factors[0], "group", a));
        is_exact.then(|| [binary(Op::Mul, quotient, n, u32::MAX.into()), count])
    }

    /// A statement for each rule about the grid that can be checked here, the first one last.
    fn refusals<'a>(
        &self,
        rules: impl IntoIterator<Item = &'a Rule>,
        when: Option<&Expr>,
    ) -> Vec<String> {
        let each = rules.into_iter().flat_map(|r| r.checks.iter().map(move |check| (r, check)));
        let notes = each.filter(|(_, check)| has_grid(&check.holds)).filter_map(|(rule, check)| {
            let broken = self.rewrite(given(&check.broken(), when))?;
            Some(note(&condition(&broken), &Axis::suffixed(&rule.name, check.axis)))
        });
        notes.collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// The `statements`, the exit for a refusal, and then the stores of a packet's new sizes.
    fn stores(&self, named: &NamedRecord, mut statements: Vec<String>) -> Option<String> {
        statements.push("  if (status != AMDGPU_OK)\n    return status;".into());
        for (field, expr) in of_grid(&named.record.fields) {
            let value = converted(&self.rewrite(expr)?, field.ty);
            statements.push(format!("  {}->{} = {value};", named.name, field.name));
        }
        Some(statements.join("\n"))
    }
}

/// A condition without its part `when`, which is known to hold.
fn given<'a>(condition: &'a Expr, when: Option<&Expr>) -> &'a Expr {
    match condition {
        Expr::Binary(Op::And, sides, _) if Some(&sides[0]) == when => &sides[1],
        whole => whole,
    }
}

/// Whether the bytes after the first word could be those of an `other` packet, and how to patch it.
fn other_packet(
    launch: &Launch,
    other: &NamedRecord,
    when: &Expr,
    ordinary: &NamedRecord,
) -> Option<(String, String)> {
    let mut rewriter = Rewriter::default();
    // The bits of the first word that every such packet has, and their values.
    let (mut marks, mut mask, mut word) = (Vec::new(), 0, 0);
    for field in &other.record.fields {
        let Some(value) = field.value.as_ref().map(|value| &value.expr) else { continue };
        if field.offset == 0 {
            // The header's low byte is the packet's type, which a queue resets once it is done.
            (mask, word) = (mask | 0xff, word | value.range().min & 0xff);
        } else if let (Expr::Int(constant), ..FIRST_WORD) = (value, field.offset) {
            mask |= field.ty.range().max << (8 * field.offset);
            word |= constant << (8 * field.offset);
        } else if field.offset >= FIRST_WORD
            && !has_grid(value)
            && !ordinary.record.fields.iter().any(|same| is_same(same, field))
        {
            let read = local(format!("{}->{}", other.name, field.name), field.ty, field.ty.range());
            marks.extend((value.range().min > 0).then(|| read.clone()));
            rewriter.told.push((value.clone(), read));
        }
    }
    // A product is 0 if any mark is, and is mostly needed for a rule anyway.
    let product = marks.into_iter().reduce(|all, mark| {
        let max = all.range().max.saturating_mul(mark.range().max);
        binary(Op::Mul, all, mark, max)
    })?;
    let mut test = binary(Op::Ne, product, Expr::Int(0), 1);
    for check in launch.admission_rules().flat_map(|rule| &rule.checks) {
        let holds = given(&check.broken(), Some(when)).negated().filter(|holds| !has_grid(holds));
        if let Some(holds) = holds.and_then(|holds| rewriter.rewrite(&holds)) {
            test = binary(Op::And, test, holds, 1);
        }
    }

    let mut statements = Vec::new();
    for (field, expr) in of_grid(&other.record.fields) {
        let Expr::Binary(Op::Div, sides, _) = rewriter.rewrite(expr)? else { continue };
        let [dividend, divisor] = *sides;
        let [a, b] = [&dividend, &divisor].map(|side| converted(side, Type::U32));
        statements
            .push(format!("  const amdgpu_u32 {} = amdgpu_abi_divide({a}, {b});", field.name));
        let quotient = local(field.name.clone(), Type::U32, Type::U32.range());
        rewriter.quotients.push([dividend, divisor, quotient]);
    }
    statements.extend(rewriter.refusals(launch.admission_rules().chain(&other.rules), Some(when)));
    statements.push(note(
        &format!("(AMDGPU_ABI_FIRST_WORD(packet) & {mask:#x}) != {word:#x}"),
        "ambiguous_packet",
    ));
    let statements = rewriter.stores(other, statements)?;
    (mask != 0).then(|| (condition(&test), statements))
}

/// The statements that patch a layout, or `None` if it depends on more than the grid and the group.
fn block(layout: &Layout, sizes: &Rewriter) -> Option<String> {
    let mut stores = String::new();
    for (field, expr) in of_grid(&layout.record.fields) {
        let value = converted(&sizes.rewrite(expr)?, field.ty);
        let store =
            format!("AMDGPU_ABI_PATCH({}, {}, {}, {value});", layout.name, field.name, field.end());
        stores += &match field.since > layout.versions[0] {
            true => format!("    if (version >= {}) {{\n      {store}\n    }}\n", field.since),
            false => format!("    {store}\n"),
        };
    }
    Some(stores)
}
