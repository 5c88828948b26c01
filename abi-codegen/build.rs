//! Gathers the Rust that every spec shares, for `define_abi!` to splice into users' crates.
//!
//! Its one home is abi-core, which depends on this crate. `shared` has links to those folders, and
//! `cargo package` follows them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for name in ["fixed_code", "fixed_launch"] {
        // On Windows, git checks a link out as a plain file.
        let link = Path::new("shared").join(name);
        let folder = if link.is_dir() { link } else { Path::new("../abi-core/src").join(name) };
        println!("cargo::rerun-if-changed={}", folder.display());
        let code = format!("pub use self::{name}::*;\n{}", inlined(&folder, name, "mod")?);
        fs::write(out.join(name).with_extension("rs"), code)?;
    }
    Ok(())
}

/// The module `name`, which is in `file`, with the modules that it declares.
fn inlined(folder: &Path, name: &str, file: &str) -> io::Result<String> {
    let mut code = format!("mod {name} {{\n");
    for line in fs::read_to_string(folder.join(file).with_extension("rs"))?.lines() {
        code += &match line.strip_prefix("mod ").and_then(|rest| rest.strip_suffix(';')) {
            Some(inner) => inlined(folder, inner, inner)?,
            None => format!("{line}\n"),
        };
    }
    // The user's crate may have turned the prelude off.
    Ok(code + "use ::core::{self, prelude::rust_2021::*, write};\n}\n")
}
