//! `amdgpu_status` and its texts.

use amdgpu_abi_spec::{Axis, Model};

use super::{format, status};
use crate::text::{fill, lines};

/// The statuses that some call can return, each with its number and its text.
fn live(model: &Model) -> impl Iterator<Item = (&str, usize, &str)> {
    let numbered = model.statuses.iter().enumerate();
    numbered.filter_map(|(number, found)| Some((&*found.name, number, found.text.as_deref()?)))
}

pub fn enumerators(model: &Model) -> String {
    let all = live(model).map(|(name, number, _)| format!("  {} = {number}", status(name)));
    all.collect::<Vec<_>>().join(",\n")
}

pub fn texts(model: &Model) -> String {
    let on_all_axes = || model.rules().filter(|rule| rule.checks.len() == 3);
    let rows = live(model).filter_map(|(name, _, text)| {
        let is_axis_of = |rule: &str, axis| Axis::suffixed(rule, Some(axis)) == name;
        let shared = on_all_axes().find(|r| Axis::ALL.iter().any(|&a| is_axis_of(&r.name, a)));
        match shared {
            Some(rule) => is_axis_of(&rule.name, Axis::X)
                .then(|| row("AMDGPU_ABI_TEXTS_XYZ(", &rule.name, &rule.message, ")")),
            None => Some(row("{", name, text, "}")),
        }
    });
    fill(include_str!("texts.h.in"), &[("texts", &lines(rows, |row| row))])
}

fn row(open: &str, name: &str, text: &str, close: &str) -> String {
    let start = format!("    {open}{}, ", status(name));
    format!("{start}{}{close},", format::string(start.len(), text))
}
