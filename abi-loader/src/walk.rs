//! Listing what files hold, for any target and past any damage.

use std::collections::BTreeSet;

use crate::error::{Error, ErrorKind};
use crate::file::File;
use crate::image::Image;
use crate::location::Location;
use crate::object::code_object::CodeObject;
use crate::options::Options;
use crate::select::{Build, Coverage, Request};
use crate::target::Target;
use crate::tree::{Event, Threads, Traversal};

/// The most targets of a survey. Each takes a pass over all builds, and a file can make up any number.
const SURVEYED: usize = 128;

/// A walk over every code object of some files, for a tool. A runtime wants a [`Module`](crate::Module),
/// which reads and chooses in the same way.
///
/// ```
/// use amdgpu_abi_loader::{Error, Options, Walk};
///
/// let files = [Options::new().open("tests/fixtures/library.so")?];
/// let count = |_: &_, object: &amdgpu_abi_loader::CodeObject| object.kernels().len();
/// Walk::default().run(&files, count, |listing| {
///     assert_eq!((listing.objects, listing.errors), (vec![5, 5, 1, 1], vec![]));
///     Ok::<(), Error>(())
/// })?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Default)]
pub struct Walk<'w> {
    /// Each listing tells which of its translation units have code for each of these.
    pub targets: &'w [Target],
    /// Whether to leave out the code objects that a loader would take for none of the targets.
    pub only_chosen: bool,
    /// With no targets, whether each file that was opened gets a [`survey`](Listing::survey).
    pub surveys: bool,
    /// Without these, all the work is done on the calling thread.
    pub threads: Option<Threads<'w>>,
}

/// What one file holds. A folder or a package has a listing for each of its files, and then its own.
///
/// Files of device code alone, and libraries whose paths name their targets, often have one target each.
/// So those in a folder or a package are chosen among together, and that choice is in the last listing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing<T> {
    /// Which file it is.
    pub location: Location,
    /// Whether it is a folder or a package, whose code is in other listings.
    pub is_package: bool,
    /// Whether it has code objects, be they chosen or not.
    pub has_code: bool,
    /// The result of `work` for each code object, in the order of the file.
    pub objects: Vec<T>,
    /// Each entry that cannot be read. A file with nothing in it has one error, which says so.
    pub errors: Vec<Error>,
    /// For each target, which units have code for it, or why none has. It is empty if nothing was chosen
    /// here.
    pub coverage: Vec<Result<Coverage, Error>>,
    /// For each target, the kernels that a unit with code for it has only for other targets, as when the
    /// source leaves them out by `#if`, and those that only other targets' sets of files have. It is empty
    /// with [`only_chosen`](Walk::only_chosen).
    pub left_out: Vec<Vec<String>>,
    /// For each target, where the code objects are that a loader would take.
    pub chosen: Vec<Vec<Location>>,
    /// With [`surveys`](Walk::surveys), each target that has code here or in a member, and whether it has
    /// code in every unit. It ends after 128 targets. A member's own is empty.
    pub survey: Vec<(Target, bool)>,
}

/// What a walk gives as it goes.
#[derive(Debug)]
pub enum Step<T> {
    /// A folder or a package has been opened, and this many files are to come from it.
    Files(usize),
    /// The result of `work` for one code object, given as soon as it is known to be wanted.
    Object(T),
    /// A file has ended. Its objects have all been given, but for those that wait for its folder or package.
    Listing(Listing<T>),
}

/// A file whose end has not come yet.
struct OpenFile<T> {
    listing: Listing<T>,
    /// The builds to choose among.
    builds: Vec<Build>,
    /// For each build, the result of `work`, if that is held back until the choice is made.
    waiting: Vec<Option<T>>,
}

impl Walk<'_> {
    /// Calls `work` for each code object, on any thread, and `take` on this one for each file. Both are in
    /// the order of `files`, but that kpack archives come after the libraries that may lead to them. The
    /// first file's options say how targets are matched.
    ///
    /// # Errors
    ///
    /// Only those of `take`, which end the walk. What cannot be read is in the listings.
    pub fn run<'a, T: Send, E>(
        &self,
        files: &[File<'a>],
        work: impl Fn(&Image<'a>, &CodeObject) -> T + Sync,
        mut take: impl FnMut(Listing<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut objects = Vec::new();
        self.stream(files, work, |step| {
            match step {
                Step::Files(_) => {}
                Step::Object(made) => objects.push(made),
                Step::Listing(listing) => {
                    take(Listing { objects: std::mem::take(&mut objects), ..listing })?
                }
            }
            Ok(())
        })
    }

    /// As [`run`](Self::run), but each result is given on its own and none is in a listing. So a large
    /// file's results need not all be in memory at once.
    ///
    /// # Errors
    ///
    /// Only those of `take`.
    pub fn stream<'a, T: Send, E>(
        &self,
        files: &[File<'a>],
        work: impl Fn(&Image<'a>, &CodeObject) -> T + Sync,
        mut take: impl FnMut(Step<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let options = files.first().map(|file| file.options).unwrap_or_default();
        let request = &Request::new(self.targets, options);
        let has_targets = !self.targets.is_empty();
        let (filters, surveys) = (self.only_chosen && has_targets, self.surveys && !has_targets);
        let build = |image: &Image, object: &CodeObject| {
            let unparsed = surveys.then(|| Build::unparsed(image)).filter(|it| !it.needs_kernels());
            unparsed.or_else(|| (has_targets || surveys).then(|| Build::new(image, object)))
        };
        let traversal = Traversal {
            prune: &|parts| {
                if filters {
                    request.prune(parts)
                }
            },
            work: &|image| {
                let object = image.parse()?;
                let is_wanted = !filters || request.may_take(image.target());
                Ok((build(&image, &object), is_wanted.then(|| work(&image, &object))))
            },
        };
        let mut open: Vec<OpenFile<T>> = Vec::new();
        traversal.run(files, self.threads, |event| {
            if let Event::Start(location) = &event {
                open.push(OpenFile::new(location.clone()));
            }
            let Some(file) = open.last_mut() else { return Ok(()) };
            match event {
                Event::Start(_) => {}
                Event::IsPackage(files) => {
                    file.listing.is_package = true;
                    take(Step::Files(files))?;
                }
                Event::Image((build, made)) => {
                    file.listing.has_code = true;
                    let (now, later) = if filters { (None, made) } else { (made, None) };
                    if let Some(build) = build {
                        file.add(build, later);
                    }
                    now.map(Step::Object).map(&mut take).transpose()?;
                }
                Event::Error(error, unit) => {
                    if (has_targets || surveys) && error.kind().is_unsupported() {
                        file.add(Build::unread(error.clone(), unit), None);
                    }
                    file.listing.errors.push(error);
                }
                Event::End(nothing) => {
                    let Some(mut file) = open.pop() else { return Ok(()) };
                    file.end(nothing);
                    match open.first_mut() {
                        Some(outermost) if surveys || file.is_judged_with_others() => {
                            outermost.builds.append(&mut file.builds);
                            outermost.waiting.append(&mut file.waiting);
                        }
                        None if surveys => file.survey(options),
                        _ => {}
                    }
                    let (chosen, listing) = file.choose(request, self);
                    chosen.map(Step::Object).try_for_each(&mut take)?;
                    take(Step::Listing(listing))?;
                }
            }
            Ok(())
        })
    }
}

impl<T> OpenFile<T> {
    fn new(location: Location) -> Self {
        let (objects, errors, coverage, left_out, chosen, survey) = Default::default();
        let listing = Listing {
            location,
            is_package: false,
            has_code: false,
            objects,
            errors,
            coverage,
            left_out,
            chosen,
            survey,
        };
        Self { listing, builds: Vec::new(), waiting: Vec::new() }
    }

    fn add(&mut self, build: Build, made: Option<T>) {
        self.builds.push(build);
        self.waiting.push(made);
    }

    fn end(&mut self, nothing: ErrorKind) {
        let Listing { location, is_package, has_code, errors, .. } = &mut self.listing;
        // Threads may each have met a limit on the whole file.
        errors.dedup_by(|a, b| matches!(a.kind(), ErrorKind::Limit(_)) && a.kind() == b.kind());
        if !*is_package && !*has_code && errors.is_empty() {
            errors.push(Error::from(nothing).within(location));
        }
        if self.builds.iter().all(|build| build.code.is_err()) {
            (self.builds, self.waiting) = Default::default();
        }
    }

    fn is_judged_with_others(&self) -> bool {
        self.builds.iter().any(|build| build.place.is_some())
            || self.builds.iter().all(|build| build.location.is_bare())
    }

    fn survey(&mut self, options: Options) {
        let targets: BTreeSet<_> = self.builds.iter().filter_map(Build::target).collect();
        let targets: Vec<_> = targets.into_iter().take(SURVEYED).cloned().collect();
        let request = Request::new(&targets, options.any_setting(true));
        for (index, target) in targets.iter().enumerate() {
            let choice = request.choose(index, &self.builds, &self.listing.location);
            let is_complete = choice.is_ok_and(|choice| choice.coverage.is_complete());
            self.listing.survey.push((target.clone(), is_complete));
        }
    }

    /// Chooses for each target, and returns the held-back results of the chosen builds.
    fn choose(self, request: &Request, walk: &Walk) -> (impl Iterator<Item = T>, Listing<T>) {
        let Self { mut listing, builds, waiting } = self;
        let mut is_chosen = vec![false; builds.len()];
        for index in (0..walk.targets.len()).filter(|_| !builds.is_empty()) {
            let choice = request.choose(index, &builds, &listing.location);
            let chosen = || choice.iter().flat_map(|choice| &choice.chosen);
            chosen().for_each(|&at| is_chosen[at] = true);
            listing.chosen.push(chosen().map(|&at| builds[at].location.clone()).collect());
            if !walk.only_chosen {
                let names = choice.iter().flat_map(|choice| choice.left_out(&builds));
                listing
                    .left_out
                    .push(names.map(|name| String::from_utf8_lossy(name).into()).collect());
            }
            listing.coverage.push(choice.map(|choice| choice.coverage));
        }
        (waiting.into_iter().zip(is_chosen).filter_map(|(made, is)| made.filter(|_| is)), listing)
    }
}
