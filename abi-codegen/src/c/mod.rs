//! The C header. Its fixed text is in the `.h.in` templates beside this file.

mod bits;
mod device;
mod dispatch;
mod expr;
mod fill;
mod format;
mod indirect;
mod launch;
mod record;
mod status;

use amdgpu_abi_spec::{Field, Input, Kind, Layout, Model, Type};

use crate::text::{self, LICENCE, NOTICE, lines};
use format::{comment, heading};

/// The self-contained C header.
pub fn c_header(model: &Model) -> String {
    header(model, &format!("{:#010x}u", fingerprint(model)))
}

/// A header with only the structs, their sizes and their offsets. It can be included beside the
/// full one.
pub fn c_layouts(model: &Model) -> String {
    let layouts = layouts(model, &format!("{:#010x}u", fingerprint(model)));
    format::fit(&format!("/* {LICENCE}\n * {NOTICE} */\n\n{layouts}"))
}

/// The members of a C struct that is laid out as Rust's `KernelProperties`.
pub fn c_properties(model: &Model) -> String {
    let all = model.launch.iter().flat_map(|launch| &launch.properties);
    lines(all, |property| member(&property.doc, &declaration(property, &property.name)))
}

/// A hash of the header's code, which tells apart headers that must not be mixed.
pub fn fingerprint(model: &Model) -> u32 {
    // FNV-1a, because std's hashers may change between releases.
    let step = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format::code_of(&header(model, "0")).flat_map(str::bytes).fold(0x811c_9dc5, step)
}

fn header(model: &Model, fingerprint: &str) -> String {
    let mut host = vec![kinds(model), status::texts(model)];
    host.extend(model.launch.iter().flat_map(|l| [dispatch::dispatch(l), fill::fill(model, l)]));
    host.extend(bits::bit_fields(model));
    host.extend(model.launch.iter().flat_map(|launch| launch::launch(model, launch)));
    let constants = model.constants.iter().map(|constant| {
        let (about, name) = (comment(0, &constant.doc), constant.name.to_uppercase());
        format!("\n{about}\n#define AMDGPU_RUNTIME_{name} {}\n", constant.value)
    });
    let mut constants = constants.collect::<String>();
    if !constants.is_empty() {
        constants = format!("\n{}{constants}", heading("Setting services up"));
    }
    let values = [
        ("licence", LICENCE),
        ("notice", NOTICE),
        ("layouts", &layouts(model, fingerprint)),
        ("constants", &constants),
        ("statuses", &status::statuses(model)),
        ("indirect", &indirect::patch(model).unwrap_or_default()),
        ("host", &host.join("\n")),
        ("device", &if model.accessors.is_empty() { String::new() } else { device::device(model) }),
    ];
    format::fit(&text::fill(include_str!("header.h.in"), &values))
}

fn layouts(model: &Model, fingerprint: &str) -> String {
    let mut records: Vec<_> = model.layouts.iter().map(|l| record::layout(model, l)).collect();
    records.extend(model.records.iter().map(|named| record::named(model, named)));
    let values = [("fingerprint", fingerprint), ("records", &records.join("\n"))];
    text::fill(include_str!("layouts.h.in"), &values)
}

fn kinds(model: &Model) -> String {
    let from_elf = lines(&model.versions, |version| {
        format!("  case {}:\n    return {};", version.elf_abi_version, version.number)
    });
    let of_layout = |what: &str| {
        by_layout(model, |layout| format!("    return {}_{what};", record::prefix(layout)))
    };
    let bits = lines(&model.kinds, |kind| {
        format!("#define {} (AMDGPU_ABI_U64(1) << {})", bit(kind), kind.index)
    });
    let names = lines(&model.kinds, |kind| format!("      \"{}\",", kind.metadata_name));
    text::fill(
        include_str!("kinds.h.in"),
        &[
            ("from_elf", &from_elf),
            ("sizes", &of_layout("SIZE")),
            ("aligns", &of_layout("ALIGN")),
            ("bits", &bits),
            ("names", &names),
        ],
    )
}

/// The cases of a switch over versions, with a `body` for each layout.
fn by_layout(model: &Model, body: impl Fn(&Layout) -> String) -> String {
    lines(&model.layouts, |layout| {
        format!("{}\n{}", lines(&layout.versions, |v| format!("  case {v}:")), body(layout))
    })
}

/// The C test for whether the first `size` bytes of a `version` block have `field`.
fn has_field(layout: &Layout, field: &Field) -> String {
    let mut test = format!("size >= {}", field.end());
    if field.since > layout.versions[0] {
        test += &format!(" && version >= {}", field.since);
    }
    test
}

fn status(name: &str) -> String {
    format!("AMDGPU_{}{}", if name == "ok" { "" } else { "ERROR_" }, name.to_uppercase())
}

fn bit(kind: &Kind) -> String {
    format!("AMDGPU_HIDDEN_{}", kind.name.to_uppercase())
}

fn type_name(ty: Type) -> String {
    format!("amdgpu_{}{}", if ty == Type::I64 { 'i' } else { 'u' }, 8 * ty.size())
}

fn declaration(input: &Input, name: &str) -> String {
    format!("{} {name}{}", type_name(input.ty), if input.per_axis { "[3]" } else { "" })
}

fn member(doc: &str, declaration: &str) -> String {
    format!("{}\n  {declaration};", comment(2, doc))
}

/// A function's statements, after a line that tells the compiler of each parameter that they do not
/// use. Only a spec without some sort of rule or field has any.
fn body(parameters: &[&str], statements: String) -> String {
    let is_used = |name: &str| {
        statements
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '>')
            .any(|word| word == name)
    };
    let unused = parameters.iter().filter(|name| !is_used(name));
    unused.map(|name| format!("  (void){name};\n")).collect::<String>() + &statements
}
