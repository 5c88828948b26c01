//! An explicit argument as people type it. A value is converted to the argument's type or refused.

mod decimal;
mod float;
#[cfg(test)]
mod tests;
mod types;

use amdgpu_abi_loader::Argument;

use decimal::Decimal;
use float::Format;
use types::Type;

/// The bytes that `text` stands for in `argument`.
pub fn parse(text: &str, argument: &Argument) -> Result<Vec<u8>, String> {
    convert(text, argument.size() as usize, Type::of(argument))
}

fn convert(text: &str, size: usize, declared: Option<Type>) -> Result<Vec<u8>, String> {
    let text = text.trim();
    let (ty, text) = match text.split_once(':') {
        Some(("hex", digits)) => return hex::decode(digits).map_err(|cause| cause.to_string()),
        Some((name, value)) => {
            let named = Type::named(name).ok_or_else(|| format!("{name:?} is not a type"))?;
            if let Some(declared) = declared.filter(|&declared| declared != named) {
                return Err(format!("the kernel takes {declared}, not {named}"));
            }
            (named, value)
        }
        // Every type has the same bytes for this.
        None if text == "0" => return Ok(vec![0; size]),
        None => (declared.map_or_else(|| spelled(text, size), Ok)?, text),
    };
    if let Some(bytes) = ty.size().filter(|&bytes| bytes != size) {
        return Err(format!("{ty} has {bytes} byte(s), and the argument {size}; use hex:BYTES"));
    }
    match ty {
        Type::Aggregate => Err(format!("the kernel takes {ty}; use hex:BYTES")),
        Type::Float(format) => format.encode(text),
        Type::Bool => match text {
            "true" | "1" => Ok(vec![1]),
            "false" | "0" => Ok(vec![0]),
            _ => Err("a bool is true, false, 1 or 0".into()),
        },
        // 7e00 is a number, but more likely an address without its 0x.
        Type::Pointer if !is_integer(text) => {
            Err("a pointer is decimal digits, or hexadecimal ones after 0x".into())
        }
        Type::Pointer => integer(text, size, false, ty),
        Type::Integer { is_signed, .. } => integer(text, size, is_signed, ty),
    }
}

/// The type that the spelling alone gives, for an argument whose metadata has none.
fn spelled(text: &str, size: usize) -> Result<Type, String> {
    // A float that is no decimal is `inf` or `nan`.
    let is_float = text.contains('.') || Decimal::parse(text).is_none();
    let unknown = |advice: &str| Err(format!("the metadata gives no type; {advice}"));
    match size {
        _ if !size.is_power_of_two() || size > 16 => Ok(Type::Aggregate),
        _ if is_integer(text) => Ok(Type::Integer { size, is_signed: text.starts_with('-') }),
        1 if matches!(text, "true" | "false") => Ok(Type::Bool),
        _ if text.parse::<f64>().is_err() => Err("it is not a number".into()),
        2 if is_float => unknown(&format!("write half:{text} or bfloat16:{text}")),
        4 if is_float => Ok(Type::Float(Format::SINGLE)),
        8 if is_float => Ok(Type::Float(Format::DOUBLE)),
        _ if is_float => unknown(&format!("use hex:BYTES for a float of {size} byte(s)")),
        _ => unknown("write an integer in digits or after 0x, a float with a point, or TYPE:VALUE"),
    }
}

/// Whether there is a minus sign, and what follows the sign.
fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn hex_digits(text: &str) -> Option<&str> {
    let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

/// Whether it is spelled as an integer, with neither a point nor an exponent.
fn is_integer(text: &str) -> bool {
    let digits = split_sign(text).1;
    hex_digits(digits).is_some() || !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())
}

fn integer(text: &str, size: usize, is_signed: bool, ty: Type) -> Result<Vec<u8>, String> {
    let (is_negative, digits) = split_sign(text);
    let magnitude = match hex_digits(digits) {
        Some(digits) => u128::from_str_radix(digits, 16).ok(),
        None => {
            let whole = Decimal::parse(text).filter(Decimal::is_whole);
            whole.ok_or_else(|| format!("it is not a whole number, as {ty} must be"))?.to_u128()
        }
    };
    let all_ones = u128::MAX.checked_shr(128 - 8 * size.min(16) as u32).unwrap_or(0);
    let most = match (is_signed, is_negative) {
        (false, false) => all_ones,
        (false, true) => 0,
        (true, false) => all_ones / 2,
        (true, true) => all_ones / 2 + 1,
    };
    let magnitude = magnitude.filter(|&magnitude| magnitude <= most);
    let magnitude = magnitude.ok_or_else(|| format!("it does not fit {ty}"))?;
    let value = if is_negative { magnitude.wrapping_neg() } else { magnitude };
    Ok(value.to_le_bytes().into_iter().take(size).collect())
}
