//! Alignment, overlap and size: the checks that a layout and any other record share.

use super::text;
use crate::error::{Checked, ensure};
use crate::keywords::Type;
use crate::record::{Field, Record};

const MAX_SIZE: u32 = 4096;

/// Refuses a field that is misaligned by mistake.
pub fn alignment(entry: &str, field: &Field, declared_unaligned: bool) -> Checked<()> {
    let (offset, bytes, ty) = (field.offset, field.ty.size(), field.ty.name());
    ensure!(
        declared_unaligned || !field.is_unaligned(),
        entry,
        "misaligned: offset {offset} is not a multiple of {bytes}, the alignment of {ty}"
    );
    Ok(())
}

pub fn record(entry: &str, mut record: Record) -> Checked<Record> {
    let Record { size, align, .. } = record;
    ensure!((1..=MAX_SIZE).contains(&size), entry, "size {size} is not from 1 to {MAX_SIZE}");
    ensure!(
        align.is_power_of_two() && align >= 8,
        entry,
        "align {align} must be a power of two, at least 8"
    );
    ensure!(size % align == 0, entry, "size {size} is not a multiple of its alignment {align}");
    ensure!(!record.fields.is_empty(), entry, "has no fields");
    record.doc = text::prose(entry, "doc", &record.doc)?;
    record.fields.sort_by_key(|field| field.offset);

    let mut previous: Option<&Field> = None;
    for field in &record.fields {
        let Field { name, offset, ty, .. } = field;
        let entry = &format!("{entry}, field `{name}`");
        let bytes = ty.size();
        ensure!(*ty != Type::Flag, entry, "a field cannot be a `flag`; use u8");
        ensure!(
            name.strip_prefix("reserved_").is_none_or(|n| n.parse::<u32>().is_err()),
            entry,
            "the generated code names reserved ranges this way"
        );
        ensure!(
            *offset <= size - bytes,
            entry,
            "its {bytes} bytes at offset {offset} go past the end, at size {size}"
        );
        if let Some(other) = previous.replace(field) {
            ensure!(
                other.end() <= *offset,
                entry,
                "at offset {offset} it overlaps `{}`, which has bytes {} to {}",
                other.name,
                other.offset,
                other.end() - 1
            );
        }
    }
    Ok(record)
}
