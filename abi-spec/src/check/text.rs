//! Names and prose, which end up in Rust, C, Markdown and SVG.

use std::collections::HashMap;

use crate::error::{Checked, ensure, is_unprintable};
use crate::expr::Axis;

const MAX_NAME: usize = 64;
const MAX_DOC: usize = 2000;

const RUST: &str = "abstract as async await become box break const continue crate do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return self static struct super trait true try type typeof unsafe unsized use virtual where while \
    yield";
const C: &str = "alignas alignof asm auto bool case char constexpr default double float goto inline int \
    long nullptr register restrict short signed sizeof static_assert switch thread_local typedef \
    typeof_unqual union unsigned void volatile";
const CPP: &str = "and and_eq bitand bitor catch char16_t char32_t char8_t class co_await co_return \
    co_yield compl concept const_cast consteval constinit decltype delete dynamic_cast explicit export \
    friend mutable namespace new noexcept not not_eq operator or or_eq private protected public \
    reinterpret_cast requires static_cast template this throw typeid typename using wchar_t xor xor_eq";
const OPENCL: &str = "addrspace_cast constant generic global half image1d_array_t image1d_buffer_t \
    image1d_t image2d_array_depth_t image2d_array_msaa_depth_t image2d_array_msaa_t image2d_array_t \
    image2d_depth_t image2d_msaa_depth_t image2d_msaa_t image2d_t image3d_t kernel local pipe read_only \
    read_write vec_step write_only";
const C_MACROS: &str = "errno far i386 linux near stderr stdin stdout unix";

/// Names that must not collide once they are in generated code.
pub struct Names(HashMap<String, Option<String>>);

impl Names {
    /// `taken` lists the public names that every spec has in this scope.
    pub fn new(taken: &str) -> Self {
        Self(taken.split_whitespace().map(|name| (name.replace('_', ""), None)).collect())
    }

    /// Checks `name` and claims it.
    pub fn claim(&mut self, entry: &str, name: &str) -> Checked<String> {
        identifier(entry, name)?;
        // `a_1` and `a1` are one name in CamelCase.
        match self.0.insert(name.replace('_', ""), Some(name.to_owned())) {
            None => {}
            Some(None) => {
                ensure!(false, entry, "the generated code already uses the name `{name}`");
            }
            Some(Some(other)) => {
                ensure!(false, entry, "duplicate name: there is already a `{other}`");
            }
        }
        Ok(name.to_owned())
    }

    /// Claims `name`, and its form for each axis if it is `per_axis`.
    pub fn claim_each(&mut self, entry: &str, name: &str, per_axis: bool) -> Checked<String> {
        let name = self.claim(entry, name)?;
        for axis in Axis::ALL.into_iter().filter(|_| per_axis) {
            self.claim(entry, &Axis::suffixed(&name, Some(axis)))?;
        }
        Ok(name)
    }
}

fn identifier(entry: &str, name: &str) -> Checked<()> {
    for (what, words) in [
        ("a Rust keyword", RUST),
        ("a C keyword", C),
        ("a C++ keyword", CPP),
        ("an OpenCL C keyword", OPENCL),
        ("a macro on common C platforms", C_MACROS),
    ] {
        ensure!(!words.split(' ').any(|word| word == name), entry, "`{name}` is {what}");
    }
    word(entry, name, "_")?;
    ensure!(
        !name.split('_').any(str::is_empty) && !name.starts_with("amdgpu_"),
        entry,
        "`{name}` may not start with `amdgpu_`, or have a leading, trailing or double underscore"
    );
    Ok(())
}

/// Checks a word of lower-case letters, digits and the characters in `also`.
pub fn word(entry: &str, word: &str, also: &str) -> Checked<String> {
    let letter = |c: char| c.is_ascii_lowercase() || also.contains(c);
    ensure!(
        word.starts_with(letter) && word.chars().all(|c| letter(c) || c.is_ascii_digit()),
        entry,
        "`{word}` must start with a letter and hold only a-z, 0-9 and `{also}`"
    );
    ensure!(word.len() <= MAX_NAME, entry, "a name is longer than the limit of {MAX_NAME}");
    Ok(word.to_owned())
}

/// Checks prose, and puts it on one line.
pub fn prose(entry: &str, key: &str, text: &str) -> Checked<String> {
    let text = one_line(text);
    ensure!(!text.is_empty(), entry, "needs a `{key}`");
    ensure!(text.len() <= MAX_DOC, entry, "`{key}` is longer than the limit of {MAX_DOC} bytes");
    let bad = text.chars().find(|&c| is_unprintable(c));
    ensure!(bad.is_none(), entry, "`{key}` holds the control character {:?}", bad.unwrap_or(' '));
    Ok(text)
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
