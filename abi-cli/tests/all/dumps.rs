//! The commands that read a dump of memory.

use crate::common::{code_object, list, map, number, text};
use crate::shell::Shell;

#[test]
fn dumps_may_be_text() {
    let (sh, kernel) = (Shell::new(), "@library.so --target gfx90a --kernel saxpy");
    sh.check(
        &format!("kernarg {kernel} --blocks 3 --group 65 --arg 0x4142 --arg 2 --arg 2.5 --out raw"),
        0,
        &[],
    );
    let (raw, expected) =
        (sh.read("raw").unwrap(), sh.check(&format!("decode {kernel} raw"), 0, &["grid 195"]));
    let dump = |line: &dyn Fn(usize, &[u8]) -> String| {
        raw.chunks(16)
            .zip((0..).step_by(16))
            .map(|(bytes, at)| line(at, bytes) + "\n")
            .collect::<String>()
    };
    let groups = |bytes: &[u8], size, show: fn(&[u8]) -> String| {
        bytes.chunks(size).map(show).collect::<String>()
    };
    let word: fn(&[u8]) -> String =
        |word| format!("\t0x{}", hex::encode(word.iter().rev().copied().collect::<Vec<_>>()));
    let shown = |bytes: &[u8]| {
        bytes
            .iter()
            .map(|&byte| if (32..127).contains(&byte) { byte as char } else { '.' })
            .collect::<String>()
    };
    let gdb = |size| {
        dump(&|at, bytes| {
            format!("{:#x} <a::b+{at}>:{}", 0x7f00_0000 + at, groups(bytes, size, word))
        })
    };
    let xxd = dump(&|at, bytes| {
        format!(
            "{at:08x}:{:40}  {}",
            groups(bytes, 2, |pair| format!(" {}", hex::encode(pair))),
            shown(bytes)
        )
    });
    let hexdump = dump(&|at, bytes| {
        format!(
            "{at:08x} {}  |{}|",
            groups(bytes, 1, |byte| format!(" {}", hex::encode(byte))),
            shown(bytes)
        )
    });
    let squeezed: String = hexdump
        .lines()
        .enumerate()
        .filter_map(|(index, line)| {
            [Some(line), Some("*"), None]
                .get(if (8..17).contains(&index) { (index - 7).min(2) } else { 0 })
                .copied()?
        })
        .map(|line| format!("{line}\n"))
        .collect();
    let pasted =
        format!("\u{feff}Reading symbols from a.out...\n(gdb) x/35gx $p\n{}(gdb) ", gdb(8))
            .replace('\n', "\r\n");
    for text in [
        gdb(8),
        gdb(4),
        gdb(1),
        pasted,
        format!("(gdb) {}(gdb) ", gdb(8)),
        format!("(rocgdb) (rocgdb) {}", gdb(4)).replace('\n', "\r"),
        xxd.replace('\n', "\r"),
        xxd.clone(),
        squeezed + "00000118\n",
        dump(&|_, bytes| hex::encode(bytes)),
    ] {
        sh.write("text", &text);
        assert_eq!(sh.check(&format!("decode {kernel} text"), 0, &[]), expected, "{text}");
        sh.check(
            &format!("kernarg {kernel} --blocks 3 --group 65 --initial text --out again"),
            0,
            &[],
        );
        assert_eq!(sh.read("again").unwrap(), raw);
    }
    for (text, cause) in [
        (xxd.replacen("00000020", "00000030", 1), "line 3 does not start"),
        ("00 7f 00 41\n".into(), "it starts with no address"),
        (xxd.replacen("4241", "4142", 1), "order of the bytes"),
        ("00000000: 04030201 00000000  ........\n".into(), "order of the bytes"),
        (format!("00000000:{}   {}\n", " 0201".repeat(8), ".".repeat(16)), "order of the bytes"),
        ("0x10:\t12\t13\n".into(), "line 1"),
    ] {
        sh.write("text", text);
        sh.check(&format!("decode {kernel} text"), 2, &[cause]);
    }

    // HIP leaves reserved bytes as they were, and stops after the last argument.
    sh.write("hip", [&raw[..48], &[0xAA; 16], &raw[64..90]].concat());
    sh.check(&format!("decode {kernel} hip"), 0, &["note: reserved bytes 48 to 63 are not zero"]);
}

#[test]
fn reserved_bytes_may_lie_before_the_block() {
    let argument = |offset, size, kind: &str| {
        map(&[(".offset", number(offset)), (".size", number(size)), (".value_kind", text(kind))])
    };
    let mut args = vec![argument(0, 8, "hidden_none"), argument(72, 2, "hidden_grid_dims")];
    let mut dump = [0; 264];
    for (start, size, name, value) in [
        (8, 4, "block_count", 3),
        (20, 2, "group_size", 2),
        (26, 2, "remainder", 0),
        (48, 8, "global_offset", 0),
    ] {
        for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
            args.push(argument(start + index * size, size, &format!("hidden_{name}_{axis}")));
            dump[start + index * size] = value;
        }
    }
    (dump[1], dump[2], dump[72]) = (0xAA, 0xAA, 3);
    let kernel = map(&[
        (".name", text("k")),
        (".kernarg_segment_size", number(264)),
        (".args", list(&args)),
    ]);
    let sh = Shell::new();
    sh.write("k.co", code_object(&map(&[("amdhsa.kernels", list(&[kernel]))])));
    sh.write("dump", dump);
    let shown = ["launch: grid 6,6,6", "note: reserved bytes 1 to 2 are not zero"];
    sh.check("decode k.co --kernel k dump", 0, &shown);
    sh.write("dump", &dump[..4]);
    sh.check("decode k.co --kernel k dump", 2, &["the dump has 4 bytes"]);
}

#[test]
fn printf_prints_only_the_text() {
    let (sh, record) = (Shell::new(), b"\x01\0\0\0\x07\0\0\0hi\0\0");
    sh.write("dump", [&b"\x18\0\0\0\x40\0\0\0"[..], record, record].concat());
    assert_eq!(sh.check("printf @printf.o dump", 0, &[]), "n: 7, hi\nn: 7, hi\n");
    sh.write("dump", [&b"\x18\0\0\0\x40\0\0\0"[..], record, &[9; 12]].concat());
    assert_eq!(
        sh.check("printf @printf.o --target gfx90a dump", 1, &["dump: at offset 0x14"]),
        "n: 7, hi\n"
    );
    sh.check("printf @v4.o dump", 2, &["it has no format strings"]);
    sh.check("printf @mixed.bin dump", 2, &["LLVM bitcode"]);
    sh.check("printf @printf.o --object 0 dump", 2, &["--kernel"]);
}
