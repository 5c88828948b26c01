//! The code of a library that kpack has split, found as AMD's runtime finds it.

use std::collections::HashSet;
use std::env;
use std::path::Path;

use super::origin::{Archive, FileSystem, Origin};
use super::part::{Part, What};
use crate::error::{Error, ErrorKind};
use crate::formats::kpack::Packed;
use crate::formats::marker::Marker;
use crate::location::{Layer, Location, Unit, UnitKind};
use crate::{budget, limits};

const PLACEHOLDER: &str = "@GFXARCH@";

/// A place where an archive may be, and the target id in its name if a pattern led to it.
type Candidate<'a> = (Origin<'a>, Option<String>);

/// The code of `library`, which has a marker at `offset` and this many units, from each archive that has
/// some. The first to have a key and a target wins.
pub fn code_of<'a>(
    library: &Part<'a>,
    marker: &Marker,
    offset: usize,
    units: usize,
) -> Result<Vec<Part<'a>>, Error> {
    let origin = library.origin.as_ref().ok_or(ErrorKind::KpackSplit)?;
    if units > limits::SPLIT_UNITS {
        let limit = limits::SPLIT_UNITS;
        let cause = format!("it claims {units} translation units, past the limit of {limit}");
        return Err(ErrorKind::Limit(cause).into());
    }
    let unit = Some(Unit::new(UnitKind::Split(units), &library.location));
    let (mut parts, mut seen) = (Vec::new(), HashSet::new());
    for (place, target) in candidates(marker, origin)? {
        let Some(archive) = place.archive(&library.budget) else { continue };
        let name = place.path.file_name().unwrap_or_default().as_encoded_bytes();
        let location = library.location.inner(Layer::Kpack, name, offset);
        match archive {
            Ok(archive) => {
                library.budget.include(archive.data.len());
                let entries = archive.claim(&marker.library);
                let new =
                    entries.filter(|entry| seen.insert((entry.key.clone(), entry.target.clone())));
                parts.extend(new.map(|entry| part_of(library, &location, &archive, entry)));
            }
            Err(error) => {
                let label = target.and_then(|id| id.parse().ok());
                parts.push(Part { label, ..library.child(location, What::Failed(error)) });
            }
        }
        budget::check_count(parts.len() as u64)?;
    }
    // Each unit that no archive has will be listed, so it counts as an entry.
    library.budget.entries(units.saturating_sub(parts.len()))?;
    if parts.is_empty() {
        return Err(not_installed(marker));
    }
    Ok(parts.into_iter().map(|part| Part { unit: unit.clone(), ..part }).collect())
}

/// One code object of `archive`, which is at `location` and which `outer` led to.
pub fn part_of<'a>(
    outer: &Part<'a>,
    location: &Location,
    archive: &Archive<'a>,
    entry: &Packed,
) -> Part<'a> {
    let Packed { key, target, range, plain_size, .. } = entry;
    let name = format!("{key} amdgcn-amd-amdhsa--{target}");
    let location = location.inner(Layer::Entry, name.as_bytes(), range.start);
    let bytes = archive.data.slice(range.clone());
    let what = plain_size.map_or(What::Entry(bytes.clone()), |size| What::Frame(bytes, size));
    Part { label: target.parse().ok(), ..outer.child(location, what) }
}

/// Where to look, in the order of preference, for a library that is at `origin`.
fn candidates<'a>(marker: &Marker, origin: &Origin<'a>) -> Result<Vec<Candidate<'a>>, Error> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if variable("ROCM_KPACK_DISABLE")
        .is_some_and(|value| !value.as_encoded_bytes().starts_with(b"0"))
    {
        return Err(ErrorKind::NoDevicePackage("ROCM_KPACK_DISABLE is set".into()).into());
    }
    let listed = |list| {
        let is_on_disk = origin.files.package().is_none();
        let disk = if is_on_disk { origin.files.clone() } else { FileSystem::default().into() };
        env::split_paths(&list)
            .map(|path| (Origin { files: disk.clone(), path: path.into() }, None))
            .collect()
    };
    if let Some(list) = variable("ROCM_KPACK_PATH") {
        return Ok(listed(list));
    }
    let mut all: Vec<_> = variable("ROCM_KPACK_PATH_PREFIX").map(listed).unwrap_or_default();
    all.extend(marker.paths.iter().flat_map(|path| matching(origin, path)));
    Ok(all)
}

/// The error for a library that no archive has.
fn not_installed(marker: &Marker) -> Error {
    let paths = env::var("ROCM_KPACK_PATH").ok().filter(|list| !list.is_empty());
    let paths: String =
        paths.unwrap_or_else(|| marker.paths.join(" or ")).chars().take(400).collect();
    ErrorKind::NoDevicePackage(format!("no archive at {} has its code", paths.escape_debug()))
        .into()
}

/// The runtime puts its device's names in the pattern. Matching it against the folder finds every target.
fn matching<'a>(origin: &Origin<'a>, pattern: &str) -> Vec<Candidate<'a>> {
    let at = |path: &str, target| (origin.beside(Path::new(path)), target);
    let Some((before, after)) = pattern.split_once(PLACEHOLDER) else {
        return vec![at(pattern, None)];
    };
    let (folder, prefix) = before.split_at(before.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
    let suffix = after.split(['/', '\\']).next().unwrap_or_default();
    let names = origin.beside(Path::new(folder)).names();
    let names = &names[names.partition_point(|name| name.as_str() < prefix)..];
    let rests = names.iter().map_while(|name| name.strip_prefix(prefix));
    let targets = rests.filter_map(|rest| rest.strip_suffix(suffix));
    // Another group's archives can share the prefix, as `blas_lt_` does with `blas_`.
    let targets =
        targets.filter(|target| target.starts_with("gfx") || target.starts_with("amdgcn"));
    targets.map(|target| at(&format!("{before}{target}{after}"), Some(target.into()))).collect()
}
