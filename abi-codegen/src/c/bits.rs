//! Bit fields, and what follows from the descriptor's: initial SGPRs and kernel properties.

use amdgpu_abi_spec::{
    BitField, BitPlace, EVERY_GENERATION, Expr, Field, Launch, Model, NamedRecord, Owner, Type, Var,
};

use super::expr::converted;
use super::{body, comment, indented};
use crate::text::{fill, lines};

pub fn bit_fields(model: &Model) -> Vec<String> {
    let mut texts = Vec::new();
    for named in &model.records {
        // A unit can depend on another field, whose getter must come first.
        let mut all: Vec<_> = named.bits.iter().collect();
        all.sort_by_key(|bits| bits.places.iter().any(|place| place.doubled_by.is_some()));
        texts.extend((!all.is_empty()).then(|| lines(all, |b| bit_field(model, named, b)) + "\n"));

        let mut readers = Vec::from_iter((!named.sgprs.is_empty()).then(|| sgprs(model, named)));
        readers.extend(model.launch.iter().filter_map(|launch| raise(launch, named)));
        if !readers.is_empty() {
            texts.push(format!(
                "#define AMDGPU_ABI_GET(name) amdgpu_{}_get_##name(record, processor)\n\n{}\n\
                 #undef AMDGPU_ABI_GET\n",
                named.name,
                readers.join("\n")
            ));
        }
    }
    if !texts.is_empty() {
        texts.insert(0, include_str!("bits.h.in").into());
    }
    texts
}

fn set(model: &Model, generations: u32) -> String {
    if generations == EVERY_GENERATION {
        return "AMDGPU_ABI_ALL".into();
    }
    let all = model.generations.iter().enumerate();
    let all: Vec<_> =
        all.map(|(n, g)| (generations >> n & 1 != 0, g.name.to_uppercase())).collect();
    let runs = all.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0);
    let runs = runs.map(|run| format!("AMDGPU_ABI_IN({}, {})", run[0].1, run[run.len() - 1].1));
    runs.collect::<Vec<_>>().join(" | ")
}

/// The member in which a bit field's first place lies.
fn member_of<'a>(named: &'a NamedRecord, bits: &BitField) -> &'a Field {
    let first = bits.places.iter().map(|place| place.bit / 8).min().unwrap_or(0);
    let member = named.record.fields.iter().rfind(|field| field.offset <= first);
    member.expect("a bit field lies in a field")
}

/// The name of a place's constants. As in LLVM's AMDHSAKernelDescriptor.h, it starts with the
/// register's, and has a generation's where the bits differ between them.
fn constant(model: &Model, named: &NamedRecord, bits: &BitField, place: &BitPlace) -> String {
    let member = &member_of(named, bits).name;
    let has_member = |other: &&NamedRecord| other.record.fields.iter().any(|f| f.name == *member);
    let is_ambiguous = model.records.iter().filter(has_member).count() > 1;
    let same = || bits.places.iter().filter(|p| (p.bit, p.width) == (place.bit, place.width));
    let generations = same().fold(0, |all, place| all | place.generations);
    let words = [
        Some(&*named.name).filter(|_| is_ambiguous),
        Some(member),
        model.generations_in(generations).next().filter(|_| same().count() < bits.places.len()),
        Some(&bits.name),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join("_").to_uppercase()
}

fn bit_field(model: &Model, named: &NamedRecord, bits: &BitField) -> String {
    let member = member_of(named, bits);
    let names = format!("{}, {}, {}", named.name, member.name, bits.name);
    let constant = |place: &BitPlace| constant(model, named, bits, place);
    let position = |place: &BitPlace| {
        format!("{}, {}, {}", constant(place), place.bit - 8 * member.offset, place.width)
    };
    let about = comment(0, &bits.doc);
    if let [only @ BitPlace { unit: 1, plus_one: false, doubled_by: None, .. }] = &bits.places[..] {
        let (position, generations) = (position(only), set(model, only.generations));
        return format!("{about}\nAMDGPU_ABI_BIT_FIELD({names},\n    {position}, {generations})");
    }
    let mut positions = Vec::new();
    for position in bits.places.iter().map(position) {
        if !positions.contains(&position) {
            positions.push(position);
        }
    }
    let places = bits.places.iter().map(|place| {
        let is_flag = |flag: &&BitField| {
            flag.places.iter().any(|at| {
                Some(at.bit) == place.doubled_by && at.generations & place.generations != 0
            })
        };
        let unit = match named.bits.iter().find(is_flag) {
            Some(flag) => format!(
                "{}u << amdgpu_{}_get_{}(record, processor)",
                place.unit, named.name, flag.name
            ),
            None => place.unit.to_string(),
        };
        let (generations, extra) = (set(model, place.generations), u8::from(place.plus_one));
        format!(",\n    AMDGPU_ABI_PLACE({}, {generations}, {unit}, {extra})", constant(place))
    });
    format!(
        "{about}\n{}\nAMDGPU_ABI_ACCESSORS({names}{})",
        lines(positions, |position| format!("AMDGPU_ABI_BITS({position})")),
        places.collect::<String>()
    )
}

/// The C that reads a field or a bit field of `record`.
fn read(named: &NamedRecord, name: &str) -> String {
    match named.bits.iter().any(|bits| bits.name == name) {
        true => format!("AMDGPU_ABI_GET({name})"),
        false => format!("record->{name}"),
    }
}

fn sgprs(model: &Model, named: &NamedRecord) -> String {
    let get = |at: usize| read(named, &named.bits[at].name);
    let steps = lines(&named.sgprs, |sgpr| {
        let start = sgpr.starts_at.map_or(String::new(), |at| format!("  next = {};\n", get(at)));
        let mut count = get(sgpr.given_by);
        if sgpr.count != 1 {
            count = format!("{} * {count}", sgpr.count);
        }
        if sgpr.generations != EVERY_GENERATION {
            let generations = set(model, sgpr.generations);
            count = format!("{count} * amdgpu_abi_is_in(processor, {generations})");
        }
        format!("{start}  first->{} = amdgpu_abi_take_sgprs(&next, {count});", sgpr.name)
    });
    let names: Vec<_> = named.sgprs.iter().map(|sgpr| &*sgpr.name).collect();
    let members = format!("  int {};", names.join(", "));
    fill(
        include_str!("sgprs.h.in"),
        &[("name", &named.name), ("members", &members), ("steps", &steps)],
    )
}

fn raise(launch: &Launch, named: &NamedRecord) -> Option<String> {
    let local =
        |var: &Var| Var { owner: Owner::Local, name: read(named, &var.name), ..var.clone() };
    let (mut steps, mut given) = (Vec::new(), Vec::new());
    for property in &launch.properties {
        let name = &property.name;
        let store = |value: &Expr| {
            format!("  kernel->{name} = {};", converted(&value.with_vars(&local), property.ty))
        };
        if named.raises.contains(name) {
            let field = named.record.fields.iter().find(|field| field.name == *name);
            let ty = field.map_or(Type::U32, |field| field.ty);
            let own = Var { owner: Owner::Record, name: name.clone(), axis: None, ty };
            let store = store(&Expr::Var(own, ty.range()));
            steps.push(format!("  if ({} > kernel->{name})\n  {store}", read(named, name)));
        }
        let formulas = named.gives.iter().filter(|(property, _)| property == name);
        given.extend(formulas.map(|(_, formula)| store(&formula.expr)));
    }
    if !given.is_empty() {
        steps.push(format!(
            "  if (amdgpu_abi_find_processor(processor)->generation != AMDGPU_ABI_UNKNOWN) {{\n{}\n  }}",
            indented(&given.join("\n"))
        ));
    }
    let about = "Makes each member of `kernel` that `record` also states safe for both: the larger \
                 size, either flag. On a known processor, it also sets those that follow from \
                 `record` alone.";
    (!steps.is_empty()).then(|| {
        format!(
            "{}\nAMDGPU_ABI_INLINE void amdgpu_{name}_raise(const amdgpu_{name} *record, \
             amdgpu_u32 processor, amdgpu_kernel_info *kernel) {{\n{}\n}}\n",
            comment(0, about),
            body(&["processor"], steps.join("\n")),
            name = named.name,
        )
    })
}
