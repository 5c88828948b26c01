//! `inspect` lists device variables.

#[path = "../../abi-loader/tests/common/mod.rs"]
mod common;
mod shell;

use serde_json::json;
use shell::Shell;

#[test]
fn variables_have_an_address_and_a_size() {
    let sh = Shell::new();
    let variable = |name, address, size| json!({"name": name, "demangled": name, "address": address, "size": size});
    assert_eq!(
        sh.json("inspect --json @relocations.co", 0)["code_objects"][0]["variables"],
        json!([variable("slots", 0x600, 32), variable("target", 0x620, 8)])
    );
    sh.check("inspect --variable tar* @relocations.co", 0, &["0x620     8  target"]);
    sh.check("inspect --variable private @relocations.co", 0, &["no variable matches"]);

    // The size of `target`, which now ends past the image.
    let mut bytes = common::fixture("relocations.co");
    bytes[0x270] = 0x51;
    sh.write("outside.co", bytes);
    sh.check("inspect --variable * outside.co", 2, &["outside.co", "a variable is in no segment"]);
}
