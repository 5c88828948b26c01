//! Which code objects to load: of each translation unit, the most specific that runs.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::sighting::Identity;
use super::{Coverage, MissingUnit, NoMatch, Sighting};
use crate::{ErrorKind, Target};

/// The code objects of a file that a loader takes for a device.
///
/// [`Module`](crate::Module) makes this choice itself. A program that opens the [parts](crate::Part) of
/// a file makes it from a [`Sighting`] of each.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Choice {
    /// The indices of the sightings to load, in order. There is at least one.
    pub chosen: Vec<usize>,
    /// The translation units that have no code for the device.
    pub coverage: Coverage,
}

impl Choice {
    /// Prefers the exact processor to its generic family, and then more features to fewer.
    ///
    /// # Errors
    ///
    /// Nothing runs on `device`.
    pub fn new(sightings: &[Sighting], device: &Target) -> Result<Self, NoMatch> {
        let mut chooser =
            Chooser { sightings, device, chosen: Vec::new(), missing: Vec::new(), units: 0 };
        let (marked, unmarked): (Vec<_>, _) =
            (0..sightings.len()).partition(|&at| sightings[at].location.unit().is_some());
        chooser.by_bundles(marked);
        chooser.by_kernels(unmarked);
        chooser.count_unread_sections();
        chooser.count_split_units();
        let Chooser { mut chosen, missing, units, .. } = chooser;
        if chosen.is_empty() {
            return Err(NoMatch::new(device, sightings));
        }
        chosen.sort_unstable();
        Ok(Self {
            chosen,
            coverage: Coverage { device: device.clone(), units: units + missing.len(), missing },
        })
    }

    /// The kernels that a unit with code for the device has only in its builds for other targets, as
    /// when the source leaves them out by `#if`. `sightings` are those of which the choice was made.
    pub fn left_out<'s>(&self, sightings: &'s [Sighting]) -> BTreeSet<&'s [u8]> {
        let unit = |sighting: &Sighting| sighting.location.unit().map(|unit| unit.id());
        let chosen = || self.chosen.iter().map(|&at| &sightings[at]);
        let (units, names): (HashSet<_>, HashSet<_>) = (
            chosen().filter_map(unit).collect(),
            chosen().flat_map(Sighting::kernel_names).collect(),
        );
        let builds = sightings
            .iter()
            .filter(|sighting| unit(sighting).is_some_and(|unit| units.contains(&unit)));
        builds.flat_map(Sighting::kernel_names).filter(|name| !names.contains(name)).collect()
    }
}

struct Chooser<'s> {
    sightings: &'s [Sighting],
    device: &'s Target,
    chosen: Vec<usize>,
    missing: Vec<MissingUnit>,
    /// How many units have code.
    units: usize,
}

impl<'s> Chooser<'s> {
    /// How well a sighting fits, if it runs at all.
    fn rank(&self, at: usize) -> Option<impl Ord + Copy + use<>> {
        let target =
            self.sightings[at].target().filter(|target| target.runs_on(self.device).is_ok());
        target.map(|target| target.specificity(self.device))
    }

    fn by_bundles(&mut self, marked: Vec<usize>) {
        let (mut bundles, mut numbers) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for at in marked {
            let id = self.sightings[at].location.unit().map(|unit| unit.id());
            let number = *numbers.entry(id).or_insert(bundles.len());
            bundles.resize_with(numbers.len(), Vec::new);
            bundles[number].push(at);
        }
        for builds in bundles {
            match builds.iter().filter_map(|&at| self.rank(at)).max() {
                best @ Some(_) => {
                    let fittest: Vec<_> =
                        builds.into_iter().filter(|&at| self.rank(at) == best).collect();
                    self.chosen.extend(fittest);
                    self.units += 1;
                }
                None => {
                    let kernel =
                        builds.iter().find_map(|&at| self.sightings[at].kernel_names().next());
                    self.missing.push(MissingUnit::new(self.sightings, builds, kernel));
                }
            }
        }
    }

    /// Offload binaries, kpack archives and bare code objects mark no units. There, a code object is
    /// another build of what is already chosen only if more specific ones have all its kernels.
    fn by_kernels(&mut self, unmarked: Vec<usize>) {
        let sightings = self.sightings;
        let rank = |at: usize| Some((self.rank(at)?, sightings[at].build.as_ref().ok()?.1));
        let mut ranked: Vec<_> = unmarked.into_iter().map(|at| (rank(at), at)).collect();
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));

        let (mut taken, mut groups) = (HashMap::new(), HashMap::<&Identity, usize>::new());
        let mut missing: Vec<(Vec<usize>, &[u8])> = Vec::new();
        for (rank, at) in ranked {
            let Sighting { kernels, variables, .. } = &sightings[at];
            let all = || kernels.iter().chain(variables);
            if rank.is_some() {
                let is_surpassed = |identity| taken.get(identity).is_some_and(|&best| best > rank);
                // One whose metadata is unreadable is chosen, so that its error is not lost.
                if all().next().is_none() || !all().all(is_surpassed) {
                    all().for_each(|identity| _ = taken.entry(identity).or_insert(rank));
                    self.chosen.push(at);
                    self.units += 1;
                }
                continue;
            }
            let absent = || kernels.iter().filter(|&kernel| !taken.contains_key(kernel));
            let Some(first) = absent().next() else { continue };
            let group =
                absent().find_map(|kernel| groups.get(kernel).copied()).unwrap_or(missing.len());
            missing.resize_with(missing.len().max(group + 1), || (Vec::new(), &first.name));
            missing[group].0.push(at);
            groups.extend(absent().map(|kernel| (kernel, group)));
        }
        let units = missing
            .into_iter()
            .map(|(builds, kernel)| MissingUnit::new(sightings, builds, Some(kernel)));
        self.missing.extend(units);
    }

    /// Bitcode has no kernels to go by, so a section of offload binaries with no code object is a unit.
    fn count_unread_sections(&mut self) {
        let section_of = |at: usize| Some(self.sightings[at].location.offload_section()?.id());
        let all = 0..self.sightings.len();
        let mut settled: HashSet<_> = all
            .clone()
            .filter(|&at| self.sightings[at].build.is_ok())
            .filter_map(section_of)
            .collect();
        let is_ours = |&at: &usize| {
            self.sightings[at]
                .build
                .as_ref()
                .is_err_and(|error| *error.kind() != ErrorKind::OtherVendor)
        };
        let firsts = all
            .filter(is_ours)
            .filter(|&at| section_of(at).is_some_and(|section| settled.insert(section)));
        let units: Vec<_> =
            firsts.map(|at| MissingUnit::new(self.sightings, vec![at], None)).collect();
        self.missing.extend(units);
    }

    /// A split library says how many units it has, which shows those that no installed archive has.
    fn count_split_units(&mut self) {
        let library_of = |at: usize| Some(self.sightings[at].location.split_library()?.0.id());
        let (mut seen, mut builds) = (HashMap::<_, usize>::new(), HashMap::<_, usize>::new());
        self.chosen
            .iter()
            .filter_map(|&at| library_of(at))
            .for_each(|library| *seen.entry(library).or_default() += 1);
        // Units with the same kernels stand in for each other, but each has a build of its own for a target.
        for at in (0..self.sightings.len()).filter(|&at| self.rank(at).is_some()) {
            let Some(library) = library_of(at) else { continue };
            let count = builds.entry((library, self.sightings[at].target())).or_default();
            *count += 1;
            seen.entry(library).and_modify(|seen| *seen = (*seen).max(*count)).or_insert(*count);
        }
        let known_missing =
            self.missing.iter().filter_map(|unit| library_of(*unit.sightings.first()?));
        known_missing.for_each(|library| *seen.entry(library).or_default() += 1);
        for (library, units) in
            self.sightings.iter().filter_map(|sighting| sighting.location.split_library())
        {
            let seen = seen.insert(library.id(), units).unwrap_or(0);
            self.missing.extend(
                (seen..units.min(crate::limits::ENTRIES))
                    .map(|_| MissingUnit::not_installed(library)),
            );
        }
    }
}
