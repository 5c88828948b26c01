//! What kpack leaves in a library whose device code it has moved to archives (ROCm/rocm-kpack).

use super::msgpack::{MetadataValue, map_of};
use crate::error::{Error, ErrorKind};
use crate::io::{Data, Window};

/// The runtime reads no more of a marker.
const MAX_MARKER: usize = 64 << 10;
/// Real markers have one path.
const MAX_PATHS: usize = 64;

/// What kpack leaves in a library.
pub struct Marker {
    /// The name under which archives have its code. kpack calls it `kernel_name`.
    pub library: Vec<u8>,
    /// Where its archives are, from its folder.
    pub paths: Vec<String>,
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
}
