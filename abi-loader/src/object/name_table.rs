//! A hash table of things whose names are kept elsewhere.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// Small keys, such as indices, by a name that several may have. Each call is told how to get a key's
/// name. So the table borrows nothing, and a code object that makes one on demand stays covariant.
#[derive(Clone)]
pub struct NameTable<K> {
    hasher: RandomState,
    /// The first place in `keys` of each name.
    first: HashTable<usize>,
    /// Each key, and the next place with the same name, or 0.
    keys: Vec<(K, usize)>,
}

impl<K: Copy> NameTable<K> {
    pub fn new<'n>(keys: impl Iterator<Item = K>, name_of: impl Fn(K) -> &'n [u8]) -> Self {
        let mut keys: Vec<_> = keys.map(|key| (key, 0)).collect();
        let (hasher, mut first) = (RandomState::default(), HashTable::with_capacity(keys.len()));
        // From the last, so that the keys of one name stay in their order.
        for place in (0..keys.len()).rev() {
            let name = name_of(keys[place].0);
            let is_same = |&other: &usize| name_of(keys[other].0) == name;
            let rehash = |&other: &usize| hasher.hash_one(name_of(keys[other].0));
            match first.entry(hasher.hash_one(name), is_same, rehash) {
                Entry::Occupied(mut next) => {
                    keys[place].1 = std::mem::replace(next.get_mut(), place)
                }
                Entry::Vacant(none) => drop(none.insert(place)),
            }
        }
        Self { hasher, first, keys }
    }

    /// The keys that have `name`, in the order in which they were given.
    pub fn find<'n, F: Fn(K) -> &'n [u8]>(
        &self,
        name: &[u8],
        name_of: F,
    ) -> impl Iterator<Item = K> + Clone + use<'_, K, F> {
        let is_named = |&place: &usize| name_of(self.keys[place].0) == name;
        let first = self.first.find(self.hasher.hash_one(name), is_named).copied();
        let next = |&place: &usize| Some(self.keys[place].1).filter(|&next| next != 0);
        std::iter::successors(first, next).map(|place| self.keys[place].0)
    }
}
