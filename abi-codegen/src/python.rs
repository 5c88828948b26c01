//! The Python module, which needs only `ctypes`.

use amdgpu_abi_spec::{BitField, BitPlace, EVERY_GENERATION, Model, Record, Type};

use crate::c::structs::{Struct, structs};
use crate::text::{self, LICENCE, NOTICE, lines};

/// Those that a spec may use for a name. It may not use those of Rust, C or C++.
const KEYWORDS: &str = "and assert def del elif except from global import is lambda nonlocal not or pass \
    raise with None True False";

/// A typed module with the blocks, the other records with their bit fields, the C library's structs, the
/// processors and the constants.
pub fn python(model: &Model) -> String {
    let block = |name: &str| class_name(&format!("implicit_args_{name}"));
    let blocks =
        model.layouts.iter().map(|layout| class(model, &block(&layout.name), &layout.record, &[]));
    let records =
        model.records.iter().map(|it| class(model, &class_name(&it.name), &it.record, &it.bits));
    let classes: Vec<_> =
        blocks.chain(records).chain(structs(model).iter().map(c_struct)).collect();
    let layouts = model
        .versions
        .iter()
        .map(|it| format!("\n    {}: {},", it.number, block(&model.layouts[it.layout].name)));
    let processors = lines(&model.processors, |processor| {
        let generation =
            processor.generation.map_or("None".into(), |at| string(&model.generations[at].name));
        format!("    {}: Processor({:#04x}, {generation}),", string(&processor.name), processor.elf)
    });
    let constants = lines(&model.constants, |constant| {
        let name = constant.name.to_uppercase();
        let suffix = if ["LAYOUTS", "PROCESSORS"].contains(&&*name) { "_" } else { "" };
        format!("{name}{suffix}: Final = {}\n{}", constant.value, docstring(&constant.doc, ""))
    });
    let (classes, layouts) = (classes.join("\n\n"), layouts.collect::<String>() + "\n");
    let values = [
        ("licence", LICENCE),
        ("notice", NOTICE),
        ("classes", &classes),
        ("layouts", &layouts),
        ("processors", &processors),
        ("constants", &constants),
    ];
    text::fill(include_str!("python.py.in"), &values)
}

/// A name that Python or the module has taken gets an underscore after it.
fn unreserved(name: &str) -> String {
    let own = ["Processor", "BitPlace", "ClassVar", "Final", "NamedTuple", "get_bits", "set_bits"];
    let is_taken = KEYWORDS.split(' ').chain(own).any(|word| word == name);
    format!("{name}{}", if is_taken { "_" } else { "" })
}

fn class_name(name: &str) -> String {
    unreserved(&text::camel(name))
}

/// `text` as it must be written between quotes.
fn escaped(text: &str) -> String {
    let one = |c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    text.chars().map(one).collect()
}

fn string(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

fn docstring(text: &str, indent: &str) -> String {
    format!("{indent}\"\"\"{}\"\"\"", text::wrap(&escaped(text), 90).join(&format!("\n{indent}")))
}

fn ctype(ty: Type) -> String {
    format!("ctypes.c_{}int{}", if ty.name().starts_with('i') { "" } else { "u" }, 8 * ty.size())
}

fn class(model: &Model, name: &str, record: &Record, bits: &[BitField]) -> String {
    let mut out = format!("class {name}(_Record):\n{}\n\n", docstring(&record.doc, "    "));
    for field in &record.fields {
        out +=
            &format!("    {}: int\n{}\n", unreserved(&field.name), docstring(&field.doc, "    "));
    }
    out += &format!("\n    ALIGN = {}\n", record.align);
    if record.fields.iter().any(|field| field.is_unaligned()) {
        out += "    _layout_ = \"ms\"\n    _pack_ = 1\n";
    }
    let members = lines(record.members(), |member| {
        let ty = member
            .field
            .map_or_else(|| format!("ctypes.c_uint8 * {}", member.size), |it| ctype(it.ty));
        format!("        (\"{}\", {ty}),", unreserved(&member.name()))
    });
    out += &format!("    _fields_ = [\n{members}\n    ]\n");
    if !bits.is_empty() {
        let field = |field: &BitField| {
            let places: Vec<_> = field.places.iter().map(|it| place(model, it) + ",").collect();
            match &places[..] {
                [one] if one.len() < 50 => format!("        \"{}\": ({one}),", field.name),
                all => format!(
                    "        \"{}\": (\n            {}\n        ),",
                    field.name,
                    all.join("\n            ")
                ),
            }
        };
        out += &format!("    BIT_FIELDS = {{\n{}\n    }}\n", lines(bits, field));
    }
    out
}

fn place(
    model: &Model,
    &BitPlace { generations, bit, width, unit, plus_one, doubled_by }: &BitPlace,
) -> String {
    let names = || {
        model
            .generations_in(generations)
            .map(|name| string(name) + ",")
            .collect::<Vec<_>>()
            .join(" ")
    };
    let options = [
        (unit != 1).then(|| format!(", unit={unit}")),
        plus_one.then(|| ", plus_one=True".into()),
        doubled_by.map(|bit| format!(", doubled_by={bit}")),
        (generations != EVERY_GENERATION).then(|| format!(", generations=({})", names())),
    ];
    format!("BitPlace({bit}, {width}{})", options.into_iter().flatten().collect::<String>())
}

fn c_struct(Struct { name, members, .. }: &Struct) -> String {
    let typed = lines(members, |((name, _, count), _)| {
        format!(
            "    {}: {}",
            unreserved(name),
            if *count == 1 { "int" } else { "ctypes.Array[ctypes._SimpleCData[int]]" }
        )
    });
    let fields = lines(members, |((name, ty, count), _)| {
        let array = if *count == 1 { String::new() } else { format!(" * {count}") };
        format!("        (\"{}\", {}{array}),", unreserved(name), ctype(*ty))
    });
    format!(
        "class {}(ctypes.Structure):\n    \"\"\"The C header's {name}, on a 64-bit host.\"\"\"\n\n{typed}\n\n    _fields_ = [\n{fields}\n    ]\n",
        class_name(name.trim_start_matches("amdgpu_"))
    )
}
