//! Comments, strings and long lines, within the header's width.

use crate::text;

const WIDTH: usize = 100;

pub fn heading(title: &str) -> String {
    format!("/* {:-<1$} */\n", format!("---- {title} "), WIDTH - 6)
}

/// A comment that nothing in `text` can end, nest or continue.
pub fn comment(indent: usize, text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        // "??" would start a trigraph, and "??/" is a backslash.
        let pair = (safe.chars().last(), c);
        if matches!(pair, (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            safe.push(' ');
        }
        safe.push(c);
    }
    let pad = " ".repeat(indent);
    format!("{pad}/* {} */", text::wrap(&safe, WIDTH - indent - 6).join(&format!("\n{pad} * ")))
}

/// A string literal of plain ASCII, continued on further lines at `indent` if it is long.
pub fn string(indent: usize, text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        // Without a star, no string looks like the start of a comment to `code_of`.
        b' '..=b'~' if byte != b'*' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    let lines = text::wrap(&text.bytes().map(escape).collect::<String>(), WIDTH - indent - 4);
    format!("\"{}\"", lines.join(&format!(" \"\n{:indent$}\"", "")))
}

/// `source` with each long line of code broken after its outermost comma or operator.
pub fn fit(source: &str) -> String {
    let mut out = String::new();
    for line in source.lines() {
        let code = line.trim_start();
        let is_code =
            !code.starts_with(['/', '#']) && !code.starts_with("* ") && !code.contains('"');
        let indent = " ".repeat(line.len() - code.len() + 4);
        let mut rest = line.to_owned();
        while let Some(at) = break_point(&rest).filter(|_| is_code && rest.len() > WIDTH) {
            out += &format!("{}\n", &rest[..at]);
            rest = format!("{indent}{}", rest[at..].trim_start());
        }
        out += &format!("{rest}\n");
    }
    out
}

fn break_point(line: &str) -> Option<usize> {
    const LOOSEST_FIRST: [&str; 9] = [",", "?", ":", "||", "&&", "=<>", "|", "+-", "*/%"];
    let mut depth = 0;
    let spaces = line.char_indices().take(WIDTH + 1).filter_map(|(at, c)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        // Where nothing else fits, the arguments of a call start on a line of their own.
        if c == '(' && at < WIDTH && line[..at].ends_with(char::is_alphanumeric) {
            return Some((depth, LOOSEST_FIRST.len(), std::cmp::Reverse(at + 1)));
        }
        let word = line[..at].rsplit(' ').next().filter(|_| c == ' ')?;
        let ends_in = |set: &&str| match *set {
            "||" | "&&" => word == *set,
            _ => word.ends_with(|c| set.contains(c)),
        };
        Some((depth, LOOSEST_FIRST.iter().position(ends_in)?, std::cmp::Reverse(at)))
    });
    spaces.min().map(|(.., at)| at.0)
}

/// The words of `source` outside its comments.
pub fn code_of(source: &str) -> impl Iterator<Item = &str> {
    let outside = source.split("/*").map(|part| part.split_once("*/").map_or(part, |cut| cut.1));
    outside.flat_map(str::split_whitespace)
}
