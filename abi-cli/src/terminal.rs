//! Colour, tables and messages, with text from files made harmless.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// Displays text with every character that could steer a terminal escaped.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(&self.0.to_string()))
    }
}

pub fn escape(text: &str) -> Cow<'_, str> {
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    let escaped =
        |c: char| if c.is_ascii_graphic() { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(escaped).collect::<String>().into()
}

/// The columns of the terminal, if that is where the output goes. `COLUMNS` overrides it.
pub fn width() -> Option<usize> {
    let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    given
        .or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|size| size.0.0.into()))
        .filter(|&columns| columns > 0)
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, colour) = match self {
            Self::Error => ("error", AnsiColor::Red),
            Self::Warning => ("warning", AnsiColor::Yellow),
            Self::Note => ("note", AnsiColor::Cyan),
        };
        let style = colour.on_default().bold();
        write!(f, "{style}{name}:{style:#}")
    }
}

/// Prints a message, which may have several lines, on standard error.
pub fn complain(level: Level, message: impl Display) {
    let text = join(message.to_string().split('\n').map(escape), "\n");
    // There is nowhere left to report that this failed.
    let _ = writeln!(anstream::stderr(), "{level} {text}");
}

/// Whether `place` would push a message out of sight. Off a terminal there is more room, for `grep`'s sake.
fn is_long(place: &str) -> bool {
    place.chars().count() > width().map_or(120, |width| width * 5 / 8)
}

/// `message` after the parts of its `place`, or above them if they are long. The first part is a file.
pub fn placed(place: &[String], message: &str) -> String {
    match (place.join(": "), place) {
        (all, [file, rest @ ..]) if is_long(&all) => {
            let (first, more) = message.split_at(message.find('\n').unwrap_or(message.len()));
            let inner = (!rest.is_empty()).then(|| format!("\n  {}", rest.join(": ")));
            format!("{first}\n  in {file}{}{more}", inner.unwrap_or_default())
        }
        (all, _) => format!("{all}: {message}"),
    }
}

/// `message`, with the `file` that it starts with moved below if that is long.
pub fn path_aside(file: &str, message: &str) -> String {
    let file = escape(file).into_owned();
    let cause = message.strip_prefix(&format!("{file}: "));
    cause.map_or_else(|| message.into(), |cause| placed(&[file], cause))
}

/// `items` with `separator` between them.
pub fn join(items: impl IntoIterator<Item: ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// `items` with commas between them, in lines of up to `width` characters.
pub fn wrapped(mut items: &[String], width: usize) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut length = 0;
        let fits = |item: &&String| {
            length += item.chars().count() + 2;
            length <= width.saturating_add(2)
        };
        let line;
        (line, items) = items.split_at_checked(items.iter().take_while(fits).count().max(1))?;
        Some(line.join(", ") + if items.is_empty() { "" } else { "," })
    })
}

/// A size as in "912 B" and "1.4 MiB".
pub fn bytes(size: u64) -> String {
    match size.max(1).ilog(1024).min(4) {
        0 => format!("{size} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", size as f64 / (1u64 << (10 * power)) as f64)
        }
    }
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

/// `text` in at most `width` characters. Its middle goes, since names of templates differ at both ends.
pub fn fitted(text: &str, width: usize) -> String {
    let length = text.chars().count();
    if length <= width {
        return text.into();
    }
    let kept = width.saturating_sub(1);
    let end = kept / 3;
    text.chars().take(kept - end).chain(['…']).chain(text.chars().skip(length - end)).collect()
}
