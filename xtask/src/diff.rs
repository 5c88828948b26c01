//! `cargo xtask diff`.

use std::path::Path;

use amdgpu_abi_codegen::fingerprint;
use amdgpu_abi_spec::{Impact, Model, diff};
use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::SPEC;

pub fn run(root: &Path, new: &Model, rev: &str) -> Result<bool> {
    let object = format!("{rev}:./{SPEC}");
    let sh = Shell::new()?;
    let text = (cmd!(sh, "git -C {root} cat-file blob --end-of-options {object}").read())
        .with_context(|| format!("cannot read the spec at revision {rev}"))?;
    let old = Model::parse(&object, &text)?;
    let changes = diff(&old, new);
    for change in &changes {
        println!("{change}");
    }
    let breaking = changes.iter().filter(|change| change.impact == Impact::Breaking).count();
    println!("since {rev}: {} compatible, {breaking} breaking", changes.len() - breaking);
    if fingerprint(&old) != fingerprint(new) {
        println!("note: the header's fingerprint changes, so release a new minor version");
    }
    Ok(breaking == 0)
}
