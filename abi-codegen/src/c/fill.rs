//! Plans, and the functions that write a block and a packet.

use amdgpu_abi_spec::{Expr, Kind, Launch, Layout, Model, Packet};

use super::record::{PACKET_PREFIX, prefix};
use super::status::{self, refuse_if};
use super::{bit, cases, declaration, member, type_name, with_locals};
use crate::expr::{Printer, rare_and_usual};
use crate::text::{self, lines};
use crate::words::{Part, mask, words};

pub fn fill(model: &Model, launch: &Launch) -> String {
    let services = lines(model.services(), |kind| {
        member(&kind.doc, &format!("{} {}", type_name(kind.ty), kind.name))
    });
    let properties = lines(&launch.properties, |p| member(&p.doc, &declaration(p)));
    let plan_services = lines(model.services(), |kind| {
        let name = &kind.name;
        format!("  plan->services.{name} =\n      (listed & {}) ? services->{name} : 0;", bit(kind))
    });
    let given_twice = shared_checks(model, "version", |kind| {
        format!("((listed & {}) && services->{})", bit(kind), kind.name)
    });
    let writes = with_locals(|names| {
        let cases = lines(&model.layouts, |layout| writes(model, layout, names));
        format!("  switch (version) {{\n{cases}\n  default: break;\n  }}")
    });
    let (rare, usual) = rare_and_usual(launch);
    let is_usual = with_locals(|names| {
        let guards = rare.iter().filter_map(|rule| names.guard(rule));
        guards.map(|guard| format!("  if ({guard})\n    return 0;\n")).collect()
    });
    let largest = model.layouts.iter().max_by_key(|layout| layout.record.size).map(prefix);
    text::fill(
        include_str!("fill.h.in"),
        &[
            ("services", &services),
            ("properties", &properties),
            ("rare_checks", &with_locals(|names| status::checks(rare.iter().copied(), names))),
            ("usual_checks", &with_locals(|names| status::checks(usual, names))),
            ("is_usual", &is_usual),
            ("within", &lines(&model.layouts, |layout| within(model, layout))),
            ("plan_checks", &plan_checks(model)),
            ("plan_services", &plan_services),
            ("writes", &writes),
            ("largest", &format!("{}_SIZE", largest.unwrap_or_default())),
            ("given_twice", &given_twice),
        ],
    )
}

fn within(model: &Model, layout: &Layout) -> String {
    let fields = &layout.record.fields;
    let first = layout.versions[0];
    let mut out = format!("  {}\n", cases(&layout.versions));
    if fields.iter().all(|field| field.since == first) {
        let all = mask(fields.iter().flat_map(|field| model.kinds_of(field)));
        out += &format!(
            "    if (size >= {}_SIZE) return {all:#x}u; /* all of them */\n",
            prefix(layout)
        );
    }
    out += &lines(fields, |field| {
        let bits: Vec<_> = model.kinds_of(field).map(bit).collect();
        let since = (field.since > first).then(|| format!(" && version >= {}", field.since));
        let (end, since) = (field.end(), since.unwrap_or_default());
        format!("    if (size >= {end}{since}) within |= {};", bits.join(" | "))
    });
    out + "\n    break;"
}

/// Refuses two meanings of one field for which `given` is 1.
fn shared_checks(model: &Model, version: &str, given: impl Fn(&Kind) -> String) -> String {
    lines(status::shared_fields(model), |(layout, field)| {
        let versions: Vec<_> =
            layout.versions.iter().map(|v| format!("{version} == {v}")).collect();
        let meanings: Vec<_> = model.kinds_of(field).map(&given).collect();
        let condition =
            format!("({}) &&\n      {} > 1", versions.join(" || "), meanings.join(" +\n      "));
        refuse_if(&condition, &status::shared(layout, field))
    })
}

fn plan_checks(model: &Model) -> String {
    let shared =
        shared_checks(model, "kernel->version", |kind| format!("!!(listed & {})", bit(kind)));
    let missing = lines(status::required(model), |kind| {
        let condition = format!("(needed & {}) && !services->{}", bit(kind), kind.name);
        refuse_if(&condition, &status::missing(kind))
    });
    format!("{shared}\n{missing}")
}

fn writes(model: &Model, layout: &Layout, names: &Printer) -> String {
    let part = |&Part { kind, shift, optional }: &Part| {
        let formula = kind.value.as_ref().map(|value| &value.expr);
        let mut value = formula.map_or(format!("services->{}", kind.name), |e| names.number(e));
        if shift > 0 && matches!(formula, None | Some(Expr::Int(_))) {
            value = format!("AMDGPU_ABI_U64({value})");
        }
        if optional {
            value = format!("((listed & {}) ? {value} : 0)", bit(kind));
        }
        if shift == 0 { value } else { format!("{value} << {shift}") }
    };
    let words = words(model, layout);
    let mut end = 0;
    let stores = lines(words.chunk_by(|a, b| a.is_empty() && b.is_empty()), |run| {
        let (start, size) = (end, 8 * run.len());
        end += size;
        let parts: Vec<_> = run[0].iter().map(part).collect();
        let value = match parts.join(" | ") {
            none if none.is_empty() => {
                return format!("    amdgpu_abi_zero(block + {start}, {size});");
            }
            short if short.len() < 62 => format!(" {short}"),
            _ => format!("\n        {}", parts.join(" |\n        ")),
        };
        format!("    amdgpu_abi_store(block + {start}, {size},{value});")
    });
    format!("  {}\n{stores}\n    break;", cases(&layout.versions))
}

pub fn packet(packet: &Packet) -> String {
    let valued = packet.record.fields.iter().filter_map(|f| Some((f, &f.value.as_ref()?.expr)));
    let body = with_locals(|names| {
        let stores = lines(valued, |(field, value)| {
            let (name, size, value) =
                (field.name.to_uppercase(), field.ty.size(), names.number(value));
            let gap = if name.len() + value.len() < 36 { " " } else { "\n      " };
            format!(
                "  amdgpu_abi_store(bytes + {PACKET_PREFIX}_{name}_OFFSET, {size},{gap}{value});"
            )
        });
        format!("{}\n{stores}", status::checks(&packet.rules, names))
    });
    text::fill(include_str!("packet.h.in"), &[("body", &body)])
}
