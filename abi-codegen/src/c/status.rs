//! The status codes, and the statements that return them.

use amdgpu_abi_spec::{Axis, Field, Input, Kind, Launch, Layout, Model, Need, Rule, Var};

use crate::expr::{Printer, negated};
use crate::text::{self, lines};

fn of_rule(rule: &Rule, axis: Option<Axis>) -> String {
    format!("AMDGPU_ERROR_{}", Axis::suffixed(&rule.name, axis).to_uppercase())
}

pub fn missing(kind: &Kind) -> String {
    format!("AMDGPU_ERROR_MISSING_{}", kind.name.to_uppercase())
}

pub fn shared(layout: &Layout, field: &Field) -> String {
    format!("AMDGPU_ERROR_SHARED_{}_{}", layout.name, field.name).to_uppercase()
}

pub fn required(model: &Model) -> impl Iterator<Item = &Kind> {
    model.services().filter(|kind| kind.service == Some(Need::Required))
}

pub fn shared_fields(model: &Model) -> impl Iterator<Item = (&Layout, &Field)> {
    let fields = model.layouts.iter().flat_map(|l| l.record.fields.iter().map(move |f| (l, f)));
    fields.filter(|(_, field)| field.kinds.len() > 1)
}

/// Every status with its text, which is the same as the Rust error's.
pub fn all(model: &Model, launch: &Launch) -> Vec<(String, String)> {
    let supported = text::list(model.versions.iter().map(|version| version.number));
    let mut all = vec![
        ("AMDGPU_OK".into(), "success".into()),
        (
            "AMDGPU_ERROR_UNKNOWN_VERSION".into(),
            format!("unknown code object version; supported versions are {supported}"),
        ),
        ("AMDGPU_ERROR_BLOCK_TOO_SHORT".into(), "the buffer is too short for the block".into()),
        ("AMDGPU_ERROR_STALE_DISPATCH".into(), text::STALE_DISPATCH.into()),
    ];
    for rule in launch.all_rules(model.packet.as_ref()) {
        all.extend(Axis::each(rule.per_axis).into_iter().map(|axis| {
            let dimension = axis.map_or(String::new(), |axis| format!("dimension {axis}: "));
            (of_rule(rule, axis), dimension + &rule.message)
        }));
    }
    all.extend(required(model).map(|kind| {
        (missing(kind), format!("the kernel needs {}, which was not supplied", kind.metadata_name))
    }));
    all.extend(shared_fields(model).map(|(layout, field)| {
        (shared(layout, field), format!("{} holds one service, but more were given", field.name))
    }));
    all
}

pub fn refuse_if(condition: &str, status: &str) -> String {
    let gap = if condition.len() + status.len() < 66 { " " } else { "\n    " };
    format!("  if (AMDGPU_ABI_RARELY({condition})){gap}return {status};")
}

/// Statements that return the status of the first of `rules` that is broken.
pub fn checks<'a>(rules: impl IntoIterator<Item = &'a Rule>, printer: &Printer) -> String {
    lines(rules, |rule| {
        let checks = lines(&rule.checks, |(axis, check)| {
            refuse_if(&printer.condition(&negated(check)), &of_rule(rule, *axis))
        });
        match printer.guard(rule) {
            Some(guard) => format!("  if ({guard}) {{\n  {}\n  }}", checks.replace('\n', "\n  ")),
            None => checks,
        }
    })
}

/// The same for the ranges of `inputs`, with one comparison for both ends of each.
pub fn bounds<'a>(inputs: impl IntoIterator<Item = &'a Input>, printer: &Printer) -> String {
    lines(inputs.into_iter().filter(|input| !input.bounds.is_empty()), |input| {
        let [small, large] = input.bounds.as_slice() else { return checks(&input.bounds, printer) };
        let (min, max) = (input.range.min, input.range.max);
        lines(Axis::each(input.per_axis), |axis| {
            let value = (printer.variable)(&Var::Input(input.name.clone(), axis));
            let (small, large) = (of_rule(small, axis), of_rule(large, axis));
            refuse_if(
                &format!("{value} - {min}u > {max}u - {min}u"),
                &format!("{value} < {min}u ? {small} : {large}"),
            )
        })
    })
}
