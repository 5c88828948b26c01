//! Reading a file for some devices, and as little as will do of its other code.

use crate::error::Error;
use crate::file::File;
use crate::image::Image;
use crate::select::{Build, Request};
use crate::tree::{Event, Threads, Traversal};

/// Each entry of a file, with its image if a device may take that.
pub struct Entries<'a> {
    pub builds: Vec<Build>,
    pub images: Vec<Option<Image<'a>>>,
}

/// Fails at the first damage, so that a part of a file is never taken for the whole.
pub fn entries<'a>(
    file: &File<'a>,
    request: &Request,
    threads: Option<Threads>,
) -> Result<Entries<'a>, Error> {
    let work = |image: Image<'a>| {
        let build = Build::unparsed(&image);
        if request.may_take(image.target()) {
            return Ok((build, Some(image.apart_from_container(file.bytes.as_ref())?)));
        }
        match image.parse() {
            Ok(object) => Ok((Build::new(&image, &object), None)),
            // A bundle says which unit this is. Elsewhere only its kernels could tell what is missing.
            Err(error) if error.is_of_reading() || !build.is_bundled() => Err(error),
            Err(_) => Ok((build, None)),
        }
    };
    let (mut builds, mut images, mut nothing) = (Vec::new(), Vec::new(), None);
    let traversal = Traversal { prune: &|parts| request.prune(parts), work: &work };
    traversal.run(std::slice::from_ref(file), threads, |event| {
        let (build, image) = match event {
            Event::Image(found) => found,
            Event::Error(error, unit) if error.kind().is_unsupported() => {
                (Build::unread(error, unit), None)
            }
            Event::Error(error, _) => return Err(error),
            Event::End(kind) => {
                nothing = Some(kind);
                return Ok(());
            }
            Event::Start(_) | Event::IsPackage(_) => return Ok(()),
        };
        builds.push(build);
        images.push(image);
        Ok(())
    })?;
    if let Some(kind) = nothing.filter(|_| builds.is_empty()) {
        return Err(Error::from(kind).within(&file.location()));
    }
    // A code object that is alone needs no names to be chosen by.
    if builds.len() > 1 {
        for (build, image) in
            builds.iter_mut().zip(&images).filter(|(build, _)| build.needs_kernels())
        {
            if let Some(image) = image {
                *build = Build::new(image, &image.parse()?);
            }
        }
    }
    Ok(Entries { builds, images })
}
