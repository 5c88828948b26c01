//! `HiddenKind`, and where each version has it.

use amdgpu_abi_spec::{Kind, Model, Need};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, index, number, optional, prose, variant, version};
use crate::text::camel;

/// The arm for a kind's name, by its length and then by 64-bit words. A loader does this for every
/// argument, and comparing strings would call memcmp each time.
fn name_arm(kind: &Kind) -> TokenStream {
    let name = kind.metadata_name.as_bytes();
    // With its `hidden_` a name has eight bytes at least. The last word tells most names apart.
    let last = name.len() - 8;
    let tests = [last].into_iter().chain((0..last).step_by(8)).map(|at| {
        let word = name[at..at + 8].iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let (at, word) = (index(at), number(word));
        quote!(word(#at) == #word)
    });
    let (length, variant) = (index(name.len()), variant(kind));
    quote!(#length if #(#tests)&&* => Self::#variant,)
}

pub fn kinds(model: &Model) -> TokenStream {
    let all = &model.kinds;
    let count = index(all.len());
    let variants: Vec<_> = all.iter().map(variant).collect();
    let docs = all.iter().map(|kind| prose(&kind.doc));
    let names = all.iter().map(|kind| &kind.metadata_name);
    let by_name = all.iter().map(name_arm);
    let attributes = all.iter().map(|kind| optional(kind.attribute.as_ref()));
    let sizes = all.iter().map(|kind| number(kind.ty.size()));
    let services = all.iter().map(|kind| kind.service.is_some());
    let required = all.iter().map(|kind| kind.service == Some(Need::Required));
    let listed = all.iter().map(|kind| ident(&camel(kind.listed.name())));
    let places = model.versions.iter().flat_map(|v| {
        model.fields_in(v).flat_map(move |field| {
            let (offset, size) = (number(field.offset), number(field.ty.size()));
            let (version, kinds) = (version::name(v.number), model.kinds_of(field).map(variant));
            Some(quote! {
                (CodeObjectVersion::#version, #(Self::#kinds)|*) => Place { offset: #offset, size: #size }
            })
        })
    });
    quote! {
        /// A hidden argument, whichever layouts hold it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum HiddenKind {
            #(#docs #variants,)*
        }

        impl HiddenKind {
            /// Every kind. A kind's index here is its value as an integer.
            pub const ALL: [Self; #count] = [#(Self::#variants),*];

            /// Its `.value_kind` in kernel metadata.
            pub const fn name(self) -> &'static str {
                match self { #(Self::#variants => #names,)* }
            }

            /// The kind with this `.value_kind`.
            #[inline(always)]
            pub fn from_name(name: impl ::core::convert::AsRef<[u8]>) -> ::core::option::Option<Self> {
                let name = ::core::convert::AsRef::as_ref(&name);
                let word = |at: usize| name[at..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
                ::core::option::Option::Some(match name.len() {
                    #(#by_name)*
                    _ => return ::core::option::Option::None,
                })
            }

            /// The LLVM attribute that says that a function does not use it.
            pub const fn attribute(self) -> ::core::option::Option<&'static str> {
                match self { #(Self::#variants => #attributes,)* }
            }

            /// Whether the runtime supplies it, as opposed to its following from the launch.
            pub const fn is_service(self) -> bool {
                match self { #(Self::#variants => #services,)* }
            }

            /// Whether it is a service without which a kernel that lists it cannot run.
            pub const fn is_required(self) -> bool {
                match self { #(Self::#variants => #required,)* }
            }

            /// When a compiler lists it, provided that its attribute is absent.
            pub const fn listed(self) -> Listed {
                match self { #(Self::#variants => Listed::#listed,)* }
            }

            /// Where `version`'s block has it, if it does.
            #[allow(unreachable_patterns, unreachable_code)]
            pub const fn place(self, version: CodeObjectVersion) -> ::core::option::Option<Place> {
                ::core::option::Option::Some(match (version, self) {
                    #(#places,)*
                    _ => return ::core::option::Option::None,
                })
            }

            /// Its size in bytes in a kernel of `version`, which may list it even where that
            /// version's block lacks it.
            pub const fn size(self, version: CodeObjectVersion) -> u32 {
                match self.place(version) {
                    ::core::option::Option::Some(place) => place.size,
                    ::core::option::Option::None => match self { #(Self::#variants => #sizes,)* },
                }
            }
        }

        impl ::core::fmt::Display for HiddenKind {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.pad(self.name())
            }
        }

        /// Where a hidden argument lies in a block.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct Place {
            /// Bytes from the start of the block.
            pub offset: u32,
            /// Its size in bytes.
            pub size: u32,
        }

        /// When a compiler lists a hidden argument whose attribute is absent.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Listed {
            /// In every kernel that has a block.
            Always,
            /// When the module uses buffered printf.
            WithPrintf,
            /// When the kernel reaches dynamic LDS or has a `local` pointer argument.
            WithDynamicLds,
            /// When the processor has no aperture registers.
            WithoutApertureRegisters,
        }
    }
}
