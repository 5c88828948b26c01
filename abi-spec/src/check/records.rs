//! The records other than the block: the packets and the kernel descriptor.

use super::rules::{Scope, limit_rule};
use super::text::{self, Names};
use super::{at_most, bits, record};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Op};
use crate::keywords::Type;
use crate::model::{Check, Generation, Launch, Rule};
use crate::raw;
use crate::record::{DISPATCH_PACKET, Field, NamedRecord, Record};

pub fn records(
    raw: &[raw::Record],
    launch: Option<&Launch>,
    generations: &[Generation],
) -> Checked<Vec<NamedRecord>> {
    at_most(raw.len(), 8, "records")?;
    let mut names = Names::new(
        "kernel_info block_plan kernel_details image_info object_info spec_tables spec_launch \
         spec_submission fixed_code fixed_launch",
    );
    let mut records = Vec::new();
    for raw in raw {
        let entry = &format!("record `{}`", raw.name);
        names.claim(entry, &raw.name)?;
        ensure!(
            raw.name.contains('_'),
            entry,
            "needs an underscore, which sets it apart from layouts"
        );
        records.push(named(entry, raw, launch, generations)?);
    }
    let others: Vec<_> = records.iter().filter_map(needs_other_packet).collect();
    let sizes: Vec<_> = records.iter().filter(|r| r.is_packet()).map(|r| r.record.size).collect();
    ensure!(sizes.iter().all(|&size| size == sizes[0]), "records", "the packets differ in size");
    match records.iter_mut().find(|record| record.name == DISPATCH_PACKET) {
        Some(ordinary) => ordinary.rules.extend(others),
        None => {
            ensure!(
                others.is_empty(),
                "records",
                "a packet with `when` needs a `{DISPATCH_PACKET}`"
            );
        }
    }
    Ok(records)
}

/// The ordinary packet's rule that the kernel does not need `other`.
fn needs_other_packet(other: &NamedRecord) -> Option<Rule> {
    let holds = other.when.as_ref()?.negated()?;
    Some(Rule {
        name: format!("needs_{}", other.name),
        per_axis: false,
        text: holds.to_string(),
        checks: vec![Check { axis: None, holds, figures: Vec::new() }],
        reports: Vec::new(),
        message: format!("the kernel needs the {}, which only a whole launch makes", other.name),
    })
}

fn named(
    entry: &str,
    raw: &raw::Record,
    launch: Option<&Launch>,
    generations: &[Generation],
) -> Checked<NamedRecord> {
    at_most(raw.fields.len(), 64, &format!("{entry}, fields"))?;
    let (mut scope, mut when, mut rules) = (None, None, Vec::new());
    if raw.name == DISPATCH_PACKET || raw.when.is_some() {
        let launch = launch.ok_or_else(|| Fault::new(entry, "needs a `launch` section"))?;
        let whole = *scope.insert(Scope::whole(launch));
        if let Some(name) = &raw.when {
            ensure!(
                raw.name != DISPATCH_PACKET,
                entry,
                "is for every other kernel, so it has no `when`"
            );
            let property = whole.property(entry, name)?;
            when = whole.unset(entry, property, None)?.negated();
            // The packet's values may divide by the property, so every axis of it must be set.
            let axes = Axis::each(property.per_axis).into_iter();
            let values = axes.map(|axis| Ok((axis, whole.formula(entry, name, axis)?.expr)));
            rules.extend(limit_rule(name, values.collect::<Checked<Vec<_>>>()?, Op::Ge, 1, ""));
            scope = Some(whole.knowing(property));
        }
    }

    let (mut names, mut fields, mut raises) = (Names::new(""), Vec::new(), Vec::new());
    for raw in &raw.fields {
        let entry = &format!("{entry}, field `{}`", raw.name);
        let (name, ty) = (names.claim(entry, &raw.name)?, raw.ty);
        let value = bits::value(entry, raw, scope)?;
        if let Some(expr) = value.as_ref().map(|value| value.expr.clone()) {
            let max = ty.range().max;
            ensure!(
                expr.range().min <= max && ty != Type::I64,
                entry,
                "its value never fits {}",
                ty.name()
            );
            rules.extend(limit_rule(&name, [(None, expr)], Op::Le, max, "the packet's "));
        }
        let raised = raw.bits.iter().filter(|b| b.raises).map(|b| (&b.name, b.width.unwrap_or(1)));
        for (name, width) in raised.chain(raw.raises.then_some((&name, 8 * ty.size()))) {
            let mut properties = launch.iter().flat_map(|launch| &launch.properties);
            let fits = properties
                .any(|p| p.name == *name && !p.per_axis && p.range.max.count_ones() >= width);
            ensure!(fits, entry, "`{name}` raises no kernel property of that name and width");
            raises.push(name.clone());
        }
        let doc = text::prose(entry, "doc", &raw.doc)?;
        let field = Field { name, offset: raw.offset, ty, since: 0, kinds: Vec::new(), value, doc };
        record::alignment(entry, &field, false)?;
        fields.push(field);
    }
    let record = record::record(
        entry,
        Record { size: raw.size, align: raw.align, doc: raw.doc.clone(), fields },
    )?;
    let bits = bits::bit_fields(entry, raw, generations, &mut names)?;
    let sgprs = bits::sgprs(entry, &raw.sgprs, &bits, generations)?;
    Ok(NamedRecord { name: raw.name.clone(), record, bits, raises, sgprs, when, rules })
}
