//! A code object's image and its variables, for a runtime that goes straight to the driver.

use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use amdgpu_abi_loader::{LoadError, VariableError};

use crate::boundary::{Outcome, Status, Text, call, fail, give, items, need, string};
use crate::module::Module;
use crate::object::Object;
use crate::plan::NamedValue;

/// A variable in the device's memory. Its name lasts as long as the module.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Variable {
    /// Its mangled name.
    pub name: Text,
    /// Its address in its code object. Add the address at which that was loaded.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// A variable of a module.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct FoundVariable {
    /// The variable.
    pub variable: Variable,
    /// Which of the module's code objects has it.
    pub object_index: usize,
}

fn unloadable(error: LoadError) -> Status {
    let status = match error {
        LoadError::TooShort { .. } | LoadError::BadAddress { .. } => {
            Status::AmdgpuLoaderInvalidArgument
        }
        LoadError::UndefinedSymbol(_) => Status::AmdgpuLoaderNotFound,
        LoadError::Damaged(_) => Status::AmdgpuLoaderBadInput,
        _ => Status::AmdgpuLoaderUnsupported,
    };
    fail(status, error)
}

fn no_variable(error: VariableError) -> Status {
    let status = match error {
        VariableError::NotFound(_) => Status::AmdgpuLoaderNotFound,
        VariableError::Ambiguous { .. } => Status::AmdgpuLoaderAmbiguous,
        _ => Status::AmdgpuLoaderBadInput,
    };
    fail(status, error)
}

fn describe(variable: &amdgpu_abi_loader::Variable) -> Outcome<Variable> {
    let address = variable.address.ok_or_else(|| unloadable(LoadError::NotShared))?;
    Ok(Variable { name: Text::new(&variable.name), address, size: variable.size })
}

/// The bytes that a linked code object takes in the device's memory.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_load_size(
    object: Option<&Object>,
    size: Option<&mut MaybeUninit<usize>>,
) -> Status {
    give(size, || need(object, "object")?.code().load_size().map_err(unloadable))
}

/// Writes the object's image, which the device will see at `address`: its segments, its zeroed data
/// and its relocations. `symbols` has the addresses of those that it uses and does not define, and may
/// be null if `symbol_count` is 0. The status is `AMDGPU_LOADER_NOT_FOUND` if one is missing.
///
/// # Safety
///
/// `memory` has `size` bytes, apart from the object's own. There are `symbol_count` symbols.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_object_load(
    object: Option<&Object>,
    memory: *mut c_void,
    size: usize,
    address: u64,
    symbols: *const NamedValue,
    symbol_count: usize,
) -> Status {
    call(|| {
        let object = need(object, "object")?.code();
        let memory = need(items(memory.cast::<u8>(), size), "memory")?;
        // SAFETY: the caller promises both counts and the zero byte of each name. The memory is only
        // written, so what it held is never seen.
        let (memory, symbols) = unsafe {
            let given = &*need(items(symbols.cast_mut(), symbol_count), "symbols")?;
            let named = given.iter().map(|it| Ok((string(it.name, "a name")?, it.value)));
            (&mut *memory, named.collect::<Outcome<HashMap<_, _>>>()?)
        };
        let resolve = |name: &str| symbols.get(name).copied();
        object.load_into_with(memory, address, resolve).map_err(unloadable)
    })
}

/// The variable at `index` of a linked code object, in the order of their addresses. Past the last,
/// the status is `AMDGPU_LOADER_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn amdgpu_object_variable(
    object: Option<&Object>,
    index: usize,
    variable: Option<&mut MaybeUninit<Variable>>,
) -> Status {
    give(variable, || {
        let all = need(object, "object")?.code().variables().map_err(no_variable)?;
        let absent =
            || fail(Status::AmdgpuLoaderNotFound, format_args!("no variable has index {index}"));
        describe(all.get(index).ok_or_else(absent)?)
    })
}

/// The variable with this mangled name. The status is `AMDGPU_LOADER_AMBIGUOUS` if several code
/// objects each have their own; list those with `amdgpu_object_variable`.
///
/// # Safety
///
/// `name` ends in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amdgpu_module_find_variable(
    module: Option<&Module>,
    name: *const c_char,
    found: Option<&mut MaybeUninit<FoundVariable>>,
) -> Status {
    give(found, || {
        // SAFETY: the caller promises the zero byte, and the name is not used after this call.
        let name = unsafe { string(name, "name") }?;
        let (object_index, variable) =
            need(module, "module")?.module.variable(&name).map_err(no_variable)?;
        Ok(FoundVariable { variable: describe(variable)?, object_index })
    })
}
