//! One code object: its metadata, its symbols and its kernels.

pub mod arg_list;
pub mod argument;
pub mod code_object;
pub mod descriptor;
pub mod dump;
pub mod kernel;
pub mod layout;
pub mod linkage;
pub mod load;
pub mod metadata;
pub mod name_table;
pub mod resources;
pub mod symbols;
pub mod tables;
pub mod variable;
