//! `amdgpu_status` and `amdgpu_dispatch`.

use amdgpu_abi_spec::{Axis, Input, Launch, Model};

use super::expr::checks;
use super::{body, comment, declaration, format, member, status};
use crate::text::{element, fill, lines};

pub fn dispatch(model: &Model, launch: &Launch) -> String {
    let numbered = model.statuses.iter().enumerate();
    let live: Vec<_> =
        numbered.filter_map(|(n, s)| Some((status(&s.name), n, s.text.as_ref()?))).collect();
    let statuses: Vec<_> = live.iter().map(|(name, n, _)| format!("  {name} = {n}")).collect();
    let texts = lines(&live, |(name, _, text)| {
        format!("  case {name}:\n    return {};", format::string(11, text))
    });
    let inputs = &launch.inputs;
    let members = lines(inputs, |input| member(&input.doc, &declaration(input, &input.name)));
    let initial = lines(inputs, |input| {
        let value = |axis| input.default.map_or(element(&input.name, axis), literal);
        let values =
            Axis::each(input.per_axis).into_iter().map(value).collect::<Vec<_>>().join(", ");
        let values = if input.per_axis { format!("{{{values}}}") } else { values };
        let label =
            if input.default.is_some() { format!(" /* {} */", input.name) } else { String::new() };
        format!("      {values},{label}")
    });
    let setters: String = inputs.iter().filter_map(|i| Some(setter(i, i.default?))).collect();
    fill(
        include_str!("dispatch.h.in"),
        &[
            ("statuses", &statuses.join(",\n")),
            ("texts", &texts),
            ("members", &members),
            ("size_checks", &checks(launch.size_rules())),
            ("input_checks", &body(&["dispatch"], checks(launch.input_rules()))),
            ("initial", &initial),
            ("setters", &setters),
        ],
    )
}

fn literal(value: u64) -> String {
    if value > 0x7fff_ffff { format!("{value:#x}") } else { value.to_string() }
}

fn setter(input: &Input, default: u64) -> String {
    let stores = lines(Axis::each(input.per_axis), |axis| {
        format!("  draft.{} = {};", element(&input.name, axis), element("value", axis))
    });
    format!(
        "\n{}\nAMDGPU_ABI_INLINE amdgpu_status amdgpu_dispatch_set_{}(amdgpu_dispatch *dispatch, {}{}) {{\n  \
         amdgpu_dispatch draft = *dispatch;\n{stores}\n  return amdgpu_abi_commit(dispatch, &draft);\n}}\n",
        comment(0, &format!("{} It is {default} unless set.", input.doc)),
        input.name,
        if input.per_axis { "const " } else { "" },
        declaration(input, "value"),
    )
}
