//! The C header. Its fixed text is in the `.h.in` templates beside this file.

mod device;
mod dispatch;
mod fill;
mod record;
mod status;

use std::cell::RefCell;
use std::collections::BTreeMap;

use amdgpu_abi_spec::{Axis, Input, Kind, Model, Type, Var};

use crate::expr::{Language, Printer, element};
use crate::text::{self, LICENCE, NOTICE, lines};

const WIDTH: usize = 100;

/// The self-contained C header.
pub fn c_header(model: &Model) -> String {
    let mut sections: Vec<String> =
        model.layouts.iter().map(|layout| record::layout(model, layout)).collect();
    sections.extend(model.packet.iter().map(record::packet));
    if !model.constants.is_empty() {
        let constants = lines(&model.constants, |constant| {
            let name = constant.name.to_uppercase();
            format!(
                "{}\n#define AMDGPU_RUNTIME_{name} {}",
                comment(0, &constant.doc),
                constant.value
            )
        });
        sections.push(format!("{}\n{constants}\n", heading("Setting services up")));
    }
    sections.push("#ifndef AMDGPU_ABI_OPENCL /* host code */\n".into());
    sections.push(kinds(model));
    if let Some(launch) = &model.launch {
        sections.push(dispatch::dispatch(model, launch));
        sections.push(fill::fill(model, launch));
        sections.extend(model.packet.iter().map(fill::packet));
    }
    sections.push("#endif /* host code */\n".into());
    if !model.accessors.is_empty() {
        sections.push(device::device(model));
    }
    let fingerprint = format!("{:#010x}u", crate::fingerprint(model));
    let values = [
        ("licence", LICENCE),
        ("fingerprint", &fingerprint),
        ("notice", NOTICE),
        ("sections", &sections.join("\n")),
    ];
    text::fill(include_str!("header.h.in"), &values)
}

fn kinds(model: &Model) -> String {
    let from_elf = lines(&model.versions, |version| {
        format!("  case {}: return {};", version.elf_abi_version, version.number)
    });
    let sizes = lines(&model.layouts, |layout| {
        format!("  {} return {}_SIZE;", cases(&layout.versions), record::prefix(layout))
    });
    let starts = lines(&model.layouts, |layout| {
        let (versions, align) = (cases(&layout.versions), layout.record.align);
        format!("  {versions} return (explicit_end + {}) / {align} * {align};", align - 1)
    });
    let bits = lines(&model.kinds, |kind| {
        format!("#define {} (AMDGPU_ABI_U64(1) << {})", bit(kind), kind.index)
    });
    let names = lines(&model.kinds, |kind| format!("    \"{}\",", kind.metadata_name));
    text::fill(
        include_str!("kinds.h.in"),
        &[
            ("from_elf", &from_elf),
            ("sizes", &sizes),
            ("starts", &starts),
            ("bits", &bits),
            ("names", &names),
        ],
    )
}

fn cases(versions: &[u8]) -> String {
    versions.iter().map(|version| format!("case {version}:")).collect::<Vec<_>>().join(" ")
}

fn bit(kind: &Kind) -> String {
    format!("AMDGPU_HIDDEN_{}", kind.name.to_uppercase())
}

fn type_name(ty: Type) -> String {
    format!("amdgpu_u{}", 8 * ty.size())
}

fn declaration(input: &Input) -> String {
    format!("{} {}{}", type_name(input.ty), input.name, if input.per_axis { "[3]" } else { "" })
}

fn member(doc: &str, declaration: &str) -> String {
    format!("{}\n  {declaration};", comment(2, doc))
}

fn heading(title: &str) -> String {
    format!("/* {:-<1$} */\n", format!("---- {title} "), WIDTH - 6)
}

/// A comment that nothing in `text` can end, nest or continue.
fn comment(indent: usize, text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        // "??" would start a trigraph, and "??/" is a backslash.
        if matches!(
            (safe.chars().last(), c),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        safe.push(c);
    }
    let pad = " ".repeat(indent);
    format!("{pad}/* {} */", text::wrap(&safe, WIDTH - indent - 6).join(&format!("\n{pad} * ")))
}

/// A string literal of plain ASCII.
fn string(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// The statements that `body` prints, after a declaration of each name that they use. Those come
/// from `dispatch` and `kernel`, widened, so that expressions read as they do in the spec.
fn with_locals(body: impl FnOnce(&Printer) -> String) -> String {
    let locals = RefCell::new(BTreeMap::new());
    let variable = |var: &Var| {
        let (name, axis, source) = match var {
            Var::Input(name, axis) => {
                (&**name, *axis, format!("dispatch->{}", element(name, *axis)))
            }
            Var::Property(name, axis, ty) => {
                let test = if *ty == Type::Flag { " != 0" } else { "" };
                (&**name, *axis, format!("kernel->{}{test}", element(name, *axis)))
            }
            Var::Version => ("version", None, "kernel->version".into()),
            Var::Block(..) | Var::Packet(_) => unreachable!("only device code reads fields"),
        };
        locals.borrow_mut().insert(source, Axis::suffixed(name, axis));
        Axis::suffixed(name, axis)
    };
    let body = body(&Printer { language: Language::C, variable: &variable });
    let declare = |(source, name)| format!("  const amdgpu_u64 {name} = {source};\n");
    locals.into_inner().into_iter().map(declare).collect::<String>() + &body
}
