//! The values that several commands take.

use std::str::FromStr;

use amdgpu_abi::{HiddenKind, KindSet, Processor};
use amdgpu_abi_loader::{Mismatch, Target};

use crate::terminal::join;

/// Target ids between commas, semicolons or spaces, as build systems list them.
#[derive(Clone)]
pub struct Targets(Vec<Target>);

impl FromStr for Targets {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ids = text.split(|c: char| c == ',' || c == ';' || c.is_whitespace());
        let all: Vec<_> = ids.filter(|id| !id.is_empty()).map(target).collect::<Result<_, _>>()?;
        if all.is_empty() { Err("it names no target".into()) } else { Ok(Self(all)) }
    }
}

impl Targets {
    /// The targets of all `lists`, each once.
    pub fn all(lists: &[Self]) -> Vec<Target> {
        let mut seen = std::collections::HashSet::new();
        lists.iter().flat_map(|list| &list.0).filter(|&it| seen.insert(it)).cloned().collect()
    }
}

/// A processor that is newer than this release is taken, if its name has the form of one.
pub fn target(id: &str) -> Result<Target, String> {
    let target = id.parse::<Target>().map_err(|error| error.to_string())?;
    let name = target.processor();
    let model = name.strip_prefix("gfx").unwrap_or_default();
    let is_model = (3..=4).contains(&model.len()) && model.bytes().all(|it| it.is_ascii_hexdigit());
    let is_unnamed = name.starts_with("unknown-0x");
    match is_model || is_unnamed || model.ends_with("-generic") || is_known(&target) {
        true => Ok(target),
        false => Err(format!("{name} is no processor; `rocminfo` prints the name of yours")),
    }
}

pub fn is_known(target: &Target) -> bool {
    Processor::from_name(target.processor()).is_some()
}

/// Whether `code` is for the processor of `device`, or for its family.
pub fn is_for(code: &Target, device: &Target) -> bool {
    code.runs_on(device) != Err(Mismatch::Processor)
}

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
    if wanted == "printf" {
        return Err("give hostcall for HIP's usual printf, or printf_buffer for OpenCL's and the buffered one".into());
    }
    let mut found = KindSet::SERVICES.iter().filter(|kind| short_name(*kind).starts_with(&wanted));
    let exact = KindSet::SERVICES.iter().find(|kind| short_name(*kind) == wanted);
    let only = found.next().filter(|_| found.next().is_none());
    let all = KindSet::SERVICES.iter().map(short_name);
    exact.or(only).ok_or_else(|| format!("the services are {}", join(all, ", ")))
}

pub fn short_name(kind: HiddenKind) -> &'static str {
    kind.name().trim_start_matches("hidden_")
}
