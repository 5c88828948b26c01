//! A compressed tar file that is too large to keep in memory.
//!
//! It is expanded once to list it and to check it, and again as its members are asked for. Any library
//! may ask for any kpack archive, so those are all kept, by one more pass, when the first is wanted.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::kpack;
use super::package::{Directory, Package};
use super::stream::Stream;
use super::tar::Table;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind};
use crate::io::{Bytes, Data};

type Loaded<'a> = Result<Data<'a>, Error>;

pub struct Tarball<'a> {
    table: Table,
    is_archive: Vec<bool>,
    archives: OnceLock<HashMap<usize, Loaded<'a>>>,
    cursor: Mutex<Cursor<'a>>,
}

/// How far the second pass has come.
struct Cursor<'a> {
    stream: Stream<'a>,
    next: usize,
    /// The members that were expanded on the way to a later one, and have yet to be asked for.
    passed: HashMap<usize, Loaded<'a>>,
}

impl<'a> Tarball<'a> {
    pub fn open(mut stream: Stream<'a>, budget: &Budget) -> Self {
        let mut is_archive = Vec::new();
        let mut table = Table::read(&mut stream, true, budget, |member: &mut dyn Read| {
            let mut magic = [0; kpack::MAGIC.len()];
            is_archive.push(member.read_exact(&mut magic).is_ok() && magic == *kpack::MAGIC);
        });
        table.end_at(stream.position());
        let cursor = Cursor { stream: stream.again(), next: 0, passed: HashMap::new() };
        Self { table, is_archive, archives: OnceLock::new(), cursor: cursor.into() }
    }

    fn load(&self, index: usize, stream: &mut Stream<'a>, budget: &Budget) -> Loaded<'a> {
        let place = self.table.places[index].clone()?;
        let size = budget.room(Some(place.end - place.start))?;
        stream.load(place.start, size, budget).map(Data::Memory)
    }

    fn load_archives(&self, budget: &Budget) -> HashMap<usize, Loaded<'a>> {
        let mut stream = self.cursor.lock().unwrap_or_else(PoisonError::into_inner).stream.again();
        let mut total = 0u64;
        let load = |index: usize| {
            total = total.saturating_add(self.table.directory.members[index].size);
            let room = budget.room(Some(total));
            let room = room.map_err(|_| budget.too_large("the package's kpack archives are"));
            (index, room.and_then(|_| self.load(index, &mut stream, budget)))
        };
        (0..self.is_archive.len()).filter(|&index| self.is_archive[index]).map(load).collect()
    }
}

impl<'a> Package<'a> for Tarball<'a> {
    fn directory(&self) -> &Directory {
        &self.table.directory
    }

    fn read(&self, index: usize, budget: &Budget) -> Loaded<'a> {
        if self.is_archive[index] {
            return self.read_archive(index, budget);
        }
        let cursor = &mut *self.cursor.lock().unwrap_or_else(PoisonError::into_inner);
        for at in (cursor.next..=index).filter(|&at| !self.is_archive[at]) {
            cursor.passed.insert(at, self.load(at, &mut cursor.stream, budget));
        }
        cursor.next = cursor.next.max(index + 1);
        let twice = || ErrorKind::Malformed("tar: the member has been read already".into()).into();
        cursor.passed.remove(&index).unwrap_or_else(|| Err(twice()))
    }

    fn read_archive(&self, index: usize, budget: &Budget) -> Loaded<'a> {
        self.table.places[index].clone()?;
        if !self.is_archive[index] {
            return Ok(Data::Memory(Bytes::Borrowed(&[])));
        }
        self.archives.get_or_init(|| self.load_archives(budget))[&index].clone()
    }
}
