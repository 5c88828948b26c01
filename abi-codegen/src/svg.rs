//! The byte map. It shows only names, which hold nothing that XML would read as markup.

use amdgpu_abi_spec::{Field, Layout, Member, Model, Need};

use crate::text::{self, NOTICE};

const ROW_BYTES: u32 = 16;
const BYTE_WIDTH: u32 = 54;
const ROW_HEIGHT: u32 = 30;
const LEFT: u32 = 52;
const WIDTH: u32 = LEFT + ROW_BYTES * BYTE_WIDTH + 16;

const COMPUTED: &str = "#cfe3f7";
const REQUIRED: &str = "#fbd9a5";
const OPTIONAL: &str = "#d5ecc8";
const RESERVED: &str = "#f0f0f0";

/// A byte map of every layout, sixteen bytes to a row.
pub fn svg(model: &Model) -> String {
    let mut body = String::new();
    let legend = [
        (COMPUTED, "computed from the launch"),
        (REQUIRED, "required service"),
        (OPTIONAL, "optional service"),
        (RESERVED, "reserved, zero"),
    ];
    let span = ROW_BYTES * BYTE_WIDTH / 4;
    for (x, (colour, label)) in (LEFT..).step_by(span as usize).zip(legend) {
        body += &cell(x, 14, span - 12, colour, label);
    }
    let mut top = 14 + ROW_HEIGHT;
    for layout in &model.layouts {
        top += 72;
        body += &map(model, layout, top);
        top += layout.record.size.div_ceil(ROW_BYTES) * ROW_HEIGHT;
    }
    let height = top + 16;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         viewBox=\"0 0 {WIDTH} {height}\" font-family=\"monospace\" font-size=\"12\" fill=\"#222\">\n\
         <!-- {NOTICE} -->\n<title>Byte map of the AMDGPU implicit arguments</title>\n\
         <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}

fn map(model: &Model, layout: &Layout, top: u32) -> String {
    let Layout { name, versions, record, .. } = layout;
    let mut out = format!(
        "<text x=\"{LEFT}\" y=\"{}\" font-size=\"15\" font-weight=\"bold\">{name}: {} bytes, code \
         object version {}</text>\n",
        top - 32,
        record.size,
        text::list(versions),
    );
    for byte in 0..ROW_BYTES {
        let (x, y) = (LEFT + byte * BYTE_WIDTH + 2, top - 7);
        out += &format!("<text x=\"{x}\" y=\"{y}\" fill=\"#666\">+{byte}</text>\n");
    }
    let row_top = |offset: u32| top + offset / ROW_BYTES * ROW_HEIGHT;
    for offset in (0..record.size).step_by(ROW_BYTES as usize) {
        let (x, y) = (LEFT - 8, row_top(offset) + 19);
        out += &format!(
            "<text x=\"{x}\" y=\"{y}\" text-anchor=\"end\" fill=\"#666\">{offset}</text>\n"
        );
    }
    for Member { mut offset, size, field } in record.members() {
        let end = offset + size;
        let (colour, label) = field.map_or((RESERVED, ""), |f| (colour(model, f), &*f.name));
        while offset < end {
            let column = offset % ROW_BYTES;
            let bytes = (end - offset).min(ROW_BYTES - column);
            let x = LEFT + column * BYTE_WIDTH;
            out += &cell(x, row_top(offset), bytes * BYTE_WIDTH, colour, label);
            offset += bytes;
        }
    }
    out
}

fn colour(model: &Model, field: &Field) -> &'static str {
    match model.kinds_of(field).find_map(|kind| kind.service) {
        Some(Need::Required) => REQUIRED,
        Some(Need::Optional) => OPTIONAL,
        None => COMPUTED,
    }
}

fn cell(x: u32, y: u32, width: u32, colour: &str, label: &str) -> String {
    let mut out = format!(
        "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{ROW_HEIGHT}\" fill=\"{colour}\" \
         stroke=\"#888\"/>\n"
    );
    if !label.is_empty() {
        // A monospace glyph is about 0.6 em wide.
        let size = ((width - 6) * 10 / (6 * label.len() as u32)).clamp(1, 12);
        let (x, y) = (x + width / 2, y + 19);
        out += &format!(
            "<text x=\"{x}\" y=\"{y}\" text-anchor=\"middle\" font-size=\"{size}\">{label}</text>\n"
        );
    }
    out
}
