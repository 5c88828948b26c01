//! A kernel for people: its arguments, with or without their values, and its limits.

use std::io::{self, Write};

use amdgpu_abi::ArgKind;
use amdgpu_abi_loader::{Argument, Kernel};

use crate::terminal;

/// How many bytes of a large argument are shown.
const SHOWN: usize = 16;

/// Prints each argument, with its value if there is a `segment` to take it from.
pub fn arguments(out: &mut impl Write, kernel: &Kernel, segment: Option<&[u8]>) -> io::Result<()> {
    let row = |arg: Argument| {
        let declared = [arg.type_name(), arg.name()].into_iter().flatten().collect::<Vec<_>>();
        let mut row =
            vec![arg.offset().to_string(), arg.size().to_string(), arg.value_kind().into()];
        row.extend(segment.map(|segment| value(kernel, &arg, segment)));
        row.push(declared.join(" "));
        row
    };
    let rows: Vec<_> = kernel.args().map(row).collect();
    let mut heads = vec![">offset", ">size", "kind"];
    heads.extend(segment.map(|_| "value"));
    heads.push(if rows.iter().all(|row| row[heads.len()].is_empty()) { "" } else { "declared as" });
    terminal::table(out, &heads, &rows)
}

fn value(kernel: &Kernel, arg: &Argument, segment: &[u8]) -> String {
    let layout = arg.layout();
    let inside = layout.kind.is_explicit() || layout.end() <= kernel.kernarg_segment_size().into();
    let Some(bytes) = segment.get(layout.offset as usize..layout.end() as usize).filter(|_| inside)
    else {
        return "(past the segment)".into();
    };
    if !matches!(bytes.len(), 1 | 2 | 4 | 8) {
        let hex: Vec<_> = bytes.iter().take(SHOWN).map(|byte| format!("{byte:02x}")).collect();
        return hex.join(" ") + if bytes.len() > SHOWN { " ..." } else { "" };
    }
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    match (layout.kind, u64::from_le_bytes(word)) {
        (ArgKind::Hidden(kind), number) if !kind.is_service() => number.to_string(),
        (_, bits) => format!("{bits:#x}"),
    }
}

/// The launches that a kernel allows, in words, or nothing if it allows any.
pub fn limits(kernel: &Kernel) -> String {
    let p = kernel.properties();
    let sizes = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    let limits = [
        (
            p.max_flat_workgroup_size != 0,
            format!("at most {} work-items a group", p.max_flat_workgroup_size),
        ),
        (p.reqd_workgroup_size != [0; 3], format!("groups of {}", sizes(p.reqd_workgroup_size))),
        (p.max_num_workgroups != [0; 3], format!("at most {} groups", sizes(p.max_num_workgroups))),
        (p.uniform_work_group_size, "no partial groups".into()),
    ];
    limits.into_iter().filter(|limit| limit.0).map(|limit| limit.1).collect::<Vec<_>>().join("; ")
}
