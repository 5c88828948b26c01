//! `cargo xtask codegen`.

use std::fs;
use std::path::Path;

use amdgpu_abi_codegen as generate;
use amdgpu_abi_spec::Model;
use anyhow::{Context, Result, anyhow};
use similar::TextDiff;

use crate::files;

pub fn run(root: &Path, model: &Model, check: bool) -> Result<bool> {
    // All of them first, so that a failure leaves every file as it was.
    let outputs = [
        ("abi-core/include/amdgpu_abi.h", generate::c_header(model)),
        ("abi-core/include/amdgpu_implicit_args.def", generate::def_table(model)),
        ("abi-core/include/amdgpu_abi.json", generate::json(model)),
        ("abi-capi/include/amdgpu_abi_loader.h", loader_header(root, model)?),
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

fn loader_header(root: &Path, model: &Model) -> Result<String> {
    let folder = root.join("abi-capi");
    let config =
        cbindgen::Config::from_file(folder.join("cbindgen.toml")).map_err(|e| anyhow!(e))?;
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    builder.generate().context("cbindgen cannot read abi-capi")?.write(&mut header);
    Ok(String::from_utf8(header)?
        .replace("@fingerprint@", &format!("{:#010x}u", generate::fingerprint(model))))
}
