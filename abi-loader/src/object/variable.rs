//! The variables that a code object defines in the device's memory.

use object::read::elf::Sym;
use object::{LittleEndian as LE, elf};

use crate::formats::elf::{Damage, Elf};
use crate::object::layout::{Layout, LoadError};
use crate::object::name_table::NameTable;
use crate::object::symbols::{Symbol, Symbols};

/// A variable that the host can reach by name, such as a `__device__` or `__constant__` one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name, mangled as it is in the file.
    pub name: String,
    /// Its address in the code object, or `None` if that is not linked. On the device it is at this
    /// plus the address at which the code object was loaded.
    pub address: Option<u64>,
    /// Its size in bytes.
    pub size: u64,
}

/// Why there is no variable for a name.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VariableError {
    /// No code object defines this name.
    #[error("no variable {0:?}")]
    NotFound(String),
    /// Several code objects each have a variable of their own by this name.
    #[error("variable {name:?} is ambiguous: code objects {objects:?} each have their own")]
    Ambiguous {
        /// The name.
        name: String,
        /// Which of the module's [`objects`](crate::Module::objects) they are.
        objects: Vec<usize>,
    },
    /// A code object is damaged in this way.
    #[error("its variables cannot be read: {0}")]
    Unreadable(&'static str),
}

/// The variables of one code object, in the order of their addresses.
pub struct Variables {
    pub all: Vec<Variable>,
    by_name: NameTable<usize>,
}

impl Variables {
    pub fn read(elf: &Elf, symbols: &Symbols) -> Result<Self, Damage> {
        // A variable in LDS has a reserved index in the place of a section's.
        let is_variable = |symbol: &Symbol| {
            let section = symbol.st_shndx(LE);
            (symbol.st_type(), symbol.is_local()) == (elf::STT_OBJECT, false)
                && ((1..elf::SHN_LORESERVE).contains(&section.0) || section == elf::SHN_XINDEX)
        };
        let named = symbols.named(is_variable)?.into_iter();
        let variables = named.filter(|(_, name)| !name.ends_with(b".kd")).map(|(index, name)| {
            let symbol = &symbols.all[index as usize];
            let address = elf.is_linked().then(|| symbol.st_value(LE));
            let name = String::from_utf8_lossy(name).into();
            Variable { name, address, size: symbol.st_size(LE) }
        });
        let mut all: Vec<_> = variables.collect();
        all.sort_by_key(|variable| variable.address);
        if all.iter().any(|variable| variable.address.is_some()) {
            let layout = Layout::new(elf).map_err(|error| match error {
                LoadError::Damaged(damage) => damage,
                _ => "its e_type is not that of a shared object",
            })?;
            let is_loaded = |it: &Variable| layout.offset_of(it.address?, it.size);
            all.iter()
                .try_for_each(|it| is_loaded(it).map(drop))
                .ok_or("a variable is in no segment")?;
        }
        let by_name = NameTable::new(0..all.len(), |index| all[index].name.as_bytes());
        Ok(Self { all, by_name })
    }

    pub fn find(&self, name: &str) -> Option<&Variable> {
        let mut found = self.by_name.find(name.as_bytes(), |index| self.all[index].name.as_bytes());
        found.next().map(|index| &self.all[index])
    }
}
