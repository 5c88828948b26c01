//! Constants, processors and the compiler's facts.

use std::collections::{BTreeMap, HashSet};

use super::at_most;
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::model::{Compiler, Constant, Generation, Kind, Launch, Processor};
use crate::raw;

pub fn constants(raw: &[raw::Constant]) -> Checked<Vec<Constant>> {
    at_most(raw.len(), 256, "constants")?;
    let mut names = Names::new("");
    let check = |raw: &raw::Constant| {
        let entry = &format!("constant `{}`", raw.name);
        let name = names.claim(entry, &raw.name)?;
        Ok(Constant { name, value: raw.value, doc: text::prose(entry, "doc", &raw.doc)? })
    };
    raw.iter().map(check).collect()
}

pub fn compiler(raw: &raw::Compiler, kinds: &[Kind]) -> Checked<Compiler> {
    let entry = "compiler";
    let find = |name: &String| {
        (kinds.iter().position(|kind| kind.name == *name))
            .ok_or_else(|| Fault::new(entry, format_args!("unknown field `{name}`")))
    };
    Ok(Compiler {
        block_attribute: text::word(entry, &raw.block_attribute, "-")?,
        trap_uses: raw.trap_uses.iter().map(find).collect::<Checked<_>>()?,
        aperture_cast_uses: raw.aperture_cast_uses.iter().map(find).collect::<Checked<_>>()?,
        fallback: find(&raw.fallback)?,
        unaided_trap_since: raw.unaided_trap_since,
    })
}

pub fn generations(all: &[Generation], launch: Option<&Launch>) -> Checked<Vec<Generation>> {
    at_most(all.len(), 31, "generations")?;
    let mut names = Names::new("");
    for Generation { name, limits } in all {
        let entry = &format!("generation `{name}`");
        names.claim(entry, name)?;
        check_limits(entry, limits, launch)?;
    }
    Ok(all.to_vec())
}

fn check_limits(
    entry: &str,
    limits: &BTreeMap<String, u64>,
    launch: Option<&Launch>,
) -> Checked<()> {
    for (name, &value) in limits {
        let mut properties = launch.iter().flat_map(|launch| &launch.properties);
        let known = properties
            .any(|p| p.name == *name && p.keys.is_empty() && !p.per_axis && value <= p.range.max);
        ensure!(known, entry, "`{name}` is no kernel property without a key that can hold {value}");
    }
    Ok(())
}

pub fn processors(
    all: &[raw::Processor],
    generations: &[Generation],
    launch: Option<&Launch>,
) -> Checked<Vec<Processor>> {
    at_most(all.len(), 256, "processors")?;
    let (mut names, mut numbers) = (HashSet::new(), HashSet::new());
    let mut processors = Vec::new();
    for raw in all {
        let entry = &format!("processor `{}`", raw.name);
        for name in [&raw.name].into_iter().chain(&raw.aliases) {
            ensure!(names.insert(text::word(entry, name, "-")?), entry, "duplicate name `{name}`");
        }
        ensure!(numbers.insert(raw.elf), entry, "duplicate elf number {:#x}", raw.elf);
        match &raw.family {
            Some(family) => {
                let known = all.iter().any(|other| other.name == *family && other.family.is_none());
                ensure!(known, entry, "its family `{family}` is no generic processor of the list");
            }
            None => {
                ensure!(raw.family_since.is_none(), entry, "`family_since` needs a `family`");
            }
        }
        let both = raw.always_on.iter().any(|feature| raw.features.contains(feature));
        ensure!(!both, entry, "a feature cannot be both under `features` and `always_on`");
        let generation = generations.iter().position(|g| Some(&g.name) == raw.generation.as_ref());
        ensure!(generation.is_some() == raw.generation.is_some(), entry, "unknown generation");
        check_limits(entry, &raw.limits, launch)?;
        let mut limits = generation.map(|at| generations[at].limits.clone()).unwrap_or_default();
        limits.extend(raw.limits.clone());
        processors.push(Processor {
            generation,
            limits,
            name: raw.name.clone(),
            elf: raw.elf,
            features: raw.features.clone(),
            always_on: raw.always_on.clone(),
            family: raw.family.clone().map(|family| (family, raw.family_since.unwrap_or(1))),
            aperture_registers: raw.aperture_registers.unwrap_or(true),
            aliases: raw.aliases.clone(),
        });
    }
    Ok(processors)
}
