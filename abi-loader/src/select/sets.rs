//! Installs with one set of files for each target, such as rocBLAS's and Blender's.
//!
//! A device that has a set of its own lacks nothing because other targets have other files.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::build::{Build, Identity};
use super::choice::{Choice, rank};
use super::coverage::MissingUnit;
use crate::target::Target;

/// The placeholder for the target in a `pattern`. No path contains this character.
const PLACEHOLDER: &str = "\0";

/// What a build's path says about the per-target set of files that it belongs to.
#[derive(Debug)]
pub struct Place {
    /// A key that is equal for a set and its counterparts for other targets. It is `None` unless
    /// the path or every kernel names the target. For `tuned/sgemm_gfx90a.co` it is the folder,
    /// `tuned/`. A host library can be replaced only by another build of itself, so its key is its
    /// `pattern`.
    set_key: Option<String>,
    /// The path, with `PLACEHOLDER` wherever it names the target.
    pattern: String,
}

impl Place {
    /// `None` for a build that is judged with its own file alone.
    pub fn of(build: &Build) -> Option<Self> {
        let (location, processor) = (&build.location, build.target()?.processor());
        let path = location.is_in_member().then(|| location.member_path())?;
        let is_device_file = location.is_in_device_file();
        let Some(first) = find_processor(path.as_bytes(), processor) else {
            let names_it = |name| find_processor(name, processor).is_some();
            let is_named = !build.kernels.is_empty() && build.kernel_names().all(names_it);
            let sets = is_named.then(|| folder(path).into());
            return is_device_file.then(|| Self { set_key: sets, pattern: path.into() });
        };
        let (mut pattern, mut rest) = (String::new(), path);
        while let Some(found) = find_processor(rest.as_bytes(), processor) {
            pattern.extend([&rest[..found.start], PLACEHOLDER]);
            rest = &rest[found.end..];
        }
        pattern += rest;
        let sets = if is_device_file { folder(&path[..first.start]) } else { &pattern };
        Some(Self { set_key: Some(sets.into()), pattern })
    }
}

/// `path` up to and with its last slash.
pub fn folder(path: &str) -> &str {
    &path[..path.rfind(['/', '\\']).map_or(0, |slash| slash + 1)]
}

/// Where `text` first names `processor`, with any settings after it, as in `gfx90a-xnack-`. A family may
/// have an x for a digit, as in `gfx110X`, and Tensile's kernels have `ISA90a`.
fn find_processor(text: &[u8], processor: &str) -> Option<Range<usize>> {
    let model = processor.strip_prefix("gfx")?.as_bytes();
    let is_same = |(&found, &expected): (&u8, &u8)| {
        found.eq_ignore_ascii_case(&expected)
            || b"xX".contains(&found)
            || (found, expected) == (b'_', b'-')
    };
    let is_here = |&start: &usize| {
        let (prefix, rest) = text[start..].split_at(3);
        // A mangled name goes on with a capital, and a longer processor's name with a digit.
        (prefix.eq_ignore_ascii_case(b"gfx") || prefix == b"ISA")
            && rest.iter().zip(model).all(is_same)
            && !rest.get(model.len()).is_some_and(u8::is_ascii_digit)
    };
    let start = (0..=text.len().checked_sub(3 + model.len())?).find(is_here)?;
    let mut rest = &text[start + 3 + model.len()..];
    while let Some(after) = without_setting(rest) {
        rest = after;
    }
    Some(start..text.len() - rest.len())
}

fn without_setting(text: &[u8]) -> Option<&[u8]> {
    let word = text.strip_prefix(b"-").or(text.strip_prefix(b"_")).or(text.strip_prefix(b":"));
    let word = word.unwrap_or(text);
    let rest = word.strip_prefix(b"xnack").or(word.strip_prefix(b"sramecc"))?;
    Some(rest.strip_prefix(b"+").or(rest.strip_prefix(b"-")).unwrap_or(rest))
}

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
