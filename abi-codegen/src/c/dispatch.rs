//! `amdgpu_status` and `amdgpu_dispatch`.

use amdgpu_abi_spec::{Axis, Input, Launch, Model, Var};

use super::{comment, declaration, member, status, string, with_locals};
use crate::expr::{Language, Printer, element};
use crate::text::{fill, lines};

/// For the constructor, whose parameters are 64 bits wide already.
const IN_PARAMETERS: Printer = Printer {
    language: Language::C,
    variable: &|var| match var {
        Var::Input(name, axis) => element(name, *axis),
        _ => unreachable!("a bound names only its input"),
    },
};

pub fn dispatch(model: &Model, launch: &Launch) -> String {
    let all = status::all(model, launch);
    let statuses = all.iter().map(|(name, _)| format!("  {name}")).collect::<Vec<_>>().join(",\n");
    let texts = lines(&all, |(name, text)| format!("  case {name}:\n    return {};", string(text)));
    let inputs = &launch.inputs;
    let members = lines(inputs, |input| member(&input.doc, &declaration(input)));
    let checks = with_locals(|names| {
        let stale = lines(0..3, |axis| {
            status::refuse_if(
                &format!("amdgpu_abi_is_stale(dispatch, {axis})"),
                "AMDGPU_ERROR_STALE_DISPATCH",
            )
        });
        [status::bounds(inputs, names), stale, status::checks(&launch.rules, names)].join("\n")
    });
    let size_checks = status::bounds(inputs.iter().filter(|i| i.default.is_none()), &IN_PARAMETERS);
    let initial = lines(inputs, |input| {
        assign(input, |given| match input.default {
            Some(value) => format!("{value}u"),
            None => format!("AMDGPU_ABI_U32({given})"),
        })
    });
    let setters: String =
        inputs.iter().filter_map(|input| Some(setter(input, input.default?))).collect();
    fill(
        include_str!("dispatch.h.in"),
        &[
            ("statuses", &statuses),
            ("texts", &texts),
            ("members", &members),
            ("checks", &checks),
            ("size_checks", &size_checks),
            ("initial", &initial),
            ("setters", setters.trim_end()),
        ],
    )
}

/// Sets each element of `input` in the draft, given the parameter's element of the same name.
fn assign(input: &Input, value: impl Fn(&str) -> String) -> String {
    lines(Axis::each(input.per_axis), |axis| {
        let element = element(&input.name, axis);
        format!("  draft.{element} = {};", value(&element))
    })
}

fn setter(input: &Input, default: u64) -> String {
    let qualifier = if input.per_axis { "const " } else { "" };
    fill(
        include_str!("setter.h.in"),
        &[
            ("comment", &comment(0, &format!("{} It is {default} unless set.", input.doc))),
            ("name", &input.name),
            ("parameter", &format!("{qualifier}{}", declaration(input))),
            ("assign", &assign(input, str::to_owned)),
        ],
    )
}
