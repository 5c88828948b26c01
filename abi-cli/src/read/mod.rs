//! From the paths on a command line to their code objects, on every core and in order.

mod paths;
mod progress;
mod report;

use amdgpu_abi_loader::{CodeObject, Image, Location, Target, Walk};
use anyhow::{Context, Result};
pub use paths::{Limits, Paths};
use rayon::prelude::*;
pub use report::{Item, Totals, note_taken};

use crate::output::STAGED;
use crate::terminal::escape;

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

pub fn on_every_core(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(job);
}

/// Calls `work` for each code object, and `take` on this thread for each result.
pub fn each_object<T: Send>(
    request: &Request,
    work: impl Fn(&Object) -> Result<T> + Sync,
    mut take: impl FnMut(Item<T>) -> Result<()>,
) -> Result<Totals> {
    let mut reporter = report::Reporter::new(request.targets, request.paths.all.len(), &mut take);
    let mut files = Vec::new();
    for path in &request.paths.all {
        match request.paths.limits.open(path, request.verifies) {
            Ok(file) => files.push(file),
            Err(error) => reporter.unopened(path, &error)?,
        }
    }
    let progress = progress::Progress::new();
    let work = |image: &Image<'static>, code: &CodeObject| {
        let file = image.location().file();
        progress.advance(file);
        let result = (!is_staged(image.location())).then(|| work(&Object { file, image, code }));
        result.transpose().with_context(|| escape(file).into_owned())
    };
    let walk = Walk {
        targets: request.targets,
        only_chosen: request.selects,
        threads: Some(&on_every_core),
    };
    walk.run(&files, work, |listing| {
        progress.clear();
        if is_staged(&listing.location) { Ok(()) } else { reporter.take(listing) }
    })?;
    reporter.finish()
}

/// `extract` may be writing into a folder that it reads.
fn is_staged(location: &Location) -> bool {
    location.is_in_member() && location.file().split('/').any(|name| name.starts_with(STAGED))
}
