//! The model as JSON, for other languages.

use amdgpu_abi_spec::{Field, Input, Kind, Model, Record, Rule};
use serde_json::{Value, json};

use crate::text::{LICENCE, NOTICE};

/// The whole model as JSON, with references resolved and reserved ranges spelled out.
pub fn json(model: &Model) -> String {
    let document = json!({
        "notice": format!("{NOTICE} {LICENCE}"),
        "format": amdgpu_abi_spec::FORMAT,
        "versions": each(&model.versions, |version| json!({
            "version": version.number,
            "elf_abi_version": version.elf_abi_version,
            "layout": model.layouts[version.layout].name,
        })),
        "layouts": each(&model.layouts, |layout| record(model, &layout.name, &layout.record)),
        "packet": model.packet.as_ref().map(|packet| record(model, "packet", &packet.record)),
        "launch": model.launch.as_ref().map(|launch| json!({
            "inputs": each(&launch.inputs, input),
            "kernel_properties": each(&launch.properties, input),
            "rules": each(launch.all_rules(model.packet.as_ref()), rule),
        })),
        "constants": each(&model.constants, |constant| json!({
            "name": constant.name, "value": constant.value, "doc": constant.doc,
        })),
        "processors": each(&model.processors, |processor| json!({
            "name": processor.name,
            "elf": processor.elf,
            "features": each(&processor.features, |feature| feature.name().into()),
            "always_on": each(&processor.always_on, |feature| feature.name().into()),
            "family": processor.family.as_ref().map(|(name, _)| name),
            "family_since": processor.family.as_ref().map(|(_, since)| since),
            "aperture_registers": processor.aperture_registers,
            "aliases": processor.aliases,
        })),
    });
    format!("{document:#}\n")
}

fn each<T>(items: impl IntoIterator<Item = T>, value: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(value).collect()
}

fn record(model: &Model, name: &str, record: &Record) -> Value {
    let reserved = record.members().into_iter().filter(|member| member.field.is_none());
    json!({
        "name": name,
        "size": record.size,
        "align": record.align,
        "doc": record.doc,
        "fields": each(&record.fields, |f| field(model, f)),
        "reserved": each(reserved, |gap| json!({"offset": gap.offset, "size": gap.size})),
    })
}

fn field(model: &Model, field: &Field) -> Value {
    json!({
        "name": field.name,
        "offset": field.offset,
        "size": field.ty.size(),
        "type": field.ty.name(),
        "since": Some(field.since).filter(|&since| since > 0),
        "value": field.value.as_ref().map(|value| &value.text),
        "kinds": each(model.kinds_of(field), kind),
        "doc": field.doc,
    })
}

fn kind(kind: &Kind) -> Value {
    json!({
        "kind": kind.metadata_name,
        "attribute": kind.attribute,
        "service": kind.service.map(|need| need.name()),
        "listed": kind.listed.name(),
    })
}

fn input(input: &Input) -> Value {
    json!({
        "name": input.name,
        "type": input.ty.name(),
        "per_axis": input.per_axis,
        "min": input.range.min,
        "max": input.range.max,
        "default": input.default,
        "doc": input.doc,
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "name": rule.name, "per_axis": rule.per_axis, "require": rule.text, "message": rule.message,
    })
}
