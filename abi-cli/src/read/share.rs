//! How much of a path's code a target has.

use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Share {
    All,
    /// Some translation unit or library has none for it.
    Part,
    None,
}

impl Share {
    pub fn new(has_any: bool, is_complete: bool) -> Self {
        match (has_any, is_complete) {
            (false, _) => Self::None,
            (true, false) => Self::Part,
            (true, true) => Self::All,
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["all", "part", "none"][*self as usize])
    }
}
