//! The tables of a module, each made at the first look-up that needs it.

use std::sync::OnceLock;

use crate::image::ParsedImage;
use crate::object::kernel::Kernel;
use crate::object::name_table::NameTable;
use crate::object::variable::VariableError;

/// The index of a code object, and that of a kernel or a variable in it.
pub type Place = (usize, usize);

/// Each call must be given the same code objects.
#[derive(Default)]
pub struct Index {
    by_name: OnceLock<NameTable<Place>>,
    by_symbol: OnceLock<NameTable<Place>>,
    variables: OnceLock<Result<NameTable<Place>, VariableError>>,
    first_copies: OnceLock<Vec<Option<usize>>>,
}

impl Index {
    /// Each kernel with this name, or else with this symbol, in the order of the file.
    pub fn kernels<'m>(
        &'m self,
        objects: &'m [ParsedImage],
        name: &[u8],
    ) -> impl Iterator<Item = Place> + Clone + use<'m> {
        let find = |table: &'m OnceLock<_>, key: fn(&Kernel<'m>) -> &'m [u8]| {
            let name_of = move |(object, at): Place| key(&objects[object].object().kernels()[at]);
            table.get_or_init(|| NameTable::new(places(objects), name_of)).find(name, name_of)
        };
        let by_name = find(&self.by_name, |kernel| kernel.name);
        match by_name.clone().next() {
            Some(_) => by_name,
            None => find(&self.by_symbol, |kernel| kernel.symbol),
        }
    }

    /// The index of each code object that defines the variable `name`.
    pub fn objects_with_variable(
        &self,
        objects: &[ParsedImage],
        name: &str,
    ) -> Result<Vec<usize>, VariableError> {
        let of = |object: usize| objects[object].object().variables();
        let name_of = |(object, at): Place| of(object).unwrap_or_default()[at].name.as_bytes();
        let table = self.variables.get_or_init(|| {
            let counts = (0..objects.len()).map(|object| of(object).map(<[_]>::len));
            Ok(NameTable::new(places_in(counts.collect::<Result<Vec<_>, _>>()?), name_of))
        });
        let found = table.as_ref().map_err(Clone::clone)?.find(name.as_bytes(), name_of);
        Ok(found.map(|place| place.0).collect())
    }

    /// Whether the code objects at `a` and `b` have the same bytes.
    pub fn are_copies(&self, objects: &[ParsedImage], a: usize, b: usize) -> bool {
        let first_copies = self.first_copies.get_or_init(|| {
            let (all, bytes) = (0..objects.len(), |index: usize| objects[index].image().bytes());
            let table = NameTable::new(all.clone(), bytes);
            all.map(|index| table.find(bytes(index), bytes).next()).collect()
        });
        first_copies[a] == first_copies[b]
    }
}

/// The place of every kernel.
pub fn places(objects: &[ParsedImage]) -> impl Iterator<Item = Place> {
    places_in(objects.iter().map(|parsed| parsed.object().kernels().len()))
}

fn places_in(counts: impl IntoIterator<Item = usize>) -> impl Iterator<Item = Place> {
    let counts = counts.into_iter().enumerate();
    counts.flat_map(|(object, count)| (0..count).map(move |at| (object, at)))
}
