//! Where a file is, on the disk or in a package, and the kpack archives that can be reached from there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::budget::Budget;
use crate::error::Error;
use crate::formats::kpack::{self, Packed};
use crate::formats::package::{Link, Package};
use crate::io::Data;

/// The disk or one package, for as long as one reading lasts.
#[derive(Default)]
pub struct FileSystem<'a> {
    package: Option<Box<dyn Package<'a> + 'a>>,
    by_path: OnceLock<BTreeMap<PathBuf, usize>>,
    /// Many libraries can look in one folder, which is listed for the first.
    folders: Mutex<HashMap<Arc<Path>, Arc<[String]>>>,
    /// Many libraries can share an archive, whose table is read for the first.
    archives: Mutex<HashMap<PathBuf, Arc<OnceLock<Opened<'a>>>>>,
}

type Opened<'a> = Result<Arc<Archive<'a>>, Error>;

/// A kpack archive with its table read.
pub struct Archive<'a> {
    pub data: Data<'a>,
    entries: Vec<Packed>,
    by_library: HashMap<Box<[u8]>, Vec<usize>>,
    /// The libraries whose code here has been listed under the library, and so is not listed again.
    claimed: Mutex<HashSet<Box<[u8]>>>,
}

/// A thread that panics leaves nothing in this folder's locks half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Archive<'a> {
    pub fn read(data: Data<'a>, budget: &Budget) -> Result<Self, Error> {
        let (entries, mut by_library) =
            (kpack::entries(&data, budget)?, HashMap::<_, Vec<_>>::new());
        for (index, entry) in entries.iter().enumerate() {
            by_library.entry(entry.library.clone()).or_default().push(index);
        }
        Ok(Self { data, entries, by_library, claimed: Mutex::default() })
    }

    /// The code of `library`, which [`unclaimed`](Self::unclaimed) then leaves out.
    pub fn claim(&self, library: &[u8]) -> impl Iterator<Item = &Packed> + use<'_, 'a> {
        lock(&self.claimed).insert(library.into());
        self.by_library.get(library).into_iter().flatten().map(|&index| &self.entries[index])
    }

    pub fn unclaimed(&self) -> Vec<&Packed> {
        let claimed = lock(&self.claimed);
        self.entries.iter().filter(|entry| !claimed.contains(&entry.library)).collect()
    }
}

impl<'a> FileSystem<'a> {
    pub fn of_package(package: impl Package<'a> + 'a) -> Self {
        Self { package: Some(Box::new(package)), ..Self::default() }
    }

    /// `None` for the disk.
    pub fn package(&self) -> Option<&(dyn Package<'a> + 'a)> {
        self.package.as_deref()
    }

    /// The member at each path. A link to a member is another path for it.
    fn by_path(&self, package: &dyn Package<'a>) -> &BTreeMap<PathBuf, usize> {
        self.by_path.get_or_init(|| {
            let paths =
                package.directory().members.iter().map(|member| from_root(member.name.as_ref()));
            let mut all: BTreeMap<_, _> = paths.zip(0..).collect();
            let mut links = HashMap::<_, Vec<_>>::new();
            for Link { path, target } in &package.directory().links {
                links.entry(from_root(target)).or_default().push(from_root(path));
            }
            let mut reached: Vec<_> =
                links.keys().filter_map(|path| Some((path.clone(), *all.get(path)?))).collect();
            reached.sort();
            while let Some((target, index)) = reached.pop() {
                for path in links.remove(&target).unwrap_or_default() {
                    all.entry(path.clone()).or_insert(index);
                    reached.push((path, index));
                }
            }
            all
        })
    }
}

/// A path in a file system.
#[derive(Clone)]
pub struct Origin<'a> {
    pub files: Arc<FileSystem<'a>>,
    pub path: Arc<Path>,
}

impl<'a> Origin<'a> {
    /// Its canonical path. AMD's runtime takes a library's path from `/proc/self/maps`, where links
    /// are resolved.
    fn real_path(&self) -> PathBuf {
        match self.files.package() {
            Some(package) => {
                let members = &package.directory().members;
                from_root(self.member().map_or(&self.path, |index| members[index].name.as_ref()))
            }
            None => self.path.canonicalize().unwrap_or_else(|_| normalised(&self.path)),
        }
    }

    fn member(&self) -> Option<usize> {
        self.files.by_path(self.files.package()?).get(&from_root(&self.path)).copied()
    }

    /// The place at `path` from this file's folder.
    pub fn beside(&self, path: &Path) -> Self {
        let path = self.real_path().parent().unwrap_or(Path::new("")).join(path);
        Self { files: self.files.clone(), path: normalised(&path).into() }
    }

    /// The names in this folder, in order. There are none if it is not there.
    pub fn names(&self) -> Arc<[String]> {
        lock(&self.files.folders).entry(self.path.clone()).or_insert_with(|| self.list()).clone()
    }

    fn list(&self) -> Arc<[String]> {
        let folder = from_root(&self.path);
        let mut names: Vec<String> = match self.files.package() {
            Some(package) => (self.files.by_path(package).range(folder.clone()..))
                .map_while(|(path, _)| path.strip_prefix(&folder).ok())
                .filter_map(|path| Some(path.iter().next()?.to_str()?.into()))
                .collect(),
            None => (self.path.read_dir().into_iter().flatten())
                .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
                .collect(),
        };
        names.sort();
        names.dedup();
        names.into()
    }

    /// The kpack archive that is here, if a regular file is.
    pub fn archive(&self, budget: &Budget) -> Option<Opened<'a>> {
        let member = match self.files.package() {
            Some(package) => Some((package, self.member()?)),
            None if self.path.is_file() => None,
            None => return None,
        };
        let read = || {
            let data = match member {
                Some((package, index)) => package.read_archive(index, budget)?,
                None => Data::open(&self.path)?,
            };
            budget.include(data.len());
            Archive::read(data, budget).map(Arc::new)
        };
        let opened = lock(&self.files.archives).entry(self.real_path()).or_default().clone();
        Some(opened.get_or_init(read).clone())
    }

    /// The kpack archive at this path, if a library's marker has already caused it to be read.
    pub fn known_archive(&self) -> Option<Arc<Archive<'a>>> {
        let archives = Some(lock(&self.files.archives)).filter(|all| !all.is_empty())?;
        archives.get(&self.real_path())?.get()?.clone().ok()
    }
}

/// `path` relative to the package's root, which is `/` once the package is installed.
fn from_root(path: &Path) -> PathBuf {
    normalised(path).components().filter(|&component| component != Component::RootDir).collect()
}

fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components().filter(|&component| component != Component::CurDir) {
        match (component, result.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}
