//! What `check --deny` forbids.

use std::str::FromStr;

use amdgpu_abi::HiddenKind;
use amdgpu_abi_loader::Kernel;

use super::column::Column;
use super::row::Row;
use crate::args::{service, size};

#[derive(Clone, Copy)]
pub enum Bound {
    Service(HiddenKind),
    Above(Column, u64),
    Below(Column, u64),
}

impl FromStr for Bound {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((name, rest)) = text.split_once(['>', '<']) else {
            // A shell takes an unquoted `>0` for a redirection.
            return match Column::among(text, &Column::FIGURES) {
                Ok(column) => {
                    Err(format!("give it a bound, in quotes, as in '{}>0'", column.name()))
                }
                Err(_) => service(text).map(Self::Service),
            };
        };
        let column = Column::among(name, &Column::FIGURES)?;
        let (includes, limit) =
            (rest.starts_with('='), size(rest.strip_prefix('=').unwrap_or(rest).trim())?);
        match text[name.len()..].starts_with('>') {
            true => limit.checked_sub(includes.into()).map(|limit| Self::Above(column, limit)),
            false => limit.checked_add(includes.into()).map(|limit| Self::Below(column, limit)),
        }
        .ok_or("every kernel would break it".into())
    }
}

impl Bound {
    /// Whether judging a kernel takes its [`Row`].
    pub fn needs_row(self) -> bool {
        !matches!(self, Self::Service(_))
    }

    /// How `kernel` breaks it, in words that all such kernels share, and with its own figure.
    pub fn breach(self, kernel: &Kernel, row: Option<&Row>) -> Option<(String, Option<String>)> {
        let (column, sign, limit) = match self {
            Self::Service(kind) => {
                return kernel
                    .uses(kind)
                    .then(|| (format!("it needs {kind}, which --deny forbids"), None));
            }
            Self::Above(column, limit) => (column, '>', limit),
            Self::Below(column, limit) => (column, '<', limit),
        };
        let (name, row) = (column.name(), row?);
        let Some(figure) = row.figure(column).map(u64::from) else {
            return Some((format!("its {name} is not known, so --deny cannot pass it"), None));
        };
        // Nothing in the file bounds a dynamic stack.
        let is_unbounded = column == Column::Scratch && row.grows(column);
        let is_broken = if sign == '>' { is_unbounded || figure > limit } else { figure < limit };
        is_broken.then(|| {
            (format!("it has {name}{sign}{limit}, which --deny forbids"), Some(row.cell(column)))
        })
    }
}
