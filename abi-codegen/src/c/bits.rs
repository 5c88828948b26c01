//! Generations, and what depends on them: bit fields, initial SGPRs and a processor's limits.

use amdgpu_abi_spec::{BitField, BitPlace, EVERY_GENERATION, Launch, Model, NamedRecord};

use super::{body, comment, type_name};
use crate::text::{self, fill, lines};

pub fn bit_fields(model: &Model) -> Vec<String> {
    if model.generations.is_empty()
        && model.records.iter().all(|r| r.bits.is_empty() && r.raises.is_empty())
    {
        return Vec::new();
    }
    let numbered = || model.generations.iter().enumerate();
    let sets = lines(numbered(), |(index, generation)| {
        format!("#define {} {:#x}u", set_of(&generation.name), 1u32 << index)
    });
    let generations = numbered().filter_map(|(index, generation)| {
        let members = model.processors.iter().filter(|p| p.generation == Some(index));
        let cases: String =
            members.map(|p| format!("  case {:#04x}: /* {} */\n", p.elf, p.name)).collect();
        (!cases.is_empty()).then(|| format!("{cases}    return {};\n", set_of(&generation.name)))
    });
    let values = [("sets", &*sets), ("generations", &generations.collect::<String>())];
    let mut parts = vec![fill(include_str!("bits.h.in"), &values)];
    for named in &model.records {
        let fields = named.bits.iter().map(|bits| bit_field(model, named, bits) + "\n");
        parts.extend(Some(fields.collect::<String>()).filter(|text| !text.is_empty()));
        parts.extend((!named.sgprs.is_empty()).then(|| sgprs(model, named)));
    }
    parts.extend(model.launch.iter().map(|launch| limits(model, launch)));
    let raising = model.records.iter().filter(|named| !named.raises.is_empty());
    parts.extend(raising.filter_map(|named| Some(raise(model.launch.as_ref()?, named))));
    parts
}

fn set_of(generation: &str) -> String {
    format!("AMDGPU_ABI_{}", generation.to_uppercase())
}

fn set(model: &Model, generations: u32) -> String {
    match model.generations_in(generations).collect::<Vec<_>>().as_slice() {
        _ if generations == EVERY_GENERATION => "AMDGPU_ABI_ALL".into(),
        [only] => set_of(only),
        _ => format!("{generations:#x} /* {} */", text::generations(model, generations)),
    }
}

fn bit_field(model: &Model, named: &NamedRecord, bits: &BitField) -> String {
    let place = |&BitPlace { generations, bit, width, unit, plus_one, doubled_by }: &BitPlace| {
        let (extra, doubled_by) = (u8::from(plus_one), doubled_by.map_or(-1, i64::from));
        format!("{{{}, {bit}, {width}, {unit}, {extra}, {doubled_by}}}", set(model, generations))
    };
    let places: Vec<_> = bits.places.iter().map(place).collect();
    let start = format!("AMDGPU_ABI_BIT_FIELD({}, {},", named.name, bits.name);
    let gap = if places.len() == 1 && start.len() + places[0].len() < 99 { " " } else { "\n    " };
    format!("{}\n{start}{gap}{})", comment(0, &bits.doc), places.join(",\n    "))
}

fn getter(named: &NamedRecord, name: &str) -> String {
    format!("amdgpu_{}_get_{name}(record, processor)", named.name)
}

fn sgprs(model: &Model, named: &NamedRecord) -> String {
    let members = lines(&named.sgprs, |sgpr| format!("  int {};", sgpr.name));
    let steps = lines(&named.sgprs, |sgpr| {
        let get = |at: usize| getter(named, &named.bits[at].name);
        let start = sgpr.starts_at.map_or(String::new(), |at| format!("  next = {};\n", get(at)));
        let mut count = get(sgpr.given_by);
        if sgpr.count != 1 {
            count = format!("{} * {count}", sgpr.count);
        }
        if sgpr.generations != EVERY_GENERATION {
            count = format!(
                "(amdgpu_abi_generation(processor) & {}) ? {count} : 0",
                set(model, sgpr.generations)
            );
        }
        format!(
            "{start}  count = {count};\n  first->{} = count ? AMDGPU_ABI_CAST(int, next) : -1;\n  next += count;",
            sgpr.name
        )
    });
    fill(
        include_str!("sgprs.h.in"),
        &[("name", &named.name), ("members", &members), ("steps", &steps)],
    )
}

fn limits(model: &Model, launch: &Launch) -> String {
    let keyless = || launch.properties.iter().filter(|p| p.keys.is_empty() && !p.per_axis);
    let stores = |value: &dyn Fn(&str) -> u64| {
        keyless()
            .map(|p| format!("    kernel->{} = {};\n", p.name, value(&p.name)))
            .collect::<String>()
    };
    let cases = model.generations.chunk_by(|a, b| a.limits == b.limits).map(|same| {
        let labels = lines(same, |generation| format!("  case {}:", set_of(&generation.name)));
        format!(
            "{labels}\n{}    break;\n",
            stores(&|name| same[0].limits.get(name).map_or(0, |v| *v))
        )
    });
    let switch = format!(
        "  switch (amdgpu_abi_generation(processor)) {{\n{}  default:\n{}    break;\n  }}",
        cases.collect::<String>(),
        stores(&|_| 0),
    );
    format!(
        "{}\nAMDGPU_ABI_INLINE void amdgpu_kernel_set_limits(amdgpu_kernel_info *kernel, amdgpu_u32 processor) {{\n{}\n}}\n",
        comment(0, "Sets the members that are limits of the processor on which the kernel runs."),
        body(&["kernel"], switch),
    )
}

fn raise(launch: &Launch, named: &NamedRecord) -> String {
    let steps = lines(launch.properties.iter().filter(|p| named.raises.contains(&p.name)), |p| {
        let name = &p.name;
        match named.bits.iter().any(|bits| bits.name == *name) {
            true => format!(
                "  if ({get} > kernel->{name})\n    kernel->{name} = AMDGPU_ABI_CAST({}, {get});",
                type_name(p.ty),
                get = getter(named, name)
            ),
            false => format!(
                "  if (record->{name} > kernel->{name})\n    kernel->{name} = record->{name};"
            ),
        }
    });
    format!(
        "{}\nAMDGPU_ABI_INLINE void amdgpu_{name}_raise(const amdgpu_{name} *record, amdgpu_u32 processor, amdgpu_kernel_info *kernel) {{\n{}\n}}\n",
        comment(
            0,
            "Makes each member of `kernel` that `record` also states safe for both: the larger size, either flag."
        ),
        body(&["processor"], steps),
        name = named.name,
    )
}
