//! The numbers that C programs compile in: each kind's bit, and each status's value.

use super::at_most;
use super::text::Names;
use crate::error::{Checked, ensure};
use crate::expr::Axis;
use crate::keywords::Need;
use crate::model::{Abi, Kind, Layout, Status};

/// The statuses of every spec. No call returns the last, whose number stays unused.
const FIRST_STATUSES: [&str; 4] = ["ok", "unknown_version", "block_too_short", "stale_dispatch"];

/// The other statuses of every spec.
const LAST_STATUSES: [(&str, &str); 5] = [
    ("bit_field_absent", "the processor does not have this bit field"),
    ("bit_field_overflow", "the value is too large for its bit field"),
    ("arguments_mismatch", "the arguments differ from the kernel's in number or size"),
    ("null_or_unknown_parameter", "a pointer is null, or a name is not known"),
    (
        "foreign_hidden_argument",
        "a hidden argument is of an unknown kind, or is not where the layout has it",
    ),
];

/// The statuses of a whole launch. A spec's rule may have one of these names, and then shares it.
const LAUNCH_STATUSES: [(&str, &str); 5] = [
    ("overlapping_arguments", "two of the kernel's arguments overlap"),
    (
        "bad_kernel_metadata",
        "the kernel's metadata has an impossible size or alignment, or too many arguments out of order",
    ),
    ("null_kernarg_address", "the kernarg segment's address is null, and the kernel has arguments"),
    ("nothing_listed", "the kernel has a block, and none of its hidden arguments was listed"),
    ("ambiguous_packet", "the packet's sort cannot be told without the bytes after its header"),
];

/// Puts the kinds that are `pinned` first, in that order.
pub fn order_kinds(pinned: &[String], kinds: &mut [Kind], layouts: &mut [Layout]) -> Checked<()> {
    distinct("numbers, kinds", pinned)?;
    kinds.sort_by_key(|kind| {
        pinned.iter().position(|name| *name == kind.name).unwrap_or(usize::MAX)
    });
    let mut moved_to = vec![0; kinds.len()];
    for (index, kind) in kinds.iter_mut().enumerate() {
        moved_to[kind.index] = index;
        kind.index = index;
    }
    let fields = layouts.iter_mut().flat_map(|layout| &mut layout.record.fields);
    fields.flat_map(|field| &mut field.kinds).for_each(|kind| *kind = moved_to[*kind]);
    Ok(())
}

/// Every status. One that is not `pinned` gets the next free number.
pub fn statuses(pinned: &[String], abi: &Abi) -> Checked<Vec<Status>> {
    let entry = "numbers, statuses";
    distinct(entry, pinned)?;
    ensure!(pinned.first().is_none_or(|first| first == "ok"), entry, "must start with `ok`");
    let mut names: Vec<_> = pinned.iter().map(String::as_str).collect();
    if names.is_empty() {
        names.extend(FIRST_STATUSES);
    }
    let mut statuses: Vec<_> =
        names.into_iter().map(|name| Status { name: name.into(), text: None }).collect();
    for (name, text) in texts(abi)? {
        match statuses.iter_mut().find(|status| status.name == name) {
            Some(status) => status.text = status.text.take().or(text),
            None => statuses.push(Status { name, text }),
        }
    }
    Ok(statuses)
}

fn distinct(entry: &str, list: &[String]) -> Checked<()> {
    at_most(list.len(), 2048, entry)?;
    let twice = list.iter().enumerate().find(|(index, name)| list[..*index].contains(name));
    ensure!(twice.is_none(), entry, "duplicate name `{}`", twice.map_or("", |(_, name)| name));
    Ok(())
}

/// A rule's status has no text for an axis on which the rule cannot be broken.
fn texts(abi: &Abi) -> Checked<Vec<(String, Option<String>)>> {
    let versions: Vec<_> = abi.versions.iter().map(|version| version.number.to_string()).collect();
    let unknown = format!("unknown code object version; supported are {}", versions.join(", "));
    let first = ["success".into(), unknown, "the buffer is too short".into()];
    let mut all: Vec<_> =
        FIRST_STATUSES.map(String::from).into_iter().zip(first.map(Some)).collect();

    let fixed = FIRST_STATUSES[1..].iter().copied().chain(LAST_STATUSES.map(|status| status.0));
    let mut names = Names::new(&fixed.collect::<Vec<_>>().join(" "));
    for rule in abi.rules() {
        let entry = &format!("rule `{}`", rule.name);
        ensure!(
            !rule.name.starts_with("missing_") && !rule.name.starts_with("shared_"),
            entry,
            "the generated code uses names that start with `missing_` and `shared_`"
        );
        names.claim_each(entry, &rule.name, rule.per_axis)?;
        all.extend(Axis::each(rule.per_axis).into_iter().map(|axis| {
            let dimension = axis.map_or(String::new(), |axis| format!("dimension {axis}: "));
            let can_fail = rule.checks.iter().any(|check| check.axis == axis);
            (Axis::suffixed(&rule.name, axis), can_fail.then(|| dimension + &rule.message))
        }));
    }
    all.extend(abi.services().filter(|kind| kind.service == Some(Need::Required)).map(|kind| {
        let text = format!("the kernel needs {}, which was not supplied", kind.metadata_name);
        (format!("missing_{}", kind.name), Some(text))
    }));
    all.extend(abi.shared_fields().map(|(layout, field)| {
        let text = format!("{} holds one service, but more were given", field.name);
        (format!("shared_{}_{}", layout.name, field.name), Some(text))
    }));
    let last = LAST_STATUSES.into_iter().chain(LAUNCH_STATUSES);
    all.extend(last.map(|(name, text)| (name.into(), Some(text.into()))));
    Ok(all)
}
