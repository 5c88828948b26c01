//! The structs, with their sizes and offsets.

use amdgpu_abi_spec::{Axis, Field, Layout, Member, Model, NamedRecord, Record};

use super::{comment, member, type_name};
use crate::text::{self, lines};

pub fn named_prefix(named: &NamedRecord) -> String {
    format!("AMDGPU_{}", named.name.to_uppercase())
}

pub fn prefix(layout: &Layout) -> String {
    format!("AMDGPU_IMPLICIT_ARGS_{}", layout.name.to_uppercase())
}

pub fn offset(prefix: &str, field: &str) -> String {
    format!("{prefix}_{}_OFFSET", field.to_uppercase())
}

pub fn layout(model: &Model, layout: &Layout) -> String {
    record(model, &prefix(layout), &layout.record, layout.versions[0])
}

pub fn named(model: &Model, named: &NamedRecord) -> String {
    record(model, &named_prefix(named), &named.record, 0)
}

fn record(model: &Model, prefix: &str, record: &Record, first_version: u8) -> String {
    let (name, Record { size, align, .. }) = (prefix.to_lowercase(), record);
    // Fields whose docs differ only in the axis share one comment.
    let doc = |part: &Member| {
        let field = part.field?;
        let mut any = field.doc.clone();
        for (axis, end) in Axis::ALL.into_iter().flat_map(|axis| [(axis, ' '), (axis, '.')]) {
            any = any.replace(&format!(" in {axis}{end}"), &format!(" in each dimension{end}"));
        }
        Some((any, text::since(field, first_version)))
    };
    let members = lines(record.members().chunk_by(|a, b| doc(a) == doc(b)), |run| {
        let Some(((any, since), field)) = doc(&run[0]).zip(run[0].field) else {
            return lines(run, |gap| format!("  amdgpu_u8 {}[{}];", gap.name(), gap.size));
        };
        let doc = if run.len() > 1 { any } else { field.doc.clone() } + &since;
        let fields: Vec<_> = run.iter().filter_map(|part| part.field).collect();
        let declarations: Vec<_> = (fields.chunk_by(|a, b| a.ty == b.ty))
            .map(|same| {
                let names: Vec<_> = same.iter().map(|field| &*field.name).collect();
                format!("{} {}", type_name(same[0].ty), names.join(", "))
            })
            .collect();
        member(&doc, &declarations.join("; "))
    });
    let mut declaration =
        format!("typedef struct AMDGPU_ABI_ALIGNED({align}) {name} {{\n{members}\n}} {name};");
    if record.fields.iter().any(Field::is_unaligned) {
        declaration = format!("#pragma pack(push, 1)\n{declaration}\n#pragma pack(pop)");
    }
    let offsets = lines(model.offsets(record), |(field, at, _)| {
        format!("#define {} {at}", offset(prefix, field))
    });
    format!(
        "{}\n{declaration}\nAMDGPU_ABI_ASSERT_SIZE({name}, {size});\n\
         #define {prefix}_SIZE {size}\n#define {prefix}_ALIGN {align}\n{offsets}\n",
        comment(0, &record.doc),
    )
}
