//! Searching any data for code objects and bundles, as GCC, IREE and AMD's HSA runtime embed them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::elf;
use super::format::{Format, HEAD};
use super::{bundle, compressed, expand, offload};
use crate::error::Error;
use crate::io::Window;

/// It stays in the processor's cache between the read and the search.
const CHUNK: usize = 128 << 10;

/// A zstd frame leads back to a compressed bundle whose own magic is damaged.
const MAGICS: [&[u8]; 5] =
    [b"\x7fELF\x02", bundle::MAGIC, compressed::MAGIC, offload::MAGIC, expand::ZSTD_MAGIC];

static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // This kind of match is the one that searches with vector instructions.
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(MAGICS);
    searcher.expect("five short patterns are within its limits")
});

/// Where the first code object or container from `start` on is, and which of them it is.
pub fn find(window: &mut Window, start: usize) -> Result<Option<(usize, Format)>, Error> {
    let (back, mut from, mut reach) = (compressed::HEADER_SIZES[2], start, 4096);
    while from < window.data.len() {
        // A chunk has the bytes on both sides that it takes to judge a match within it.
        let before = (from - start).min(back);
        let chunk = window.get(from - before, before + reach + HEAD)?;
        let end = chunk.len().min(before + reach + bundle::MAGIC.len());
        let mut at = before;
        while let Some(found) = SEARCHER.find(&chunk[at..end]).map(|found| at + found.start()) {
            if found >= before + reach {
                break;
            }
            if let Some((place, format)) = judge(chunk, found) {
                return Ok(Some((from - before + place, format)));
            }
            at = found + 1;
        }
        // Small at first, so that many things close together do not each cost a whole chunk.
        (from, reach) = (from + reach, CHUNK.min(4 * reach));
    }
    Ok(None)
}

fn judge(chunk: &[u8], at: usize) -> Option<(usize, Format)> {
    let head = &chunk[at..];
    let format = Format::of(&head[..head.len().min(HEAD)]);
    let is_real = match format {
        Format::CodeObject => elf::is_plausible(head),
        Format::Bundle => bundle::is_plausible(head),
        Format::Compressed => compressed::is_plausible(head),
        Format::OffloadBinary => offload::is_plausible(head),
        Format::Stream(_) => {
            let mut starts =
                compressed::HEADER_SIZES.iter().filter_map(|size| at.checked_sub(*size));
            let start = starts.find(|&start| compressed::is_plausible(&chunk[start..]))?;
            return Some((start, Format::Compressed));
        }
        _ => false,
    };
    is_real.then_some((at, format))
}
