//! Printf records as literal bytes. `cargo xtask verify` holds real ones against the C library.

use crate::common;
use amdgpu_abi_loader::CodeObject;
use amdgpu_abi_loader::printf::{self, Formats};

/// The text of `records`, in a buffer that is either prepared or zeroed. An error follows in brackets.
fn decode(entries: &[&str], records: &[&[u8]], unwritten: usize, is_prepared: bool) -> String {
    let (records, mut buffer) = (records.concat(), vec![0; 400]);
    printf::prepare(&mut buffer).unwrap();
    buffer[8..].iter_mut().for_each(|byte| *byte *= u8::from(is_prepared));
    buffer[..4].copy_from_slice(&((records.len() + unwritten) as u32).to_le_bytes());
    buffer[8..][..records.len()].copy_from_slice(&records);
    let formats = Formats::from_entries(entries.iter().map(|entry| entry.as_bytes())).unwrap();
    let text = |printed: Result<printf::Printed, _>| match printed {
        Ok(printed) => format!(
            "{}{}",
            if printed.is_stderr { "2>" } else { "" },
            String::from_utf8_lossy(&printed.text)
        ),
        Err(error) => format!("[{error}]"),
    };
    formats.decode(&buffer).map(text).collect()
}

fn opencl(entry: &str, arguments: &[u8]) -> String {
    decode(&[entry], &[b"\x01\0\0\0", arguments], 0, true)
}

fn hip(format: &str, slots: &[&[u8]]) -> String {
    let control = ((12 + slots.concat().len() as u32) << 2 | 2).to_le_bytes();
    decode(
        &[&format!("0:0:a1,{format}")],
        &[&control, b"\xa1\0\0\0\0\0\0\0", &slots.concat()],
        0,
        true,
    )
}

fn slot(value: i64) -> [u8; 8] {
    value.to_le_bytes()
}

#[test]
fn a_prepared_buffer_is_empty_and_states_its_capacity() {
    let mut buffer = [0xAA; 20];
    printf::prepare(&mut buffer).unwrap();
    assert_eq!(buffer[..8], [0, 0, 0, 0, 12, 0, 0, 0]);
    assert_eq!(Formats::default().decode(&buffer).count(), 0);
    assert!(printf::prepare(&mut [0; 7]).is_err());
}

#[test]
fn the_formats_of_a_code_object() {
    let bytes = common::fixture("printf.o");
    let formats = Formats::of(&CodeObject::parse(&bytes).unwrap()).unwrap();
    assert_eq!(formats.iter().collect::<Vec<_>>(), [(1, &b"n: %d, %s\n"[..])]);
    for entry in ["", "1", "x:0:text", "1:1:3:%d", "0:0:no hash"] {
        assert!(Formats::from_entries([entry.as_bytes()]).is_err(), "{entry}");
    }
}

#[test]
fn opencl_goes_by_the_sizes() {
    assert_eq!(opencl(r"1:2:4:4:%hhd\72%#06hx\n", b"\xfe\xff\xff\xff\x34\x12\0\0"), "-2:0x1234\n");
    assert_eq!(opencl("1:2:4:8:%.1f %.1f", b"\0\0\x20\x40\0\0\0\0\0\0\x04\x40"), "2.5 2.5");
    assert_eq!(
        opencl("1:2:8:8:%v2hhu %v3hd", b"\x01\0\0\0\xff\0\0\0\x01\0\xff\xff\x03\0\x09\0"),
        "1,255 1,-1,3"
    );
    assert_eq!(opencl("1:1:4:%.1v2hf", b"\0\x3c\0\xc1"), "1.0,-2.5");
    assert_eq!(opencl("1:3:4:4:<%s%4s> 100%%", b"\0\xff\xff\xff???\0"), "< ???> 100%");
    assert!(opencl("1:2:4:%*d", b"\x05\0\0\0").contains("the compiler stored fewer arguments"));
}

#[test]
fn a_string_whose_length_is_a_multiple_of_four_moves_what_follows() {
    let print = |arguments: &[u8], is_prepared| {
        decode(&["1:2:8:4:%s %d;"], &[b"\x01\0\0\0", arguments], 12 - arguments.len(), is_prepared)
    };
    for is_prepared in [true, false] {
        assert_eq!(print(b"abcd\0\x01\0\0", is_prepared), "abcd 256;");
        assert_eq!(print(b"abcd\0\0\0\0", is_prepared), "abcd 0;");
        assert_eq!(print(b"abcd*\0\0\0\x07\0\0\0", is_prepared), "abcd* 7;");
    }
    assert_eq!(print(b"abcd\x2a\0\0\0", true), "abcd 42;");
    assert_eq!(print(b"hello\0\0\0\0\0\0\0", true), "hello 0;");
    assert!(print(b"hello\0\0\0\0\0\0\0", false).contains("does not tell where its strings end"));
    let two: [&[u8]; 2] = [b"\x01\0\0\0hello\0\0\0", b"world\0\0\0"];
    assert_eq!(decode(&["1:3:8:4:8:%s %d %s"], &two, 4, true), "hell 111 world");
    let vector: [&[u8]; 2] = [b"\x01\0\0\0hello\0\0\0", &[1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]];
    assert_eq!(decode(&["1:2:8:16:%s %v3hld"], &vector, 4, true), "hello 1,2,3");
    // In zeroed memory these are the bytes of "hello" and 0.
    assert_eq!(print(b"hello\0\0\0", true), "hell 111;");
    let records: [&[u8]; 2] = [b"\x01\0\0\0hello\0\0\0\0\0\0\0", b"\x01\0\0\0hellp\0\0\0"];
    assert_eq!(decode(&["1:2:8:4:%s %d;"], &records, 4, false), "hell 111;hell 112;");
}

#[test]
fn hip_has_a_slot_for_each_argument() {
    assert_eq!(
        hip("%d: %lu %c", &[&slot(0xffff_fffe), &slot(-1), &slot(65)]),
        "-2: 18446744073709551615 A"
    );
    assert_eq!(
        hip(
            "%*.*f|%s|%p",
            &[&slot(0xffff_fffa), &slot(1), &2.5f64.to_le_bytes(), b"8 bytes!\0_______", &slot(16)]
        ),
        "2.5   |8 bytes!|0x10"
    );
    assert_eq!(hip("%s %d", &[&slot(7)]), "(null) 7");
    assert_eq!(hip("%s %s", &[]), "(null) (null)");
    assert!(hip("%s %d %s", &[b"ab\0\0\0\0\0\0", &slot(5)]).contains("does not tell which"));
    assert_eq!(hip("a%nb%d %y", &[&slot(0x1000), &slot(7)]), "ab7 %y");
    let inline: [&[u8]; 4] =
        [&(28u32 << 2 | 1).to_le_bytes(), b"%d %s\0\0\0", &slot(7), &slot(0x7f00_1234_5678)];
    assert_eq!(decode(&["0:0:ffffffff,\"Non const format string\""], &inline, 0, true), "2>7 ???");
}

#[test]
fn damage_is_an_error_that_says_where_after_the_text_before_it() {
    let entries = ["1:1:4:%d;", "2:0:one", "2:0:another"];
    let good = &b"\x01\0\0\0\x07\0\0\0"[..];
    for (bad, cause) in [
        (9, "the code object has no format 9"),
        (1, "the record is cut short"),
        (2, "translation units have different formats with the id 2"),
    ] {
        assert_eq!(
            decode(&entries, &[good, &[bad, 0, 0, 0]], 0, true),
            format!("7;[at offset 0x10 of the printf buffer: {cause}]")
        );
    }
    assert!(decode(&entries, &[good], 400, true).contains("408 bytes used of 392"));
    assert!(
        decode(&["0:0:a1,x"], &[b"\0\0\0\0"], 0, true).contains("a record cannot have 0 bytes")
    );
    assert!(hip("%s", &[b"no end!!"]).contains("a string has no end"));
    for format in ["%2000000000d", "%.99999999999999999999f", "%*d"] {
        assert!(
            hip(format, &[&slot(0x8000_0000), &slot(1)]).contains("past the limit of 65536"),
            "{format}"
        );
    }
}

#[test]
fn a_long_format_that_prints_nothing_is_not_read_for_each_record() {
    for idle in ["%n", "%.0s"] {
        let entry = format!("0:0:a1,{}", idle.repeat(200_000));
        let text = decode(&[&entry], &[&b"\x32\0\0\0\xa1\0\0\0\0\0\0\0"[..]; 30], 0, true);
        assert!(text.starts_with("[at offset 0x8") && text.contains("64 times as long"), "{text}");
    }
    assert!(opencl(&format!("1:0:{}", "%n".repeat(200_000)), b"").contains("64 times as long"));
}
