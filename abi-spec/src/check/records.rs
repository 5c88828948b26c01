//! The records other than the block: the packets and the kernel descriptor.

use super::rules::{Scope, limit_rule};
use super::text::{self, Names};
use super::{at_most, bits, record};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, Op, Owner, Range, Var};
use crate::keywords::Type;
use crate::model::{Generation, Launch};
use crate::raw;
use crate::record::{BitField, BitPlace, DISPATCH_PACKET, Field, NamedRecord, Record};
use crate::rule::Formula;

pub fn records(
    raw: &[raw::Record],
    launch: Option<&Launch>,
    generations: &[Generation],
) -> Checked<Vec<NamedRecord>> {
    at_most(raw.len(), 8, "records")?;
    let mut names = Names::new(
        "kernel_info block_plan kernel_plan kernel_details image_info object_info spec_tables \
         spec_launch spec_plan spec_submission fixed_code fixed_launch",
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
    let sizes: Vec<_> = records.iter().filter(|r| r.is_packet()).map(|r| r.record.size).collect();
    ensure!(sizes.iter().all(|&size| size == sizes[0]), "records", "the packets differ in size");
    let has_ordinary = records.iter().any(|record| record.name == DISPATCH_PACKET);
    ensure!(
        has_ordinary || sizes.is_empty(),
        "records",
        "a packet with `when` needs a `{DISPATCH_PACKET}`"
    );
    Ok(records)
}

/// Whether a rule of the launch keeps `value` within `max` wherever `when` holds. A check of the
/// packet's own could then never fail.
fn is_bounded(value: &Expr, max: u64, launch: &Launch, when: Option<&Expr>) -> bool {
    let exemption = when.and_then(Expr::negated);
    launch.admission_rules().flat_map(|rule| &rule.checks).any(|check| {
        let holds = match &check.holds {
            Expr::Binary(Op::Or, sides, _) if Some(&sides[0]) == exemption.as_ref() => &sides[1],
            always => always,
        };
        matches!(holds, Expr::Binary(Op::Le, sides, _)
            if sides[1].range().max <= max && is_factor(value, &sides[0]))
    })
}

/// Whether `product` is `value` times something that is at least 1.
fn is_factor(value: &Expr, product: &Expr) -> bool {
    let has = |side: &Expr, other: &Expr| other.range().min > 0 && is_factor(value, side);
    value == product
        || matches!(product.unnamed(), Expr::Binary(Op::Mul, sides, _)
            if has(&sides[0], &sides[1]) || has(&sides[1], &sides[0]))
}

fn gives(
    entry: &str,
    raw: &raw::Given,
    (record, bits): (&Record, &[BitField]),
    launch: Option<&Launch>,
) -> Checked<(String, Formula)> {
    let entry = &format!("{entry}, giving `{}`", raw.property);
    let resolve = |name: &str| {
        let field = record.fields.iter().find(|f| f.name == name && f.ty != Type::I64);
        let (ty, max) = field.map(|field| (field.ty, field.ty.range().max)).or_else(|| {
            let places = &bits.iter().find(|field| field.name == name)?.places;
            Some((Type::U32, places.iter().map(BitPlace::max).max()?))
        })?;
        let var = Var { owner: Owner::Record, name: name.into(), axis: None, ty };
        Some(Expr::Var(var, Range { min: 0, max }))
    };
    let expr = Expr::parse(&raw.value, None, &resolve).map_err(|e| Fault::new(entry, e))?;
    let max = expr.range().max;
    let mut properties = launch.iter().flat_map(|launch| &launch.properties);
    let fits = properties.any(|p| p.name == raw.property && !p.per_axis && max <= p.range.max);
    ensure!(fits, entry, "that is no kernel property that can hold {max}");
    Ok((raw.property.clone(), Formula { text: text::one_line(&raw.value), expr }))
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
            when = whole.unless(entry, name, None)?.negated();
            ensure!(when.is_some(), entry, "its `when` is the same for every launch");
            if let Some(property) = whole.property(name) {
                // The packet's values may divide by the property, so every axis of it must be set.
                let axes = Axis::each(property.per_axis).into_iter();
                let values = axes.map(|axis| Ok((axis, whole.formula(entry, name, axis)?.expr)));
                rules.extend(limit_rule(name, values.collect::<Checked<Vec<_>>>()?, Op::Ge, 1, ""));
                scope = Some(whole.knowing(property));
            }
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
            if !launch.is_some_and(|launch| is_bounded(&expr, max, launch, when.as_ref())) {
                rules.extend(limit_rule(&name, [(None, expr)], Op::Le, max, "the packet's "));
            }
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
    at_most(raw.gives.len(), 64, &format!("{entry}, gives"))?;
    let gives = raw.gives.iter().map(|given| gives(entry, given, (&record, &bits), launch));
    let gives = gives.collect::<Checked<_>>()?;
    Ok(NamedRecord { name: raw.name.clone(), record, bits, raises, gives, sgprs, when, rules })
}
