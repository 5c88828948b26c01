//! Plans, and the functions that write a block and a packet.

use amdgpu_abi_spec::{Launch, Layout, Model, Packet};

use super::record::{PACKET_PREFIX, prefix};
use super::status::{self, refuse_if};
use super::{IN_LAUNCH, bit, cases, declaration, member, type_name};
use crate::text::{self, lines};
use crate::words::{Part, mask, words};

pub fn fill(model: &Model, launch: &Launch) -> String {
    let services = lines(model.services(), |kind| {
        member(&kind.doc, &format!("{} {}", type_name(kind.ty), kind.name))
    });
    let properties = lines(&launch.properties, |p| member(&p.doc, &declaration(p)));
    let zeroes = launch.properties.iter().map(|p| if p.per_axis { ", {0, 0, 0}" } else { ", 0" });
    let plan_services = lines(model.services(), |kind| {
        let name = &kind.name;
        format!("  plan->services.{name} =\n      (listed & {}) ? services->{name} : 0;", bit(kind))
    });
    let unlist = lines(model.services(), |kind| {
        format!("  if (!services->{}) kernel.listed &= ~{};", kind.name, bit(kind))
    });
    let largest = model.layouts.iter().max_by_key(|layout| layout.record.size).map(prefix);
    text::fill(
        include_str!("fill.h.in"),
        &[
            ("services", &services),
            ("properties", &properties),
            ("kernel_checks", &status::checks(&launch.kernel_rules, &IN_LAUNCH)),
            ("within", &lines(&model.layouts, |layout| within(model, layout))),
            ("plan_checks", &plan_checks(model)),
            ("plan_services", &plan_services),
            ("writes", &lines(&model.layouts, |layout| writes(model, layout))),
            ("largest", &format!("{}_SIZE", largest.unwrap_or_default())),
            ("no_kernel", &format!("0, 0, 0{}", zeroes.collect::<String>())),
            ("unlist", &unlist),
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

fn plan_checks(model: &Model) -> String {
    let shared = status::shared_fields(model).map(|(layout, field)| {
        let versions = layout.versions.iter().map(|v| format!("kernel->version == {v}"));
        let meanings = model.kinds_of(field).map(|kind| format!("!!(listed & {})", bit(kind)));
        let condition = format!(
            "({}) &&\n      {} > 1",
            versions.collect::<Vec<_>>().join(" || "),
            meanings.collect::<Vec<_>>().join(" + "),
        );
        refuse_if(&condition, &status::shared(layout, field))
    });
    let missing = status::required(model).map(|kind| {
        let condition = format!("(needed & {}) && !services->{}", bit(kind), kind.name);
        refuse_if(&condition, &status::missing(kind))
    });
    lines(shared.chain(missing), |check| check)
}

fn writes(model: &Model, layout: &Layout) -> String {
    let part = |&Part { kind, shift, optional }: &Part| {
        let value = match kind.value.as_ref().map(|value| IN_LAUNCH.number(&value.expr)) {
            Some(value) if optional => format!("((listed & {}) ? {value} : 0)", bit(kind)),
            Some(value) => value,
            None => format!("services->{}", kind.name),
        };
        if shift == 0 { value } else { format!("AMDGPU_ABI_U64({value}) << {shift}") }
    };
    let stores = lines(words(model, layout).iter().enumerate(), |(word, parts)| {
        let parts: Vec<_> = parts.iter().map(part).collect();
        let value = match parts.as_slice() {
            [] => " 0".into(),
            [only] if only.len() < 56 => format!(" {only}"),
            _ => format!("\n        {}", parts.join(" |\n        ")),
        };
        format!("    amdgpu_abi_store(block + {}, 8,{value});", word * 8)
    });
    format!("  {}\n{stores}\n    break;", cases(&layout.versions))
}

pub fn packet(packet: &Packet) -> String {
    let valued = packet.record.fields.iter().filter_map(|f| Some((f, &f.value.as_ref()?.expr)));
    let stores = lines(valued, |(field, value)| {
        format!(
            "  amdgpu_abi_store(bytes + {PACKET_PREFIX}_{}_OFFSET, {},\n      {});",
            field.name.to_uppercase(),
            field.ty.size(),
            IN_LAUNCH.number(value),
        )
    });
    let checks = status::checks(&packet.rules, &IN_LAUNCH);
    text::fill(include_str!("packet.h.in"), &[("checks", &checks), ("stores", &stores)])
}
