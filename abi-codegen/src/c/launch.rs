//! Packets, and the whole launch.

use amdgpu_abi_spec::{Launch, Model, NamedRecord, Owner};

use super::expr::{checks, condition, value};
use super::fill::store;
use super::record::named_prefix;
use super::{body, declaration, dispatch, heading, member, status};
use crate::text::{fill, lines};

/// HSA allows a null address only for an empty segment, whose size no rule of the spec can see.
const NULL_SEGMENT: &str = "  if (!submission->kernarg_address && (end || kernel->block_size))\n    return AMDGPU_ERROR_NULL_OR_UNKNOWN_PARAMETER;\n";

pub fn launch(model: &Model, launch: &Launch) -> Vec<String> {
    let mut parts = vec![status::figures(launch)];
    let Some(ordinary) = model.packet() else { return parts };
    parts.push(heading("Packets and whole launches"));
    parts.extend(model.records.iter().filter(|named| named.is_packet()).map(of_launch));
    parts.push(include_str!("fill_packet.h.in").into());
    if launch.submission.is_empty() {
        return parts;
    }
    parts.push(submit(model, launch, ordinary));
    parts.extend(launch.local_pointers.iter().map(|names| {
        let alignment = names.default_alignment.to_uppercase();
        let has_address = launch.submission.iter().any(|input| input.name == "kernarg_address");
        let values = [
            ("fixed", &*names.fixed),
            ("dynamic", &names.dynamic),
            ("alignment", &alignment),
            ("null_segment", if has_address { NULL_SEGMENT } else { "" }),
        ];
        fill(include_str!("launch.h.in"), &values)
    }));
    parts
}

fn statements(all: impl IntoIterator<Item = String>) -> String {
    lines(all.into_iter().filter(|statement| !statement.is_empty()), |statement| statement)
}

fn of_launch(named: &NamedRecord) -> String {
    let stores = named.record.members().into_iter().filter_map(|member| match member.field {
        Some(field) => {
            let value = value(field.launch_value()?, field.ty);
            Some(format!("  {}", store("bytes", &named_prefix(named), field, &value)))
        }
        None => Some(format!("  amdgpu_abi_zero(bytes + {}, {});", member.offset, member.size)),
    });
    let checks = checks(named.rules.iter().filter(|rule| !rule.uses(&Owner::Submission)));
    let body =
        body(&["kernel", "dispatch", "bytes"], statements([checks].into_iter().chain(stores)));
    fill(include_str!("packet.h.in"), &[("name", &named.name), ("body", &body)])
}

/// The statements that complete one sort of packet.
fn complete(named: &NamedRecord) -> String {
    let late = checks(named.rules.iter().filter(|rule| rule.uses(&Owner::Submission)));
    let call = format!(
        "  status = amdgpu_abi_fill_{}(kernel, dispatch, bytes);\n  if (status != AMDGPU_OK)\n    return status;",
        named.name
    );
    let others = named.record.fields.iter().filter(|field| field.launch_value().is_none());
    let stores = others.map(|field| {
        let value =
            field.value.as_ref().map_or("0".into(), |formula| value(&formula.expr, field.ty));
        format!("  {}", store("bytes", &named_prefix(named), field, &value))
    });
    statements([late, call].into_iter().chain(stores))
}

fn submit(model: &Model, launch: &Launch, ordinary: &NamedRecord) -> String {
    let all = &launch.submission;
    let needed = all.iter().filter(|input| input.default.is_none());
    let parameters: Vec<_> = needed.map(|input| declaration(input, &input.name)).collect();
    let others = model.other_packets().map(|(named, when)| {
        let inner = complete(named).replace('\n', "\n  ");
        format!("  if ({}) {{\n  {inner}\n    return AMDGPU_OK;\n  }}", condition(when))
    });
    let steps =
        [checks(launch.submission_rules())].into_iter().chain(others).chain([complete(ordinary)]);
    fill(
        include_str!("submit.h.in"),
        &[
            ("members", &lines(all, |input| member(&input.doc, &declaration(input, &input.name)))),
            (
                "parameters",
                &if parameters.is_empty() { "void".into() } else { parameters.join(", ") },
            ),
            ("initial", &lines(all, dispatch::initial)),
            ("align", &ordinary.record.align.to_string()),
            ("body", &body(&["submission"], statements(steps))),
        ],
    )
}
