//! Every hidden argument that a compiler lists against the spec, and the other way round.

use std::collections::BTreeSet;

use amdgpu_abi_spec::{Model, Version};
use anyhow::Result;
use rayon::prelude::*;

use super::{Context, none_of};
use crate::metadata::{self, Kernel};
use crate::tools::{AMDGCN, Clang, Run, source};

const PROBES: [&str; 4] = ["everything.cl", "printf.cl", "printf.ll", "enqueue.ll"];

/// What one compiler showed for one version.
#[derive(Default)]
struct Seen {
    kinds: BTreeSet<usize>,
    faults: Vec<String>,
}

pub fn run(context: &Context) -> Result<String> {
    let Context { model, clangs, .. } = context;
    let row =
        |clang| model.versions.iter().map(|v| probe(context, clang, v)).collect::<Result<Vec<_>>>();
    let table = clangs.par_iter().map(row).collect::<Result<Vec<_>>>()?;

    let mut faults = Vec::new();
    let heads: String =
        model.versions.iter().map(|v| format!("{:>12}", format!("version {}", v.number))).collect();
    println!("{:10}{heads}", "kinds seen");
    for (clang, row) in clangs.iter().zip(&table) {
        print!("{clang:10}");
        for (version, seen) in model.versions.iter().zip(row) {
            let all = kinds_in(model, version).count();
            let cell = seen.as_ref().map_or("-".into(), |seen| match seen.faults.is_empty() {
                true => format!("{}/{all}", seen.kinds.len()),
                false => "WRONG".into(),
            });
            print!("{cell:>12}");
            let each = seen.iter().flat_map(|seen| &seen.faults);
            faults
                .extend(each.map(|fault| format!("{clang}, version {}: {fault}", version.number)));
        }
        println!();
        let next = model.versions[model.versions.len() - 1].number + 1;
        if compile(context, clang, next, PROBES[0])?.words("-S").both().is_ok() {
            faults.push(format!("{clang} writes version {next}, which the spec lacks"));
        }
    }

    let mut summary = Vec::new();
    for (column, version) in model.versions.iter().enumerate() {
        let number = version.number;
        let writers: Vec<_> = clangs
            .iter()
            .zip(&table)
            .filter_map(|(c, row)| Some((c.major, row[column].as_ref()?)))
            .collect();
        let Some(newest) = writers.iter().map(|(major, _)| *major).max() else {
            summary.push(format!("version {number}: no compiler here writes it"));
            continue;
        };
        let shown: BTreeSet<_> = writers.iter().flat_map(|(_, seen)| &seen.kinds).collect();
        for kind in kinds_in(model, version).filter(|kind| !shown.contains(&kind.index)) {
            if kind.first_llvm <= newest {
                let name = &kind.metadata_name;
                faults.push(format!(
                    "version {number}: no probe showed {name} where the spec has it"
                ));
            }
        }
        summary.push(format!(
            "version {number}: {} of {}",
            shown.len(),
            kinds_in(model, version).count()
        ));
    }
    if table.iter().flatten().all(Option::is_none) {
        faults.push("no compiler here writes any version".into());
    }
    none_of(faults)?;
    Ok(format!("kinds confirmed in {}", summary.join("; ")))
}

fn kinds_in<'a>(
    model: &'a Model,
    version: &Version,
) -> impl Iterator<Item = &'a amdgpu_abi_spec::Kind> {
    model.fields_in(version).flat_map(|field| model.kinds_of(field))
}

fn compile(context: &Context, clang: &Clang, version: u8, probe: &str) -> Result<Run> {
    let options = format!("{AMDGCN} -O0 -mcpu=gfx803 -mcode-object-version={version} -o -");
    let mut text = std::fs::read_to_string(source(&format!("conformance/probes/{probe}")))?;
    if probe.ends_with(".ll") {
        // LLVM 17 takes the version only from the first flag, and 14 lists hostcall only under the second.
        text += &format!(
            "!llvm.module.flags = !{{!8, !9}}\n\
             !8 = !{{i32 1, !\"amdgpu_code_object_version\", i32 {version}00}}\n\
             !9 = !{{i32 4, !\"amdgpu_hostcall\", i32 1}}\n"
        );
    }
    Ok(clang.run(&options).arg(context.scratch.write(probe, text)?))
}

/// `None` if the compiler does not write this version.
fn probe(context: &Context, clang: &Clang, version: &Version) -> Result<Option<Seen>> {
    if clang.major < version.first_llvm {
        return Ok(None);
    }
    let object = match compile(context, clang, version.number, PROBES[0])?.words("-c").bytes() {
        Err(error) if error.to_string().contains("invalid integral value") => return Ok(None),
        Err(error) if error.to_string().contains("invalid value") => return Ok(None),
        other => other?,
    };
    let mut seen = Seen::default();
    if object.get(8) != Some(&version.elf_abi_version) {
        seen.faults.push(format!("EI_ABIVERSION is {:?}", object.get(8)));
    }
    for probe in PROBES {
        let assembly = compile(context, clang, version.number, probe)?.words("-S").text()?;
        for kernel in metadata::kernels(&assembly)? {
            compare(&context.model, version, &kernel, &mut seen);
        }
    }
    seen.faults.sort();
    seen.faults.dedup();
    Ok(Some(seen))
}

fn compare(model: &Model, version: &Version, kernel: &Kernel, seen: &mut Seen) {
    let (hidden, explicit): (Vec<_>, Vec<_>) = kernel.args.iter().partition(|arg| arg.is_hidden());
    let layout = &model.layouts[version.layout];
    let end = explicit.iter().map(|arg| arg.offset + arg.size).max().unwrap_or(0);
    let base = end.next_multiple_of(layout.record.align);
    let size = kernel.segment_size.wrapping_sub(base);
    if !hidden.is_empty() && size != layout.record.size {
        seen.faults
            .push(format!("the block has {size} bytes, and the spec's {}", layout.record.size));
    }
    for arg in hidden {
        let found = (arg.offset.wrapping_sub(base), arg.size);
        let mut fields = model.fields_in(version);
        if arg.kind == "hidden_none" {
            if !layout.lists_unused_slots || fields.all(|f| (f.offset, f.ty.size()) != found) {
                seen.faults
                    .push(format!("hidden_none at offset {} is no slot of the spec", found.0));
            }
            continue;
        }
        let named = fields.find_map(|field| {
            let kind = model.kinds_of(field).find(|kind| kind.metadata_name == arg.kind)?;
            Some((kind.index, (field.offset, field.ty.size())))
        });
        let spec = match named {
            Some((index, place)) if place == found => {
                seen.kinds.insert(index);
                continue;
            }
            Some((_, (offset, size))) => format!("has it at offset {offset} with size {size}"),
            None => "lacks it".into(),
        };
        let (offset, size) = found;
        seen.faults
            .push(format!("{} is at offset {offset} with size {size}; the spec {spec}", arg.kind));
    }
}
