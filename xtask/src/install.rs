//! `cargo xtask install`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{CARGO, files};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Releases that share this are binary compatible. It is in the shared library's soname.
const SERIES: &str = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
const LIBRARY: &str = "libamdgpu_abi_capi";

const COPIED: [(&str, &str); 7] = [
    ("abi-core/include/amdgpu_abi.h", "include"),
    ("abi-core/include/amdgpu_abi_layouts.h", "include"),
    ("abi-core/include/amdgpu_implicit_args.def", "include"),
    ("abi-capi/include/amdgpu_abi_loader.h", "include"),
    ("abi-core/include/amdgpu_abi.json", "share/amdgpu-abi"),
    ("LICENSE-MIT", "share/doc/amdgpu-abi"),
    ("LICENSE-APACHE", "share/doc/amdgpu-abi"),
];

/// These find the prefix from their own place, so an installation can be moved.
const TEMPLATES: [(&str, &str); 4] = [
    ("amdgpu-abi-config.cmake", "lib/cmake/amdgpu-abi"),
    ("amdgpu-abi-config-version.cmake", "lib/cmake/amdgpu-abi"),
    ("amdgpu-abi.pc", "lib/pkgconfig"),
    ("amdgpu-abi-headers.pc", "lib/pkgconfig"),
];

pub fn run(root: &Path, prefix: &Path) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "install supports only Linux");
    let sh = Shell::new()?;
    let destination = match std::env::var_os("DESTDIR").filter(|stage| !stage.is_empty()) {
        Some(stage) => std::path::absolute(stage)?.join(prefix.strip_prefix("/")?),
        None => prefix.to_owned(),
    };
    sh.change_dir(root);
    let built = build(&sh)?;
    let artifact = |name: &str| {
        let path = built.iter().find(|path| path.ends_with(name));
        anyhow::Ok(sh.read_binary_file(path.with_context(|| format!("cargo built no {name}"))?)?)
    };

    let shared = format!("{LIBRARY}.so.{SERIES}");
    let mut outputs = vec![
        ("bin/amdgpu-abi".to_owned(), artifact("amdgpu-abi")?, 0o755),
        (format!("lib/{shared}"), artifact(&format!("{LIBRARY}.so"))?, 0o755),
        (format!("lib/{LIBRARY}.a"), artifact(&format!("{LIBRARY}.a"))?, 0o644),
    ];
    for (source, folder) in COPIED {
        let name = source.rsplit('/').next().unwrap_or(source);
        outputs.push((format!("{folder}/{name}"), sh.read_binary_file(source)?, 0o644));
    }
    for (name, folder) in TEMPLATES {
        let text = sh.read_file(format!("xtask/install/{name}.in"))?;
        let text = text.replace("@VERSION@", VERSION).replace("@SERIES@", SERIES);
        outputs.push((format!("{folder}/{name}"), text.into_bytes(), 0o644));
    }
    for (name, bytes, mode) in &outputs {
        files::replace(&destination.join(name), bytes, *mode)?;
    }
    let link = destination.join(format!("lib/{LIBRARY}.so"));
    cmd!(sh, "ln -sf {shared} {link}").quiet().run()?;
    println!("installed {} files under {}", outputs.len() + 1, destination.display());
    Ok(())
}

/// Builds the library and the command, and returns every file that cargo made.
fn build(sh: &Shell) -> Result<Vec<PathBuf>> {
    let profile = sh.var("AMDGPU_ABI_PROFILE").unwrap_or("release".into());
    let format = "--message-format=json-render-diagnostics";
    let mut built = Vec::new();
    // One at a time, or the library would get the command's features, and its decompressors.
    for package in ["amdgpu-abi-capi", "amdgpu-abi-cli"] {
        let messages = cmd!(sh, "{CARGO} build --profile {profile} --package {package} {format}");
        for line in messages.read()?.lines() {
            let message: Value = serde_json::from_str(line)?;
            let names = message["filenames"].as_array().into_iter().flatten();
            built.extend(names.filter_map(Value::as_str).map(PathBuf::from));
        }
    }
    Ok(built)
}
