//! Installs with one set of files for each target, such as rocBLAS's and Blender's.
//!
//! A device that has a set of its own lacks nothing because other targets have other files.

use std::collections::{HashMap, HashSet};

use super::build::{Build, Identity};
use super::choice::{Choice, rank};
use super::coverage::MissingUnit;
use super::place::{PLACEHOLDER, Place, folder};
use crate::target::Target;

/// The sets, paths and kernels that the device has, against which other targets' files are matched.
#[derive(Default)]
struct DeviceFiles<'b> {
    sets: HashSet<&'b str>,
    patterns: HashSet<&'b str>,
    /// Each kernel, with its folder.
    kernels: HashSet<(&'b str, &'b Identity)>,
}

impl<'b> DeviceFiles<'b> {
    fn new(chosen: impl Iterator<Item = &'b Build>) -> Self {
        let mut own = Self::default();
        for (build, place) in chosen.filter_map(|build| Some((build, build.place.as_ref()?))) {
            own.sets.extend(place.set_key.as_deref());
            own.patterns.extend(place.set_key.as_ref().map(|_| &*place.pattern));
            own.kernels.extend(build.kernels.iter().map(|kernel| (folder(&place.pattern), kernel)));
        }
        own
    }

    /// Whether `build`, which `device` cannot run, is another target's counterpart of what was chosen.
    fn replaces(&self, build: &Build, device: &Target) -> bool {
        let Some(Place { set_key, pattern }) = &build.place else { return false };
        // A file for another setting of the same processor is of the device's own set.
        let is_foreign = build.target().is_some_and(|it| it.processor() != device.processor());
        let has = |kernel| self.kernels.contains(&(folder(pattern), kernel));
        set_key.as_deref().is_some_and(|sets| is_foreign && self.sets.contains(sets))
            || (pattern.contains(PLACEHOLDER) && self.patterns.contains(&**pattern))
            || (!build.kernels.is_empty() && build.kernels.iter().all(has))
    }
}

impl Choice {
    /// Stops counting another target's files as missing where the device has its own set. Where it
    /// has none, all the files of those sets count as one missing unit.
    pub(super) fn discount_other_sets(&mut self, builds: &[Build]) {
        if builds.iter().all(|build| build.place.is_none()) {
            return;
        }
        self.drop_less_specific(builds);
        let own = DeviceFiles::new(self.chosen.iter().map(|&at| &builds[at]));
        let (mut missing, mut lacking) = (Vec::new(), HashMap::new());
        for unit in std::mem::take(&mut self.coverage.missing) {
            let code = || unit.builds.iter().map(|&at| &builds[at]).filter(|it| it.code.is_ok());
            let Some(first) = code().next() else {
                missing.push(unit);
                continue;
            };
            let sets = first.set_key().filter(|&sets| code().all(|it| it.set_key() == Some(sets)));
            // A bundle that was built for several processors, and not named for them, is no part of a set.
            let is_general = first.is_bundled()
                && sets.is_none()
                && code().any(|build| build.processor() != first.processor());
            if !is_general && code().all(|build| own.replaces(build, &self.coverage.device)) {
                self.of_other_sets.extend(&unit.builds);
            } else if let Some(sets) = sets.filter(|sets| !own.sets.contains(sets)) {
                match *lacking.entry(sets).or_insert(missing.len()) {
                    at if at < missing.len() => missing[at].absorb(unit),
                    _ => missing.push(unit),
                }
            } else {
                missing.push(unit);
            }
        }
        for at in lacking.into_values() {
            missing[at].targets.sort();
            missing[at].targets.dedup();
        }
        self.coverage.missing = missing;
    }

    /// Keeps only the most specific of the bundles whose paths differ only in their targets: a
    /// gfx1100 takes `k_gfx1100.hipfb`, and drops `k_gfx11-generic.hipfb`.
    fn drop_less_specific(&mut self, builds: &[Build]) {
        let device = &self.coverage.device;
        let ranked = |at: usize| {
            let place = builds[at].place.as_ref().filter(|_| builds[at].is_bundled())?;
            let pattern = Some(&*place.pattern).filter(|pattern| pattern.contains(PLACEHOLDER))?;
            Some((pattern, rank(builds[at].target(), device)))
        };
        let all = || self.chosen.iter().filter_map(|&at| Some((ranked(at)?, &builds[at].location)));
        let mut best = HashMap::new();
        for ((pattern, rank), _) in all() {
            best.entry(pattern).and_modify(|best| *best = rank.max(*best)).or_insert(rank);
        }
        let winners = all().filter(|((pattern, rank), _)| best[pattern] == *rank);
        let files: HashSet<_> = winners.map(|(_, location)| location.file()).collect();
        let mut dropped = HashSet::new();
        self.chosen.retain(|&at| {
            let stays = ranked(at).is_none() || files.contains(builds[at].location.file());
            dropped.extend(builds[at].unit.as_ref().filter(|_| !stays).map(|unit| unit.id));
            stays
        });
        self.coverage.units -= dropped.len();
    }
}

impl Build {
    fn set_key(&self) -> Option<&str> {
        self.place.as_ref()?.set_key.as_deref()
    }

    fn processor(&self) -> Option<&str> {
        self.target().map(Target::processor)
    }
}

impl MissingUnit {
    fn absorb(&mut self, other: Self) {
        self.builds.extend(other.builds);
        self.has_spirv &= other.has_spirv;
        self.targets.extend(other.targets);
    }
}
