//! The accessors for device code.

use amdgpu_abi_spec::{Accessor, Kind, Listed, Model, Read, Type};

use super::expr::{converted, value};
use super::{comment, type_name};
use crate::text::{self, lines};

pub fn device(model: &Model) -> String {
    let numbers = || model.versions.iter().map(|version| version.number);
    let unsupported: Vec<_> =
        numbers().map(|number| format!("AMDGPU_CODE_OBJECT_VERSION != {number}")).collect();
    // The three axes share one comment.
    let accessors = model.accessors.chunk_by(|a, b| a.doc == b.doc && a.ty == b.ty).map(|same| {
        let absent = same[0].cases.iter().any(|(_, read)| *read == Read::Absent);
        let note = if absent { " Null in a version that does not have it." } else { "" };
        let comment = comment(0, &format!("{}{note}", same[0].doc));
        format!("\n{comment}\n{}\n", lines(same, |found| accessor(model, found)))
    });
    text::fill(
        include_str!("device.h.in"),
        &[
            ("unsupported", &unsupported.join(" && \\\n    ")),
            ("supported", &text::list(numbers())),
            ("accessors", &accessors.collect::<String>()),
        ],
    )
}

fn accessor(model: &Model, Accessor { name, ty, cases, .. }: &Accessor) -> String {
    let output = match ty {
        Type::Address => "AMDGPU_ABI_GLOBAL void *".into(),
        _ => format!("{} ", type_name(*ty)),
    };
    let value = cases.iter().fold(String::new(), |older, (since, read)| {
        let value = match read {
            Read::Fields(expr) if *ty != Type::Address => converted(expr, *ty),
            Read::Fields(expr) => value(expr, *ty),
            Read::Builtin(builtin) => format!("(amdgpu_u64){builtin}()"),
            Read::Absent => "AMDGPU_ABI_U64(0)".into(),
        };
        if older.is_empty() {
            value
        } else {
            format!("AMDGPU_ABI_SINCE({since}) ? {value} : {older}")
        }
    });
    let body = match ty {
        Type::Address => format!("  return AMDGPU_ABI_POINTER({value});"),
        _ => format!("  return {value};"),
    };
    // Asking for such a service is not enough to make a compiler list it.
    let is_shared = |kind: &Kind| model.shared_fields().any(|(_, f)| f.kinds.contains(&kind.index));
    let unsure = model.services().find(|kind| {
        kind.name == *name
            && *ty == Type::Address
            && (kind.listed != Listed::Always || is_shared(kind))
    });
    let body =
        unsure.map_or(String::new(), |k| format!("  AMDGPU_ABI_NOTE_USE({});\n", k.index)) + &body;
    format!("AMDGPU_ABI_DEVICE {output}amdgpu_get_{name}(void) {{\n{body}\n}}")
}
