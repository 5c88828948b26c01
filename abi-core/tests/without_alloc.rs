//! The crate with no allocator. In the workspace, other crates turn its `alloc` feature on.

use std::process::Command;

#[test]
fn a_plan_needs_no_allocator() {
    let (folder, here) = (tempfile::tempdir().unwrap(), env!("CARGO_MANIFEST_DIR"));
    let manifest = format!(
        "[package]\nname = 'without-alloc'\nedition = '2024'\n[workspace]\n\
         [[bin]]\nname = 'without-alloc'\npath = '{here}/tests/programs/without_alloc.rs'\n\
         [dependencies]\namdgpu-abi = {{ path = '{here}' }}\n"
    );
    std::fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["run", "--offline", "--quiet", "--target-dir"])
        // The workspace's own folder, which may have the macro's dependencies already.
        .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/.."))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"launched\n", "{}", String::from_utf8_lossy(&output.stderr));
}
