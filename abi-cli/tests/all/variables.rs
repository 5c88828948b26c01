//! `inspect` lists device variables.

use serde_json::json;

use crate::shell::Shell;

fn with_a_variable_outside() -> Vec<u8> {
    let mut bytes = crate::common::fixture("relocations.co");
    // The size of `target`, which now ends past the image.
    bytes[0x270] = 0x51;
    bytes
}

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

    sh.write("outside.co", with_a_variable_outside());
    sh.check("inspect --variable * outside.co", 2, &["outside.co", "a variable is in no segment"]);
}

#[test]
fn json_goes_on_past_a_code_object_whose_variables_are_damaged() {
    let sh = Shell::new();
    sh.write("a.co", crate::common::fixture("relocations.co"));
    sh.write("b.co", with_a_variable_outside());
    sh.write("c.co", crate::common::fixture("relocations.co"));
    let all = sh.json("inspect --json a.co b.co c.co", 2);
    let files: Vec<_> =
        all["code_objects"].as_array().unwrap().iter().map(|it| &it["file"]).collect();
    assert_eq!(files, ["a.co", "c.co"]);
    assert_eq!(
        all["unread"],
        json!(["b.co: its variables cannot be read: a variable is in no segment"])
    );
}
