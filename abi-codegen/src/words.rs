//! A block as 64-bit words, so that a fill stores each byte once and with few instructions.

use amdgpu_abi_spec::{Abi, Kind, Layout, Listed};

/// One hidden argument's share of a word.
pub struct Part<'a> {
    pub kind: &'a Kind,
    pub shift: u32,
    /// Whether it must be masked by what the kernel lists. A service that is not listed is already
    /// zero, unless it is only the kernel's version that lacks it.
    pub optional: bool,
}

/// The parts of each word, in order. A reserved word has none.
pub fn words<'a>(abi: &'a Abi, layout: &'a Layout) -> Vec<Vec<Part<'a>>> {
    let mut words: Vec<Vec<Part>> = (0..layout.record.size / 8).map(|_| Vec::new()).collect();
    for field in &layout.record.fields {
        words[field.offset as usize / 8].extend(abi.kinds_of(field).map(|kind| Part {
            kind,
            shift: field.offset % 8 * 8,
            optional: field.since > layout.versions[0]
                || kind.value.is_some()
                    && (kind.listed != Listed::Always || kind.attribute.is_some()),
        }));
    }
    words
}

/// The set of `kinds` as one bit each.
pub fn mask<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> u64 {
    kinds.into_iter().fold(0, |mask, kind| mask | 1 << kind.index)
}
