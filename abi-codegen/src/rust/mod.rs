//! The Rust items that differ from spec to spec. All others are in abi-core's `fixed_` folders.

mod expr;
mod launch;
mod named;
mod packet;
mod plan;
mod quantity;
mod record;
mod rules;
mod tables;

use amdgpu_abi_spec::{Kind, Model, Type};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use crate::text;

/// The items that `define_abi!` expands to: a spec's tables, and the code that every spec shares.
pub fn rust_tokens(model: &Model) -> TokenStream {
    let mut source = include_str!(concat!(env!("OUT_DIR"), "/fixed_code.rs")).to_owned();
    if model.launch.is_some() {
        source += include_str!(concat!(env!("OUT_DIR"), "/fixed_launch.rs"));
    }
    // The user's crate may have turned the prelude off.
    source += "use ::core::{self, prelude::rust_2021::*, write};";
    let (fixed, tables, packet) = (tokens(&source), tables(model), packet::public_function(model));
    quote! {
        #[allow(unused_imports)]
        pub use amdgpu_abi_items::*;

        #[allow(unused, clippy::all, clippy::pedantic, clippy::restriction)]
        mod amdgpu_abi_items { #fixed #tables #packet }
    }
}

/// What abi-core gets of the built-in spec. It has the code that every spec shares as its own files.
pub fn rust_tables(model: &Model) -> TokenStream {
    tables(model).into_iter().chain(plan::plan(model).into_iter().flatten()).collect()
}

/// The enums, structs, tables and expression bodies of a spec.
fn tables(model: &Model) -> TokenStream {
    let (header, fingerprint) = (crate::c_header(model), crate::fingerprint(model));
    let items = items(model);
    quote! {
        /// The text of the C header for the same spec, for a build script to write out.
        pub const C_HEADER: &str = #header;
        /// That header's `AMDGPU_SPEC_FINGERPRINT`, which changes whenever the spec's meaning does.
        pub const FINGERPRINT: u32 = #fingerprint;
        #items
    }
}

fn items(model: &Model) -> TokenStream {
    let mut items = tables::tables(model);
    items.extend(model.layouts.iter().map(|layout| record::layout(model, layout)));
    items.extend(model.records.iter().map(|named| named::named(model, named)));
    items.extend(model.launch.iter().map(|launch| launch::launch(model, launch)));
    items
}

/// What `define_abi!` expands to, as a formatted source file.
#[cfg(feature = "files")]
pub fn rust_source(model: &Model) -> String {
    formatted(rust_tokens(model))
}

/// The generated items alone, less the C header, as a formatted source file for review.
#[cfg(feature = "files")]
pub fn rust_snapshot(model: &Model) -> String {
    formatted(items(model).into_iter().chain(plan::plan(model).into_iter().flatten()).collect())
}

#[cfg(feature = "files")]
fn formatted(items: TokenStream) -> String {
    let file = syn::parse2(items).expect("a valid model gives valid Rust");
    format!("// {}\n// {}\n\n{}", text::LICENCE, text::NOTICE, prettyplease::unparse(&file))
}

/// A generated module. Its code is printed for the machine, not to anyone's style.
fn module(name: &str, items: TokenStream) -> TokenStream {
    let name = ident(name);
    quote! {
        mod #name {
            #![allow(unused, non_shorthand_field_patterns, clippy::all, clippy::pedantic)]
            use ::core::prelude::rust_2021::*;
            use super::*;
            #items
        }
    }
}

fn tokens(code: &str) -> TokenStream {
    code.parse().expect("printed and spliced code is valid Rust")
}

fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

fn variant(name: &str) -> Ident {
    ident(&text::camel(name))
}

fn kind_path(kind: &Kind) -> TokenStream {
    let name = variant(&kind.name);
    quote!(HiddenKind::#name)
}

fn version_path(number: u8) -> TokenStream {
    tokens(&format!("CodeObjectVersion::V{number}"))
}

fn kind_set<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> TokenStream {
    tokens(&format!("KindSet::from_bits({:#x})", text::bits(kinds)))
}

fn number(value: impl Into<u64>) -> Literal {
    Literal::u64_unsuffixed(value.into())
}

fn index(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn type_name(ty: Type) -> Ident {
    match ty {
        Type::Address => ident("u64"),
        Type::Flag => ident("bool"),
        _ => ident(ty.name()),
    }
}

/// A doc comment of our own Markdown.
fn doc(markdown: &str) -> TokenStream {
    let line = format!(" {markdown}");
    quote!(#[doc = #line])
}

/// A doc comment of the spec's prose.
fn prose(text: &str) -> TokenStream {
    doc(&text::markdown(text))
}

fn optional(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}
