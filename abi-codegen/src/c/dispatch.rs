//! The functions that make an `amdgpu_dispatch`.

use amdgpu_abi_spec::{Axis, Input, Launch};

use super::format::literal;
use super::{comment, declaration};
use crate::text::{element, fill, lines};

pub fn dispatch(launch: &Launch) -> String {
    let inputs = &launch.inputs;
    let setters: String = inputs.iter().filter_map(|i| Some(setter(i, i.default?))).collect();
    fill(
        include_str!("dispatch.h.in"),
        &[("initial", &lines(inputs, initial)), ("setters", &setters)],
    )
}

/// An input's line in an initialiser: its default, or else the parameter of its name.
pub fn initial(input: &Input) -> String {
    let value = |axis| input.default.map_or(element(&input.name, axis), literal);
    let values = Axis::each(input.per_axis).into_iter().map(value).collect::<Vec<_>>().join(", ");
    let values = if input.per_axis { format!("{{{values}}}") } else { values };
    let label = input.default.map(|_| format!(" /* {} */", input.name));
    format!("      {values},{}", label.unwrap_or_default())
}

fn setter(input: &Input, default: u64) -> String {
    let stores = match input.per_axis {
        true => format!(
            "  for (int axis = 0; axis < 3; axis++)\n    draft.{}[axis] = value[axis];",
            input.name
        ),
        false => format!("  draft.{} = value;", input.name),
    };
    format!(
        "\n{}\nAMDGPU_ABI_HOT amdgpu_status amdgpu_dispatch_set_{}(amdgpu_dispatch *dispatch, {}{}) {{\n  \
         amdgpu_dispatch draft = *dispatch;\n{stores}\n  return amdgpu_abi_commit(dispatch, &draft);\n}}\n",
        comment(0, &format!("{} It is {default} unless set.", input.doc)),
        input.name,
        if input.per_axis { "const " } else { "" },
        declaration(input, "value"),
    )
}
