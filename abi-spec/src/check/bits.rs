//! A record's bit fields, and the SGPRs that they give.

use super::at_most;
use super::rules::{Scope, join};
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Expr, Op};
use crate::model::Generation;
use crate::raw;
use crate::record::{BitField, BitPlace, EVERY_GENERATION, Sgpr};
use crate::rule::Formula;

/// With these bounds a bit field's value fits 32 bits, and its bits lie within four bytes.
const MAX_WIDTH: u32 = 16;
const MAX_UNIT: u32 = 1 << 14;

/// The set that a list of names and ranges stands for.
fn generations(entry: &str, list: Option<&[String]>, all: &[Generation]) -> Checked<u32> {
    let Some(list) = list else { return Ok(EVERY_GENERATION) };
    let index = |name: &str| {
        (all.iter().position(|generation| generation.name == name))
            .ok_or_else(|| Fault::new(entry, format_args!("unknown generation `{name}`")))
    };
    let mut set = 0;
    for range in list {
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        let (first, last) =
            (index(first)?, if last.is_empty() { all.len() - 1 } else { index(last)? });
        ensure!(first <= last, entry, "`{range}` goes backwards");
        set |= (first..=last).fold(0, |set, index| set | 1 << index);
    }
    ensure!(set != 0, entry, "is `in` no generation");
    Ok(set)
}

fn place(
    entry: &str,
    raw: &raw::Bits,
    field: &raw::RecordField,
    all: &[Generation],
) -> Checked<BitPlace> {
    let (width, unit) = (raw.width.unwrap_or(1), raw.unit.unwrap_or(1));
    ensure!((1..=MAX_WIDTH).contains(&width), entry, "its width is not from 1 to {MAX_WIDTH}");
    ensure!((1..=MAX_UNIT).contains(&unit), entry, "its unit is not from 1 to {MAX_UNIT}");
    ensure!(raw.at.saturating_add(width) <= 8 * field.ty.size(), entry, "ends past its field");
    ensure!(!raw.raises || unit == 1 && !raw.plus_one, entry, "`raises` needs plain bits");
    let generations = generations(entry, raw.generations.as_deref(), all)?;
    let bit = 8 * field.offset + raw.at;
    Ok(BitPlace { generations, bit, width, unit, plus_one: raw.plus_one, doubled_by: None })
}

/// `record`'s fields must already be known to lie within it.
pub fn bit_fields(
    entry: &str,
    record: &raw::Record,
    all: &[Generation],
    names: &mut Names,
) -> Checked<Vec<BitField>> {
    let entries = || record.fields.iter().flat_map(|f| f.bits.iter().map(move |bits| (f, bits)));
    at_most(entries().count(), 256, &format!("{entry}, bit fields"))?;
    let mut fields: Vec<BitField> = Vec::new();
    for (field, raw) in entries() {
        let entry = &format!("{entry}, bit field `{}`", raw.name);
        let mut new = place(entry, raw, field, all)?;
        if let Some(name) = &raw.doubled_by {
            let mut named = entries().filter(|(_, other)| other.name == *name);
            let flag =
                named.next().map(|(field, raw)| place(entry, raw, field, all)).transpose()?;
            let flag =
                flag.filter(|flag| flag.width == 1 && new.generations & !flag.generations == 0);
            ensure!(flag.is_some(), entry, "`{name}` is no single bit in all its generations");
            new.doubled_by = flag.map(|flag| flag.bit);
        }
        for other in &fields {
            let clashes = |old: &BitPlace| {
                let overlaps = old.bit < new.bit + new.width && new.bit < old.bit + old.width;
                old.generations & new.generations != 0 && (overlaps || other.name == raw.name)
            };
            ensure!(
                !other.places.iter().any(clashes),
                entry,
                "overlaps `{}` in some generation",
                other.name
            );
        }
        match fields.iter_mut().find(|other| other.name == raw.name) {
            Some(first) => first.places.push(new),
            None => {
                let taken =
                    ["to_bytes", "as_bytes", "from_bytes", "initial_sgprs", "raise", "swapped"];
                let is_free = !taken.contains(&&*raw.name) && !raw.name.starts_with("set_");
                ensure!(is_free, entry, "the generated code already uses that name");
                fields.push(BitField {
                    name: names.claim(entry, &raw.name)?,
                    places: vec![new],
                    assembled: raw.assembled.unwrap_or(true),
                    doc: text::prose(entry, "doc", raw.doc.as_deref().unwrap_or_default())?,
                });
            }
        }
    }
    Ok(fields)
}

/// What a packet's field holds: its own value, or those of its bit fields together.
pub fn value(
    entry: &str,
    raw: &raw::RecordField,
    scope: Option<Scope>,
) -> Checked<Option<Formula>> {
    let formula = |text: &str| {
        scope
            .ok_or_else(|| Fault::new(entry, "only a packet has values"))?
            .formula(entry, text, None)
    };
    let mut whole = raw.value.as_deref().map(formula).transpose()?;
    for (bits, text) in raw.bits.iter().filter_map(|bits| Some((bits, bits.value.as_ref()?))) {
        let plain = bits.generations.is_none() && bits.unit.is_none() && !bits.plus_one;
        ensure!(
            plain && raw.value.is_none() && bits.at < 64,
            entry,
            "`{}` cannot have a value",
            bits.name
        );
        let Formula { mut expr, mut text } = formula(text)?;
        let fits = expr.range().max.checked_shr(bits.width.unwrap_or(1)) == Some(0);
        ensure!(fits, entry, "the value of `{}` can be too large for its bits", bits.name);
        if bits.at > 0 {
            expr = join(entry, Op::Mul, expr, Expr::Int(1 << bits.at))?;
            text = format!("({text}) << {}", bits.at);
        }
        whole = Some(match whole.filter(|so_far| so_far.expr != Expr::Int(0)) {
            Some(low) => Formula {
                expr: join(entry, Op::Add, low.expr, expr)?,
                text: format!("{} | {text}", low.text),
            },
            None => Formula { expr, text },
        });
    }
    Ok(whole)
}

pub fn sgprs(
    entry: &str,
    raw: &[raw::Sgpr],
    bits: &[BitField],
    all: &[Generation],
) -> Checked<Vec<Sgpr>> {
    at_most(raw.len(), 64, &format!("{entry}, sgprs"))?;
    let mut names = Names::new("");
    let check = |raw: &raw::Sgpr| {
        let entry = &format!("{entry}, SGPR `{}`", raw.name);
        let find = |name: &String| {
            let is_plain = |field: &BitField| field.places.iter().all(|place| place.unit == 1);
            (bits.iter().position(|field| field.name == *name && is_plain(field))).ok_or_else(
                || Fault::new(entry, format_args!("`{name}` is no bit field without a unit")),
            )
        };
        Ok(Sgpr {
            name: names.claim(entry, &raw.name)?,
            given_by: find(&raw.given_by)?,
            count: raw.count.unwrap_or(1),
            starts_at: raw.starts_at.as_ref().map(find).transpose()?,
            generations: generations(entry, raw.generations.as_deref(), all)?,
        })
    };
    raw.iter().map(check).collect()
}
