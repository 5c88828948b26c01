//! The targets that a caller asks for: what must be read for them, and what each gets.

use std::collections::{BTreeSet, HashSet};

use super::build::Build;
use super::choice::{Choice, most_of_one_target, rank};
use super::coverage::Coverage;
use super::place::folder;
use crate::error::{Error, ErrorKind};
use crate::location::{Location, UnitKind};
use crate::no_match::NoMatch;
use crate::options::Options;
use crate::target::Target;
use crate::tree::Part;

pub struct Request<'t> {
    targets: &'t [Target],
    /// With `any_setting`, the full target ids that each target could mean, such as `gfx90a` with
    /// each setting of xnack and sramecc. Otherwise it is empty.
    completions: Vec<Vec<Target>>,
}

impl<'t> Request<'t> {
    pub fn new(targets: &'t [Target], options: Options) -> Self {
        let open = targets.iter().filter(|_| options.any_setting);
        Self { targets, completions: open.map(Target::completions).collect() }
    }

    fn devices_of(&self, index: usize) -> &[Target] {
        self.completions.get(index).map_or(&self.targets[index..=index], Vec::as_slice)
    }

    fn devices(&self) -> impl Iterator<Item = &Target> {
        (0..self.targets.len()).flat_map(|index| self.devices_of(index))
    }

    /// Whether any of the targets could take code that was built for `target`.
    pub fn may_take(&self, target: &Target) -> bool {
        self.devices().any(|device| target.runs_on(device).is_ok())
    }

    /// Drops the builds that no target can take, where their unit has code for every target. Those then
    /// stay on the disk. Elsewhere they are read to tell what is missing.
    pub fn prune(&self, parts: &mut Vec<Part>) {
        let is_marked =
            |part: &&Part| part.unit.as_ref().is_some_and(|unit| unit.kind != UnitKind::Section);
        let Some(unit) = parts.iter().find(is_marked).and_then(|part| part.unit.clone()) else {
            return;
        };
        let of_unit = |part: &Part| part.unit.as_ref().is_some_and(|own| own.id == unit.id);
        let targets: Vec<_> =
            parts.iter().map(|part| of_unit(part).then(|| part.target()).flatten()).collect();
        let is_covered = |device: &Target| match unit.kind {
            UnitKind::Split(units) => {
                units > 0 && most_of_one_target(targets.iter().flatten(), device) >= units
            }
            _ => targets.iter().any(|target| rank(target.as_ref(), device).is_some()),
        };
        if self.devices().all(is_covered) {
            let mut is_needed =
                targets.iter().map(|target| target.as_ref().is_none_or(|t| self.may_take(t)));
            parts.retain(|_| is_needed.next().unwrap_or(true));
        }
    }

    /// The choice among the `builds` of the file at `location`, for the target at `index`.
    ///
    /// A target that omits a setting could mean several devices, and the one with the fewest
    /// missing units is taken. If another of them has code for such a unit, that code is added. The
    /// unit still counts as missing, since no one device has both settings.
    pub fn choose(
        &self,
        index: usize,
        builds: &[Build],
        location: &Location,
    ) -> Result<Choice, Error> {
        let (mut all, mut has_spirv) = (Vec::new(), false);
        for device in self.devices_of(index) {
            let choice = Choice::new(builds, device);
            let Coverage { missing, .. } = &choice.coverage;
            let is_complete = missing.is_empty();
            has_spirv |= !is_complete && missing.iter().all(|unit| unit.has_spirv);
            all.extend(Some(choice).filter(|choice| !choice.chosen.is_empty()));
            if is_complete && !all.is_empty() {
                break;
            }
        }
        let Some(best) = (0..all.len()).min_by_key(|&at| all[at].coverage.missing.len()) else {
            return Err(no_match(builds, &self.targets[index], has_spirv, location));
        };
        let Choice { mut chosen, mut coverage, of_other_sets } = all.remove(best);
        let others: Vec<HashSet<_>> =
            all.iter().map(|other| other.chosen.iter().collect()).collect();
        let own = chosen.len();
        for unit in &coverage.missing {
            let other = others.iter().find(|other| unit.builds.iter().any(|at| other.contains(at)));
            chosen.extend(
                unit.builds.iter().filter(|at| other.is_some_and(|other| other.contains(at))),
            );
        }
        if chosen.len() == own {
            coverage.device = self.targets[index].clone();
        }
        chosen.sort_unstable();
        let targets: BTreeSet<_> = chosen.iter().filter_map(|&at| builds[at].target()).collect();
        coverage.targets = targets.into_iter().cloned().collect();
        Ok(Choice { chosen, coverage, of_other_sets })
    }
}

/// Why nothing runs on `device`. A file that has no code object at all says what it has instead.
fn no_match(builds: &[Build], device: &Target, has_spirv: bool, location: &Location) -> Error {
    let targets = builds.iter().filter_map(Build::target);
    let mismatches: BTreeSet<_> =
        targets.filter_map(|target| Some((target.runs_on(device).err()?, target))).collect();
    let mut unread = builds.iter().filter_map(|build| build.code.as_ref().err());
    if let Some(first) = unread.clone().next().filter(|_| mismatches.is_empty()) {
        return first.clone();
    }
    let is_split =
        |build: &Build| build.unit.as_ref().is_some_and(|u| matches!(u.kind, UnitKind::Split(_)));
    let no_match = NoMatch {
        device: device.clone(),
        candidates: mismatches.into_iter().map(|(why, target)| (target.clone(), why)).collect(),
        unread: unread
            .by_ref()
            .map(|error| format!("{}: {}", error.location(), error.kind()))
            .collect(),
        is_split: builds.iter().any(is_split),
        has_spirv,
    };
    Error::from(ErrorKind::NoMatch(no_match.into())).within(&common_location(builds, location))
}

/// The one file or the innermost folder that has all of `builds`, which are in what is at `location`.
fn common_location(builds: &[Build], location: &Location) -> Location {
    let is_inner = |build: &&Build| build.location.is_in_member() && !location.is_in_member();
    let paths = builds.iter().filter(is_inner).map(|build| build.location.member_path());
    let shared = paths.reduce(|mut shared, path| {
        while shared != path && !path.starts_with(folder(shared)) {
            let inner = folder(shared);
            shared = folder(&inner[..inner.len() - 1]);
        }
        if shared == path { shared } else { folder(shared) }
    });
    let shared = shared.map(|path| path.trim_end_matches(['/', '\\'])).filter(|it| !it.is_empty());
    shared.map_or_else(|| location.clone(), |path| location.member(path))
}
