//! An explicit argument as people type it.

use crate::args::number;

/// The `size` bytes that `text` stands for. `type_name` is the metadata's, if it has one.
pub fn parse(text: &str, size: usize, type_name: Option<&str>) -> Result<Vec<u8>, String> {
    if let Some(digits) = text.strip_prefix("hex:") {
        return hex::decode(digits).map_err(|cause| cause.to_string());
    }
    let is_hex = text.trim_start_matches('-').to_ascii_lowercase().starts_with("0x");
    let is_float = text.parse::<i128>().is_err() || matches!(type_name, Some("float" | "double"));
    match (text.parse::<f64>().ok().filter(|_| is_float && !is_hex), size) {
        (Some(_), 4) => {
            text.parse().map(|value: f32| value.to_le_bytes().into()).map_err(|e| e.to_string())
        }
        (Some(value), 8) => Ok(value.to_le_bytes().into()),
        (Some(_), _) => {
            Err(format!("a float has 4 or 8 bytes, and the argument has {size}; use hex:BYTES"))
        }
        (None, _) => integer(text, size),
    }
}

/// It may be signed or unsigned, and is extended to any size.
fn integer(text: &str, size: usize) -> Result<Vec<u8>, String> {
    let value = match text.strip_prefix('-') {
        Some(digits) => -number::<i128>(digits)?,
        None => number(text)?,
    };
    let bits = 8 * size.min(15) as u32;
    if value >= 1 << bits || 2 * value < -(1 << bits) {
        return Err(format!("it does not fit the argument's {size} byte(s)"));
    }
    let sign = std::iter::repeat(if value < 0 { 0xff } else { 0 });
    Ok(value.to_le_bytes().into_iter().chain(sign).take(size).collect())
}
