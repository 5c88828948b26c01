//! Services, and the functions that write a block.

use amdgpu_abi_spec::{Field, Launch, Layout, Model, Need};

use super::expr::{refuse_if, value};
use super::terms::with_calls;
use super::{bit, body, by_layout, member, type_name};
use crate::text::{self, lines};

pub fn fill(model: &Model, launch: &Launch) -> String {
    let services = model
        .services()
        .map(|kind| member(&kind.doc, &format!("{} {}", type_name(kind.ty), kind.name)) + "\n");
    let shared = model.shared_fields().map(|(layout, field)| shared(model, layout, field));
    let required: Vec<_> =
        model.services().filter(|kind| kind.service == Some(Need::Required)).collect();
    let bits: Vec<_> = required.iter().map(|kind| bit(kind)).collect();
    let missing = required.iter().map(|kind| {
        let is_missing = format!("(needed & {}) && !services->{}", bit(kind), kind.name);
        refuse_if(&is_missing, &format!("missing_{}", kind.name))
    });
    let mut writes =
        body(&["dispatch", "services"], by_layout(model, |l| writes(model, launch, l)));
    if model.kinds.is_empty() {
        writes = body(&["block", "listed"], writes);
    }
    text::fill(
        include_str!("fill.h.in"),
        &[
            ("services", &services.collect::<String>()),
            ("shared", &body(&["listed"], lines(shared, |check| check))),
            ("required", &if bits.is_empty() { "0".into() } else { bits.join(" | ") }),
            ("missing", &lines(missing, |check| check)),
            ("writes", &writes),
            ("always_listed", &format!("{:#x}", text::bits(model.always_listed()))),
        ],
    )
}

/// Refuses a list that has two meanings of one field.
fn shared(model: &Model, layout: &Layout, field: &Field) -> String {
    let meanings: Vec<_> =
        model.kinds_of(field).map(|kind| format!("!!(listed & {})", bit(kind))).collect();
    let condition = format!(
        "amdgpu_abi_find_version(kernel->version)->layout == {} && {} > 1",
        layout.versions[0],
        meanings.join(" + ")
    );
    refuse_if(&condition, &format!("shared_{}_{}", layout.name, field.name))
}

fn writes(model: &Model, launch: &Launch, layout: &Layout) -> String {
    let each =
        layout.record.fields.iter().flat_map(|f| model.kinds_of(f).map(move |kind| (f, kind)));
    let stores = each.map(|(field, kind)| {
        let computed =
            kind.value.as_ref().map(|formula| value(&with_calls(launch, &formula.expr), field.ty));
        let value = computed.unwrap_or(format!("services->{}", kind.name));
        let (layout, name) = (layout.name.to_uppercase(), kind.name.to_uppercase());
        format!("    AMDGPU_ABI_PUT({layout}, {name}, {}, {value});\n", field.ty.size())
    });
    stores.collect()
}
