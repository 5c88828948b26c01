//! Compiles and runs the C of docs/porting.md as the page prints it.

use std::process::Command;

/// Runs the snippet under a `heading`, with `main` after it.
fn run(heading: &str, main: &str) {
    let page = include_str!("../../docs/porting.md");
    let section = page.split_once(&format!("\n## {heading}\n")).unwrap().1;
    let snippet = section.split_once("```c\n").unwrap().1.split_once("```").unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.c"), format!("{snippet}{main}")).unwrap();
    let build = Command::new("cc")
        .args("-std=c99 -O2 -Wall -Wextra -Werror -pedantic main.c -o main -I".split(' '))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../abi-core/include"))
        .current_dir(&folder)
        .status();
    assert!(build.expect("tests need cc").success());
    assert!(Command::new(folder.path().join("main")).status().unwrap().success());
}

#[test]
fn a_short_staging_buffer() {
    run("AMD's short staging buffer", include_str!("staging.c"));
}

#[test]
fn indirect_launches_and_zero_counts() {
    run("IREE's indirect launches", include_str!("zero_counts.c"));
}
