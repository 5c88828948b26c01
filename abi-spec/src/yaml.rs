//! Text to the raw spec. This is the only module that knows the YAML library.

use std::{cell::Cell, fmt};

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use crate::error::{Checked, Fault, ensure};
use crate::{DISPATCH_PACKET, FORMAT, MAX_SPEC_BYTES, raw};

/// The scanner's time is the number of tokens times the depth of brackets, which this bounds.
const MAX_BRACKETS: usize = 2048;
const MAX_DIRECTIVES: usize = 16;

pub fn parse(text: &str) -> Checked<raw::Spec> {
    ensure!(text.len() <= MAX_SPEC_BYTES, "", "larger than the limit of {MAX_SPEC_BYTES} bytes");
    let brackets = text.matches(['[', '{']).count();
    ensure!(brackets <= MAX_BRACKETS, "", "more than the limit of {MAX_BRACKETS} opening brackets");
    let text = text.trim_start_matches('\u{feff}');
    // Its time is also quadratic in directives, of which a spec needs none.
    let breaks = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    let directives = text.split(breaks).filter(|line| line.starts_with('%')).count();
    ensure!(directives <= MAX_DIRECTIVES, "", "more than the limit of {MAX_DIRECTIVES} directives");

    let budget = Cell::new(2 * MAX_SPEC_BYTES);
    let document = serde_yaml::Deserializer::from_str(text);
    Weigh(&budget).deserialize(document).map_err(|error| fault(text, "", &error))?;

    // Read alone and first, so that a later format is named as such and not by its new keys.
    #[derive(Deserialize)]
    #[serde(expecting = "a spec, which starts with `format`")]
    struct Header {
        format: u32,
    }
    let Header { format } = serde_yaml::from_str(text).map_err(|error| fault(text, "", &error))?;
    let known = (1..=FORMAT).contains(&format);
    ensure!(known, "format", "is {format}, but this release reads formats 1 to {FORMAT}");

    let mut spec: raw::Spec = serde_yaml::from_str(text)
        .map_err(|error| fault(text, &entry_of(text, &error.to_string()), &error))?;
    // Format 1 had one record, under a key of its own.
    if let Some(packet) = spec.packet.take() {
        ensure!(format == 1, "packet", "is the `dispatch_packet` under `records` from format 2 on");
        spec.records.insert(0, raw::Record { name: DISPATCH_PACKET.into(), ..packet });
    }
    Ok(spec)
}

fn fault(text: &str, entry: &str, error: &serde_yaml::Error) -> Fault {
    // These look like spaces, and the parser's own message would not explain them.
    let lookalike = text.lines().zip(1..).find_map(|(line, number)| {
        let start = line.trim_start_matches(' ');
        let what = match () {
            _ if start.starts_with('\t') => "is indented with a tab",
            _ if start.starts_with('\u{a0}') || line.contains(":\u{a0}") => "has a no-break space",
            _ => return None,
        };
        Some(format!(" (line {number} {what})"))
    });
    let mut fault = Fault::new(entry, format_args!("{error}{}", lookalike.unwrap_or_default()));
    fault.position = error.location().map(|at| (at.line(), at.column()));
    fault
}

/// Turns the path that starts a message, such as `layouts[0].fields[3]`, into entries' names.
fn entry_of(text: &str, message: &str) -> String {
    let root: serde_yaml::Value = serde_yaml::from_str(text).unwrap_or_default();
    let path = message.split(": ").next().unwrap_or_default();
    let mut node = &root;
    let mut names = Vec::new();
    for step in path.split(['.', '[', ']']).filter(|step| !step.is_empty()) {
        node = step.parse::<usize>().map_or_else(|_| &node[step], |index| &node[index]);
        names.extend(node["name"].as_str().map(|name| format!("`{name}`")));
    }
    names.join(", ")
}

/// Adds up a document with its aliases expanded, since a few bytes of them can stand for gigabytes.
#[derive(Clone, Copy)]
struct Weigh<'a>(&'a Cell<usize>);

impl Weigh<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        let left = self.0.get().checked_sub(bytes + 1);
        self.0.set(left.ok_or_else(|| E::custom("aliases expand it past the size limit"))?);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Weigh<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, node: D) -> Result<(), D::Error> {
        node.deserialize_any(self)
    }
}

macro_rules! weigh_scalars {
    ($($method:ident($($ty:ty)?)),+) => {$(
        fn $method<E: de::Error>(self $(, _: $ty)?) -> Result<(), E> {
            self.spend(0)
        }
    )+};
}

impl<'de> Visitor<'de> for Weigh<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("plain YAML without tags, and numbers of at most 64 bits")
    }

    weigh_scalars!(visit_unit(), visit_none(), visit_bool(bool));
    weigh_scalars!(visit_u64(u64), visit_i64(i64), visit_f64(f64));

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(self)?.is_some() {}
        self.spend(0)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while map.next_entry_seed(self, self)?.is_some() {}
        self.spend(0)
    }
}
