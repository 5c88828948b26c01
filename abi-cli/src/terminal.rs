//! Colour, tables and messages, with text from files made harmless.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Displays text with every character that could steer a terminal escaped.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| match c {
            ' '..='~' => f.write_char(c),
            _ => c.escape_debug().fmt(f),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Error,
    Warning,
}

impl Level {
    pub fn name(self) -> &'static str {
        if self == Self::Error { "error" } else { "warning" }
    }
}

impl Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colour = if *self == Self::Error { AnsiColor::Red } else { AnsiColor::Yellow };
        let style = colour.on_default().bold();
        write!(f, "{style}{}:{style:#}", self.name())
    }
}

/// Prints a message, which may have several lines, on standard error.
pub fn complain(level: Level, message: impl Display) {
    let lines: Vec<_> = message.to_string().split('\n').map(|l| Escaped(l).to_string()).collect();
    // There is nowhere left to report that this failed.
    let _ = writeln!(anstream::stderr(), "{level} {}", lines.join("\n"));
}

/// "1 kernel", "2 kernels".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints `rows` under `heads`. A head that starts with `>` is that of a right-aligned column.
pub fn table(out: &mut impl Write, heads: &[&str], rows: &[Vec<String>]) -> io::Result<()> {
    // One long name must not widen every row.
    const WIDEST: usize = 60;
    let titles: Vec<_> = heads.iter().map(|head| head.trim_start_matches('>').to_owned()).collect();
    let rows: Vec<Vec<_>> = (std::iter::once(&titles).chain(rows))
        .map(|row| row.iter().map(|cell| Escaped(cell).to_string()).collect())
        .collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..heads.len()).map(|c| width(c).unwrap_or(0).min(WIDEST)).collect();
    for (index, row) in rows.iter().enumerate() {
        let mut line = String::new();
        for ((cell, head), &width) in row.iter().zip(heads).zip(&widths) {
            line += &match head.starts_with('>') {
                true => format!("  {cell:>width$}"),
                false => format!("  {cell:width$}"),
            };
        }
        let style = if index == 0 { DIM } else { Style::new() };
        writeln!(out, "{style}{}{style:#}", line.trim_end())?;
    }
    Ok(())
}
