//! The number that tells apart headers and libraries that must not be mixed.

use std::fmt::Debug;

use amdgpu_abi_spec::{Expr, Formula, Launch, Model, NamedRecord, Read, Record};

use super::structs::structs;

/// A hash of what the spec means, and of how the C structs are laid out. Docs, messages, the names
/// of terms and the way in which code is printed do not count.
pub fn fingerprint(model: &Model) -> u32 {
    let mut hash = Hash(0x811c_9dc5);
    for version in &model.versions {
        hash.add((version.number, version.elf_abi_version, &model.layouts[version.layout].name));
    }
    for kind in &model.kinds {
        let need = kind.service.map(|need| need.name());
        hash.add((&kind.name, &kind.metadata_name, need, formula(&kind.value)));
    }
    model.layouts.iter().for_each(|layout| hash.record(&layout.record));
    model.records.iter().for_each(|named| hash.named(named));
    model.launch.iter().for_each(|launch| hash.launch(launch));
    for rule in model.rules() {
        rule.checks.iter().for_each(|check| hash.add((&rule.name, spelled_out(&check.holds))));
    }
    for (number, status) in model.statuses.iter().enumerate() {
        status.text.iter().for_each(|_| hash.add((number, &status.name)));
    }
    for accessor in &model.accessors {
        for (since, read) in &accessor.cases {
            let read = match read {
                Read::Fields(expr) => spelled_out(expr),
                Read::Builtin(name) => name.clone(),
                Read::Absent => String::new(),
            };
            hash.add((&accessor.name, accessor.ty.name(), since, read));
        }
    }
    model.constants.iter().for_each(|constant| hash.add((&constant.name, constant.value)));
    model
        .processors
        .iter()
        .for_each(|found| hash.add((found.elf, found.generation, &found.limits)));
    for layout in structs(model) {
        hash.add((layout.name, layout.size, layout.align));
        for ((name, ty, count), offset) in layout.members {
            hash.add((name, ty.name(), count, offset));
        }
    }
    hash.0
}

/// FNV-1a, because std's hashers may change between releases.
struct Hash(u32);

impl Hash {
    /// `facts` are numbers and names, and never a type of the model, whose form may change.
    fn add(&mut self, facts: impl Debug) {
        let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        self.0 = format!("{facts:?}").bytes().fold(self.0, step);
    }

    fn record(&mut self, record: &Record) {
        self.add((record.size, record.align));
        for f in &record.fields {
            self.add((&f.name, f.offset, f.ty.name(), f.since, &f.kinds, formula(&f.value)));
        }
    }

    fn named(&mut self, named: &NamedRecord) {
        self.add((&named.name, &named.raises, named.when.as_ref().map(spelled_out)));
        self.record(&named.record);
        for (bits, at) in named.bits.iter().flat_map(|b| b.places.iter().map(move |at| (b, at))) {
            self.add((&bits.name, at.generations, at.bit, at.width));
            self.add((at.unit, at.plus_one, at.doubled_by));
        }
        for sgpr in &named.sgprs {
            self.add((&sgpr.name, sgpr.given_by, sgpr.count, sgpr.starts_at, sgpr.generations));
        }
        named.gives.iter().for_each(|(name, value)| self.add((name, spelled_out(&value.expr))));
    }

    fn launch(&mut self, launch: &Launch) {
        for input in launch.inputs.iter().chain(&launch.properties).chain(&launch.submission) {
            self.add((&input.name, input.default));
        }
        for names in launch.local_pointers.iter() {
            self.add((&names.fixed, &names.dynamic, &names.default_alignment));
        }
    }
}

fn spelled_out(expr: &Expr) -> String {
    expr.with_vars(&Clone::clone).to_string()
}

fn formula(value: &Option<Formula>) -> Option<String> {
    value.as_ref().map(|value| spelled_out(&value.expr))
}
