//! A record of HIP's `-mprintf-kind=buffered` (LLVM's `AMDGPUEmitPrintf.cpp`).

use std::collections::HashMap;

use super::{CUT_SHORT, Printed, word};
use crate::bytes::little_endian;
use crate::services::conversion::{self, Source, until_zero};

const SLOT: usize = 8;

/// The record that `bytes` start with, and its size.
pub fn read(
    formats: &HashMap<u64, Option<Vec<u8>>>,
    bytes: &[u8],
) -> Result<(Printed, usize), String> {
    let control = word(bytes, 0).ok_or(CUT_SHORT)?;
    let (size, has_constant_format, is_stderr) =
        (control as usize >> 2, control & 2 != 0, control & 1 != 0);
    let Some(rest) = bytes.get(4..size).filter(|rest| rest.len() % SLOT == 0) else {
        return Err(format!(
            "a record cannot have {size} bytes, of the {} that are left",
            bytes.len()
        ));
    };
    let mut arguments = Arguments { rest, left: 1, strings: 1, has_constant_format: true };
    let format = match has_constant_format {
        true => {
            let hash = little_endian(arguments.value()?);
            let format = formats.get(&hash).and_then(Option::as_deref);
            format.ok_or_else(|| {
                format!("the code object has no one format with the hash {hash:x}")
            })?
        }
        false => arguments.string()?,
    };
    let (left, strings) = (
        conversion::arguments(format).count(),
        conversion::arguments(format).filter(|&is| is).count(),
    );
    let mut arguments = Arguments { left, strings, has_constant_format, ..arguments };
    Ok((Printed { text: conversion::print_record(format, &mut arguments, size)?, is_stderr }, size))
}

struct Arguments<'r> {
    rest: &'r [u8],
    /// How many the format has yet to take.
    left: usize,
    /// How many of those are strings.
    strings: usize,
    has_constant_format: bool,
}

impl<'r> Arguments<'r> {
    fn take(&mut self, size: usize) -> Result<&'r [u8], String> {
        let taken;
        (taken, self.rest) = self
            .rest
            .split_at_checked(size)
            .ok_or("the record has fewer arguments than its format")?;
        self.left = self.left.saturating_sub(1);
        Ok(taken)
    }
}

impl<'r> Source<'r> for Arguments<'r> {
    fn value(&mut self) -> Result<&'r [u8], String> {
        self.take(SLOT)
    }

    fn string(&mut self) -> Result<&'r [u8], String> {
        // A null pointer takes no bytes, which shows only in there being too few for every argument.
        let (absent, strings) = (self.left.saturating_sub(self.rest.len() / SLOT), self.strings);
        self.strings = strings.saturating_sub(1);
        if absent >= strings.max(1) {
            return self.take(0).map(|_| &b"(null)"[..]);
        } else if absent > 0 {
            return Err("one of its strings was null, and the record does not tell which".into());
        }
        let string = until_zero(self.rest);
        // With no format to tell it which arguments are strings, the compiler stores their addresses.
        let is_text = |text: &str| {
            !text.is_empty() && !text.contains(|c: char| c.is_control() && !c.is_whitespace())
        };
        let is_address = !self.has_constant_format && self.rest.len() == SLOT * self.left;
        if is_address && (string.len() >= SLOT || !std::str::from_utf8(string).is_ok_and(is_text)) {
            return self.take(SLOT).map(|_| &b"???"[..]);
        }
        self.take((string.len() + 1).next_multiple_of(SLOT))
            .map(|_| string)
            .map_err(|_| "a string has no end".into())
    }
}
