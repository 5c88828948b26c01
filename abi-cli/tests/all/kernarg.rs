//! What `kernarg` makes of typed arguments and of clusters.

use crate::shell::Shell;

const TYPED: &str = "kernarg @typed.o --kernel typed --group 64";

#[test]
fn a_value_is_converted_to_its_arguments_type_or_refused() {
    let sh = Shell::new();
    let line = |values: [&str; 5]| {
        format!("{TYPED} --blocks 1 --out out --arg {}", values.join(" --arg "))
    };
    let good = ["0x7e00", "42", "1e3", "2", "hex:0102030405060708"];
    for (index, bad, cause) in [
        (0, "7e00", "a pointer is decimal digits"),
        (1, "65536", "it does not fit a half"),
        (2, "2.5", "it is not a whole number"),
        (3, "1e40", "it does not fit a float"),
        (4, "2.5", "the kernel takes a struct or a vector"),
    ] {
        let mut values = good;
        values[index] = bad;
        sh.check(&line(values), 2, &[&format!("--arg {bad}: argument {index}: {cause}")]);
        assert_eq!(sh.read("out"), None);
    }
    sh.check(&line(good), 0, &[]);
    assert_eq!(
        hex::encode(&sh.read("out").unwrap()[..32]),
        "007e00000000000040510000e803000000000040000000000102030405060708"
    );
}

#[test]
fn a_version_5_kernel_gets_its_cluster_from_the_launch() {
    let sh = Shell::new();
    let shown = ["cluster packet", "cluster_count_x       2\n", "cluster_size_x        4\n"];
    sh.check(&format!("{TYPED} --blocks 8 --cluster 4,1,1 --packet packet"), 0, &shown);
    assert_eq!(
        hex::encode(&sh.read("packet").unwrap()[..24]),
        "001503014000010001000000020000000100010004010100"
    );
    sh.check(&format!("{TYPED} --blocks 8 --cluster 4"), 0, &shown);
    sh.check(&format!("{TYPED} --blocks 8 --cluster 1,1,1"), 0, &["dispatch packet"]);
    sh.check(&format!("{TYPED} --blocks 6 --cluster 4"), 1, &["not a whole number of clusters"]);
    let fixed = "kernarg @cluster.co --kernel clustered --group 64,1 --blocks 4,2";
    sh.check(&format!("{fixed} --cluster 4,1,1"), 1, &["not the one that the kernel requires"]);
    let older = "kernarg @library.so --target gfx90a --kernel saxpy --group 64 --blocks 8";
    sh.check(&format!("{older} --cluster 4"), 1, &["the processor has none"]);
}
