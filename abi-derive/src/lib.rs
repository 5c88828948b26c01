#![doc = include_str!("../README.md")]
//!
//! # Where to start
//!
//! [`define_abi!`] expands a spec, and [`ByValue`](derive@ByValue) lets a struct be a kernel's argument.
#![forbid(unsafe_code)]

mod by_value;

use std::path::PathBuf;

use amdgpu_abi_spec::Model;
use proc_macro::TokenStream;
use quote::quote;
use syn::LitStr;

/// Defines a spec's structs, constants, look-ups and launch rules in the current module.
///
/// `define_abi!()` uses the built-in spec. `define_abi!("spec/mine.yaml")` uses your own, by its
/// path from your `Cargo.toml`, and your crate is rebuilt when that file changes. A bad spec is a
/// compile error that names the file, the entry and the cause.
///
/// The output needs only `core`. `amdgpu-abi generate rust` prints it.
#[proc_macro]
pub fn define_abi(input: TokenStream) -> TokenStream {
    let expansion = match syn::parse::<Option<LitStr>>(input) {
        Ok(None) => built_in(amdgpu_abi_codegen::rust_tokens),
        Ok(Some(path)) => from_file(&path),
        Err(error) => Err(syn::Error::new(error.span(), "expected nothing, or a path in quotes")),
    };
    expansion.unwrap_or_else(|error| error.into_compile_error().into())
}

/// Lets a `#[repr(C)]` struct be a kernel's argument. It must have no padding, and each of its fields
/// must be `ByValue`.
#[proc_macro_derive(ByValue, attributes(by_value))]
pub fn derive_by_value(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(|item| by_value::derive(&item));
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// The generated part of `amdgpu-abi`, which has the fixed part as ordinary files.
#[doc(hidden)]
#[proc_macro]
pub fn built_in_tables(_: TokenStream) -> TokenStream {
    built_in(amdgpu_abi_codegen::rust_tables).unwrap_or_else(|e| e.into_compile_error().into())
}

fn built_in<T: Into<TokenStream>>(generate: fn(&Model) -> T) -> syn::Result<TokenStream> {
    let model = Model::built_in().map_err(|error| syn::Error::new_spanned(quote!(), error))?;
    Ok(generate(&model).into())
}

fn from_file(literal: &LitStr) -> syn::Result<TokenStream> {
    let folder = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default();
    let path = folder.join(literal.value());
    let model = Model::read(&path).map_err(|error| syn::Error::new(literal.span(), error))?;
    let items = amdgpu_abi_codegen::rust_tokens(&model);
    let path = path.to_string_lossy();
    // Only an include tells the compiler that the output depends on the file.
    Ok(quote!(const _: &[u8] = ::core::include_bytes!(#path); #items).into())
}
