//! From the paths on a command line to their code objects, on every core and in order.

mod jobs;
mod mapped;
mod paths;
mod progress;
mod report;
mod targets;

use amdgpu_abi_loader::{CodeObject, Image, Target};
use anyhow::Result;
pub use paths::{Limits, Paths};
pub use report::{Problem, Totals};
pub use targets::note_taken;

/// What a command wants read.
pub struct Request<'a> {
    pub paths: &'a Paths,
    /// Each must have code in every translation unit.
    pub targets: &'a [Target],
    /// Whether to keep only the code objects that a loader would take for the targets.
    pub selects: bool,
    /// Whether code or a verdict comes of it, so that hashes are worth their time.
    pub verifies: bool,
}

impl<'a> Request<'a> {
    /// Everything, or what a loader would take for `target`, which is then a verdict on the file.
    pub fn selecting(paths: &'a Paths, target: &'a Option<Target>) -> Self {
        Self { paths, targets: target.as_slice(), selects: true, verifies: target.is_some() }
    }
}

/// One code object, on whichever thread read it.
pub struct Object<'a> {
    pub file: &'a str,
    pub image: &'a Image<'static>,
    pub code: &'a CodeObject<'a>,
}

/// What comes of reading, in the order of the paths and of each file.
pub enum Item<T> {
    Object(T),
    Problem(Problem),
    /// A path of the command line has been read, with all that is in it.
    End {
        name: String,
        totals: Totals,
    },
}

/// Calls `work` for each code object, and `take` on this thread for each result.
pub fn each_object<T: Send>(
    request: &Request,
    work: impl Fn(&Object) -> Result<T> + Sync,
    take: impl FnMut(Item<T>) -> Result<()>,
) -> Result<Totals> {
    let mut reporter = report::Reporter::new(request, take);
    let reader = jobs::Reader::new(request, work);
    reader.read_all(&mut |event| reporter.take(event))?;
    reporter.finish()
}
