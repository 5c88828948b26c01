//! A script with a package after its text, as Python's zipapp and makeself write them.

use super::format::Format;
use crate::error::Error;
use crate::io::{Data, Window};

/// Installers have tens of kilobytes of text.
const LONGEST_TEXT: usize = 1 << 20;

/// Where the package starts, and what it is.
pub fn payload(data: &Data) -> Result<Option<(usize, Format)>, Error> {
    let mut window = Window::new(data);
    let bytes = window.get(0, LONGEST_TEXT)?;
    let text = &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())];
    let mut lines = memchr::memchr_iter(b'\n', text).map(|end| end + 1);
    Ok(lines.find_map(|start| match Format::of(&bytes[start..]) {
        format @ (Format::Zip | Format::Tar | Format::Stream(_) | Format::Opaque(_)) => {
            Some((start, format))
        }
        _ => None,
    }))
}
