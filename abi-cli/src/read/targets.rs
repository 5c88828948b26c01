//! Targets as people type them: a feature that is left out may be either way.

use std::collections::{BTreeSet, HashSet};

use amdgpu_abi_loader::{Choice, NoMatch, Sighting, Target};

use crate::terminal::{self, Level};

/// The choice for whichever device, of those that `target` could mean, has code in the most units. A unit
/// that this one lacks is still listed if another has it, but one device cannot be both.
pub fn choose(sightings: &[Sighting], target: &Target) -> Result<Choice, NoMatch> {
    let mut all: Vec<_> =
        target.completions().iter().flat_map(|device| Choice::new(sightings, device)).collect();
    let Some(best) = (0..all.len()).min_by_key(|&at| all[at].coverage.missing.len()) else {
        return Choice::new(sightings, target);
    };
    let mut choice = all.remove(best);
    let others: Vec<HashSet<_>> = all.iter().map(|other| other.chosen.iter().collect()).collect();
    let elsewhere = choice.coverage.missing.iter().filter_map(|unit| {
        let other =
            others.iter().find(|other| unit.sightings.iter().any(|at| other.contains(at)))?;
        Some(unit.sightings.iter().filter(|at| other.contains(at)))
    });
    let elsewhere: Vec<_> = elsewhere.flatten().collect();
    let is_mixed = !elsewhere.is_empty();
    choice.chosen.extend(elsewhere);
    choice.chosen.sort_unstable();
    if !is_mixed {
        choice.coverage.device = target.clone();
    }
    Ok(choice)
}

/// Says which code was taken for `target` that a library would not have taken for it.
pub fn note_taken<'t>(target: &Target, taken: impl IntoIterator<Item = &'t Target>) {
    let loose: BTreeSet<_> =
        taken.into_iter().filter(|taken| taken.runs_on(target).is_err()).collect();
    let ids: Vec<_> = loose.iter().map(ToString::to_string).collect();
    if !ids.is_empty() {
        terminal::complain(
            Level::Note,
            format_args!("for {target}, took the code for {}", ids.join(" and ")),
        );
    }
}
