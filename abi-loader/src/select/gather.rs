//! Reading a file for one device, and as little as will do of its other code.

use std::collections::HashMap;

use super::{Choice, Coverage, NoMatch, Sighting};
use crate::{Contents, Error, Image, Part, Target};

/// The code for one device, and what is known of the rest.
pub struct Gathered<'a> {
    pub images: Vec<Image<'a>>,
    /// The entries that are sound and cannot be loaded.
    pub unread: Vec<Error>,
    pub coverage: Coverage,
    /// What the indices in `coverage` refer to.
    pub sightings: Vec<Sighting>,
}

impl<'a> Gathered<'a> {
    pub fn new(file: &Part<'a>, device: &Target) -> Result<Self, NoMatch> {
        let mut gatherer = Gatherer { file, device, seen: Vec::new() };
        gatherer.visit(file).map_err(|error| NoMatch::because(device, error))?;
        let is_alone = gatherer.seen.len() == 1;
        let (mut sightings, mut kept): (Vec<_>, Vec<_>) = gatherer.seen.into_iter().unzip();
        if sightings.is_empty() {
            return Err(NoMatch::because(device, file.why_empty()));
        }
        for (sighting, image) in sightings.iter_mut().zip(&kept) {
            if let Some(image) =
                image.as_ref().filter(|image| !is_alone && image.location().unit().is_none())
            {
                *sighting = with_names(image).map_err(|error| NoMatch::because(device, error))?;
            }
        }
        let Choice { chosen, coverage } = Choice::new(&sightings, device)?;
        let images = chosen.into_iter().filter_map(|at| kept[at].take()).collect();
        let unread = sightings.iter().filter_map(|sighting| sighting.build.clone().err()).collect();
        Ok(Self { images, unread, coverage, sightings })
    }
}

struct Gatherer<'d, 'a> {
    file: &'d Part<'a>,
    device: &'d Target,
    /// Each entry, with its image if that runs on the device.
    seen: Vec<(Sighting, Option<Image<'a>>)>,
}

fn with_names(image: &Image) -> Result<Sighting, Error> {
    Ok(Sighting::new(image, &image.parse()?))
}

impl<'a> Gatherer<'_, 'a> {
    fn visit(&mut self, part: &Part<'a>) -> Result<(), Error> {
        let seen = match part.open() {
            Ok(Contents::Parts(parts)) => return self.visit_all(&parts),
            Ok(Contents::Image(image)) if image.target().runs_on(self.device).is_ok() => {
                (Sighting::unparsed(&image), Some(image.kept_for(self.file, self.device)?))
            }
            Ok(Contents::Image(image)) => match with_names(&image) {
                Ok(sighting) => (sighting, None),
                // Its bundle stands for its unit. Elsewhere only its kernels could tell what is missing.
                Err(error) if error.is_of_reading() || image.location().unit().is_none() => {
                    return Err(error);
                }
                Err(_) => (Sighting::unparsed(&image), None),
            },
            Err(error) if error.kind().is_unsupported() => (Sighting::unread(&error), None),
            Err(error) => return Err(error),
        };
        self.seen.push(seen);
        Ok(())
    }

    /// Code for other devices is read only to tell what is missing, and stays on the disk if nothing is.
    fn visit_all(&mut self, parts: &[Part<'a>]) -> Result<(), Error> {
        let (first, mut others) = (self.seen.len(), Vec::new());
        for part in parts {
            let location = part.location();
            let can_wait = location.unit().is_some() || location.is_of_split_library();
            match can_wait.then(|| part.target()).flatten() {
                Some(target) if target.runs_on(self.device).is_err() => others.push(part),
                _ => self.visit(part)?,
            }
        }
        let Some(other) = others.first().map(|part| part.location()) else { return Ok(()) };
        let running = self.seen[first..].iter().filter_map(|seen| seen.1.as_ref());
        let is_covered = match (other.unit(), other.split_library()) {
            (Some(unit), _) => running
                .filter_map(|image| image.location().unit())
                .any(|found| found.id() == unit.id()),
            (_, split) => {
                let mut counts = HashMap::<_, usize>::new();
                let packed = running.filter(|image| image.location().is_of_split_library());
                packed.for_each(|image| *counts.entry(image.target()).or_default() += 1);
                split.is_some_and(|(_, units)| {
                    units > 0 && counts.values().any(|&count| count >= units)
                })
            }
        };
        others.into_iter().filter(|_| !is_covered).try_for_each(|part| self.visit(part))
    }
}
