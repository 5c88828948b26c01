//! Memory as gdb's `x`, `xxd` and `hexdump -C` print it.

use anyhow::{Context, Result, bail, ensure};

/// Up to about `limit` bytes that `file` shows, or `None` if it is not text and so is the bytes themselves.
pub fn parse(file: &[u8], limit: usize) -> Result<Option<Vec<u8>>> {
    let is_utf16 = matches!(file, [0xff, 0xfe, _, 0, _, 0, ..] | [0xfe, 0xff, 0, _, 0, _, ..]);
    let has_words =
        || file[2..].chunks(2).all(|unit| unit.iter().filter(|&&byte| byte != 0).count() == 1);
    ensure!(!(is_utf16 && has_words()), "it is UTF-16 text; save it as UTF-8");
    let Ok(text) = std::str::from_utf8(file) else { return Ok(None) };
    let text = text.trim_start_matches('\u{feff}');
    // Memory has zero bytes. Without any, it still seldom looks like lines of text.
    let is_lines =
        text.contains(['\n', '\r', ':']) && text.contains(|c: char| c.is_ascii_alphanumeric());
    (is_lines && !text.contains(|c: char| c.is_control() && !c.is_whitespace()))
        .then(|| lines(text, limit))
        .transpose()
}

fn lines(text: &str, limit: usize) -> Result<Vec<u8>> {
    let (mut bytes, mut first, mut last, mut repeats) = (Vec::new(), None, Vec::new(), false);
    let all = text.lines().flat_map(|line| line.split('\r'));
    for (number, line) in (1..).zip(all.map(|line| without_prompt(line.trim()))) {
        if line == "*" {
            repeats = true;
        }
        // A pasted session has gdb's prompts and messages. A line that is lost shows in the next address.
        let start = line.split([' ', '\t', ':']).next().unwrap_or_default();
        let is_memory = start.starts_with("0x") && line.contains(':')
            || start.len() > 1 && start.bytes().all(|byte| byte.is_ascii_hexdigit());
        if bytes.len() >= limit || !is_memory {
            continue;
        }
        let (address, shown) = parse_line(line, first.is_some()).with_context(|| {
            format!("line {number} is not as gdb's x/x, xxd or hexdump -C prints memory")
        })?;
        if let Some(address) = address {
            let offset = address
                .wrapping_sub(*first.get_or_insert(address.wrapping_sub(bytes.len() as u64)));
            while std::mem::take(&mut repeats)
                && !last.is_empty()
                && (bytes.len() as u64) < offset.min(limit as u64)
            {
                bytes.extend(&last);
                repeats = true;
            }
            ensure!(
                offset == bytes.len() as u64 || bytes.len() >= limit,
                "line {number} does not start where the line before it ends"
            );
        }
        bytes.extend(&shown);
        last = shown;
    }
    ensure!(
        !bytes.is_empty(),
        "it is text, and no line is as gdb's x/x, xxd or hexdump -C prints memory"
    );
    Ok(bytes)
}

/// Where gdb's commands come from a pipe, its prompt stands before the first line of each one's output.
fn without_prompt(line: &str) -> &str {
    let memory = line.find("0x").map(|start| &line[start..]);
    let has_words = |rest: &&str| parse_line(rest, true).is_ok_and(|(_, bytes)| !bytes.is_empty());
    let is_dump = line
        .split([' ', ':'])
        .next()
        .is_some_and(|start| start.bytes().all(|byte| byte.is_ascii_hexdigit()));
    memory.filter(|rest| !is_dump && rest.contains(':')).filter(has_words).unwrap_or(line)
}

/// A line's address, if it has one, and its bytes.
fn parse_line(line: &str, has_addresses: bool) -> Result<(Option<u64>, Vec<u8>)> {
    let address =
        |digits: &str| u64::from_str_radix(digits, 16).context("it starts with no address");
    let Some((start, rest)) = line.split_once([' ', '\t', ':']) else {
        // `hexdump` ends with an address alone, and `xxd -p` has none.
        return Ok(if has_addresses {
            (Some(address(line)?), Vec::new())
        } else {
            (None, hex::decode(line)?)
        });
    };
    if let Some(digits) = start.strip_prefix("0x") {
        // gdb may put a symbol, with colons of its own, before the one that ends the address.
        let (_, words) = line.rsplit_once(':').context("it has no colon")?;
        ensure!(!words.contains("Cannot access memory"), "gdb could not read that address");
        let word = |word: &str| {
            let bytes =
                hex::decode(word.strip_prefix("0x").context("its numbers are not hexadecimal")?)?;
            ensure!(matches!(bytes.len(), 1 | 2 | 4 | 8), "a word has {} bytes", bytes.len());
            Ok(bytes.into_iter().rev().collect::<Vec<_>>())
        };
        return Ok((
            Some(address(digits)?),
            words.split_whitespace().map(word).collect::<Result<Vec<_>>>()?.concat(),
        ));
    }
    let is_xxd = line[start.len()..].starts_with(':');
    ensure!(is_xxd || start.len() >= 6, "it starts with no address");
    let (digits, characters) = match is_xxd {
        true => rest.trim_start().split_once("  "),
        false => rest.split_once('|'),
    }
    .unwrap_or((rest, ""));
    let groups = digits.split_whitespace().map(hex::decode).collect::<Result<Vec<_>, _>>()?;
    // Only the characters show whether a group is a number, as with `xxd -e` or plain `hexdump`.
    let shown = groups
        .concat()
        .into_iter()
        .map(|byte| if byte.is_ascii_graphic() || byte == b' ' { byte as char } else { '.' });
    // Recent versions of `xxd -e` also put one more space before them.
    let shown: String = shown.collect();
    let is_in_order =
        shown.trim() == characters.trim() && (groups.len() < 8 || shown.starts_with(characters));
    match groups.iter().map(Vec::len).max().unwrap_or(0) {
        0 | 1 => {}
        2 if is_xxd && (is_in_order || characters.is_empty()) => {}
        _ => bail!("the order of the bytes in its groups is unknown; use xxd with no options"),
    }
    Ok((Some(address(start)?), groups.concat()))
}
