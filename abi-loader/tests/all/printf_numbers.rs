//! printf's numbers against the C library's.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::Mutex;

use crate::common::device::{ADDRESS, Device, call};
use amdgpu_abi_loader::hostcall::{Server, Transport};
use proptest::prelude::*;
use proptest::test_runner::TestRng;

unsafe extern "C" {
    fn snprintf(buffer: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// Our text for each format, whose one argument is the word beside it.
fn ours(calls: &[(String, u64)]) -> Vec<String> {
    let (device, all) =
        (Device::new(Transport::Stack.buffer_size(1).unwrap()), Mutex::new(Vec::new()));
    let mut server =
        Server::new(Transport::Stack, &device.0, ADDRESS).unwrap().with_printer(|_, text| {
            all.lock().unwrap().extend_from_slice(text);
            Ok(())
        });
    let print = |(format, word): &(String, u64)| {
        device.printf(&call(format, &[*word]), |_| _ = server.serve().unwrap());
        String::from_utf8(std::mem::take(&mut all.lock().unwrap())).unwrap()
    };
    calls.iter().map(print).collect()
}

fn theirs(format: &str, word: u64, is_double: bool) -> String {
    let (format, mut text) = (CString::new(format).unwrap(), [0; 2048]);
    // SAFETY: each format here takes one argument of this type, and snprintf ends the text in the buffer.
    unsafe {
        match is_double {
            true => snprintf(text.as_mut_ptr(), text.len(), format.as_ptr(), f64::from_bits(word)),
            false => snprintf(text.as_mut_ptr(), text.len(), format.as_ptr(), word),
        };
        CStr::from_ptr(text.as_ptr()).to_str().unwrap().into()
    }
}

/// Holds `count` calls, with random flags, widths and precisions, against the C library.
fn compare(count: usize, letters: &[&str], is_double: bool, value: impl Fn(&mut TestRng) -> u64) {
    let rng = &mut TestRng::deterministic_rng(Default::default());
    let call = |_| {
        let flags: String = "-+ #0".chars().filter(|_| rng.random_ratio(1, 6)).collect();
        let width = ["", "", "1", "12", "30"][rng.random_range(0..5)];
        let precision = match rng.random_range(0..100) {
            0 => ".1100".into(),
            1..50 => format!(".{}", rng.random_range(0..20)),
            _ => String::new(),
        };
        (
            format!("%{flags}{width}{precision}{}", letters[rng.random_range(0..letters.len())]),
            value(rng),
        )
    };
    must_agree(&Vec::from_iter((0..count).map(call)), is_double);
}

fn must_agree(calls: &[(String, u64)], is_double: bool) {
    for ((format, word), text) in calls.iter().zip(ours(calls)) {
        assert_eq!(text, theirs(format, *word, is_double), "{format} of {word:#x}");
    }
}

fn double(rng: &mut TestRng) -> u64 {
    match rng.random_range(0..10) {
        0 => rng.random::<u64>() >> rng.random_range(0..16),
        // These have few digits, and so meet ties.
        1..3 => (f64::from(rng.random_range(-4000..4000)) / 64.0).to_bits(),
        3 => [0.0, -0.0, f64::INFINITY, f64::MAX, 9.5, 0.0001, 100000.0][rng.random_range(0..7)]
            .to_bits(),
        _ => (rng.random::<f64>() * 10f64.powi(rng.random_range(-6..8))).to_bits(),
    }
}

#[test]
fn a_hundred_thousand_doubles() {
    // The standard leaves the form of `%a` open, and ours is glibc's.
    let is_glibc = cfg!(all(target_os = "linux", target_env = "gnu"));
    let letters = ["e", "g", "f", "e", "g", "E", "G", "F", "a", "A"];
    compare(125_000, &letters[..if is_glibc { 10 } else { 8 }], true, double);
}

/// There the exponent changes, rounding carries, and 64 or 128 bits run out.
#[test]
fn doubles_beside_powers_of_ten_and_of_two() {
    let tens = (-24..24).map(|power| format!("1e{power}").parse().unwrap());
    let mut calls = Vec::new();
    for bits in tens.chain((-80..66).map(|power| 2f64.powi(power))).map(f64::to_bits) {
        for (precision, letter) in (0..22).flat_map(|it| ['e', 'f', 'g'].map(|letter| (it, letter)))
        {
            calls
                .extend((bits - 1..=bits + 1).map(|word| (format!("%.{precision}{letter}"), word)));
        }
    }
    must_agree(&calls, true);
}

#[test]
fn integers() {
    let value = |rng: &mut TestRng| (rng.random::<i64>() >> rng.random_range(0..64)) as u64;
    compare(20_000, &["lld", "lli", "llu", "llo", "llx", "llX"], false, value);
}

#[test]
fn these_digits() {
    let cases = [
        ("%e", 0.1451782500468748, "1.451783e-01"),
        ("%g", 0.3213045001029968, "0.321305"),
        ("%#g", 999999.5, "1.00000e+06"),
        ("%.0a", 1.5, "0x2p+0"),
        ("%a", 5e-324, "0x0.0000000000001p-1022"),
        ("%05F", -f64::NAN, " -NAN"),
    ];
    assert_eq!(
        ours(&cases.map(|case| (case.0.into(), case.1.to_bits()))),
        cases.map(|case| case.2)
    );
    let longest = &ours(&[("%.65536f".into(), 0.5f64.to_bits())])[0];
    assert!(longest.len() == 65538 && longest.trim_end_matches('0') == "0.5");
}
