//! From the paths on a command line to their code objects, on every core and in order.

mod paths;
mod progress;
mod report;
mod share;

use amdgpu_abi_loader::{CodeObject, Image, Location, Step, Target, Walk};
use anyhow::Result;
pub use paths::{Limits, Paths};
use rayon::prelude::*;
pub use report::{Item, Problem, Totals, note_taken};
pub use share::Share;

use crate::output::STAGED;
use crate::status::Status;

/// What a command wants read.
pub struct Request<'a> {
    pub paths: &'a Paths,
    /// Each must have code in every translation unit.
    pub targets: &'a [Target],
    /// Whether to keep only the code objects that a loader would take for the targets.
    pub selects: bool,
    /// Whether to check the hashes of compressed bundles. That is slow, so only a command that
    /// writes code out or passes or fails a file does it.
    pub verifies: bool,
    /// Whether SPIR-V, which HIP compiles, will do for a target.
    pub accepts_spirv: bool,
    /// Whether to tell, with no targets, how much of each path's code each of its own targets has.
    pub surveys: bool,
    /// Whether the command writes files meanwhile, perhaps into a folder that it reads.
    pub stages: bool,
}

impl<'a> Request<'a> {
    /// Everything, or what a loader would take for `targets`, which is then a verdict on the file.
    pub fn new(paths: &'a Paths, targets: &'a [Target]) -> Self {
        let verifies = !targets.is_empty();
        Self {
            paths,
            targets,
            selects: true,
            verifies,
            accepts_spirv: false,
            surveys: false,
            stages: false,
        }
    }

    fn is_staged(&self, location: &Location) -> bool {
        self.stages
            && location.is_in_member()
            && location.file().rsplit('/').next().is_some_and(|name| name.starts_with(STAGED))
    }
}

/// One code object, on whichever thread read it.
pub struct Object<'a> {
    pub file: &'a str,
    pub image: &'a Image<'static>,
    pub code: &'a CodeObject<'a>,
}

pub fn on_every_core(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(job);
}

/// Calls `work` for each code object, and `take` on this thread for each result.
pub fn each_object<T: Send>(
    request: &Request,
    work: impl Fn(&Object) -> Result<T> + Sync,
    mut take: impl FnMut(Item<T>) -> Result<()>,
) -> Result<Totals> {
    let mut reporter = report::Reporter::new(request, &mut take);
    let mut files = Vec::new();
    for path in &request.paths.all {
        match request.paths.limits.open(path, request.verifies) {
            Ok(file) => files.push(file),
            Err(error) => reporter.unopened(path, &error)?,
        }
    }
    let progress = progress::Progress::new(files.len());
    let work = |image: &Image<'static>, code: &CodeObject| {
        let file = image.location().file();
        progress.advance(image);
        let result =
            (!request.is_staged(image.location())).then(|| work(&Object { file, image, code }));
        result
            .transpose()
            .map_err(|error| Problem::new(file, Status::Unreadable, format_args!("{error:#}")))
    };
    let walk = Walk {
        targets: request.targets,
        only_chosen: request.selects,
        surveys: request.surveys,
        threads: Some(&on_every_core),
    };
    walk.stream(&files, work, |step| match step {
        Step::Files(count) => {
            progress.expect(count);
            Ok(())
        }
        Step::Object(made) => progress.aside(|| reporter.object(made)),
        Step::Listing(listing) => {
            progress.end_file();
            let take = || reporter.take(&listing);
            if request.is_staged(&listing.location) { Ok(()) } else { progress.aside(take) }
        }
    })?;
    drop(progress);
    reporter.finish()
}

/// All that `work` makes of the code objects. Each problem is shown after what `out` has so far.
pub fn collect<T: Send, I: IntoIterator<Item = T> + Send>(
    request: &Request,
    work: impl Fn(&Object) -> Result<I> + Sync,
    out: &mut impl std::io::Write,
    status: &mut Status,
) -> Result<(Vec<T>, Totals)> {
    let mut all = Vec::new();
    let totals = each_object(request, work, |item| {
        match item {
            Item::Object(more) => all.extend(more),
            Item::Problem(problem) => problem.report(status, out)?,
            Item::End { .. } => {}
        }
        Ok(())
    })?;
    Ok((all, totals))
}
