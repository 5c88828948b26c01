//! The tables of versions, hidden arguments and processors.

use amdgpu_abi_spec::{Input, Model, Processor};

use super::{bit, body, c_properties, comment, format, record, type_name};
use crate::text::{self, fill, lines};

/// The generation of a processor that the spec does not know. No other has this index.
const UNKNOWN: &str = "AMDGPU_ABI_UNKNOWN = 31";

pub fn kinds(model: &Model) -> String {
    let bits = lines(&model.kinds, |kind| {
        format!("#define {} (AMDGPU_ABI_U64(1) << {})", bit(kind), kind.index)
    });
    let mut fields = String::new();
    for layout in &model.layouts {
        for field in &layout.record.fields {
            let place = format!("{}, {}, {}", layout.versions[0], field.offset, field.ty.size());
            for kind in model.kinds_of(field) {
                fields += &format!("    {{{place}, {}, \"{}\"}},\n", bit(kind), kind.metadata_name);
            }
        }
    }
    let [oldest, newest] =
        [0, model.versions.len() - 1].map(|at| u32::from(model.versions[at].number));
    let versions = lines(oldest..=newest + 1, |number| {
        let Some(version) = model.versions.iter().find(|found| u32::from(found.number) == number)
        else {
            return "    {0, 0, 0, 0, 1, 0},".into();
        };
        let layout = &model.layouts[version.layout];
        let (prefix, first) = (record::prefix(layout), layout.versions[0]);
        let hidden = text::bits(model.fields_in(version).flat_map(|field| model.kinds_of(field)));
        format!(
            "    {{{}, {}, {first}, {prefix}_SIZE, {prefix}_ALIGN, {hidden:#x}}},",
            version.number, version.elf_abi_version
        )
    });
    fill(
        include_str!("kinds.h.in"),
        &[
            ("bits", &bits),
            ("fields", &fields),
            ("versions", &versions),
            ("first", &oldest.to_string()),
            ("count", &(newest + 1 - oldest).to_string()),
        ],
    )
}

fn generation(name: &str) -> String {
    format!("AMDGPU_ABI_{}", name.to_uppercase())
}

pub fn processors(model: &Model) -> String {
    let names = model.generations.iter().map(|found| generation(&found.name));
    let names: Vec<_> = names.chain([UNKNOWN.into()]).collect();
    let limits: Vec<&Input> = model.limits().collect();
    let members = limits.chunk_by(|a, b| a.ty.size() == b.ty.size()).map(|same| {
        let names: Vec<_> = same.iter().map(|limit| &*limit.name).collect();
        format!("  {} {};\n", type_name(same[0].ty), names.join(", "))
    });

    let facts = |processor: &Processor| {
        let name = processor.generation.map_or("unknown", |at| &model.generations[at].name);
        let values = limits.iter().map(|limit| *processor.limits.get(&limit.name).unwrap_or(&0));
        values.fold(generation(name), |row, value| row + ", " + &format::literal(value))
    };
    let mut alike: Vec<(String, Vec<&Processor>)> = Vec::new();
    // The number 0 is EF_AMDGPU_MACH_NONE, and ends a row.
    for processor in model.processors.iter().filter(|processor| processor.elf != 0) {
        let facts = facts(processor);
        match alike.iter_mut().find(|row| row.0 == facts) {
            Some(row) => row.1.push(processor),
            None => alike.push((facts, vec![processor])),
        }
    }
    let rows = alike.iter().map(|(facts, same)| {
        let names: Vec<_> = same.iter().map(|processor| &*processor.name).collect();
        let numbers: Vec<_> = same.iter().map(|found| format!("{:#04x}", found.elf)).collect();
        format!("{}\n    {{{facts}, {{{}}}}},\n", comment(4, &names.join(", ")), numbers.join(", "))
    });
    let most = alike.iter().map(|row| row.1.len()).max().unwrap_or(1);
    fill(
        include_str!("processors.h.in"),
        &[
            ("generations", &format!("  {}", text::wrap(&names.join(", "), 96).join("\n  "))),
            ("members", &members.collect::<String>()),
            ("rows", &rows.collect::<String>()),
            ("most", &most.to_string()),
            ("zeroes", &"0, ".repeat(limits.len())),
        ],
    )
}

pub fn kernel_info(model: &Model) -> String {
    let stores = model.limits().map(|limit| format!("\n  kernel->{0} = row->{0};", limit.name));
    let mut stores: String = stores.collect();
    if !stores.is_empty() {
        let row = "  const amdgpu_abi_processor *row = amdgpu_abi_find_processor(processor);";
        stores.insert_str(0, row);
    }
    let about =
        "The metadata's size of the kernarg segment. Unless it is 0, the block must end there.";
    let segment_size = super::structs::segment_size(model)
        .map(|name| format!("\n{}", super::member(about, &format!("amdgpu_u32 {name}"))));
    fill(
        include_str!("kernel.h.in"),
        &[
            ("properties", &c_properties(model)),
            ("segment_size", &segment_size.unwrap_or_default()),
            ("limits", &body(&["kernel", "processor"], stores)),
        ],
    )
}
