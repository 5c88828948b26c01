//! The values that several commands take.

use amdgpu_abi::{HiddenKind, KindSet};

/// A number in decimal, or in hexadecimal after `0x`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let text = text.trim();
    let parsed = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => text.parse(),
    };
    let value = parsed.map_err(|cause| format!("{text:?} is not a number: {cause}"))?;
    value.try_into().map_err(|_| format!("{value} does not fit {} bits", 8 * size_of::<T>()))
}

/// A number of bytes, perhaps followed by K, M, G or T for that power of 1,024.
pub fn size(text: &str) -> Result<u64, String> {
    let unit = text.chars().next_back().and_then(|last| "KMGT".find(last.to_ascii_uppercase()));
    let Some(unit) = unit else { return number(text) };
    number::<u64>(&text[..text.len() - 1])?
        .checked_mul(1 << (10 * (unit + 1)))
        .ok_or("it does not fit 64 bits".into())
}

/// A service, by its name in metadata or by the start of that: `hostcall` is `hidden_hostcall_buffer`.
pub fn service(text: &str) -> Result<HiddenKind, String> {
    let wanted = text.trim_start_matches("hidden_").replace('-', "_");
    let mut found = KindSet::SERVICES.iter().filter(|kind| short_name(*kind).starts_with(&wanted));
    let exact = KindSet::SERVICES.iter().find(|kind| short_name(*kind) == wanted);
    let all = || KindSet::SERVICES.iter().map(short_name).collect::<Vec<_>>().join(", ");
    exact
        .or(found.next().filter(|_| found.next().is_none()))
        .ok_or_else(|| format!("the services are {}", all()))
}

pub fn short_name(kind: HiddenKind) -> &'static str {
    kind.name().trim_start_matches("hidden_")
}
