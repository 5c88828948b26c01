//! The structs, with their constants and assertions.

use amdgpu_abi_spec::{Layout, Model, Packet, Record};

use super::{comment, heading, member, type_name};
use crate::text::{self, lines};

pub const PACKET_PREFIX: &str = "AMDGPU_DISPATCH_PACKET";

pub fn prefix(layout: &Layout) -> String {
    format!("AMDGPU_IMPLICIT_ARGS_{}", layout.name.to_uppercase())
}

pub fn layout(model: &Model, layout: &Layout) -> String {
    let title =
        format!("Layout {}: code object version {}", layout.name, text::list(&layout.versions));
    let mut documented = layout.record.clone();
    let mut offsets = Vec::new();
    for field in &mut documented.fields {
        offsets.push((field.name.clone(), field.offset));
        if field.kinds.len() > 1 {
            offsets.extend(model.kinds_of(field).map(|kind| (kind.name.clone(), field.offset)));
        }
        if field.since > layout.versions[0] {
            field.doc += &format!(" From version {} on.", field.since);
        }
    }
    record(&title, &prefix(layout), &documented, &offsets)
}

pub fn packet(packet: &Packet) -> String {
    let fields = packet.record.fields.iter();
    let offsets: Vec<_> = fields.map(|field| (field.name.clone(), field.offset)).collect();
    record("Dispatch packet", PACKET_PREFIX, &packet.record, &offsets)
}

fn record(title: &str, prefix: &str, record: &Record, offsets: &[(String, u32)]) -> String {
    let name = prefix.to_lowercase();
    let Record { size, align, .. } = record;
    let members = lines(record.members(), |part| match part.field {
        Some(field) => member(&field.doc, &format!("{} {}", type_name(field.ty), field.name)),
        None => format!("  amdgpu_u8 {}[{}];", part.name(), part.size),
    });
    let constants = lines(offsets, |(field, offset)| {
        format!("#define {prefix}_{}_OFFSET {offset}", field.to_uppercase())
    });
    let assertions = lines(&record.fields, |field| {
        format!("AMDGPU_ABI_ASSERT_MEMBER({name}, {}, {});", field.name, field.offset)
    });
    format!(
        "{}\n{}\ntypedef struct AMDGPU_ABI_ALIGNED({align}) {name} {{\n{members}\n}} {name};\n\n\
         #define {prefix}_SIZE {size}\n#define {prefix}_ALIGN {align}\n{constants}\n\n\
         AMDGPU_ABI_ASSERT_STRUCT({name}, {size}, {align});\n{assertions}\n",
        heading(title),
        comment(0, &record.doc),
    )
}
