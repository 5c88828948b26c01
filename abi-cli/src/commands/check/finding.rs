//! One thing that `check` has to say, as `--json` has it.

use std::mem::{Discriminant, discriminant};

use amdgpu_abi_loader::{Flaw, Target};
use serde::{Serialize, Serializer};

use crate::read::{Object, Problem};
use crate::terminal::Level;

#[derive(Serialize)]
pub struct Finding {
    pub severity: Level,
    pub file: String,
    /// Absent where something could not be read, or a target has no code.
    #[serde(flatten)]
    pub subject: Option<Subject>,
    pub message: String,
    /// The kernel's figure that a bound forbids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub figure: Option<String>,
    #[serde(skip)]
    pub kind: Kind,
}

#[derive(Serialize)]
pub struct Subject {
    location: String,
    #[serde(rename = "target_id", serialize_with = "target_id")]
    pub target: Target,
    #[serde(skip_serializing_if = "String::is_empty")]
    kernel: String,
}

/// Findings of one kind may be folded together, though their words differ.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Flaw(Discriminant<Flaw>),
    /// Its message has the kernel's own name.
    MissingDescriptor,
    /// Of the bound at this index.
    Denied(usize),
    Lacks(Target),
    /// Any other problem with a file.
    File,
}

impl Kind {
    pub fn folds_at_once(&self) -> bool {
        matches!(self, Self::MissingDescriptor | Self::Lacks(_))
    }
}

fn target_id<S: Serializer>(target: &Target, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(target)
}

impl Finding {
    /// An error in `object`.
    pub fn new(object: &Object, kernel: &str, kind: Kind, message: String) -> Self {
        let (location, target) =
            (object.image.location().to_string(), object.image.target().clone());
        let subject = Some(Subject { location, target, kernel: kernel.into() });
        Self {
            severity: Level::Error,
            file: object.file.into(),
            subject,
            message,
            figure: None,
            kind,
        }
    }

    pub fn of_flaw(object: &Object, kernel: &str, flaw: &Flaw) -> Self {
        let kind = match flaw {
            Flaw::MissingDescriptor(_) => Kind::MissingDescriptor,
            _ => Kind::Flaw(discriminant(flaw)),
        };
        let lesser = if flaw.is_note() { Level::Note } else { Level::Warning };
        let severity = if flaw.is_error() { Level::Error } else { lesser };
        Self { severity, ..Self::new(object, kernel, kind, flaw.to_string()) }
    }

    pub fn of_problem(problem: Problem) -> Self {
        let (severity, Problem { file, message, lacks, .. }) = (problem.level(), problem);
        let kind = lacks.map_or(Kind::File, Kind::Lacks);
        Self { severity, file, subject: None, message, figure: None, kind }
    }

    pub fn kernel(&self) -> &str {
        self.subject.as_ref().map_or("", |subject| &subject.kernel)
    }
}
