//! The Rust items. They name everything by its full path, so they need no prelude.

mod dispatch;
mod error;
mod kind;
mod record;
mod services;
mod tables;
mod version;

use amdgpu_abi_spec::{Expr, Kind, Model, Type, Var};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::expr::{Language, Printer, element};
use crate::text;

/// The items that `define_abi!` expands to.
pub fn rust_tokens(model: &Model) -> TokenStream {
    let (header, fingerprint) = (crate::c_header(model), crate::fingerprint(model));
    let mut items = quote! {
        /// The text of the C header for the same spec, for a build script to write out.
        pub const C_HEADER: &str = #header;
        /// That header's `AMDGPU_SPEC_FINGERPRINT`, which changes whenever its structs or bits do.
        pub const FINGERPRINT: u32 = #fingerprint;
    };
    items.extend([version::versions(model), kind::kinds(model)]);
    items.extend(model.layouts.iter().map(|layout| record::layout(model, layout)));
    if let Some(launch) = &model.launch {
        items.extend([
            error::launch_error(model, launch),
            dispatch::dispatch(launch),
            dispatch::properties(launch),
            services::services(model),
            services::writer(model),
        ]);
    }
    items.extend(model.packet.iter().map(record::packet));
    items.extend([tables::constants(model), tables::processors(model), tables::compiler(model)]);
    items
}

/// The same items as a formatted source file.
#[cfg(feature = "files")]
pub fn rust_source(model: &Model) -> String {
    let file = syn::parse2(rust_tokens(model)).expect("a valid model gives valid Rust");
    format!("// {}\n// {}\n\n{}", text::LICENCE, text::NOTICE, prettyplease::unparse(&file))
}

fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

fn variant(kind: &Kind) -> Ident {
    ident(&text::camel(&kind.name))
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

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// Code with printed expressions is written for the machine, not to anyone's style.
fn allow_expressions() -> TokenStream {
    quote!(#[allow(unused, clippy::all, clippy::pedantic)])
}

fn tokens(code: &str) -> TokenStream {
    code.parse().expect("printed expressions are valid Rust")
}

/// For functions that have `dispatch`, and `kernel` and `version` where those may appear.
const IN_LAUNCH: Printer = Printer {
    language: Language::Rust,
    variable: &|var| match var {
        Var::Input(name, axis) => format!("(dispatch.{} as u64)", element(name, *axis)),
        Var::Property(name, axis, _) => format!("(kernel.{} as u64)", element(name, *axis)),
        Var::Version => "(version as u64)".into(),
        Var::Block(..) | Var::Packet(_) => unreachable!("only device code reads fields"),
    },
};

fn value(expr: &Expr) -> TokenStream {
    tokens(&IN_LAUNCH.number(expr))
}
