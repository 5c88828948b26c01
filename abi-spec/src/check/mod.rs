//! What makes a spec legal: the raw entries to the model.

mod accessors;
mod bits;
mod launch;
mod layouts;
mod numbers;
mod record;
mod records;
mod rules;
mod tables;
mod text;

use crate::error::{Checked, ensure};
use crate::{model::Abi, raw};

pub fn spec(spec: &raw::Spec) -> Checked<Abi> {
    at_most(spec.versions.len(), 64, "versions")?;
    let launch = spec.launch.as_ref().map(launch::launch).transpose()?;
    let (versions, layouts, kinds) = layouts::layouts(spec, launch.as_ref())?;
    let generations = tables::generations(&spec.generations, launch.as_ref())?;
    let mut abi = Abi {
        compiler: spec.compiler.as_ref().map(|c| tables::compiler(c, &kinds)).transpose()?,
        constants: tables::constants(&spec.constants)?,
        processors: tables::processors(&spec.processors, &generations, launch.as_ref())?,
        records: records::records(&spec.records, launch.as_ref(), &generations)?,
        statuses: Vec::new(),
        accessors: Vec::new(),
        versions,
        layouts,
        kinds,
        launch,
        generations,
    };
    abi.launch.iter().try_for_each(|launch| launch::local_pointers(launch, &abi.constants))?;
    abi.statuses = numbers::statuses(&spec.numbers.statuses, &abi)?;
    abi.accessors = accessors::accessors(&spec.accessors, &abi)?;
    Ok(abi)
}

fn at_most(count: usize, limit: usize, list: &str) -> Checked<()> {
    ensure!(count <= limit, list, "has {count} entries, past the limit of {limit}");
    Ok(())
}
