//! A kernel for people: its arguments, with or without their values, and its properties.

use std::io::{self, Write};
use std::sync::Arc;

use amdgpu_abi::{
    ArgKind, KernelProperties, Limiter, NextWave, Packet, Processor, Quantity, cluster_packet,
    kernel_descriptor, packet,
};
use amdgpu_abi_loader::{Argument, Descriptor, Kernel, Resources, Variable};

use crate::table::{self, Launch};
use crate::terminal::{self, count, join};

/// How many bytes of a large argument are shown.
const SHOWN: usize = 16;

/// Prints each argument, with its value if there is a `segment` to take it from.
pub fn arguments(out: &mut impl Write, kernel: &Kernel, segment: Option<&[u8]>) -> io::Result<()> {
    let row = |arg: Argument| {
        let mut row =
            vec![arg.offset().to_string(), arg.size().to_string(), arg.value_kind().into()];
        row.extend(segment.map(|segment| value(kernel, &arg, segment)));
        row.push(join([arg.type_name(), arg.name()].into_iter().flatten(), " "));
        row
    };
    let rows: Vec<_> = kernel.args().map(row).collect();
    let mut heads = vec![">offset", ">size", "kind"];
    heads.extend(segment.map(|_| "value"));
    heads.push(if rows.iter().all(|row| row[heads.len()].is_empty()) { "" } else { "declared as" });
    terminal::table(out, &heads, &rows)
}

/// A kernel may list hidden arguments past the end of its segment, and a launch writes none of those.
pub fn has_bytes(kernel: &Kernel, arg: &Argument) -> bool {
    arg.kind().is_explicit() || arg.layout().end() <= kernel.kernarg_segment_size().into()
}

fn value(kernel: &Kernel, arg: &Argument, segment: &[u8]) -> String {
    let layout = arg.layout();
    let bytes = segment.get(layout.offset as usize..layout.end() as usize);
    let Some(bytes) = bytes.filter(|_| has_bytes(kernel, arg)) else {
        return "(past the segment)".into();
    };
    if !matches!(bytes.len(), 1 | 2 | 4 | 8) {
        let hex = bytes.iter().take(SHOWN).map(|byte| format!("{byte:02x}"));
        return join(hex, " ") + if bytes.len() > SHOWN { " ..." } else { "" };
    }
    match (layout.kind, little_endian(bytes)) {
        (ArgKind::Hidden(kind), number) if !kind.is_service() => number.to_string(),
        (_, bits) => format!("{bits:#x}"),
    }
}

/// Prints each variable, by its demangled name.
pub fn variables(out: &mut impl Write, variables: &[(&Variable, Arc<str>)]) -> io::Result<()> {
    let row = |(variable, name): &(&Variable, Arc<str>)| {
        let address = variable.address.map_or("not linked".into(), |it| format!("{it:#x}"));
        vec![address, variable.size.to_string(), name.to_string()]
    };
    let rows: Vec<_> = variables.iter().map(row).collect();
    terminal::table(out, &[">address", ">size", "variable"], &rows)
}

/// The occupancy, what limits it, and what would gain a wavefront.
pub fn occupancy(resources: &Resources, launch: Launch) -> Vec<String> {
    let Some(found) = resources.occupancy(launch.group, launch.dynamic_lds) else {
        return vec!["not known".into()];
    };
    let (kernel, groups) = (&resources.properties, count(found.groups as usize, "group"));
    let group = launch.group.unwrap_or_else(|| kernel.default_group());
    let unit =
        if kernel.workgroup_processor_mode { "pair of compute units" } else { "compute unit" };
    let mut lines = vec![
        format!("{} of {} waves on a SIMD", found.waves, found.slots),
        format!("{groups} of {group} work-items on a {unit}"),
    ];
    if found.is_limited_by(Limiter::Slots) {
        return lines;
    }
    lines.push(format!("limited by {}", join(found.limiters().map(Limiter::name), " and ")));
    lines.push(match found.next {
        Some(NextWave { vgprs, sgprs, lds, .. }) => {
            let each = [(vgprs, "VGPRs"), (sgprs, "SGPRs"), (lds, "bytes of LDS")].into_iter();
            let most = each.filter_map(|(most, what)| Some(format!("{} {what}", most?)));
            format!("the next wave needs at most {}", join(most, " and "))
        }
        None => "the next wave needs a group of another size".into(),
    });
    lines
}

/// Each property that the kernel sets, such as "reqd_workgroup_size 64,1,1".
pub fn properties(kernel: &Kernel) -> Vec<String> {
    // The limits of a processor are no statement of the kernel's.
    let limits = table::limits(Processor::ALL.first());
    let is_stated = |p: &&Quantity<_>| {
        p.values(kernel.properties()).any(|v| v != 0) && p.values(&limits).all(|v| v == 0)
    };
    let set = KernelProperties::ALL.iter().filter(is_stated);
    set.map(|property| quantity(property, kernel.properties(), 3)).collect()
}

/// The name of an input or a property, and its values on the first `axes`.
pub fn quantity<T>(quantity: &Quantity<T>, owner: &T, axes: usize) -> String {
    format!("{} {}", quantity.name, join(quantity.values(owner).take(axes), ","))
}

/// Each field of a descriptor that an assembler directive sets on the kernel's processor.
pub fn descriptor(
    descriptor: &Descriptor,
    kernel: &Kernel,
) -> impl Iterator<Item = (&'static str, u32)> + use<> {
    let (fields, processor) = (descriptor.fields, kernel.processor());
    let sizes = [
        ("group_segment_fixed_size", fields.group_segment_fixed_size),
        ("private_segment_fixed_size", fields.private_segment_fixed_size),
        ("kernarg_size", fields.kernarg_size),
    ];
    let bits = kernel_descriptor::BIT_FIELDS.iter().filter(|field| field.assembled);
    sizes.into_iter().chain(
        bits.filter_map(move |field| Some((field.name, field.get(&fields.to_bytes(), processor)?))),
    )
}

/// Prints each field of a packet.
pub fn packet(out: &mut impl Write, packet: &Packet) -> io::Result<()> {
    let (title, members) = match packet.clustered() {
        Some(_) => ("cluster packet", cluster_packet::MEMBERS),
        None => ("dispatch packet", packet::MEMBERS),
    };
    let rows =
        members.iter().filter(|member| !member.name.starts_with("reserved_")).map(|member| {
            let value =
                little_endian(&packet.as_bytes()[member.offset as usize..][..member.size as usize]);
            let value = if member.offset == 0 || member.size == 8 {
                format!("{value:#x}")
            } else {
                value.to_string()
            };
            vec![member.offset.to_string(), member.size.to_string(), member.name.into(), value]
        });
    writeln!(out)?;
    terminal::table(out, &[">offset", ">size", title, "value"], &rows.collect::<Vec<_>>())
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
