//! `#[derive(ByValue)]`, which proves what that trait promises.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Path, Result, parse_quote};

pub fn derive(item: &DeriveInput) -> Result<TokenStream> {
    let name = &item.ident;
    let refuse = |cause| Err(Error::new(name.span(), cause));
    let Data::Struct(data) = &item.data else { return refuse("only a struct can derive ByValue") };
    if !item.generics.params.is_empty() {
        return refuse("a generic struct cannot derive ByValue, since its padding is not known");
    }
    let reprs = item.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let mut words =
        reprs.filter_map(|repr| repr.meta.require_list().ok()).flat_map(|list| list.tokens.clone());
    if !words.any(|word| ["C", "transparent"].contains(&&*word.to_string())) {
        return refuse("ByValue needs #[repr(C)], since Rust may reorder the fields");
    }
    let mut home: Path = parse_quote!(::amdgpu_abi);
    for attribute in item.attrs.iter().filter(|attribute| attribute.path().is_ident("by_value")) {
        attribute.parse_nested_meta(|option| match option.path.is_ident("crate") {
            true => option.value()?.parse().map(|path| home = path),
            false => Err(option.error("expected `crate = path`")),
        })?;
    }
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let padded = format!("{name} has padding, whose bytes have no value: add fields that fill it");
    // The impl is sound because the fields are ByValue, and their sizes add up to the struct's.
    Ok(quote! {
        unsafe impl #home::ByValue for #name where #(#types: #home::ByValue,)* {}
        const _: () = ::core::assert!(
            ::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*,
            #padded,
        );
    })
}
