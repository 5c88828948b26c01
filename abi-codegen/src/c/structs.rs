//! The structs that the C header and the C library take, as a 64-bit host lays them out.

use amdgpu_abi_spec::{Input, Model, Type};

/// A member's name, its type, and how many of that type it has.
type Declared<'a> = (&'a str, Type, u32);

pub struct Struct<'a> {
    pub name: &'static str,
    pub size: u32,
    pub align: u32,
    /// Each member with its offset.
    pub members: Vec<(Declared<'a>, u32)>,
}

/// None for a spec without a launch.
pub fn structs(model: &Model) -> Vec<Struct<'_>> {
    use Type::{Address, U32, U64};
    let Some(launch) = &model.launch else { return Vec::new() };
    let services = model.services().map(|kind| (&*kind.name, kind.ty, 1));
    let info = [("version", U32, 1), ("block_size", U32, 1), ("listed", U64, 1)];
    let last = segment_size(model).map(|name| (name, U32, 1));
    let mut all = vec![
        laid_out("amdgpu_dispatch", declared(&launch.inputs)),
        laid_out("amdgpu_services", services.chain([("explicit_nulls", U64, 1)])),
        laid_out(
            "amdgpu_kernel_info",
            info.into_iter().chain(declared(&launch.properties)).chain(last),
        ),
    ];
    if !launch.submission.is_empty() {
        all.push(laid_out("amdgpu_submission", declared(&launch.submission)));
    }
    if super::launch::is_whole(model, launch) {
        let parameter = ["offset", "size", "is_local", "pointee_align"].map(|name| (name, U32, 1));
        let arguments = [("count", U64, 1), ("values", Address, 1), ("sizes", Address, 1)];
        all.extend([
            laid_out("amdgpu_parameter", parameter),
            laid_out("amdgpu_arguments", arguments),
        ]);
    }
    all
}

fn declared(inputs: &[Input]) -> impl Iterator<Item = Declared<'_>> {
    inputs.iter().map(|input| (&*input.name, input.ty, if input.per_axis { 3 } else { 1 }))
}

fn laid_out<'a>(name: &'static str, members: impl IntoIterator<Item = Declared<'a>>) -> Struct<'a> {
    let (mut end, mut align) = (0u32, 1);
    let place = |member @ (_, ty, count): Declared<'a>| {
        let offset = end.next_multiple_of(ty.size());
        (end, align) = (offset + ty.size() * count, align.max(ty.size()));
        (member, offset)
    };
    let members = members.into_iter().map(place).collect();
    Struct { name, size: end.next_multiple_of(align), align, members }
}

/// The last member of `amdgpu_kernel_info`, unless the spec has it as a property.
pub fn segment_size(model: &Model) -> Option<&'static str> {
    let mut properties = model.launch.iter().flat_map(|launch| &launch.properties);
    Some("kernarg_segment_size").filter(|&name| properties.all(|property| property.name != name))
}
