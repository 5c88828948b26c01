//! Which code objects to load on one device: of each translation unit, the most specific that runs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::build::{Build, Identity};
use super::coverage::{Coverage, MissingUnit};
use crate::error::ErrorKind;
use crate::location::UnitKind;
use crate::target::Target;

pub struct Choice {
    /// The indices of the builds to load, in order.
    pub chosen: Vec<usize>,
    pub coverage: Coverage,
    /// The builds that are not missing only because the device has a set of its own.
    pub of_other_sets: Vec<usize>,
}

/// How well code for `target` fits `device`, if it runs at all. The exact processor beats its generic
/// family, and then more features beat fewer.
pub fn rank(target: Option<&Target>, device: &Target) -> Option<impl Ord + Copy + use<>> {
    target.filter(|target| target.runs_on(device).is_ok()).map(|target| target.specificity(device))
}

impl Choice {
    pub fn new(builds: &[Build], device: &Target) -> Self {
        let coverage =
            Coverage { device: device.clone(), units: 0, missing: Vec::new(), targets: Vec::new() };
        let mut choice = Self { chosen: Vec::new(), coverage, of_other_sets: Vec::new() };
        for group in by_unit(builds) {
            let (chosen, missing) = (choice.chosen.len(), choice.coverage.missing.len());
            let unit = builds[group[0]].unit.as_ref();
            match unit.map(|unit| unit.kind) {
                Some(UnitKind::Bundle) => choice.choose_in_bundle(builds, &group),
                _ => choice.choose_by_kernels(builds, &group),
            }
            let Coverage { missing: all_missing, .. } = &mut choice.coverage;
            let (chosen, missing) = (choice.chosen.len() - chosen, all_missing.len() - missing);
            match unit.map(|unit| (unit.kind, &unit.location)) {
                Some((UnitKind::Section, _)) => {
                    all_missing.extend(unread_units(builds, &group, chosen + missing))
                }
                // The library says how many units it has, which shows those that no archive has.
                Some((UnitKind::Split(units), library)) => {
                    let running = group.iter().filter_map(|&at| builds[at].target());
                    let known = chosen.max(most_of_one_target(running, device)) + missing;
                    all_missing.extend((known..units).map(|_| MissingUnit::not_installed(library)));
                }
                None => {
                    let is_unopened = |at: &&usize| {
                        builds[**at].code.as_ref().is_err_and(|it| it.kind().is_unopened())
                    };
                    let files = group.iter().filter(is_unopened);
                    all_missing.extend(files.map(|&at| MissingUnit::new(builds, vec![at], None)));
                }
                _ => {}
            }
        }
        choice.discount_other_sets(builds);
        choice.chosen.sort_unstable();
        choice.coverage.units += choice.coverage.missing.len();
        choice
    }

    fn choose_in_bundle(&mut self, builds: &[Build], group: &[usize]) {
        let rank = |&at: &usize| rank(builds[at].target(), &self.coverage.device);
        match group.iter().filter_map(rank).max() {
            best @ Some(_) => {
                self.chosen.extend(group.iter().filter(|at| rank(at) == best));
                self.coverage.units += 1;
            }
            None => {
                let kernel = group.iter().find_map(|&at| builds[at].kernel_names().next());
                self.coverage.missing.push(MissingUnit::new(builds, group.to_vec(), kernel));
            }
        }
    }

    /// Offload binaries, kpack archives and bare code objects do not say which builds belong to one
    /// translation unit. So every code object that runs is chosen, unless more specific ones that
    /// are already chosen have all its kernels.
    fn choose_by_kernels(&mut self, builds: &[Build], group: &[usize]) {
        let device = &self.coverage.device;
        let rank = |at: usize| {
            Some((rank(builds[at].target(), device)?, builds[at].code.as_ref().ok()?.1))
        };
        let mut ranked: Vec<_> = group.iter().map(|&at| (rank(at), at)).collect();
        ranked.sort_by_key(|&(rank, _)| Reverse(rank));

        let (mut taken, mut unit_of) = (HashMap::new(), HashMap::<&Identity, usize>::new());
        let mut missing: Vec<(Vec<usize>, &[u8])> = Vec::new();
        for (rank, at) in ranked {
            let Build { kernels, variables, .. } = &builds[at];
            let all = || kernels.iter().chain(variables);
            if rank.is_some() {
                let is_surpassed = |identity| taken.get(identity).is_some_and(|&best| best > rank);
                if all().next().is_none() || !all().all(is_surpassed) {
                    all().for_each(|identity| _ = taken.entry(identity).or_insert(rank));
                    self.chosen.push(at);
                    self.coverage.units += 1;
                }
                continue;
            }
            // This build cannot run, and is missing if no chosen build has one of its kernels.
            // Builds that share such a kernel are reported as one translation unit.
            let absent = || kernels.iter().filter(|&kernel| !taken.contains_key(kernel));
            let Some(first) = absent().next() else { continue };
            let unit =
                absent().find_map(|kernel| unit_of.get(kernel).copied()).unwrap_or(missing.len());
            missing.resize_with(missing.len().max(unit + 1), || (Vec::new(), &first.name));
            missing[unit].0.push(at);
            unit_of.extend(absent().map(|kernel| (kernel, unit)));
        }
        let units =
            missing.into_iter().map(|(own, kernel)| MissingUnit::new(builds, own, Some(kernel)));
        self.coverage.missing.extend(units);
    }

    /// The kernels that a bundle with code for the device has only in its builds for other targets, as
    /// when the source leaves them out by `#if`, and those that only other targets' sets have.
    pub fn left_out<'b>(&self, builds: &'b [Build]) -> BTreeSet<&'b [u8]> {
        let bundle =
            |build: &Build| build.unit.as_ref().filter(|_| build.is_bundled()).map(|unit| unit.id);
        let chosen = || self.chosen.iter().map(|&at| &builds[at]);
        let bundles: HashSet<_> = chosen().filter_map(bundle).collect();
        let names: HashSet<_> = chosen().flat_map(Build::kernel_names).collect();
        let others =
            builds.iter().filter(|build| bundle(build).is_some_and(|id| bundles.contains(&id)));
        let others = others.chain(self.of_other_sets.iter().map(|&at| &builds[at]));
        others.flat_map(Build::kernel_names).filter(|name| !names.contains(name)).collect()
    }
}

/// The indices of the builds, grouped by their `unit`, in the order of the file. The builds with no
/// `unit` form one group.
fn by_unit(builds: &[Build]) -> Vec<Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (at, build) in builds.iter().enumerate() {
        groups.entry(build.unit.as_ref().map(|unit| unit.id)).or_default().push(at);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_unstable();
    groups
}

/// The units of a section of offload binaries that are bitcode alone, beyond the `known` ones. Bitcode has
/// no kernels to go by. But a unit has one entry for a target, so the entries of any one target count units.
fn unread_units(builds: &[Build], group: &[usize], known: usize) -> Vec<MissingUnit> {
    let mut by_target = BTreeMap::<_, (usize, Vec<usize>)>::new();
    for &at in group {
        let (entries, unread) = by_target.entry(builds[at].location.label()).or_default();
        *entries += 1;
        let is_unread =
            builds[at].code.as_ref().is_err_and(|error| *error.kind() != ErrorKind::OtherVendor);
        unread.extend(is_unread.then_some(at));
    }
    let beyond = |(entries, mut unread): (usize, Vec<usize>)| {
        unread.truncate(entries.saturating_sub(known));
        unread
    };
    let most = by_target.into_values().map(beyond).max_by_key(Vec::len).unwrap_or_default();
    most.into_iter().map(|at| MissingUnit::new(builds, vec![at], None)).collect()
}

/// A lower bound on how many units of a split library run on `device`: the most builds for any one
/// target that it can run. Counting the chosen builds is not enough, since a unit is not chosen if
/// more specific code of another unit has the same kernels.
pub fn most_of_one_target<'t>(targets: impl Iterator<Item = &'t Target>, device: &Target) -> usize {
    let mut counts = HashMap::<_, usize>::new();
    for target in targets.filter(|target| target.runs_on(device).is_ok()) {
        *counts.entry(target).or_default() += 1;
    }
    counts.into_values().max().unwrap_or(0)
}
