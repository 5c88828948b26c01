//! The variables of all a module's code objects.

use crate::module::Module;
use crate::object::variable::{Variable, VariableError};

impl Module {
    /// Every variable in the order of the file, each with the index of its code object among
    /// [`objects`](Self::objects).
    ///
    /// # Errors
    ///
    /// As for [`CodeObject::variables`](crate::CodeObject::variables).
    pub fn variables(&self) -> Result<Vec<(usize, &Variable)>, VariableError> {
        let mut all = Vec::new();
        for (index, parsed) in self.objects().iter().enumerate() {
            all.extend(parsed.object().variables()?.iter().map(|variable| (index, variable)));
        }
        Ok(all)
    }

    /// The variable of this (mangled) name, with the index of its code object.
    ///
    /// # Errors
    ///
    /// There is none, or [`variables`](Self::variables) fails. Or several code objects define it: each
    /// then has storage of its own, so ask the one whose kernel you launch.
    pub fn variable(&self, name: &str) -> Result<(usize, &Variable), VariableError> {
        let objects = self.index.objects_with_variable(self.objects(), name)?;
        match objects[..] {
            [] => Err(VariableError::NotFound(name.into())),
            [index] => Ok((index, self.objects()[index].object().variable(name)?)),
            _ => Err(VariableError::Ambiguous { name: name.into(), objects }),
        }
    }
}
