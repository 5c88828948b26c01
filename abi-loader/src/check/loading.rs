//! What stops a code object from loading, here or in AMD's HSA runtime.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use object::read::elf::{Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};

use crate::check::flaw::Flaw;
use crate::formats::elf::{Damage, filled_places};
use crate::object::code_object::CodeObject;
use crate::object::layout::{Base, Layout, LoadError};
use crate::object::symbols::{Symbol, is_undefined};
use crate::object::variable::VariableError;

pub fn flaws(object: &CodeObject) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let error = undefined_symbols(object, &mut flaws)
        .and_then(|()| defined_symbols(object, &mut flaws).map_err(LoadError::Damaged));
    // Damage is no news in a file that is cut short.
    flaws.extend(truncated(object).or(error.err().map(Flaw::Unloadable)));
    flaws.extend(missing_table(object));
    flaws
}

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

fn truncated(object: &CodeObject) -> Option<Flaw> {
    let elf = &object.tables.elf;
    let ends =
        filled_places(elf.sections().unwrap_or_default(), elf.segments().unwrap_or_default())
            .map(|(offset, size)| offset.saturating_add(size));
    let (size, end) = (elf.bytes.len(), ends.max()?);
    (end > size as u64).then_some(Flaw::Truncated { size, end })
}

/// AMD's loader goes by the section headers, and looks kernels up in `.symtab`.
fn missing_table(object: &CodeObject) -> Option<Flaw> {
    let sections = object.tables.elf.sections().ok()?;
    if sections.is_empty() {
        return Some(Flaw::NoSectionHeaders);
    }
    let has_table = sections.iter().any(|section| section.sh_type(LE) == elf::SHT_SYMTAB);
    (!has_table && !object.kernels().is_empty()).then_some(Flaw::Stripped)
}

/// Takes the steps of a load that write nothing, and adds each symbol that would not resolve.
fn undefined_symbols(object: &CodeObject, flaws: &mut Vec<Flaw>) -> Result<(), LoadError> {
    let (elf, is_linked) = (&object.tables.elf, object.is_linked());
    let layout = is_linked.then(|| Layout::new(elf)).transpose()?;
    let symbols = object.tables.symbols().map_err(LoadError::Damaged)?;
    let used: Vec<u32> = if let Some(layout) = layout {
        let relocations = layout.relocations(&symbols)?;
        let own = relocations.iter().filter(|it| it.base != Base::Undefined && it.symbol != 0);
        let is_untyped = |it: &Symbol| ![elf::STT_OBJECT, elf::STT_FUNC].contains(&it.st_type());
        let untyped = symbols.named_among(own.map(|it| it.symbol), is_untyped);
        let untyped = untyped.map_err(LoadError::Damaged)?.into_iter();
        flaws.extend(untyped.map(|(_, name)| Flaw::UntypedSymbol(text(name))));
        relocations.iter().map(|relocation| relocation.symbol).collect()
    } else {
        let relocations = elf.relocations().map_err(LoadError::Damaged)?;
        relocations.map(|relocation| Rela::r_sym(relocation, LE, false)).collect()
    };
    let undefined = symbols.named_among(used, is_undefined).map_err(LoadError::Damaged)?;
    let names = undefined.into_iter().map(|(_, name)| text(name));
    flaws.extend(names.map(|name| Flaw::UndefinedSymbol { name, is_linked }));
    Ok(())
}

fn defined_symbols(object: &CodeObject, flaws: &mut Vec<Flaw>) -> Result<(), Damage> {
    let (elf, symbols) = (&object.tables.elf, object.tables.symbols()?);
    let described: HashSet<_, RandomState> =
        object.kernels().iter().map(|kernel| kernel.symbol).collect();
    let is_function = |symbol: &Symbol| symbol.st_type() == elf::STT_FUNC;
    for (index, name) in symbols.named(|symbol| !is_undefined(symbol) && !is_function(symbol))? {
        if !described.contains(name) {
            flaws.extend(
                name.ends_with(b".kd").then(|| Flaw::DescriptorWithoutMetadata(text(name))),
            );
        } else if symbols.all[index as usize].st_type() != elf::STT_OBJECT {
            flaws.push(Flaw::UntypedDescriptor(text(name)));
        }
    }

    let is_cut = |symbol: &Symbol| {
        (elf.bytes_from(symbol).map_or(0, <[u8]>::len) as u64) < symbol.st_size(LE)
    };
    if symbols.all.iter().any(|it| is_function(it) && !is_undefined(it) && is_cut(it)) {
        return Err("the machine code of a function is cut off");
    }
    match object.variables() {
        Err(VariableError::Unreadable(damage)) => Err(damage),
        _ => Ok(()),
    }
}
