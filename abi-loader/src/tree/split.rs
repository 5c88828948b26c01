//! The archives of a library that kpack has split, found as AMD's runtime finds them.

use std::env;
use std::path::Path;

use super::Home;
use crate::formats::msgpack::{MetadataValue, map_of};
use crate::io::{Data, Window};
use crate::{Error, ErrorKind};

/// The runtime reads no more of a marker.
const MAX_MARKER: usize = 64 << 10;
/// Real markers have one path.
const MAX_PATHS: usize = 64;
const PLACEHOLDER: &str = "@GFXARCH@";

/// What kpack leaves in a library.
pub struct Marker {
    /// The name under which archives have its code. kpack calls it `kernel_name`.
    pub library: Vec<u8>,
    paths: Vec<String>,
}

/// A place where an archive may be.
pub struct Candidate<'a> {
    pub home: Home<'a>,
    /// The target id in its name, if a pattern led to it.
    pub target: Option<String>,
}

impl Marker {
    pub fn parse(data: &Data) -> Result<Self, Error> {
        let mut window = Window::new(data);
        let map = map_of(window.get(0, MAX_MARKER)?);
        let library = map.and_then(|map| map.get("kernel_name")?.text());
        let paths =
            map.and_then(|map| map.get("kpack_search_paths")?.items()).into_iter().flatten();
        let paths: Vec<String> = paths
            .filter_map(MetadataValue::text)
            .map(|path| String::from_utf8_lossy(path).into())
            .collect();
        match library {
            _ if paths.len() > MAX_PATHS => Err(ErrorKind::Limit(format!(
                "the kpack marker has more than the limit of {MAX_PATHS} paths"
            ))
            .into()),
            Some(library) if !paths.is_empty() => Ok(Self { library: library.into(), paths }),
            _ => Err(Error::malformed(
                0,
                "the kpack marker has no kernel_name and kpack_search_paths",
            )),
        }
    }

    /// Where to look, in the order of preference, for a library that is at `home`.
    pub fn candidates<'a>(&self, home: &Home<'a>) -> Result<Vec<Candidate<'a>>, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if variable("ROCM_KPACK_DISABLE")
            .is_some_and(|value| !value.as_encoded_bytes().starts_with(b"0"))
        {
            return Err(ErrorKind::NoDevicePackage("ROCM_KPACK_DISABLE is set".into()).into());
        }
        let listed = |list| {
            env::split_paths(&list)
                .map(|path| Candidate { home: Home::on_disk(&path), target: None })
                .collect()
        };
        if let Some(list) = variable("ROCM_KPACK_PATH") {
            return Ok(listed(list));
        }
        let mut all: Vec<_> = variable("ROCM_KPACK_PATH_PREFIX").map(listed).unwrap_or_default();
        all.extend(self.paths.iter().flat_map(|path| matching(home, path)));
        Ok(all)
    }

    /// The error for a library that no archive has.
    pub fn not_installed(&self) -> Error {
        let paths = env::var("ROCM_KPACK_PATH").ok().filter(|list| !list.is_empty());
        let paths: String =
            paths.unwrap_or_else(|| self.paths.join(" or ")).chars().take(400).collect();
        ErrorKind::NoDevicePackage(format!("no archive at {} has its code", paths.escape_debug()))
            .into()
    }
}

/// The runtime puts its device's names in the pattern. Matching it against the folder finds every target.
fn matching<'a>(home: &Home<'a>, pattern: &str) -> Vec<Candidate<'a>> {
    let at = |path: &str, target| Candidate { home: home.beside(Path::new(path)), target };
    let Some((before, after)) = pattern.split_once(PLACEHOLDER) else {
        return vec![at(pattern, None)];
    };
    let (folder, prefix) = before.split_at(before.rfind(['/', '\\']).map_or(0, |slash| slash + 1));
    let suffix = after.split(['/', '\\']).next().unwrap_or_default();
    let names = home.beside(Path::new(folder)).names();
    let targets = names.iter().filter_map(|name| name.strip_prefix(prefix)?.strip_suffix(suffix));
    // Another group's archives can share the prefix, as `blas_lt_` does with `blas_`.
    let targets =
        targets.filter(|target| target.starts_with("gfx") || target.starts_with("amdgcn"));
    targets.map(|target| at(&format!("{before}{target}{after}"), Some(target.into()))).collect()
}
