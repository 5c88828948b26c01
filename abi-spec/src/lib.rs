#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! A [`Model`] is a checked spec, from [`Model::built_in`] or [`Model::read`]. Its [`Abi`] has each
//! [`Layout`], [`Kind`] and [`NamedRecord`], and the rules of a [`Launch`].
#![forbid(unsafe_code)]

mod check;
mod diff;
mod error;
mod expr;
mod keywords;
mod model;
mod raw;
mod record;
mod rule;
mod yaml;

use std::{fs::File, io::Read as _, ops::Deref, path::Path};

pub use diff::{Change, Impact, diff};
pub use error::Error;
pub use expr::{Axis, Expr, Op, Owner, Range, Term, Var};
pub use keywords::{Feature, Listed, Need, Type};
pub use model::*;
pub use record::*;
pub use rule::{Check, Formula, Rule};

/// The text of the built-in spec.
pub const BUILT_IN: &str = include_str!("../spec/amdgpu.yaml");

/// The newest version of the spec format. This crate reads every earlier one too.
pub const FORMAT: u32 = 3;

/// The longest spec accepted, in bytes.
pub const MAX_SPEC_BYTES: usize = 512 << 10;

/// A checked spec. It cannot be changed, so it is always valid.
#[derive(Debug, Clone)]
pub struct Model {
    abi: Abi,
    text: String,
}

impl Model {
    /// The built-in spec. This fails only while that file is being edited.
    pub fn built_in() -> Result<Self, Error> {
        Self::parse("abi-spec/spec/amdgpu.yaml", BUILT_IN)
    }

    /// Reads and checks the spec at `path`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let file = path.display().to_string();
        let mut text = String::new();
        // Room for one more character than the limit, so that `parse` sees the excess.
        File::open(path)
            .and_then(|f| f.take(MAX_SPEC_BYTES as u64 + 4).read_to_string(&mut text))
            .map_err(|cause| error::Fault::new("", cause).in_file(&file))?;
        Self::parse(&file, &text)
    }

    /// Checks the spec in `text`. Errors name it as `file`.
    pub fn parse(file: &str, text: &str) -> Result<Self, Error> {
        yaml::parse(text)
            .and_then(|raw| check::spec(&raw))
            .map(|abi| Self { abi, text: text.into() })
            .map_err(|fault| fault.in_file(file))
    }

    /// The YAML that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl Deref for Model {
    type Target = Abi;

    fn deref(&self) -> &Abi {
        &self.abi
    }
}

/// The JSON Schema of the spec format, for editors.
#[cfg(feature = "schema")]
pub fn json_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(raw::Spec).as_value())
}
