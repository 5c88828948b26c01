use super::{Type, convert};

/// The value as a number, whose low bytes come first in memory, or a part of the error.
type Outcome = Result<u128, &'static str>;

#[track_caller]
fn check(type_name: &str, size: usize, cases: &[(&str, Outcome)]) {
    for (text, expected) in cases {
        match (convert(text, size, Type::named(type_name)), expected) {
            (Ok(bytes), Ok(value)) => assert_eq!(bytes, value.to_le_bytes()[..size], "{text}"),
            (Err(error), Err(part)) => assert!(error.contains(part), "{text}: {error}"),
            (found, _) => panic!("{text} gives {found:x?}"),
        }
    }
}

#[test]
fn floats_are_rounded_once_and_never_overflow() {
    let half = [
        ("42", Ok(0x5140)),
        ("-0.1", Ok(0xae66)),
        ("-0", Ok(0x8000)),
        ("65504", Ok(0x7bff)),
        ("65519.9", Ok(0x7bff)),
        ("65520.0", Err("does not fit a half")),
        ("1e300", Err("does not fit a half")),
        ("1e999", Err("does not fit a half")),
        ("2049", Err("the nearest half is 2048")),
        ("2049.0", Ok(0x6800)),
        ("2049.00000000000000000001", Ok(0x6801)),
        ("2051.0", Ok(0x6802)),
        ("2050.99999999999999999999", Ok(0x6801)),
        ("6e-8", Ok(1)),
        ("6.1035e-5", Ok(0x400)),
        ("2e-8", Err("would be 0")),
        ("-inf", Ok(0xfc00)),
        ("nan", Ok(0x7e00)),
        ("0x3c00", Err("use hex:BYTES")),
        ("hex:003c", Ok(0x3c00)),
        ("bfloat16:1", Err("takes a half, not a bfloat16")),
    ];
    check("half", 2, &half);
    check("__bf16", 2, &[("42", Ok(0x4228)), ("3.14159", Ok(0x4049)), ("257", Err("is 256"))]);
    let float = [
        ("2", Ok(0x4000_0000)),
        ("1e3", Ok(0x447a_0000)),
        ("1e40", Err("does not fit a float")),
        ("1e99999999999", Err("out of range")),
        ("16777217", Err("is 16777216")),
    ];
    check("const float", 4, &float);
    let double = [
        ("0.1", Ok(0x3fb9_9999_9999_999a)),
        ("1e309", Err("does not fit")),
        ("1e-400", Err("would be 0")),
        ("9007199254740993", Err("is 9007199254740992")),
    ];
    check("double", 8, &double);
}

#[test]
fn a_float_is_the_standard_librarys() {
    for step in 1..4000u64 {
        let text = format!("{}e{}", step.pow(5) % 999_999_937 + 1, (step % 74) as i64 - 44);
        check("float", 4, &[(&text, Ok(text.parse::<f32>().unwrap().to_bits().into()))]);
    }
}

#[test]
fn integers_are_exact_and_in_range() {
    let int = [
        ("1e3", Ok(1000)),
        ("2.50e1", Ok(25)),
        ("-2147483648", Ok(0x8000_0000)),
        ("-0x10", Ok(0xffff_fff0)),
        ("2147483648", Err("does not fit a signed 32-bit integer")),
        ("0xffffffff", Err("does not fit")),
        ("1e2000000000", Err("does not fit")),
        ("2.5", Err("not a whole number")),
        ("1.00000000000000000001", Err("not a whole number")),
        ("--1", Err("not a whole number")),
        ("nan", Err("not a whole number")),
        ("", Err("not a whole number")),
    ];
    check("int", 4, &int);
    check("uchar", 1, &[("255", Ok(255)), ("256", Err("does not fit")), ("-1", Err("not fit"))]);
    check("ulong", 8, &[("1.8446744073709551615e19", Ok(u64::MAX.into()))]);
    check("bool", 1, &[("true", Ok(1)), ("0", Ok(0)), ("2", Err("true, false"))]);
    let pointer = [("0x7e00", Ok(0x7e00)), ("7e00", Err("after 0x")), ("-1", Err("does not fit"))];
    check("float*", 8, &pointer);
}

#[test]
fn one_number_is_no_struct_or_vector() {
    for name in ["float2", "struct pair"] {
        check(name, 8, &[("2.5", Err("hex:BYTES")), ("1", Err("hex:BYTES")), ("0", Ok(0))]);
    }
    check("float", 8, &[("2.5", Err("a float has 4 byte(s), and the argument 8"))]);
    check("", 12, &[("1", Err("hex:BYTES")), ("0", Ok(0))]);
}

#[test]
fn without_a_type_the_spelling_decides_or_nothing_does() {
    let word = [
        ("1024", Ok(1024)),
        ("-1", Ok(0xffff_ffff)),
        ("0xffffffff", Ok(0xffff_ffff)),
        ("2.5", Ok(0x4020_0000)),
        ("inf", Ok(0x7f80_0000)),
        ("1.0e40", Err("does not fit a float")),
        ("1e3", Err("gives no type")),
        ("int:1e3", Ok(1000)),
        ("float:1e3", Ok(0x447a_0000)),
        ("double:1", Err("a double has 8 byte(s)")),
        ("real:1", Err("not a type")),
        ("7f00", Err("not a number")),
    ];
    check("", 4, &word);
    check("real_t", 8, &[("2.5", Ok(0x4004 << 48)), ("7e00", Err("gives no type"))]);
    check("", 2, &[("42", Ok(42)), ("2.5", Err("half:2.5 or")), ("bfloat16:2.5", Ok(0x4020))]);
    check("", 1, &[("true", Ok(1)), ("2.5", Err("hex:BYTES"))]);
    check("", 16, &[("-1", Ok(u128::MAX))]);
}
