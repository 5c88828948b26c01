//! The layout reference.

use amdgpu_abi_spec::{Member, Model, NamedRecord, Record};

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
    for named in &model.records {
        out += &(record(model, &text::title(&named.name), &named.record, 0)
            + &bit_fields(model, named));
    }
    if let Some(launch) = &model.launch {
        let inputs =
            launch.inputs.iter().chain(&launch.properties).chain(&launch.submission).map(|input| {
                let ty = format!("{}{}", input.ty.name(), if input.per_axis { " x 3" } else { "" });
                let default = input.default.map_or(String::new(), |value| value.to_string());
                format!("{} | {ty} | {default} | {}", code(&input.name), prose(&input.doc))
            });
        let heads = "Name | Type | Default | Meaning";
        out += &section("Launch inputs, kernel properties and the submission", heads, inputs);
        let terms =
            launch.terms.iter().map(|term| format!("{} | {}", code(&term.name), code(&term.text)));
        out += &section("Terms", "Name | Stands for", terms);
        let rules =
            model.rules().map(|rule| format!("{} | {}", code(&rule.name), code(&rule.text)));
        out += &section("What makes a launch valid", "Error | Unless", rules);
    }
    let generations = model.generations.iter().enumerate().map(|(index, generation)| {
        let members = model.processors.iter().filter(|p| p.generation == Some(index));
        format!(
            "{} | {} | {}",
            generation.name,
            text::list(members.map(|p| &p.name)),
            limits(&generation.limits)
        )
    });
    out += &section("Generations", "Generation | Processors | Limits", generations);
    let differing = model.processors.iter().filter(|p| model.own_limits(p).next().is_some());
    let differing = differing.map(|p| format!("{} | {}", p.name, limits(model.own_limits(p))));
    out +=
        &section("Processors that differ from their generation", "Processor | Limits", differing);
    let constants = (model.constants.iter())
        .map(|c| format!("{} | {} | {}", code(&c.name), c.value, prose(&c.doc)));
    out + &section("Constants", "Name | Value | Meaning", constants)
}

fn limits<'a>(all: impl IntoIterator<Item = (&'a String, &'a u64)>) -> String {
    text::list(all.into_iter().map(|(name, value)| format!("{} {value}", code(name))))
}

fn bit_fields(model: &Model, named: &NamedRecord) -> String {
    let rows = named.bits.iter().flat_map(|bits| {
        bits.places.iter().filter_map(|place| {
            let word = named.record.fields.iter().rfind(|field| 8 * field.offset <= place.bit)?;
            let low = place.bit - 8 * word.offset;
            let at = if place.width > 1 {
                format!("{}:{low}", low + place.width - 1)
            } else {
                low.to_string()
            };
            let doubled = named.bits.iter().find(|b| Some(b.places[0].bit) == place.doubled_by);
            let value = match (place.plus_one, place.unit) {
                (false, 1) => "bits".into(),
                (false, unit) => format!("bits x {unit}"),
                (true, unit) => format!("(bits + 1) x {unit}"),
            } + &doubled
                .map_or(String::new(), |flag| format!(", doubled by {}", code(&flag.name)));
            let generations = text::generations(model, place.generations);
            Some(format!(
                "{} | {at} | {} | {generations} | {value} | {}",
                code(&word.name),
                code(&bits.name),
                prose(&bits.doc)
            ))
        })
    });
    let sgprs = named.sgprs.iter().map(|sgpr| {
        let name = |at: usize| code(&named.bits[at].name);
        let start = sgpr.starts_at.map_or("the next".into(), name);
        let generations = text::generations(model, sgpr.generations);
        format!(
            "{} | {start} | {} x {} | {generations}",
            code(&sgpr.name),
            sgpr.count,
            name(sgpr.given_by)
        )
    });
    let title = text::title(&named.name);
    section(
        &format!("{title}: bit fields"),
        "In | Bits | Field | Generations | Value | Meaning",
        rows,
    ) + &section(
        &format!("{title}: initial SGPRs"),
        "Holds | First register | Registers | Generations",
        sgprs,
    ) + &section(
        &format!("{title}: the kernel properties that it gives"),
        "Property | Value",
        named.gives.iter().map(|(name, value)| format!("{} | {}", code(name), code(&value.text))),
    )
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
