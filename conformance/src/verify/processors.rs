//! The table of processors against every `-mcpu` of each compiler.

use std::collections::BTreeSet;

use amdgpu_abi_spec::{Feature, Listed};
use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::tools::{AMDGCN, Clang, source};

pub fn run(context: &Context) -> Result<String> {
    let mut jobs = Vec::new();
    for clang in &context.clangs {
        jobs.extend(clang.processors()?.into_iter().map(|name| (clang, name)));
    }
    let check = |(clang, name): &(&Clang, String)| {
        compare(context, clang, name).err().map(|error| format!("{clang}, -mcpu={name}: {error:#}"))
    };
    none_of(jobs.par_iter().filter_map(check).collect())?;

    let seen: BTreeSet<_> = jobs.iter().map(|(_, name)| name).collect();
    let all = context.model.processors.iter().map(|processor| &processor.name);
    let unseen: Vec<_> = all.filter(|name| !seen.contains(name)).map(String::as_str).collect();
    let unseen = if unseen.is_empty() {
        String::new()
    } else {
        format!("; none here knows {}", unseen.join(", "))
    };
    Ok(format!("{} names match, over {} builds{unseen}", seen.len(), jobs.len()))
}

fn compare(Context { model, .. }: &Context, clang: &Clang, name: &str) -> Result<()> {
    let mut known = model.processors.iter();
    let processor = known.find(|p| p.name == name || p.aliases.iter().any(|alias| alias == name));
    let processor = processor.context("the spec lacks it")?;

    let newest = model.versions.iter().rfind(|version| version.first_llvm <= clang.major);
    let version = newest.context("it writes no version of the spec")?;
    let options =
        format!("{AMDGCN} -O0 -c -o - -mcpu={name} -mcode-object-version={}", version.number);
    let object = clang.run(&options).arg(source("conformance/probes/everything.cl")).bytes()?;
    let flags = u32::from_le_bytes(object.get(48..52).context("no ELF header")?.try_into()?);
    ensure!(flags as u8 == processor.elf, "its ELF number is {:#x}", flags as u8);
    for (feature, mask) in [(Feature::Xnack, 0x300), (Feature::Sramecc, 0xc00)] {
        let (has, word) = (flags & mask != 0, feature.name());
        if (clang.major, name, feature) == (21, "gfx1250", Feature::Xnack) {
            println!("note    {clang}'s early {name} has no {word}, so that is not compared");
            continue;
        }
        let choosable = processor.features.contains(&feature);
        ensure!(has == (choosable || processor.always_on.contains(&feature)), "{word} is {has}");
        // Older drivers refuse gfx1250:sramecc+, though their back ends have the feature.
        if has && clang.major >= 23 {
            let id = format!("{name}:{word}+");
            match clang.run(&format!("{AMDGCN} -mcpu={id} -E -x c -")).both() {
                Ok(_) => ensure!(choosable, "it accepts {id}"),
                Err(_) if (clang.major, &*id) == (23, "gfx12-5-generic:sramecc+") => {
                    println!(
                        "note    {clang} refuses {id}, unlike the spec and the family's members"
                    );
                }
                Err(error) if !choosable && error.to_string().contains("invalid target ID") => {}
                Err(error) => return Err(error),
            }
        }
    }
    let kinds = model.fields_in(version).flat_map(|field| model.kinds_of(field));
    for kind in kinds.filter(|kind| kind.listed == Listed::WithoutApertureRegisters) {
        let text = kind.metadata_name.as_bytes();
        let listed = object.windows(text.len()).any(|window| window == text);
        ensure!(listed != processor.aperture_registers, "aperture_registers is {}", !listed);
    }
    Ok(())
}
