//! Comments, strings and long lines, within the header's width.

use crate::text;

pub const WIDTH: usize = 100;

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

/// A string literal of plain ASCII that starts at `column`, and goes on in further lines if it is long.
pub fn string(column: usize, text: &str) -> String {
    const INDENT: usize = 8;
    let escape = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    // Wrapping with a stand-in for what comes before leaves the first line shorter than the others.
    let before = "x".repeat(column.saturating_sub(INDENT));
    let escaped: String = text.bytes().map(escape).collect();
    let lines = text::wrap(&(before.clone() + &escaped), WIDTH - INDENT - 5);
    format!("\"{}\"", &lines.join(&format!(" \"\n{:INDENT$}\"", ""))[before.len()..])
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

pub fn literal(value: u64) -> String {
    if value > 0x7fff_ffff { format!("{value:#x}") } else { value.to_string() }
}
