//! What makes a launch valid: the spec's terms and rules, and the numbers behind a refusal.

use amdgpu_abi_spec::{Axis, Check, Launch, Owner, Rule, Type};

use super::expr::{self, condition, for_any_axis, refuse_if};
use super::{body, members, property, status, terms};
use crate::text::{fill, lines};

pub fn rules(launch: &Launch) -> String {
    let mut submission = String::new();
    if !launch.submission.is_empty() {
        submission = format!(
            "\n/* What the runtime chooses when it submits a launch. Start from amdgpu_submission_of. */\n\
             typedef struct amdgpu_submission {{\n{}\n}} amdgpu_submission;\n",
            members(&launch.submission)
        );
    }
    let kept = terms::Kept::of(launch);
    let alignment = property(launch, "kernarg_segment_align")
        .map(|align| refuse_if(&format!("{align} & ({align} - 1)"), "bad_kernel_metadata"));
    fill(
        include_str!("rules.h.in"),
        &[
            ("members", &members(&launch.inputs)),
            ("submission", &submission),
            (
                "terms",
                &launch.terms.iter().map(|term| terms::function(launch, term)).collect::<String>(),
            ),
            ("kept_members", &kept.members),
            ("kept_values", &body(&["kernel"], kept.values)),
            ("size_checks", &checks(launch, launch.size_rules())),
            ("input_checks", &checks(launch, launch.input_rules())),
            ("alignment", &alignment.unwrap_or_default()),
            ("kernel_checks", &body(&["kernel", "terms", "dispatch"], checks(launch, &kept.rules))),
            ("figures", &figures(launch)),
        ],
    )
}

/// Statements that return the status of the first of `rules` that is broken.
pub fn checks<'a>(launch: &Launch, rules: impl IntoIterator<Item = &'a Rule>) -> String {
    lines(rules, |rule| {
        let each = rule
            .checks
            .iter()
            .map(|check| (check.axis, condition(&terms::with_calls(launch, &check.broken()))));
        let each: Vec<_> = each.collect();
        let Some(any) = for_any_axis(&each) else {
            return lines(each, |(axis, c)| refuse_if(&c, &Axis::suffixed(&rule.name, axis)));
        };
        let refusal = format!("  AMDGPU_ABI_REFUSE_XYZ({any}, {});", status(&rule.name));
        match rule.guard.as_ref().filter(|guard| guard.uses(&Owner::Local)) {
            Some(kept) => format!("  if ({})\n  {refusal}", condition(kept)),
            None => refusal,
        }
    })
}

fn figures(launch: &Launch) -> String {
    let rules = launch.input_rules().chain(launch.admission_rules());
    let blocks: Vec<_> = rules
        .filter(|rule| !rule.reports.is_empty())
        .flat_map(|rule| of_rule(launch, rule))
        .collect();
    let axis =
        if blocks.iter().any(|block| block.contains("(axis = ")) { "  int axis;\n" } else { "" };
    let unused = if blocks.is_empty() { "  (void)names;\n  (void)values;" } else { "" };
    format!(
        "{axis}  if (amdgpu_kernel_admit(kernel, dispatch) != status)\n    return 0;\n{unused}{}",
        blocks.join("\n")
    )
}

fn of_rule(launch: &Launch, rule: &Rule) -> Vec<String> {
    let stores = |check: &Check| {
        lines(rule.reports.iter().zip(&check.figures), |(name, value)| {
            let value = expr::converted(&terms::with_calls(launch, value), Type::U64);
            format!("    AMDGPU_ABI_FIGURE(\"{name}\", {value});")
        })
    };
    let each: Vec<_> = rule.checks.iter().map(|check| (check.axis, stores(check))).collect();
    let block = |test: String, stores: &str| match rule.reports.len() {
        1 => format!("  if ({test})\n{stores}"),
        _ => format!("  if ({test}) {{\n{stores}\n  }}"),
    };
    match for_any_axis(&each) {
        Some(any) => {
            vec![block(format!("(axis = AMDGPU_ABI_AXIS_OF({})) >= 0", status(&rule.name)), &any)]
        }
        None => (each.iter())
            .map(|(axis, stores)| {
                block(format!("status == {}", status(&Axis::suffixed(&rule.name, *axis))), stores)
            })
            .collect(),
    }
}
