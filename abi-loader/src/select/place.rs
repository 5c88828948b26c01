//! What a path or a kernel's name says about the target of a file.

use std::ops::Range;

use crate::location::Location;

/// The placeholder for the target in a `pattern`. No path contains this character.
pub const PLACEHOLDER: &str = "\0";

/// What a build's path says about the per-target set of files that it belongs to.
#[derive(Debug)]
pub struct Place {
    /// A key that is equal for a set and its counterparts for other targets. It is `None` unless
    /// the path or every kernel names the target. For `tuned/sgemm_gfx90a.co` it is the folder,
    /// `tuned/`. A host library can be replaced only by another build of itself, so its key is its
    /// `pattern`.
    pub set_key: Option<String>,
    /// The path, with `PLACEHOLDER` wherever it names the target.
    pub pattern: String,
}

impl Place {
    /// `None` for a build that is judged with its own file alone.
    pub fn of<'k>(
        location: &Location,
        processor: &str,
        kernels: impl Iterator<Item = &'k [u8]>,
    ) -> Option<Self> {
        let path = location.is_in_member().then(|| location.member_path())?;
        let is_device_file = location.is_in_device_file();
        let Some(first) = find_processor(path.as_bytes(), processor) else {
            let names_it = |name| find_processor(name, processor).is_some();
            let mut kernels = kernels.peekable();
            let is_named = kernels.peek().is_some() && kernels.all(names_it);
            let sets = is_named.then(|| folder(path).into());
            return is_device_file.then(|| Self { set_key: sets, pattern: path.into() });
        };
        let (mut pattern, mut rest) = (String::new(), path);
        while let Some(found) = find_processor(rest.as_bytes(), processor) {
            pattern.extend([&rest[..found.start], PLACEHOLDER]);
            rest = &rest[found.end..];
        }
        pattern += rest;
        let sets = if is_device_file { folder(&path[..first.start]) } else { &pattern };
        Some(Self { set_key: Some(sets.into()), pattern })
    }
}

/// `path` up to and with its last slash.
pub fn folder(path: &str) -> &str {
    &path[..path.rfind(['/', '\\']).map_or(0, |slash| slash + 1)]
}

/// Where `text` first names `processor`, with any settings after it, as in `gfx90a-xnack-`. A family may
/// have an x for a digit, as in `gfx110X`, and Tensile's kernels have `ISA90a`.
fn find_processor(text: &[u8], processor: &str) -> Option<Range<usize>> {
    let model = processor.strip_prefix("gfx")?.as_bytes();
    let is_same = |(&found, &expected): (&u8, &u8)| {
        found.eq_ignore_ascii_case(&expected)
            || b"xX".contains(&found)
            || (found, expected) == (b'_', b'-')
    };
    let is_here = |&start: &usize| {
        let (prefix, rest) = text[start..].split_at(3);
        // A mangled name goes on with a capital, and a longer processor's name with a digit.
        (prefix.eq_ignore_ascii_case(b"gfx") || prefix == b"ISA")
            && rest.iter().zip(model).all(is_same)
            && !rest.get(model.len()).is_some_and(u8::is_ascii_digit)
    };
    let start = (0..=text.len().checked_sub(3 + model.len())?).find(is_here)?;
    let mut rest = &text[start + 3 + model.len()..];
    while let Some(after) = without_setting(rest) {
        rest = after;
    }
    Some(start..text.len() - rest.len())
}

fn without_setting(text: &[u8]) -> Option<&[u8]> {
    let word = text.strip_prefix(b"-").or(text.strip_prefix(b"_")).or(text.strip_prefix(b":"));
    let word = word.unwrap_or(text);
    let rest = word.strip_prefix(b"xnack").or(word.strip_prefix(b"sramecc"))?;
    Some(rest.strip_prefix(b"+").or(rest.strip_prefix(b"-")).unwrap_or(rest))
}
