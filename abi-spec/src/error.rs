//! Errors that say where in a spec the trouble is.

use std::fmt::{self, Display, Write};

/// A spec that cannot be used: which file, which entry, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    file: String,
    fault: Fault,
}

/// An [`Error`] that does not know its file yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault {
    entry: String,
    cause: String,
    pub position: Option<(usize, usize)>,
}

pub(crate) type Checked<T> = Result<T, Fault>;

impl Fault {
    pub fn new(entry: &str, cause: impl Display) -> Self {
        Self { entry: entry.to_owned(), cause: cause.to_string(), position: None }
    }

    pub fn in_file(self, file: &str) -> Error {
        Error { file: file.to_owned(), fault: self }
    }
}

/// Returns a [`Fault`] for `entry` unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $entry:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::Fault::new($entry, format_args!($($cause)+)));
        }
    };
}
pub(crate) use ensure;

/// Whether a character could steer a terminal or reorder the text around it.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{061c}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Fault { entry, cause, position } = &self.fault;
        let mut text = self.file.clone();
        if let Some((line, column)) = position {
            write!(text, ":{line}:{column}")?;
        }
        if !entry.is_empty() {
            write!(text, ": {entry}")?;
        }
        write!(text, ": {cause}")?;
        text.chars().try_for_each(|c| match is_unprintable(c) {
            true => write!(f, "{}", c.escape_default()),
            false => f.write_char(c),
        })
    }
}

impl std::error::Error for Error {}
