//! `cargo xtask codegen`.

use std::fs;
use std::path::Path;

use amdgpu_abi_codegen::{self as generate, HeaderPart::Layouts};
use amdgpu_abi_spec::Model;
use anyhow::{Context, Result, anyhow};
use similar::TextDiff;

use crate::{SPEC, files};

pub fn run(root: &Path, model: &Model, check: bool) -> Result<bool> {
    let small = Model::read(&root.join("abi-codegen/tests/small.yaml"))?;
    // All of them first, so that a failure leaves every file as it was.
    let outputs = [
        (SPEC, with_numbers(model)?),
        ("abi-codegen/tests/small.rs.snap", generate::rust_snapshot(&small)),
        ("abi-core/include/amdgpu_abi.h", generate::c_header(model)),
        ("abi-core/include/amdgpu_abi_layouts.h", generate::c_header_parts(model, &[Layouts])),
        ("abi-core/include/amdgpu_implicit_args.def", generate::def_table(model)),
        ("abi-core/include/amdgpu_abi.json", generate::json(model)),
        ("abi-capi/include/amdgpu_abi_loader.h", loader_header(root, model)?),
        ("python/amdgpu_abi/__init__.py", generate::python(model)),
        ("abi-spec/spec/schema.json", amdgpu_abi_spec::json_schema()),
        ("docs/layouts.md", generate::markdown(model, "layouts.svg")),
        ("docs/layouts.svg", generate::svg(model)),
    ];
    let mut stale = 0;
    for (name, new) in &outputs {
        let path = root.join(name);
        if check {
            let old = fs::read(&path).unwrap_or_default();
            if old != new.as_bytes() {
                stale += 1;
                let old = String::from_utf8_lossy(&old);
                let diff = TextDiff::from_lines(&*old, new.as_str());
                print!("{}", diff.unified_diff().header(name, &format!("{name} (generated)")));
            }
        } else if files::update(&path, new.as_bytes())? {
            stale += 1;
            println!("wrote {name}");
        }
    }
    match stale {
        0 => println!("all {} generated files are up to date", outputs.len()),
        _ if !check => {}
        _ => eprintln!("{stale} generated file(s) are out of date; run `cargo xtask codegen`"),
    }
    Ok(stale == 0 || !check)
}

/// The spec's text with every kind and status under `numbers`, so that they keep those for good.
fn with_numbers(model: &Model) -> Result<String> {
    let list = |key: &str, names: Vec<&str>| {
        let mut lines = vec![format!("  {key}: [")];
        for name in names {
            match lines
                .last_mut()
                .filter(|line| !line.ends_with('[') && line.len() + name.len() < 99)
            {
                Some(line) => *line += &format!(" {name},"),
                None => lines.push(format!("    {name},")),
            }
        }
        lines.join("\n") + "\n  ]\n"
    };
    let mut lines = model.text().split_inclusive('\n');
    let mut out = String::new();
    let start =
        lines.by_ref().inspect(|line| out += line).find(|line| line.trim_end() == "numbers:");
    start.with_context(|| format!("{SPEC} needs a line `numbers:`"))?;
    out += &list("kinds", model.kinds.iter().map(|kind| &*kind.name).collect());
    out += &list("statuses", model.statuses.iter().map(|status| &*status.name).collect());
    Ok(out + &lines.skip_while(|line| line.starts_with(' ')).collect::<String>())
}

fn loader_header(root: &Path, model: &Model) -> Result<String> {
    let folder = root.join("abi-capi");
    let config =
        cbindgen::Config::from_file(folder.join("cbindgen.toml")).map_err(|e| anyhow!(e))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().context("cbindgen cannot read abi-capi")?.write(&mut header);
    // cbindgen cannot see the macro's types. The properties become members of the struct that holds
    // them, where they lie as in their own, since that starts at a multiple of 8.
    Ok(String::from_utf8(header)?
        .replace("  KernelProperties properties;", &generate::c_properties(model))
        .replace("@fingerprint@", &format!("{:#010x}u", generate::fingerprint(model))))
}
