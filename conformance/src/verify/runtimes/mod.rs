//! Our launches against those of AMD's HIP runtime and of LLVM's offload plugin, both unmodified.

mod compare;
mod corpus;
mod differences;
mod launches;
mod services;

use std::path::Path;

use amdgpu_abi::HiddenKind;
use anyhow::{Context as _, Result, ensure};
use compare::{Outcome, Tally};
use corpus::{DEVICES, Object};

use super::{Context, none_of};
use crate::stand_in::{Record, StandIn};
use crate::tools::{Run, Scratch, installed, source};

/// Each of these hidden kinds must be compared. The spec appends any newer one after them.
const KINDS_OF_LLVM_22: usize = 23;

#[derive(Clone, Copy, PartialEq)]
pub enum Runtime {
    Hip,
    Offload,
}

pub fn hip(context: &Context) -> Result<String> {
    let driver = context.hip.program(&context.scratch, "probes/through_hip.c")?;
    let sorts = ["cooperative", "ragged", "a hostcall buffer for each queue"];
    hold_against(context, Runtime::Hip, &driver, &sorts)
}

pub fn offload(context: &Context) -> Result<String> {
    let header = installed("llvm-22/include/offload/OffloadAPI.h", "liboffload-22-dev")?;
    let driver = Run::new("cc", "-O2 -Wall -Werror -isystem")
        .arg(header.parent().context("no folder")?)
        .arg(source("conformance/probes/through_offload.c"))
        .arg(installed("libLLVMOffload.so.22.1", "liboffload-22")?)
        .make(&context.scratch, "offload")?;
    hold_against(context, Runtime::Offload, &driver, &[])
}

/// `sorts` are those of launch that must be among the ones compared.
fn hold_against(
    context: &Context,
    runtime: Runtime,
    driver: &Path,
    sorts: &[&str],
) -> Result<String> {
    let (scratch, mut tally) = (&context.scratch, Tally::default());
    let stand_in = StandIn::build(scratch)?;
    for (index, (device, _)) in DEVICES.into_iter().enumerate() {
        let mut objects = corpus::build(scratch, index)?;
        let launches = launches::seeded(runtime, device, &objects, index as u64);
        let run = |records: &Path| stand_in.run(driver, Some(device), Some(records));
        let outcomes = submit(scratch, run, &objects, launches).context(device)?;
        tally.add(runtime, device, &objects, &outcomes)?;
        if index == 0 && tally.faults.is_empty() {
            objects.iter_mut().for_each(plant_wrong_offsets);
            let mut planted = Tally::default();
            planted.add(runtime, device, &objects, &outcomes)?;
            let is_caught =
                planted.faults.iter().any(|fault| fault.contains("hidden_group_size_x is"));
            ensure!(is_caught, "a planted wrong offset goes unnoticed");
        }
    }
    let Tally { faults, launches, fields, refused, seen } = tally;
    none_of(faults)?;

    let differences = differences::ALL.iter().filter(|it| it.runtimes.contains(&runtime));
    let kinds = HiddenKind::ALL[..KINDS_OF_LLVM_22].iter().map(|kind| kind.name());
    let due =
        differences.clone().map(|it| it.title).chain(kinds).chain(["preload", "over-aligned"]);
    let missing: Vec<_> =
        due.chain(sorts.iter().copied()).filter(|&due| !seen.contains(due)).collect();
    ensure!(missing.is_empty(), "no launch shows these: {}", missing.join("; "));
    Ok(format!(
        "{fields} fields of {launches} launches on {} processors match, but for {} listed differences; \
         both refuse {refused} more; a planted wrong offset is caught",
        DEVICES.len(),
        differences.count(),
    ))
}

/// Has the runtime make the launches. `run` starts it with a file for the stand-in's records.
fn submit(
    scratch: &Scratch,
    run: impl Fn(&Path) -> Run,
    objects: &[Object],
    launches: Vec<launches::Launch>,
) -> Result<Vec<Outcome>> {
    let (script, file) =
        (scratch.write("script", launches::script(objects, &launches)?)?, scratch.path("records"));
    let statuses = run(&file).arg(script).text()?;
    let statuses = statuses.lines().map(str::parse).collect::<Result<Vec<i32>, _>>()?;
    let (mut records, due) = (
        Record::read_all(&file)?.into_iter(),
        statuses.iter().filter(|&&status| status == 0).count(),
    );
    ensure!(
        statuses.len() == launches.len() && records.len() == due,
        "of {} launches, {} were tried, {due} accepted and {} dispatched",
        launches.len(),
        statuses.len(),
        records.len()
    );
    let outcome =
        |(launch, status)| (launch, (status == 0).then(|| records.next()).flatten().ok_or(status));
    Ok(launches.into_iter().zip(statuses).map(outcome).collect())
}

/// Swaps the offsets of the group's sizes in x and y, in the bytes that only our side reads.
fn plant_wrong_offsets(object: &mut Object) {
    const NAME: &[u8] = b"hidden_group_size_";
    for end in NAME.len()..object.bytes.len() {
        if matches!(object.bytes[end], b'x' | b'y') && object.bytes[..end].ends_with(NAME) {
            object.bytes[end] ^= b'x' ^ b'y';
        }
    }
}
