//! A number that tells apart headers which must not be mixed.

use amdgpu_abi_spec::Model;

/// A hash of what numbers the `AMDGPU_HIDDEN_` bits and lays out the C structs. Wording, rules and
/// processors are not in it.
pub fn fingerprint(model: &Model) -> u32 {
    let kinds = model.kinds.iter().map(|kind| format!("{} {}", kind.name, kind.service.is_some()));
    let inputs =
        (model.launch.iter().flat_map(|launch| launch.inputs.iter().chain(&launch.properties)))
            .map(|input| format!("{} {} {}", input.name, input.ty.name(), input.per_axis));
    let records = model.layouts.iter().map(|layout| &layout.record);
    let members = (records.chain(model.packet.iter().map(|packet| &packet.record)))
        .flat_map(|record| record.members())
        .map(|member| format!("{} {}", member.name(), member.size));
    let text = kinds.chain(inputs).chain(members).collect::<Vec<_>>().join(",");
    // FNV-1a, because std's hashers may change between releases.
    text.bytes()
        .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
