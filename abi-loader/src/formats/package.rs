//! What all formats share whose members are files with paths, as those of zip and tar are.

use std::path::PathBuf;

use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::io::Data;
use crate::limits;

/// A file in a package.
pub struct Member {
    pub name: String,
    /// How many bytes the package says that it has.
    pub size: u64,
    /// How many it takes there, if it is compressed on its own. Otherwise it is its size.
    pub stored: u64,
    pub is_compressed: bool,
}

impl Member {
    pub fn new(name: &[u8], size: u64, is_compressed: bool) -> Result<Self, Error> {
        let limit = limits::MEMBER_NAME;
        if name.len() > limit {
            let cause = format!("a member's name is past the limit of {limit} bytes");
            return Err(ErrorKind::Limit(cause).into());
        }
        Ok(Self { name: String::from_utf8_lossy(name).into(), size, stored: size, is_compressed })
    }
}

/// Another name for a file. Both paths are from the package's root.
pub struct Link {
    pub path: PathBuf,
    pub target: PathBuf,
}

/// What a package lists.
#[derive(Default)]
pub struct Directory {
    /// Its regular files.
    pub members: Vec<Member>,
    pub links: Vec<Link>,
    /// Why there may be members that are not listed.
    pub damage: Option<Error>,
}

pub trait Package<'a>: Send + Sync {
    fn directory(&self) -> &Directory;

    /// The bytes of the member at `index`. Each is asked for once, and nearly in order.
    fn read(&self, index: usize, budget: &Budget) -> Result<Data<'a>, Error>;

    /// The same at any time, for a member that should be a kpack archive. Another may come back empty.
    fn read_archive(&self, index: usize, budget: &Budget) -> Result<Data<'a>, Error> {
        self.read(index, budget)
    }
}
