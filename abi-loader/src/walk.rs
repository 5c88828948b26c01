//! Listing what files hold, for any target and past any damage.

use crate::error::{Error, ErrorKind};
use crate::file::File;
use crate::image::Image;
use crate::location::Location;
use crate::object::code_object::CodeObject;
use crate::select::{Build, Coverage, Request};
use crate::target::Target;
use crate::tree::{Event, Threads, Traversal};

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
    /// Without these, all the work is done on the calling thread.
    pub threads: Option<Threads<'w>>,
}

/// What one file holds. A folder or a package has a listing for each of its files, and then its own.
///
/// Bare code objects and kpack archives have one target each. So those in a folder or a package are
/// chosen among together, and that choice is in the last listing.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing<T> {
    /// Which file it is.
    pub location: Location,
    /// Whether it is a folder or a package, whose code is in other listings.
    pub is_package: bool,
    /// Whether it has code objects, be they chosen or not.
    pub has_code: bool,
    /// What was made of each code object, in the order of the file.
    pub objects: Vec<T>,
    /// Each entry that cannot be read. A file with nothing in it has one error, which says so.
    pub errors: Vec<Error>,
    /// For each target, which units have code for it, or why none has. It is empty if nothing was chosen
    /// here.
    pub coverage: Vec<Result<Coverage, Error>>,
    /// For each target, the kernels that a unit with code for it has only for other targets, as when the
    /// source leaves them out by `#if`. It is empty with [`only_chosen`](Walk::only_chosen).
    pub left_out: Vec<Vec<String>>,
}

/// A file whose end has not come yet.
struct Open<T> {
    listing: Listing<T>,
    /// The builds to choose among, each with what was made of it if that waits for the choice.
    builds: Vec<Build>,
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
        let request =
            &Request::new(self.targets, files.first().map(|file| file.options).unwrap_or_default());
        let (chooses, filters) =
            (!self.targets.is_empty(), self.only_chosen && !self.targets.is_empty());
        let traversal = Traversal {
            prune: &|parts| {
                if filters {
                    request.prune(parts)
                }
            },
            work: &|image| {
                let object = image.parse()?;
                let is_wanted = !filters || request.may_take(image.target());
                Ok((
                    chooses.then(|| Build::new(&image, &object)),
                    is_wanted.then(|| work(&image, &object)),
                ))
            },
        };
        let mut open: Vec<Open<T>> = Vec::new();
        traversal.run(files, self.threads, |event| {
            if let Event::Start(location) = &event {
                open.push(Open::new(location.clone()));
            }
            let Some(file) = open.last_mut() else { return Ok(()) };
            match event {
                Event::Start(_) => {}
                Event::IsPackage => file.listing.is_package = true,
                Event::Image((build, made)) => {
                    file.listing.has_code = true;
                    let (now, later) = if filters { (None, made) } else { (made, None) };
                    file.listing.objects.extend(now);
                    build
                        .into_iter()
                        .zip([later])
                        .for_each(|(build, later)| file.add(build, later));
                }
                Event::Error(error, unit) => {
                    if chooses && error.kind().is_unsupported() {
                        file.add(Build::unread(error.clone(), unit), None);
                    }
                    file.listing.errors.push(error);
                }
                Event::End(nothing) => {
                    let Some(mut file) = open.pop() else { return Ok(()) };
                    file.end(nothing, open.first_mut());
                    take(file.choose(request, self))?;
                }
            }
            Ok(())
        })
    }
}

impl<T> Open<T> {
    fn new(location: Location) -> Self {
        let (objects, errors, coverage, left_out) = Default::default();
        let listing = Listing {
            location,
            is_package: false,
            has_code: false,
            objects,
            errors,
            coverage,
            left_out,
        };
        Self { listing, builds: Vec::new(), waiting: Vec::new() }
    }

    fn add(&mut self, build: Build, made: Option<T>) {
        self.builds.push(build);
        self.waiting.push(made);
    }

    /// `outermost` is the folder or the package that it is in.
    fn end(&mut self, nothing: ErrorKind, outermost: Option<&mut Self>) {
        let Listing { location, is_package, has_code, errors, .. } = &mut self.listing;
        // Threads may each have met a limit on the whole file.
        errors.dedup_by(|a, b| matches!(a.kind(), ErrorKind::Limit(_)) && a.kind() == b.kind());
        if !*is_package && !*has_code && errors.is_empty() {
            errors.push(Error::from(nothing).within(location));
        }
        if self.builds.iter().all(|build| build.code.is_err()) {
            (self.builds, self.waiting) = Default::default();
        }
        let is_bare = self.builds.iter().all(|build| build.location.is_bare());
        if let Some(outermost) = outermost.filter(|_| is_bare) {
            outermost.builds.append(&mut self.builds);
            outermost.waiting.append(&mut self.waiting);
        }
    }

    fn choose(self, request: &Request, walk: &Walk) -> Listing<T> {
        let Self { mut listing, builds, waiting } = self;
        let mut is_chosen = vec![false; builds.len()];
        for index in (0..walk.targets.len()).filter(|_| !builds.is_empty()) {
            let choice = request.choose(index, &builds, &listing.location);
            choice.iter().flat_map(|choice| &choice.chosen).for_each(|&at| is_chosen[at] = true);
            if !walk.only_chosen {
                let names = choice.iter().flat_map(|choice| choice.left_out(&builds));
                listing
                    .left_out
                    .push(names.map(|name| String::from_utf8_lossy(name).into()).collect());
            }
            listing.coverage.push(choice.map(|choice| choice.coverage));
        }
        let chosen =
            waiting.into_iter().zip(is_chosen).filter_map(|(made, is)| made.filter(|_| is));
        listing.objects.extend(chosen);
        listing
    }
}
