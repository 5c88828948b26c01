//! A module's kernels by a name that several may have.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::{Module, ModuleKernel};
use crate::Kernel;

pub type Key = for<'k> fn(&'k Kernel) -> &'k [u8];

pub struct Index {
    key: Key,
    hasher: RandomState,
    /// The first link of each name.
    table: HashTable<usize>,
    links: Vec<Link>,
}

struct Link {
    object: u32,
    kernel: u32,
    /// The next link with the same name, or 0.
    next: usize,
}

impl Index {
    /// It is `None` if there is no memory for it.
    pub fn new(module: &Module, key: Key) -> Option<Self> {
        let (count, mut all) =
            (module.objects.iter().map(|parsed| parsed.object().kernels().len()).sum(), Vec::new());
        let mut table = HashTable::new();
        all.try_reserve_exact(count).ok()?;
        table.try_reserve(count, |_| 0).ok()?;
        let links = (0..).zip(&module.objects).flat_map(|(object, parsed)| {
            (0..parsed.object().kernels().len() as u32).map(move |kernel| Link {
                object,
                kernel,
                next: 0,
            })
        });
        all.extend(links);
        let mut index =
            Self { key, hasher: RandomState::default(), table: HashTable::new(), links: all };
        // From the last, so that each chain is in the order of the file.
        for link in (0..index.links.len()).rev() {
            let name = |link: &usize| key(index.kernel(module, *link).kernel);
            let hash = |link: &usize| index.hasher.hash_one(name(link));
            match table.entry(hash(&link), |other| name(other) == name(&link), hash) {
                Entry::Occupied(mut first) => {
                    index.links[link].next = std::mem::replace(first.get_mut(), link)
                }
                Entry::Vacant(none) => drop(none.insert(link)),
            }
        }
        Some(Self { table, ..index })
    }

    /// The kernels that have `name`, in the order of the file.
    pub fn find<'m>(
        &'m self,
        module: &'m Module,
        name: &[u8],
    ) -> impl Iterator<Item = ModuleKernel<'m>> + Clone + use<'m> {
        let is_named = |link: &usize| (self.key)(self.kernel(module, *link).kernel) == name;
        let first = self.table.find(self.hasher.hash_one(name), is_named).copied();
        let links = std::iter::successors(first, |&link| {
            Some(self.links[link].next).filter(|&next| next != 0)
        });
        links.map(|link| self.kernel(module, link))
    }

    fn kernel<'m>(&self, module: &'m Module, link: usize) -> ModuleKernel<'m> {
        let Link { object, kernel, .. } = self.links[link];
        module.kernel_at(object as usize, kernel as usize)
    }
}
