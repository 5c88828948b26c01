//! Plans, and the functions that write a block.

use amdgpu_abi_spec::{Field, Launch, Layout, Model, Need};

use super::expr::{checks, refuse_if, value};
use super::record::{offset, prefix};
use super::{bit, body, by_layout, c_properties, has_field, member, type_name};
use crate::text::{self, lines};

pub fn fill(model: &Model, launch: &Launch) -> String {
    let services = lines(model.services(), |kind| {
        member(&kind.doc, &format!("{} {}", type_name(kind.ty), kind.name))
    });
    let given = lines(model.services(), |kind| {
        format!("  if (services->{})\n    given |= {};", kind.name, bit(kind))
    });
    let required = model.services().filter(|kind| kind.service == Some(Need::Required));
    let missing = lines(required, |kind| {
        refuse_if(&format!("missing & {}", bit(kind)), &format!("missing_{}", kind.name))
    });
    let shared = lines(model.shared_fields(), |(layout, field)| shared(model, layout, field));
    let writes = by_layout(model, |layout| writes(model, layout));
    let writes = format!(
        "  amdgpu_abi_zero(block, size);\n  switch (version) {{\n{writes}\n  default:\n    break;\n  }}"
    );
    text::fill(
        include_str!("fill.h.in"),
        &[
            ("services", &services),
            ("properties", &c_properties(model)),
            ("kernel_checks", &checks(launch.admission_rules())),
            ("within", &by_layout(model, |layout| within(model, layout))),
            ("at", &by_layout(model, |layout| at(model, layout))),
            ("shared", &body(&["version", "listed"], shared)),
            ("all_services", &format!("{:#x}", text::bits(model.services()))),
            ("given", &body(&["services"], given)),
            ("missing", &body(&["missing"], missing)),
            ("writes", &body(&["dispatch", "services"], writes)),
        ],
    )
}

fn at(model: &Model, layout: &Layout) -> String {
    let tests = lines(&layout.record.fields, |field| {
        let (offset, size, bits) = (field.offset, field.ty.size(), bits(model, field));
        format!("    if (offset == {offset} && size == {size})\n      return {bits};")
    });
    tests + "\n    break;"
}

fn bits(model: &Model, field: &Field) -> String {
    model.kinds_of(field).map(bit).collect::<Vec<_>>().join(" | ")
}

fn within(model: &Model, layout: &Layout) -> String {
    let tests = lines(&layout.record.fields, |field| {
        let test = has_field(layout, field);
        format!("    if ({test})\n      within |= {};", bits(model, field))
    });
    tests + "\n    break;"
}

fn shared(model: &Model, layout: &Layout, field: &Field) -> String {
    let versions: Vec<_> = layout.versions.iter().map(|v| format!("version == {v}")).collect();
    let versions =
        if versions.len() > 1 { format!("({})", versions.join(" || ")) } else { versions.concat() };
    let meanings: Vec<_> =
        model.kinds_of(field).map(|k| format!("!!(listed & {})", bit(k))).collect();
    let condition = format!("{versions} && {} > 1", meanings.join(" + "));
    refuse_if(&condition, &format!("shared_{}_{}", layout.name, field.name))
}

pub fn store(bytes: &str, prefix: &str, field: &Field, value: &str) -> String {
    format!(
        "amdgpu_abi_store({bytes} + {}, {}, {value});",
        offset(prefix, &field.name),
        field.ty.size()
    )
}

fn writes(model: &Model, layout: &Layout) -> String {
    let each =
        layout.record.fields.iter().flat_map(|f| model.kinds_of(f).map(move |kind| (f, kind)));
    let stores = lines(each, |(field, kind)| {
        let computed = kind.value.as_ref().map(|formula| value(&formula.expr, field.ty));
        let value = computed.unwrap_or(format!("services->{}", kind.name));
        format!(
            "    if (listed & {})\n      {}",
            bit(kind),
            store("block", &prefix(layout), field, &value)
        )
    });
    stores + "\n    break;"
}
