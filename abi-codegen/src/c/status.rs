//! `amdgpu_status`, its texts, and the numbers behind a refusal.

use amdgpu_abi_spec::{Axis, Launch, Model, Type};

use super::{body, expr, format, heading, status};
use crate::text::{fill, lines};

fn live(model: &Model) -> impl Iterator<Item = (String, usize, &String)> {
    let numbered = model.statuses.iter().enumerate();
    numbered.filter_map(|(number, found)| Some((status(&found.name), number, found.text.as_ref()?)))
}

pub fn statuses(model: &Model) -> String {
    let all: Vec<_> = live(model).map(|(name, number, _)| format!("  {name} = {number}")).collect();
    let about = "A function that returns anything but AMDGPU_OK has written nothing. A number keeps its \
                 meaning in later releases.";
    let (heading, about, all) = (heading("Status"), format::comment(0, about), all.join(",\n"));
    format!("{heading}\n{about}\ntypedef enum amdgpu_status {{\n{all}\n}} amdgpu_status;\n")
}

pub fn texts(model: &Model) -> String {
    let cases = lines(live(model), |(name, _, text)| {
        format!("  case {name}:\n    return {};", format::string(11, text))
    });
    format!(
        "/* A status as a sentence. The text is never null and is not to be freed. */\n\
         AMDGPU_ABI_INLINE const char *amdgpu_status_text(amdgpu_status status) {{\n  \
         switch (status) {{\n{cases}\n  }}\n  return \"unknown status\";\n}}\n"
    )
}

pub fn figures(launch: &Launch) -> String {
    let rules = launch.admission_rules().filter(|rule| !rule.reports.is_empty());
    let cases = rules.flat_map(|rule| {
        rule.checks.iter().map(move |check| {
            let stores =
                lines(rule.reports.iter().zip(&check.figures).enumerate(), |(n, (name, value))| {
                    format!(
                        "    names[{n}] = \"{name}\";\n    values[{n}] = {};",
                        expr::converted(value, Type::U64)
                    )
                });
            let name = status(&Axis::suffixed(&rule.name, check.axis));
            format!("  case {name}:\n{stores}\n    return {};\n", rule.reports.len())
        })
    });
    let switch = format!(
        "  if (amdgpu_kernel_admit(kernel, dispatch) != status)\n    return 0;\n  switch (status) {{\n{}  default:\n    return 0;\n  }}",
        cases.collect::<String>()
    );
    let statements = body(&["kernel", "dispatch", "names", "values"], switch);
    fill(include_str!("figures.h.in"), &[("body", &statements)])
}
