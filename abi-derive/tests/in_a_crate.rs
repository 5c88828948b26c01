//! The macro in a user's crate: renamed, without std or unsafe, and as its spec is edited.

use std::fs;
use std::process::Command;

#[test]
fn edits_are_seen_and_bad_ones_are_compile_errors() {
    let folder = tempfile::tempdir().unwrap();
    let (here, at) = (env!("CARGO_MANIFEST_DIR"), |name: &str| folder.path().join(name));
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [dependencies]\nrenamed = {{ package = 'amdgpu-abi-derive', path = '{here}' }}\n"
    );
    fs::write(at("Cargo.toml"), manifest).unwrap();
    let source = "#![no_std]\n#![forbid(unsafe_code)]\n#![deny(warnings)]\nrenamed::define_abi!(\"mine.yaml\");\n\
                  const _: () = assert!(mine::offset::ANSWER == 4, \"it moved\");\n";
    fs::write(at("lib.rs"), source).unwrap();
    let check = || {
        let output = Command::new(env!("CARGO"))
            .args(["check", "--offline", "--quiet", "--target-dir"])
            // The workspace's own folder, which may have the macro's dependencies already.
            .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/.."))
            .current_dir(&folder)
            .output()
            .unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(check().contains("mine.yaml: No such file"), "{}", check());

    let spec = include_str!("specs/minimal.yaml");
    for (offset, complaint) in [
        ("4", ""),
        ("8", "it moved"),
        ("6", "mine.yaml: layout `mine`, field `answer`: misaligned"),
        ("a: b", "mine.yaml:11:34"),
    ] {
        fs::write(at("mine.yaml"), spec.replace("offset: 4", &format!("offset: {offset}")))
            .unwrap();
        let said = check();
        assert!(
            said.contains(complaint) && said.is_empty() == complaint.is_empty(),
            "{offset}: {said}"
        );
    }
}
