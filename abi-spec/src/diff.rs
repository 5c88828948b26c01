//! What changed between two specs, and whether it breaks what was built on the older one.

use std::collections::HashMap;
use std::fmt;

use crate::expr::{Owner, Range, Var};
use crate::model::{Abi, Definition, Status};
use crate::record::{Field, NamedRecord, Record};
use crate::rule::{Formula, Rule};

/// Whether a change breaks existing kernels, runtimes or programs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Impact {
    /// What worked still works.
    Compatible,
    /// Something that worked no longer does.
    Breaking,
}
use Impact::{Breaking, Compatible};

/// One difference between two specs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Whether it breaks anything.
    pub impact: Impact,
    /// The entry, and what happened to it.
    pub description: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let impact = if self.impact == Breaking { "breaking" } else { "compatible" };
        write!(f, "{impact}: {}", self.description)
    }
}

/// Every change from `old` to `new`.
pub fn diff(old: &Abi, new: &Abi) -> Vec<Change> {
    let mut shared: Vec<u8> = old.versions.iter().map(|version| version.number).collect();
    shared.retain(|&number| new.versions.iter().any(|version| version.number == number));
    let renumbered = renumbered(old, new);
    let (old, new) = (entries(old, old, &shared), entries(new, old, &shared));
    let (before, after) = (by_name(&old), by_name(&new));
    // The fields of a layout that comes or goes are not changes of their own.
    let stands_alone = |entry: &Entry, others: &HashMap<&str, &Entry>| {
        entry.parent.as_deref().is_none_or(|parent| others.contains_key(parent))
    };
    let mut changes = Vec::new();
    let mut note = |impact, entry: &Entry, what: &str| {
        changes.push(Change { impact, description: format!("{}: {what}", entry.name) });
    };
    for entry in old.iter().filter(|e| !after.contains_key(&*e.name) && stands_alone(e, &after)) {
        note(Breaking, entry, "removed");
    }
    for entry in &new {
        let Some(was) = before.get(&*entry.name) else {
            if stands_alone(entry, &before) {
                note(entry.added.0, entry, &entry.added.1);
            }
            continue;
        };
        for (was, now) in was.facts.iter().zip(&entry.facts).filter(|(a, b)| a.value != b.value) {
            match now.verb {
                REWORDED | REREAD => note(now.impact, entry, now.verb),
                verb => {
                    note(now.impact, entry, &format!("{verb} from {} to {}", was.value, now.value))
                }
            }
        }
    }
    changes.extend(renumbered);
    changes
}

/// A status comes and goes with its rule or field, so only a new number is a change of its own.
fn renumbered(old: &Abi, new: &Abi) -> Vec<Change> {
    let numbers: HashMap<_, _> = old.statuses.iter().map(|status| &status.name).zip(0..).collect();
    let change = |(Status { name, .. }, number): (&Status, u32)| {
        let was = numbers.get(name).filter(|was| **was != number)?;
        let description = format!("status `{name}`: renumbered from {was} to {number}");
        Some(Change { impact: Breaking, description })
    };
    new.statuses.iter().zip(0..).filter_map(change).collect()
}

// These changes are too long to show.
const REWORDED: &str = "text reworded";
const REREAD: &str = "reads something else";

struct Entry {
    name: String,
    parent: Option<String>,
    /// What it means for this entry to be new.
    added: (Impact, String),
    facts: Vec<Fact>,
}

struct Fact {
    impact: Impact,
    verb: &'static str,
    value: String,
}

impl Entry {
    fn new(name: String) -> Self {
        Self { name, parent: None, added: (Compatible, "added".into()), facts: Vec::new() }
    }

    fn fact(mut self, impact: Impact, verb: &'static str, value: impl fmt::Display) -> Self {
        self.facts.push(Fact { impact, verb, value: value.to_string() });
        self
    }

    fn breaks(self, verb: &'static str, value: impl fmt::Display) -> Self {
        self.fact(Breaking, verb, value)
    }

    fn prose(self, text: &str) -> Self {
        self.fact(Compatible, REWORDED, text)
    }
}

fn by_name(entries: &[Entry]) -> HashMap<&str, &Entry> {
    entries.iter().map(|entry| (&*entry.name, entry)).collect()
}

/// An expression without its spacing, which means nothing.
fn terse(text: &str) -> String {
    format!("`{}`", text.replace(' ', ""))
}

fn value(value: Option<&Formula>) -> String {
    value.map_or("none".into(), |value| terse(&value.text))
}

/// `old` is the same record in the old spec.
fn record(abi: &Abi, name: &str, record: &Record, old: Option<&Record>) -> Vec<Entry> {
    let whole = Entry::new(name.to_owned())
        .breaks("resized", record.size)
        .breaks("alignment changed", record.align)
        .prose(&record.doc);
    let field = |field: &Field| {
        let mut entry = Entry::new(format!("{name}, field `{}`", field.name));
        entry.parent = Some(name.to_owned());
        entry.added.1 = format!("added in bytes {} to {}", field.offset, field.end() - 1);
        if field.since > 0 {
            entry.added.1 += &format!(", from version {} on", field.since);
        }
        let kinds: Vec<_> = abi.kinds_of(field).map(|kind| &*kind.metadata_name).collect();
        // A field that callers had to set themselves may gain a value from the submission.
        let mut earlier = old.iter().flat_map(|old| &old.fields);
        let is_compared = field.launch_value().is_some()
            || earlier.any(|it| it.name == field.name && it.value.is_some());
        entry
            .breaks("moved", field.offset)
            .breaks("resized or retyped", field.ty.name())
            .breaks("kind changed", kinds.join(" or "))
            .breaks("value changed", value(field.value.as_ref().filter(|_| is_compared)))
            .prose(&field.doc)
    };
    let mut entries = vec![whole];
    entries.extend(record.fields.iter().map(field));
    entries
}

/// `shared` has the versions that both `abi` and the `old` spec have.
fn entries(abi: &Abi, old: &Abi, shared: &[u8]) -> Vec<Entry> {
    let mut all = Vec::new();
    for version in &abi.versions {
        let entry = Entry::new(format!("version {}", version.number))
            .breaks("elf_abi_version changed", version.elf_abi_version)
            .breaks("layout changed", &abi.layouts[version.layout].name);
        all.push(entry.fact(Compatible, "first_llvm changed", version.first_llvm));
    }
    for layout in &abi.layouts {
        let mut entries =
            record(abi, &format!("layout {}", layout.name), &layout.record, None).into_iter();
        all.extend(
            entries
                .next()
                .map(|e| e.breaks("lists_unused_slots changed", layout.lists_unused_slots)),
        );
        for (entry, field) in entries.zip(&layout.record.fields) {
            let each = |fact: &dyn Fn(&crate::Kind) -> String| {
                abi.kinds_of(field).map(fact).collect::<Vec<_>>().join(" or ")
            };
            let since = match field.since > layout.versions[0] {
                true => field.since.to_string(),
                false => "the layout's".into(),
            };
            let or_none = |text: Option<&str>| text.unwrap_or("none").to_owned();
            all.push(
                entry
                    .breaks("first version changed", since)
                    .breaks("bit renumbered", each(&|k| k.index.to_string()))
                    .breaks("attribute changed", each(&|k| or_none(k.attribute.as_deref())))
                    .breaks("service changed", each(&|k| or_none(k.service.map(|s| s.name()))))
                    .breaks("listing changed", each(&|k| k.listed.name().into()))
                    .breaks("builtin changed", each(&|k| or_none(k.builtin.as_deref())))
                    .fact(Compatible, "first_llvm changed", each(&|k| k.first_llvm.to_string())),
            );
        }
    }
    abi.records.iter().for_each(|named| record_entries(abi, old, named, &mut all));
    launch_entries(abi, old, &mut all);
    table_entries(abi, shared, &mut all);
    all
}

fn record_entries(abi: &Abi, old: &Abi, named: &NamedRecord, all: &mut Vec<Entry>) {
    let earlier = old.records.iter().find(|it| it.name == named.name).map(|it| &it.record);
    all.extend(record(abi, &named.name, &named.record, earlier));
    let part = |what: String| Entry {
        parent: Some(named.name.clone()),
        ..Entry::new(format!("{}, {what}", named.name))
    };
    all.extend(named.when.iter().map(|when| part("when".into()).breaks("changed", when)));
    all.extend(named.raises.iter().map(|name| part(format!("raising `{name}`"))));
    for (name, value) in &named.gives {
        all.push(part(format!("giving `{name}`")).breaks("changed", terse(&value.text)));
    }
    for bits in &named.bits {
        all.push(part(format!("bit field `{}`", bits.name)).prose(&bits.doc));
        for place in &bits.places {
            let coding = format!("{:?}", (place.unit, place.plus_one, place.doubled_by));
            all.extend(abi.generations_in(place.generations).map(|generation| {
                let mut entry = part(format!("bit field `{}` in {generation}", bits.name));
                entry.parent = Some(format!("generation `{generation}`"));
                entry
                    .breaks("moved", place.bit)
                    .breaks("resized", place.width)
                    .breaks("unit changed", &coding)
            }));
        }
    }
    for (index, sgpr) in named.sgprs.iter().enumerate() {
        all.push(
            part(format!("SGPR `{}`", sgpr.name))
                .breaks("moved", index)
                .breaks("resized", sgpr.count),
        );
    }
}

/// Whether no launch that `old` allowed can break `rule`. Such a launch had each new input at its
/// default, and each new property at 0.
fn spares_old_launches(rule: &Rule, new: &Abi, old: &Abi) -> bool {
    let quantity = |abi: &Abi, var: &Var| {
        let launch = abi.launch.as_ref()?;
        let mut all = launch.inputs.iter().chain(&launch.properties).chain(&launch.submission);
        all.find(|input| input.name == var.name).map(|input| (input.range, input.default))
    };
    let range = |var: &Var, _| match (quantity(old, var), quantity(new, var)) {
        (Some((range, _)), _) => range,
        (_, Some(_)) if var.owner == Owner::Kernel => Range { min: 0, max: 0 },
        (_, Some((_, default))) => Range { min: default.unwrap_or(0), max: default.unwrap_or(0) },
        _ => var.ty.range(),
    };
    rule.checks.iter().all(|check| {
        old.rules().flat_map(|rule| &rule.checks).any(|old| old.holds == check.holds)
            || check.holds.given(&range).is_some_and(|holds| holds.range().min == 1)
    })
}

fn launch_entries(abi: &Abi, old: &Abi, all: &mut Vec<Entry>) {
    let Some(launch) = &abi.launch else { return };
    let inputs = launch.inputs.iter().map(|input| ("input", input));
    let properties = launch.properties.iter().map(|property| ("kernel property", property));
    let submission = launch.submission.iter().map(|input| ("submission", input));
    all.extend(launch.local_pointers.iter().map(|names| {
        let names = [&*names.fixed, &names.dynamic, &names.default_alignment].join(", ");
        Entry::new("local_pointers".into()).breaks("changed", names)
    }));
    for Definition { name, text, .. } in &launch.terms {
        all.push(Entry::new(format!("term `{name}`")).breaks("changed", terse(text)));
    }
    for (noun, input) in inputs.chain(properties).chain(submission) {
        let spared = input.bounds.iter().all(|rule| spares_old_launches(rule, abi, old));
        let range = format!("{}..={}", input.range.min, input.range.max);
        let setter = if launch.can_refuse(input) { "a result" } else { "a dispatch" };
        let entry = Entry::new(format!("{noun} `{}`", input.name))
            .breaks("type changed", input.ty.name())
            .breaks("per_axis changed", input.per_axis)
            .fact(if spared { Compatible } else { Breaking }, "range changed", range)
            .breaks("default changed", input.default.unwrap_or(0))
            .breaks("what its Rust setter returns changed", setter);
        for key in &input.keys {
            let name = format!("{}, key {key}", entry.name);
            all.push(Entry { parent: Some(entry.name.clone()), ..Entry::new(name) });
        }
        all.push(entry.prose(&input.doc));
    }
    for rule in launch.rules.iter().chain(&launch.kernel_rules) {
        let mut entry = Entry::new(format!("rule `{}`", rule.name));
        if !spares_old_launches(rule, abi, old) {
            entry.added = (Breaking, "added, so it refuses launches that passed".into());
        }
        let impact = entry.added.0;
        let entry = entry.fact(impact, "changed", terse(&rule.text));
        let entry = entry.breaks("reports changed", rule.reports.join(" and "));
        all.push(entry.breaks("per_axis changed", rule.per_axis).prose(&rule.message));
    }
}

fn table_entries(abi: &Abi, shared: &[u8], all: &mut Vec<Entry>) {
    for accessor in &abi.accessors {
        let entry = Entry::new(format!("accessor `{}`", accessor.name));
        let read_in = |&version: &u8| {
            accessor.cases.iter().rfind(|case| case.0 <= version).map(|case| &case.1)
        };
        let reads = format!("{:?}", shared.iter().map(read_in).collect::<Vec<_>>());
        all.push(entry.breaks("type changed", accessor.ty.name()).breaks(REREAD, reads));
    }
    for constant in &abi.constants {
        let entry = Entry::new(format!("constant `{}`", constant.name));
        all.push(entry.breaks("changed", constant.value).prose(&constant.doc));
    }
    if let Some(compiler) = &abi.compiler {
        let names = |kinds: &[usize]| {
            kinds.iter().map(|&kind| &*abi.kinds[kind].name).collect::<Vec<_>>().join(" and ")
        };
        all.push(
            Entry::new("compiler".into())
                .breaks("block_attribute changed", &compiler.block_attribute)
                .breaks("trap_uses changed", names(&compiler.trap_uses))
                .breaks("aperture_cast_uses changed", names(&compiler.aperture_cast_uses))
                .breaks("fallback changed", names(&[compiler.fallback]))
                .breaks("unaided_trap_since changed", compiler.unaided_trap_since),
        );
    }
    for generation in &abi.generations {
        let entry = Entry::new(format!("generation `{}`", generation.name));
        all.push(entry.breaks("limits changed", format_args!("{:?}", generation.limits)));
    }
    for processor in &abi.processors {
        let name = format!("processor `{}`", processor.name);
        let features = processor.features.iter().map(|f| format!("feature {}", f.name()));
        let always = processor.always_on.iter().map(|f| format!("{} always on", f.name()));
        let family = processor.family.iter().map(|(f, since)| format!("family {f} since {since}"));
        let generation =
            processor.generation.map(|g| format!("generation {}", abi.generations[g].name));
        let aliases = processor.aliases.iter().map(|alias| format!("alias {alias}"));
        let own: Vec<_> = abi.own_limits(processor).collect();
        all.push(
            Entry::new(name.clone())
                .breaks("elf number changed", processor.elf)
                .breaks("aperture_registers changed", processor.aperture_registers)
                .breaks("limits changed", format_args!("{own:?}")),
        );
        for part in features.chain(always).chain(family).chain(generation).chain(aliases) {
            all.push(Entry { parent: Some(name.clone()), ..Entry::new(format!("{name}, {part}")) });
        }
    }
}
