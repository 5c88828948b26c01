//! The structs, with their sizes and offsets.

use amdgpu_abi_spec::{Field, Layout, Model, Packet, Record};

use super::{comment, heading, member, type_name};
use crate::text::{self, lines};

pub const PACKET_PREFIX: &str = "AMDGPU_DISPATCH_PACKET";

pub fn prefix(layout: &Layout) -> String {
    format!("AMDGPU_IMPLICIT_ARGS_{}", layout.name.to_uppercase())
}

pub fn offset(prefix: &str, field: &str) -> String {
    format!("{prefix}_{}_OFFSET", field.to_uppercase())
}

pub fn layout(model: &Model, layout: &Layout) -> String {
    let versions = text::list(&layout.versions);
    let title = format!("Layout {}: code object version {versions}", layout.name);
    record(model, &title, &prefix(layout), &layout.record, layout.versions[0])
}

pub fn packet(model: &Model, packet: &Packet) -> String {
    record(model, "Dispatch packet", PACKET_PREFIX, &packet.record, 0)
}

fn record(model: &Model, title: &str, prefix: &str, record: &Record, first_version: u8) -> String {
    let (name, Record { size, align, .. }) = (prefix.to_lowercase(), record);
    let members = lines(record.members(), |part| match part.field {
        Some(field) => {
            let doc = field.doc.clone() + &text::since(field, first_version);
            member(&doc, &format!("{} {}", type_name(field.ty), field.name))
        }
        None => format!("  amdgpu_u8 {}[{}];", part.name(), part.size),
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
        "{}\n{}\n{declaration}\nAMDGPU_ABI_ASSERT_SIZE({name}, {size});\n\n\
         #define {prefix}_SIZE {size}\n#define {prefix}_ALIGN {align}\n{offsets}\n",
        heading(title),
        comment(0, &record.doc),
    )
}
