//! The layout reference.

use amdgpu_abi_spec::{Member, Model, Record};

use crate::text::{self, NOTICE, markdown as prose};

/// The layout reference, which shows the image at `svg_path` as its byte map.
pub fn markdown(model: &Model, svg_path: &str) -> String {
    let mut out = format!(
        "<!-- {NOTICE} -->\n\n# Layout reference\n\n\
         Offsets and sizes are in bytes, and values are little-endian. Reserved bytes are zero.\n\n\
         ![Byte map of each layout]({svg_path})\n"
    );
    let versions = model.versions.iter().map(|version| {
        let layout = &model.layouts[version.layout];
        let (number, elf) = (version.number, version.elf_abi_version);
        format!("{number} | {elf} | {} | {}", layout.name, layout.record.size)
    });
    out += &section("Versions", "Code object version | `EI_ABIVERSION` | Layout | Size", versions);

    for layout in &model.layouts {
        let title = format!("Layout {}", layout.name);
        out += &record(model, &title, &layout.record, layout.versions[0]);
    }
    let kinds = model.kinds.iter().map(|kind| {
        let attribute = kind.attribute.as_ref().map_or(String::new(), |name| code(name));
        let listed = match (kind.listed.name().replace('_', " "), attribute.is_empty()) {
            (listed, true) => listed,
            (listed, false) if listed == "always" => format!("without {attribute}"),
            (listed, false) => format!("{listed}, without {attribute}"),
        };
        format!("{} | {listed}", code(&kind.metadata_name))
    });
    out += &section("When a compiler lists each kind", "Metadata kind | Listed", kinds);
    if let Some(packet) = &model.packet {
        out += &record(model, "Dispatch packet", &packet.record, 0);
    }
    if let Some(launch) = &model.launch {
        let inputs = launch.inputs.iter().chain(&launch.properties).map(|input| {
            let ty = format!("{}{}", input.ty.name(), if input.per_axis { " x 3" } else { "" });
            let default = input.default.map_or(String::new(), |value| value.to_string());
            format!("{} | {ty} | {default} | {}", code(&input.name), prose(&input.doc))
        });
        let heads = "Name | Type | Default | Meaning";
        out += &section("Launch inputs and kernel properties", heads, inputs);
        let rules =
            model.rules().map(|rule| format!("{} | {}", code(&rule.name), code(&rule.text)));
        out += &section("What makes a launch valid", "Error | Unless", rules);
    }
    let constants = (model.constants.iter())
        .map(|c| format!("{} | {} | {}", code(&c.name), c.value, prose(&c.doc)));
    out + &section("Constants", "Name | Value | Meaning", constants)
}

fn code(text: &str) -> String {
    format!("`{}`", text.replace('|', "\\|"))
}

fn table(heads: &str, rows: impl Iterator<Item = String>) -> String {
    let rule = "---|".repeat(heads.split('|').count());
    format!("| {heads} |\n|{rule}\n{}\n", text::lines(rows, |row| format!("| {row} |")))
}

fn section(title: &str, heads: &str, rows: impl Iterator<Item = String>) -> String {
    let mut rows = rows.peekable();
    match rows.peek() {
        Some(_) => format!("\n## {title}\n\n{}", table(heads, rows)),
        None => String::new(),
    }
}

fn record(model: &Model, title: &str, record: &Record, first_version: u8) -> String {
    let rows = record.members().into_iter().map(|Member { offset, size, field }| {
        let Some(field) = field else { return format!("{offset} | {size} | *reserved* | | ") };
        let holds =
            if field.value.is_some() { code(&model.holds(field)) } else { model.holds(field) };
        let doc = prose(&field.doc) + &text::since(field, first_version);
        format!("{offset} | {size} | {} | {holds} | {doc}", code(&field.name))
    });
    let table = table("Offset | Size | Field | Holds | Meaning", rows);
    format!("\n## {title}\n\n{}\n\n{table}", prose(&record.doc))
}
