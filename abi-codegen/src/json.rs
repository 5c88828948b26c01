//! The model as JSON, for other languages.

use amdgpu_abi_spec::{
    Accessor, EVERY_GENERATION, Field, Input, Kind, Model, NamedRecord, Read, Record, Rule,
};
use serde_json::{Value, json};

use crate::text::{LICENCE, NOTICE};

/// The whole model as JSON, with references resolved and reserved ranges spelled out.
pub fn json(model: &Model) -> String {
    let document = json!({
        "notice": format!("{NOTICE} {LICENCE}"),
        "format": amdgpu_abi_spec::FORMAT,
        "fingerprint": crate::fingerprint(model),
        "versions": each(&model.versions, |version| json!({
            "version": version.number,
            "elf_abi_version": version.elf_abi_version,
            "layout": model.layouts[version.layout].name,
            "first_llvm": version.first_llvm,
        })),
        "layouts": each(&model.layouts, |layout| {
            let mut entry = record(model, &layout.name, &layout.record);
            entry["lists_unused_slots"] = layout.lists_unused_slots.into();
            entry
        }),
        "kinds": each(&model.kinds, kind),
        "packet": model.packet().map(|packet| record(model, "packet", &packet.record)),
        "records": each(&model.records, |found| named(model, found)),
        "generations": each(&model.generations, |g| json!({"name": g.name, "limits": g.limits})),
        "launch": model.launch.as_ref().map(|launch| json!({
            "inputs": each(&launch.inputs, input),
            "kernel_properties": each(&launch.properties, input),
            "submission": each(&launch.submission, input),
            "terms": each(&launch.terms, |term| json!({"name": term.name, "per_axis": term.values.len() > 1, "value": term.text})),
            "local_pointers": launch.local_pointers.as_ref().map(|names| json!({
                "fixed": names.fixed, "dynamic": names.dynamic, "default_alignment": names.default_alignment,
            })),
            "rules": each(model.rules(), rule),
        })),
        "statuses": each(model.statuses.iter().enumerate().filter(|(_, s)| s.text.is_some()), |(n, s)| {
            json!({"name": s.name, "number": n, "text": s.text})
        }),
        "c_structs": model.launch.as_ref().map(|_| c_structs(model)),
        "accessors": each(&model.accessors, accessor),
        "compiler": model.compiler.as_ref().map(|compiler| {
            let names = |kinds: &[usize]| each(kinds, |&k| model.kinds[k].name.as_str().into());
            json!({
                "block_attribute": compiler.block_attribute,
                "trap_uses": names(&compiler.trap_uses),
                "aperture_cast_uses": names(&compiler.aperture_cast_uses),
                "fallback": model.kinds[compiler.fallback].name,
                "unaided_trap_since": compiler.unaided_trap_since,
            })
        }),
        "constants": each(&model.constants, |constant| json!({
            "name": constant.name, "value": constant.value, "doc": constant.doc,
        })),
        "processors": each(&model.processors, |processor| json!({
            "name": processor.name,
            "elf": processor.elf,
            "generation": processor.generation.map(|index| &model.generations[index].name),
            "limits": processor.limits,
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

fn named(model: &Model, named: &NamedRecord) -> Value {
    let generations =
        |set| (set != EVERY_GENERATION).then(|| each(model.generations_in(set), Value::from));
    let mut entry = record(model, &named.name, &named.record);
    entry["when"] = named.when.as_ref().map(ToString::to_string).into();
    entry["raises"] = named.raises.clone().into();
    entry["gives"] =
        each(&named.gives, |(name, value)| json!({"property": name, "value": value.text}));
    entry["bits"] = each(&named.bits, |bits| {
        let places = each(&bits.places, |place| {
            json!({
                "generations": generations(place.generations), "bit": place.bit, "width": place.width,
                "unit": place.unit, "plus_one": place.plus_one, "doubled_by": place.doubled_by,
            })
        });
        json!({"name": bits.name, "assembled": bits.assembled, "places": places, "doc": bits.doc})
    });
    entry["sgprs"] = each(&named.sgprs, |sgpr| {
        json!({
            "name": sgpr.name, "given_by": named.bits[sgpr.given_by].name, "count": sgpr.count,
            "starts_at": sgpr.starts_at.map(|at| &named.bits[at].name),
            "generations": generations(sgpr.generations),
        })
    });
    entry
}

fn field(model: &Model, field: &Field) -> Value {
    json!({
        "name": field.name,
        "offset": field.offset,
        "size": field.ty.size(),
        "type": field.ty.name(),
        "unaligned": field.is_unaligned(),
        "since": Some(field.since).filter(|&since| since > 0),
        "value": field.value.as_ref().map(|value| &value.text),
        "kinds": each(model.kinds_of(field), kind),
        "doc": field.doc,
    })
}

fn kind(kind: &Kind) -> Value {
    json!({
        "name": kind.name,
        "bit": kind.index,
        "kind": kind.metadata_name,
        "attribute": kind.attribute,
        "service": kind.service.map(|need| need.name()),
        "listed": kind.listed.name(),
        "builtin": kind.builtin,
        "first_llvm": kind.first_llvm,
        "doc": kind.doc,
    })
}

fn accessor(accessor: &Accessor) -> Value {
    let cases = each(&accessor.cases, |(since, read)| match read {
        Read::Fields(expr) => json!({"since": since, "reads": expr.to_string()}),
        Read::Builtin(name) => json!({"since": since, "builtin": name}),
        Read::Absent => json!({"since": since}),
    });
    json!({"name": accessor.name, "type": accessor.ty.name(), "cases": cases, "doc": accessor.doc})
}

fn c_structs(model: &Model) -> Value {
    let entries = crate::c::structs::structs(model).into_iter().map(|layout| {
        let members = each(layout.members, |((name, ty, count), offset)| {
            json!({"name": name, "offset": offset, "type": ty.name(), "count": count})
        });
        (layout.name, json!({"size": layout.size, "align": layout.align, "members": members}))
    });
    entries.collect()
}

fn input(input: &Input) -> Value {
    json!({
        "name": input.name,
        "type": input.ty.name(),
        "per_axis": input.per_axis,
        "keys": input.keys,
        "min": input.range.min,
        "max": input.range.max,
        "default": input.default,
        "doc": input.doc,
    })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "name": rule.name, "per_axis": rule.per_axis, "require": rule.text, "message": rule.message,
        "reports": rule.reports,
    })
}
