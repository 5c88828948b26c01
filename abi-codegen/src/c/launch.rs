//! Packets, and the whole launch.

use amdgpu_abi_spec::{Field, Launch, Model, NamedRecord, Owner, Rule};

use super::expr::{condition, refuse_if, value};
use super::rules::checks;
use super::terms::with_calls;
use super::{body, declaration, dispatch, indented, property};
use crate::text::{fill, lines};

const PARAMETERS: [&str; 3] = ["kernel", "dispatch", "submission"];

/// The kernel properties that can make the kernarg segment longer than its arguments.
const STATED_SIZES: [&str; 2] = ["kernarg_size", "preload_end"];

pub fn launch(model: &Model, launch: &Launch) -> Vec<String> {
    let Some(ordinary) = model.packet().filter(|_| !launch.submission.is_empty()) else {
        return Vec::new();
    };
    let whole = launch.local_pointers.as_ref().map(|names| {
        let stated = STATED_SIZES.iter().filter_map(|name| property(launch, name));
        let stated = stated
            .map(|size| format!("  draft.segment = amdgpu_abi_max(draft.segment, {size});\n"));
        let align = property(launch, "kernarg_segment_align");
        let values = [
            ("fixed", &*names.fixed),
            ("dynamic", &names.dynamic),
            ("alignment", &names.default_alignment.to_uppercase()),
            (
                "packed_align",
                &align.map_or("8".into(), |a| {
                    format!("amdgpu_abi_max(8, plan->{})", a.replace("->", "."))
                }),
            ),
            ("stated_sizes", &stated.collect::<String>()),
            ("null_address", &null_address(launch, "segment && ")),
        ];
        fill(include_str!("launch.h.in"), &values)
    });
    [packets(model, launch, ordinary)].into_iter().chain(whole).collect()
}

/// Whether the header has `amdgpu_launch`.
pub fn is_whole(model: &Model, launch: &Launch) -> bool {
    model.packet().is_some() && !launch.submission.is_empty() && launch.local_pointers.is_some()
}

/// HSA allows a null address only for an empty segment, whose size no rule of the spec can see.
fn null_address(launch: &Launch, when: &str) -> String {
    match launch.submission.iter().any(|input| input.name == "kernarg_address") {
        true => refuse_if(&format!("{when}!submission->kernarg_address"), "null_kernarg_address"),
        false => String::new(),
    }
}

fn packets(model: &Model, launch: &Launch, ordinary: &NamedRecord) -> String {
    let needed = launch.submission.iter().filter(|input| input.default.is_none());
    let parameters: Vec<_> = needed.map(|input| declaration(input, &input.name)).collect();
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    fill(
        include_str!("packet.h.in"),
        &[
            ("parameters", &parameters),
            ("initial", &lines(&launch.submission, dispatch::initial)),
            ("align", &ordinary.record.align.to_string()),
            ("checks", &body(&PARAMETERS, packet_checks(model, launch, ordinary))),
            ("writes", &body(&PARAMETERS, writes(model, launch, ordinary))),
            ("null_address", &null_address(launch, "")),
        ],
    )
}

/// Each packet's `statements`, under the condition that chooses it.
fn by_packet(
    model: &Model,
    launch: &Launch,
    ordinary: &NamedRecord,
    statements: impl Fn(&NamedRecord) -> String,
) -> String {
    let others: Vec<_> = (model.other_packets())
        .map(|(named, when)| {
            format!(
                "if ({}) {{\n{}\n  }}",
                condition(&with_calls(launch, when)),
                indented(&statements(named))
            )
        })
        .collect();
    match (others.join(" else "), statements(ordinary)) {
        (others, last) if others.is_empty() => last,
        (others, last) if last.is_empty() => format!("  {others}"),
        (others, last) => format!("  {others} else {{\n{}\n  }}", indented(&last)),
    }
}

fn packet_checks(model: &Model, launch: &Launch, ordinary: &NamedRecord) -> String {
    let own = by_packet(model, launch, ordinary, |named| {
        let (late, early): (Vec<&Rule>, _) =
            named.rules.iter().partition(|rule| rule.uses(&Owner::Submission));
        checks(launch, late.into_iter().chain(early))
    });
    format!("{}\n{own}", checks(launch, launch.submission_rules()))
}

fn writes(model: &Model, launch: &Launch, ordinary: &NamedRecord) -> String {
    let place = |field: &Field| (field.offset, field.ty, field.value.clone().map(|v| v.expr));
    let is_common = |field: &Field| {
        let has =
            |named: &NamedRecord| named.record.fields.iter().any(|f| place(f) == place(field));
        has(ordinary) && model.other_packets().all(|(named, _)| has(named))
    };
    let stores = |named: &NamedRecord, common: bool| {
        let fields = named.record.fields.iter().filter(|field| is_common(field) == common);
        lines(fields.filter_map(|f| Some((f, &f.value.as_ref()?.expr))), |(field, expr)| {
            let value = value(&with_calls(launch, expr), field.ty);
            format!("  AMDGPU_ABI_SET({}->{}, {value});", named.name, field.name)
        })
    };
    let all = model.records.iter().filter(|named| named.is_packet());
    let own = by_packet(model, launch, ordinary, |named| stores(named, false));
    let statements = format!("{}\n{own}", stores(ordinary, true));
    let names: Vec<_> = all.map(|named| &*named.name).collect();
    let pointers = lines(&names, |name| {
        format!("  amdgpu_{name} *{name} = AMDGPU_ABI_CAST(amdgpu_{name} *, bytes);")
    });
    let statements = body(&names, statements);
    format!("{pointers}\n  amdgpu_abi_zero(bytes, sizeof(amdgpu_packet));\n{statements}")
}
