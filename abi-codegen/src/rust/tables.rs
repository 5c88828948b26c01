//! Constants, processors and the compiler's facts.

use amdgpu_abi_spec::{Feature, Model};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, index, number, optional, prose, variant};

pub fn constants(model: &Model) -> TokenStream {
    if model.constants.is_empty() {
        return TokenStream::new();
    }
    let docs = model.constants.iter().map(|constant| prose(&constant.doc));
    let names = model.constants.iter().map(|constant| ident(&constant.name.to_uppercase()));
    let values = model.constants.iter().map(|constant| number(constant.value));
    quote! {
        /// What a runtime must know to set its services up.
        pub mod constants {
            #(#docs pub const #names: usize = #values;)*
        }
    }
}

pub fn processors(model: &Model) -> TokenStream {
    let all = &model.processors;
    if all.is_empty() {
        return TokenStream::new();
    }
    let rows = all.iter().map(|processor| {
        let (name, aliases, elf) = (&processor.name, &processor.aliases, number(processor.elf));
        let [sramecc, xnack] =
            [Feature::Sramecc, Feature::Xnack].map(|f| processor.features.contains(&f));
        let family =
            optional(processor.family.as_ref().map(|(name, since)| quote!((#name, #since))));
        let always_on = processor.always_on.iter().map(|feature| feature.name());
        let aperture_registers = processor.aperture_registers;
        quote! {
            Self {
                name: #name, elf: #elf, sramecc: #sramecc, xnack: #xnack, family: #family,
                aperture_registers: #aperture_registers, aliases: &[#(#aliases),*],
                always_on: &[#(#always_on),*],
            }
        }
    });
    let indices: Vec<_> = (0..all.len()).map(index).collect();
    let numbers = all.iter().map(|processor| number(processor.elf));
    let names = all.iter().map(|processor| {
        let (name, aliases) = (&processor.name, &processor.aliases);
        quote!(#name #(| #aliases)*)
    });
    quote! {
        /// A processor, or a generic family of them.
        #[derive(Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub struct Processor {
            /// Its name, as in `-mcpu`.
            pub name: &'static str,
            /// The low byte of `e_flags`.
            pub elf: u8,
            /// Whether it has the `sramecc` target feature.
            pub sramecc: bool,
            /// Whether it has the `xnack` target feature.
            pub xnack: bool,
            /// The target features that are always on, which a target id leaves out.
            pub always_on: &'static [&'static str],
            /// The generic processor whose code it runs, and from which generic version on.
            pub family: ::core::option::Option<(&'static str, u8)>,
            /// Whether it has aperture registers, as gfx9 and later do.
            pub aperture_registers: bool,
            /// Its other names.
            pub aliases: &'static [&'static str],
        }

        impl Processor {
            /// Every processor that the spec knows.
            pub const ALL: &'static [Self] = &[#(#rows),*];

            /// The processor with this name or alias.
            pub fn from_name(name: &str) -> ::core::option::Option<&'static Self> {
                ::core::option::Option::Some(&Self::ALL[match name {
                    #(#names => #indices,)*
                    _ => return ::core::option::Option::None,
                }])
            }

            /// The processor with this low byte of `e_flags`.
            #[allow(unreachable_patterns)]
            pub const fn from_elf(number: u8) -> ::core::option::Option<&'static Self> {
                ::core::option::Option::Some(&Self::ALL[match number {
                    #(#numbers => #indices,)*
                    _ => return ::core::option::Option::None,
                }])
            }
        }
    }
}

pub fn compiler(model: &Model) -> TokenStream {
    let Some(compiler) = &model.compiler else { return TokenStream::new() };
    let kind = |&kind: &usize| variant(&model.kinds[kind]);
    let trap = compiler.trap_uses.iter().map(kind);
    let cast = compiler.aperture_cast_uses.iter().map(kind);
    let (attribute, fallback) = (&compiler.block_attribute, kind(&compiler.fallback));
    let since = number(compiler.unaided_trap_since);
    quote! {
        #[allow(dead_code)]
        pub(crate) mod compiler_facts {
            use super::HiddenKind;

            pub const BLOCK_ATTRIBUTE: &str = #attribute;
            pub const TRAP_USES: &[HiddenKind] = &[#(HiddenKind::#trap),*];
            pub const APERTURE_CAST_USES: &[HiddenKind] = &[#(HiddenKind::#cast),*];
            pub const FALLBACK: HiddenKind = HiddenKind::#fallback;
            pub const UNAIDED_TRAP_SINCE: u32 = #since;
        }
    }
}
