//! The table for programs and for spreadsheets.

use std::io::{self, Write};

use amdgpu_abi::HiddenKind;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::column::Column;
use super::row::Row;
use crate::json;
use crate::terminal::{escape, join};

const TEXTS: [&str; 4] = ["name", "demangled", "file", "target"];
/// The marks that the table for people shows as `+`.
const MARKS: [(&str, Column); 2] =
    [("dynamic_stack", Column::Scratch), ("dynamic_lds", Column::Lds)];

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        TEXTS.iter().zip(texts(self)).try_for_each(|(key, text)| map.serialize_entry(key, text))?;
        map.serialize_entry("needs", &json::kinds(self.needs))?;
        map.serialize_entry("limited_by", &self.limited_by())?;
        for column in Column::FIGURES {
            map.serialize_entry(column.name(), &self.figure(column))?;
        }
        MARKS
            .iter()
            .try_for_each(|(key, column)| map.serialize_entry(key, &self.grows(*column)))?;
        map.end()
    }
}

/// In the order of [`TEXTS`].
fn texts(row: &Row) -> [&str; TEXTS.len()] {
    [&row.name, &row.demangled, &row.origin.file, &row.origin.id]
}

pub fn write_csv(out: &mut impl Write, rows: &[Row]) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let heads = TEXTS.into_iter().chain(["needs", "limited_by"]);
    let heads = heads.chain(Column::FIGURES.map(Column::name)).chain(MARKS.map(|mark| mark.0));
    csv.write_record(heads).map_err(cause)?;
    for row in rows {
        let needs = join(row.needs.iter().map(HiddenKind::name), ",");
        for text in texts(row).into_iter().chain([&*needs, &row.limited_by()]) {
            csv.write_field(&*inert(text)).map_err(cause)?;
        }
        for figure in row.figures {
            let digits = &mut itoa::Buffer::new();
            csv.write_field(figure.map_or("", |figure| digits.format(figure))).map_err(cause)?;
        }
        csv.write_record(MARKS.map(|mark| if row.grows(mark.1) { "true" } else { "false" }))
            .map_err(cause)?;
    }
    csv.flush()
}

/// A spreadsheet runs a cell that starts as a formula does, even in quotes. An apostrophe keeps it text. Some
/// take a semicolon for the end of a cell, so what follows one gets the same.
fn inert(text: &str) -> std::borrow::Cow<'_, str> {
    let is_formula =
        |cell: &str| cell.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let text = escape(text);
    if !text.split(';').any(is_formula) {
        return text;
    }
    let cells =
        text.split(';').map(|cell| format!("{}{cell}", if is_formula(cell) { "'" } else { "" }));
    join(cells, ";").into()
}

/// The system's own error, so that a closed pipe is known for one.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
