//! Patching the grid of a launch that has been made, from what its packet and its block tell.

use amdgpu_abi_spec::{Axis, Expr, Field, Layout, Model, NamedRecord, Owner, Rule, Type, Var};

use super::expr::{condition, converted, refuse_if};
use super::{body, by_layout, has_field, record, type_name};
use crate::text::{fill, lines};

const ARGUMENTS: &str = "block, size, version";

pub fn patch(model: &Model) -> Option<String> {
    let ordinary = model.packet()?;
    let mut packets = String::new();
    let mut choice = Vec::new();
    for named in model.other_packets().map(|other| other.0).chain([ordinary]) {
        packets += &packet(model, named)?;
        let own = cast(&format!("amdgpu_{}", named.name), "packet");
        let call = format!("return amdgpu_abi_patch_{}({own}, {ARGUMENTS}, x, y, z);", named.name);
        choice.push(match named.when {
            Some(_) => format!("  if ({})\n    {call}", is_sort(named, ordinary)?),
            None => format!("  {call}"),
        });
    }
    let cases = by_layout(model, block);
    let cases = format!(
        "  switch (version) {{\n{cases}\n  default:\n    return AMDGPU_ERROR_UNKNOWN_VERSION;\n  }}"
    );
    let sizes = size_names();
    let parameters: Vec<_> = sizes.iter().map(String::as_str).chain(["bytes", "size"]).collect();
    let declared: Vec<_> = sizes.iter().map(|name| format!("amdgpu_u32 {name}")).collect();
    Some(fill(
        include_str!("indirect.h.in"),
        &[
            ("sizes", &declared.join(", ")),
            ("block", &body(&parameters, cases)),
            ("packets", &packets),
            ("choice", &choice.join("\n")),
        ],
    ))
}

fn size_names() -> Vec<String> {
    ["grid", "group"]
        .iter()
        .flat_map(|name| Axis::ALL.map(|axis| format!("{name}_{axis}")))
        .collect()
}

fn cast(to: &str, pointer: &str) -> String {
    format!("AMDGPU_ABI_CAST(AMDGPU_ABI_GLOBAL {to} *, {pointer})")
}

fn local(var: &Var) -> Var {
    Var { owner: Owner::Local, ..var.clone() }
}

/// As [`local`], where the grid is a product that has not been narrowed yet.
fn wide(var: &Var) -> Var {
    Var { ty: if var.name == "grid" { Type::U64 } else { var.ty }, ..local(var) }
}

/// The fields whose values depend on the grid.
fn of_grid(fields: &[Field]) -> impl Iterator<Item = (&Field, &Expr)> {
    let valued = fields.iter().filter_map(|field| Some((field, &field.value.as_ref()?.expr)));
    valued.filter(|(_, expr)| expr.vars().iter().any(|var| var.name == "grid"))
}

/// The test for a packet's sort: a byte that it always sets and the ordinary one never does. The
/// header would not do, since a packet that waits to be patched has none yet.
fn is_sort(named: &NamedRecord, ordinary: &NamedRecord) -> Option<String> {
    let is_zero = |at: u32| {
        let field = ordinary.record.fields.iter().find(|f| (f.offset..f.end()).contains(&at))?;
        Some(field.launch_value()?.range().max >> (8 * (at - field.offset)) == 0)
    };
    let field = named.record.fields.iter().find(|field| {
        let is_set = field.launch_value().is_some_and(|value| value.range().min > 0);
        field.ty == Type::U8 && is_set && is_zero(field.offset) == Some(true)
    })?;
    Some(format!(
        "{}[{}] != 0",
        cast("amdgpu_u8", "packet"),
        record::offset(&record::named_prefix(named), &field.name)
    ))
}

fn block(layout: &Layout) -> String {
    let fields = || of_grid(&layout.record.fields);
    if fields()
        .flat_map(|(_, expr)| expr.vars())
        .any(|var| !["grid", "group"].contains(&&*var.name))
    {
        return "    /* A field depends on the grid and on an input that no packet tells. */\n    \
                return AMDGPU_ERROR_UNKNOWN_VERSION;"
            .into();
    }
    let stores = fields().map(|(field, expr)| {
        let test = has_field(layout, field);
        let value = converted(&expr.with_vars(&local), field.ty);
        format!("    if ({test})\n      block->{} = {value};\n", field.name)
    });
    let name = record::prefix(layout).to_lowercase();
    match stores.collect::<String>() {
        stores if stores.is_empty() => "    return AMDGPU_OK;".into(),
        stores => format!(
            "  {{\n    AMDGPU_ABI_GLOBAL {name} *block = {};\n{stores}    return AMDGPU_OK;\n  }}",
            cast(&name, "bytes")
        ),
    }
}

/// `expr` for a launch that took this packet, with each term that a field holds read from that field.
fn as_told(expr: &Expr, named: &NamedRecord) -> Expr {
    let holder = named.record.fields.iter().find(|field| field.launch_value() == Some(expr));
    let exemption = named.when.as_ref().and_then(Expr::negated);
    match (expr, holder) {
        (Expr::Term(term), Some(field)) => {
            let (name, axis) = (term.name.clone(), term.axis);
            Expr::Var(Var { owner: Owner::Local, name, axis, ty: field.ty }, expr.range())
        }
        (Expr::Binary(_, sides, _), _) if Some(&sides[0]) == exemption.as_ref() => {
            as_told(&sides[1], named)
        }
        (Expr::Binary(op, sides, range), _) => {
            Expr::Binary(*op, Box::new(sides.each_ref().map(|side| as_told(side, named))), *range)
        }
        _ => expr.clone(),
    }
}

/// `None` if the packet does not tell all that its grid's fields depend on.
fn packet(model: &Model, named: &NamedRecord) -> Option<String> {
    let (launch, original, mut named) = (model.launch.as_ref()?, named, named.clone());
    for value in named.record.fields.iter_mut().filter_map(|field| field.value.as_mut()) {
        value.expr = as_told(&value.expr, original);
    }
    let named = &named;
    let told: Vec<_> = (named.record.fields.iter())
        .filter_map(|field| match field.launch_value()? {
            Expr::Var(var, _) if var.name != "grid" => Some((var, field)),
            _ => None,
        })
        .collect();
    let is_known = |var: &Var| {
        var.name == "grid" || told.iter().any(|(t, _)| (&t.name, t.axis) == (&var.name, var.axis))
    };
    let stores: Vec<_> = of_grid(&named.record.fields).collect();
    let has_groups = told.iter().filter(|(var, _)| var.name == "group").count() == 3;
    (has_groups && stores.iter().flat_map(|(_, expr)| expr.vars()).all(is_known)).then_some(())?;

    let refusals = |rules: &mut dyn Iterator<Item = &Rule>, indent: &str| {
        let checks = rules.flat_map(|rule| rule.checks.iter().map(move |check| (rule, check)));
        let checks = checks.map(|(rule, check)| {
            (
                rule,
                amdgpu_abi_spec::Check { holds: as_told(&check.holds, original), ..check.clone() },
            )
        });
        let checks = checks.filter(|(rule, check)| {
            let vars = check.holds.vars();
            // A grid may be 0 here, and what it is divided by may not.
            let matters =
                vars.iter().any(|var| var.name == "grid") != rule.name.ends_with("_too_small");
            matters && vars.into_iter().all(is_known)
        });
        checks.fold(String::new(), |all, (rule, check)| {
            let broken = condition(&check.broken().with_vars(&wide));
            let refusal = refuse_if(&broken, &Axis::suffixed(&rule.name, check.axis));
            all + indent + &refusal.replace('\n', &format!("\n{indent}")) + "\n"
        })
    };
    let fits = refusals(&mut launch.size_rules().chain(&named.rules), "");
    let valid = refusals(&mut launch.rules.iter().chain(launch.admission_rules()), "  ");
    let valid = if valid.is_empty() {
        valid
    } else {
        format!("  if (x != 0 && y != 0 && z != 0) {{\n{valid}  }}\n")
    };
    let stores = lines(stores, |(field, expr)| {
        format!("  packet->{} = {};", field.name, converted(&expr.with_vars(&wide), field.ty))
    });
    let sizes = size_names().into_iter().map(|name| match name.starts_with("grid") {
        true => format!("AMDGPU_ABI_U32({name})"),
        false => name,
    });
    let steps = format!(
        "{fits}{valid}  if (amdgpu_abi_patch_block({ARGUMENTS}, {}) != AMDGPU_OK)\n    \
         return AMDGPU_ERROR_UNKNOWN_VERSION;\n{stores}\n  return AMDGPU_OK;",
        sizes.collect::<Vec<_>>().join(", "),
    );
    let used = told.iter().map(|(var, field)| (Axis::suffixed(&var.name, var.axis), var.ty, field));
    let locals = lines(used.filter(|(name, ..)| steps.contains(name)), |(name, ty, field)| {
        format!("  const {} {name} = packet->{};", type_name(ty), field.name)
    });
    let grid = lines(Axis::ALL, |a| {
        format!("  const amdgpu_u64 grid_{a} = AMDGPU_ABI_U64({a}) * group_{a};")
    });
    Some(format!(
        "\nAMDGPU_ABI_ANYWHERE amdgpu_status amdgpu_abi_patch_{name}(AMDGPU_ABI_GLOBAL amdgpu_{name} *packet, \
         AMDGPU_ABI_GLOBAL void *block, amdgpu_u32 size, amdgpu_u32 version, amdgpu_u32 x, amdgpu_u32 y, \
         amdgpu_u32 z) {{\n{locals}\n{grid}\n{steps}\n}}\n",
        name = named.name
    ))
}
