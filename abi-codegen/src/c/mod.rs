//! The C header. Its fixed text is in the `.h.in` templates beside this file.

mod bits;
mod device;
mod dispatch;
mod expr;
mod fill;
mod fingerprint;
mod format;
mod indirect;
mod launch;
mod record;
mod rules;
mod status;
pub(crate) mod structs;
mod tables;
mod terms;

use amdgpu_abi_spec::{Input, Kind, Launch, Layout, Model, Type};

use crate::text::{self, LICENCE, NOTICE, lines};
pub use fingerprint::fingerprint;
use format::{comment, heading};

/// A part of the C header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HeaderPart {
    /// The structs, their sizes and their offsets. Every other part brings these with it.
    Layouts,
    /// What checks a launch, and writes its kernarg segment and its packet.
    Launch,
    /// The bit fields of the kernel descriptor and of the packets.
    Descriptor,
    /// What device code calls.
    Device,
}

impl HeaderPart {
    const ALL: [Self; 4] = [Self::Layouts, Self::Launch, Self::Descriptor, Self::Device];

    fn summary(self) -> &'static str {
        match self {
            Self::Layouts => "layouts     the structs, their sizes and their offsets",
            Self::Launch => {
                "launch      checks a launch, and writes its kernarg segment and packet"
            }
            Self::Descriptor => "descriptor  reads and writes bit fields, such as a kernel's VGPRs",
            Self::Device => "device      reads hidden arguments in a kernel, and patches a launch",
        }
    }
}

/// The self-contained C header.
pub fn c_header(model: &Model) -> String {
    c_header_parts(model, &HeaderPart::ALL)
}

/// A header with only these parts, and what they need. It can be included beside any other that
/// comes from the same spec.
pub fn c_header_parts(model: &Model, parts: &[HeaderPart]) -> String {
    use HeaderPart::{Descriptor, Device, Launch, Layouts};
    let has = |any: &[HeaderPart]| any.iter().any(|part| parts.contains(part));
    let fingerprint = format!("{:#010x}u", fingerprint(model));
    // Each section's name, whether it is wanted, whether only the host has it, and its text.
    let sections = [
        ("layouts", true, false, vec![layouts(model, &fingerprint)]),
        ("statuses", has(&[Launch, Descriptor, Device]), false, vec![common(model)]),
        ("kernels", has(&[Launch, Descriptor]), true, kernels(model)),
        ("launch", has(&[Launch]), true, launches(model)),
        ("descriptor", has(&[Descriptor]), true, bits::bit_fields(model)),
        ("device", has(&[Device]), false, device_code(model)),
    ];
    let sections =
        sections.into_iter().filter(|(_, wanted, _, texts)| *wanted && !texts.is_empty());
    let sections = sections.map(|(name, _, is_host, texts)| {
        let guard = format!("AMDGPU_ABI_{}_H", name.to_uppercase());
        let test = match is_host {
            true => format!("#if !defined({guard}) && !defined(AMDGPU_ABI_OPENCL)"),
            false => format!("#ifndef {guard}"),
        };
        let (heading, text) = (heading(&text::title(name)), texts.join("\n"));
        format!("\n{heading}{test}\n#define {guard}\n\n{text}\n#endif /* {guard} */\n")
    });
    let listed = HeaderPart::ALL.into_iter().filter(|&part| part == Layouts || has(&[part]));
    let values = [
        ("licence", LICENCE),
        ("notice", NOTICE),
        ("contents", &lines(listed, |part| format!(" *   {}", part.summary()))),
        ("fingerprint", &fingerprint),
        ("sections", &sections.collect::<String>()),
    ];
    format::fit(&text::fill(include_str!("header.h.in"), &values))
}

/// The members of a C struct that is laid out as Rust's `KernelProperties`.
pub fn c_properties(model: &Model) -> String {
    members(model.launch.iter().flat_map(|launch| &launch.properties))
}

fn layouts(model: &Model, fingerprint: &str) -> String {
    let mut records: Vec<_> = model.layouts.iter().map(|l| record::layout(model, l)).collect();
    records.extend(model.records.iter().map(|named| record::named(model, named)));
    let values = [("fingerprint", fingerprint), ("records", &records.join("\n"))];
    text::fill(include_str!("layouts.h.in"), &values)
}

fn common(model: &Model) -> String {
    let constants = model.constants.iter().map(|constant| {
        let (about, name) = (comment(0, &constant.doc), constant.name.to_uppercase());
        format!("\n{about}\n#define AMDGPU_RUNTIME_{name} {}", constant.value)
    });
    let constants = constants.collect::<String>() + "\n";
    let values = [("constants", &*constants), ("statuses", &status::enumerators(model))];
    text::fill(include_str!("common.h.in"), &values)
}

/// What both the launch and the descriptor need on the host.
fn kernels(model: &Model) -> Vec<String> {
    let info = model.launch.as_ref().map(|_| tables::kernel_info(model));
    [status::texts(model), tables::processors(model)].into_iter().chain(info).collect()
}

fn launches(model: &Model) -> Vec<String> {
    let mut texts = vec![tables::kinds(model)];
    if let Some(launch) = &model.launch {
        texts.extend([rules::rules(launch), dispatch::dispatch(launch), fill::fill(model, launch)]);
        texts.extend(launch::launch(model, launch));
    }
    texts
}

fn device_code(model: &Model) -> Vec<String> {
    let accessors = (!model.accessors.is_empty()).then(|| device::device(model));
    indirect::patch(model).into_iter().chain(accessors).collect()
}

/// A switch over `version`, with the `statements` of each layout.
fn by_layout(model: &Model, statements: impl Fn(&Layout) -> String) -> String {
    let cases = lines(&model.layouts, |layout| {
        let labels = lines(&layout.versions, |version| format!("  case {version}:"));
        format!("{labels}\n{}    break;", statements(layout))
    });
    format!("  switch (version) {{\n{cases}\n  default:\n    break;\n  }}")
}

/// The C for a kernel property that the templates know by name, if the spec has it.
fn property(launch: &Launch, name: &str) -> Option<String> {
    let is_there = launch.properties.iter().any(|found| found.name == name && !found.per_axis);
    is_there.then(|| format!("kernel->{name}"))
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

/// A struct's member with its doc, which follows it if the line has room.
fn member(doc: &str, declaration: &str) -> String {
    let one_line = format!("  {declaration}; {}", comment(0, doc));
    match one_line.len() <= format::WIDTH {
        true => one_line,
        false => format!("{}\n  {declaration};", comment(2, doc)),
    }
}

fn members<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> String {
    lines(inputs, |input| member(&input.doc, &declaration(input, &input.name)))
}

fn indented(statements: &str) -> String {
    lines(statements.lines(), |line| {
        format!("{}{line}", if line.starts_with('#') { "" } else { "  " })
    })
}

/// A function's statements, after a line that tells the compiler of each parameter that they do not
/// use. Only a spec without some sort of rule or field has any.
fn body(parameters: &[&str], statements: String) -> String {
    // A member's name keeps the `>` of its arrow, and so is not taken for a parameter.
    let words = || statements.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '>');
    let is_used = |name: &str| words().any(|word| word == name);
    let unused = parameters.iter().filter(|name| !is_used(name));
    unused.map(|name| format!("  (void){name};\n")).collect::<String>() + &statements
}
