//! A code object's image, for a runtime that goes straight to the driver.

use std::collections::HashMap;

use crate::object::code_object::CodeObject;
use crate::object::layout::{Base, Layout, LoadError};
use crate::object::symbols::is_undefined;

impl CodeObject<'_> {
    /// The bytes that it takes in the device's memory.
    ///
    /// # Errors
    ///
    /// It is not linked, or its segments are damaged or end past 1 TiB.
    pub fn load_size(&self) -> Result<usize, LoadError> {
        Ok(Layout::new(&self.tables.elf)?.size)
    }

    /// Writes its image, which the device will see at `address`: its segments, its zeroed data and its
    /// relocations. That defines the first [`load_size`](Self::load_size) bytes of `memory`, which is
    /// never read. A descriptor or a variable is then at `address` plus its own.
    ///
    /// # Errors
    ///
    /// It cannot be loaded or uses an undefined symbol, the memory is too short, or the address is not
    /// aligned as its sections ask. Nothing is written.
    pub fn load_into(&self, memory: &mut [u8], address: u64) -> Result<(), LoadError> {
        self.load_into_with(memory, address, |_| None)
    }

    /// As [`load_into`](Self::load_into). `resolve` is asked once for the address of each undefined
    /// symbol that is in use. A weak one is null only if it answers `Some(0)`.
    ///
    /// # Errors
    ///
    /// As for [`load_into`](Self::load_into).
    pub fn load_into_with(
        &self,
        memory: &mut [u8],
        address: u64,
        mut resolve: impl FnMut(&str) -> Option<u64>,
    ) -> Result<(), LoadError> {
        let layout = Layout::new(&self.tables.elf)?;
        let (size, align, given) = (layout.size, layout.align(), memory.len());
        let memory = memory.get_mut(..size).ok_or(LoadError::TooShort { needed: size, given })?;
        if address % align != 0 || address.checked_add(size as u64).is_none() {
            return Err(LoadError::BadAddress { address, size, align });
        }
        let symbols = self.tables.symbols().map_err(LoadError::Damaged)?;
        let relocations = layout.relocations(&symbols)?;
        let used = relocations.iter().map(|relocation| relocation.symbol);
        let mut supplied = HashMap::new();
        for (index, name) in symbols.named_among(used, is_undefined).map_err(LoadError::Damaged)? {
            let undefined = || LoadError::UndefinedSymbol(String::from_utf8_lossy(name).into());
            let value = std::str::from_utf8(name).ok().and_then(&mut resolve);
            supplied.insert(index, value.ok_or_else(undefined)?);
        }

        let mut written = 0;
        for segment in &layout.segments {
            memory[written..segment.place.start].fill(0);
            written = segment.place.start + segment.bytes.len();
            memory[segment.place.start..written].copy_from_slice(segment.bytes);
        }
        memory[written..].fill(0);
        for relocation in relocations {
            let base = match relocation.base {
                Base::Image => address,
                Base::Zero => 0,
                Base::Undefined => supplied[&relocation.symbol],
            };
            let bytes = &base.wrapping_add(relocation.addend).to_le_bytes()[relocation.part];
            memory[relocation.offset..][..bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }
}
