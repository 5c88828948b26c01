//! `Services`, and the code that turns a launch and services into bytes.

use amdgpu_abi_spec::{Layout, Model};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{
    allow_expressions, ident, index, number, optional, prose, type_name, value, variant, version,
};
use crate::words::{Part, mask, words};

pub fn services(model: &Model) -> TokenStream {
    let count = index(model.kinds.len());
    let setters = model.services().map(|kind| {
        let (method, ty) = (format_ident!("with_{}", kind.name), type_name(kind.ty));
        let (about, variant) = (prose(&kind.doc), variant(kind));
        quote! {
            #about
            #[must_use]
            pub const fn #method(mut self, value: #ty) -> Self {
                self.store(HiddenKind::#variant, value as u64);
                self
            }
        }
    });
    let variants = model.kinds.iter().map(variant);
    let limits = (model.kinds.iter())
        .map(|kind| optional(kind.service.map(|_| number(kind.ty.range().max))));
    let mirror = c_mirror(model);
    let allow = allow_expressions();
    quote! {
        #mirror

        /// What the runtime has to offer kernels. Each service is missing until it is set.
        ///
        /// Setting one to 0 is an explicit null, which satisfies a kernel that lists it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub struct Services {
            values: [u64; #count],
            supplied: u64,
        }

        #allow
        impl Services {
            /// No services.
            pub const fn new() -> Self {
                Self { values: [0; #count], supplied: 0 }
            }

            #(#setters)*

            /// Sets a service that is chosen at run time.
            pub const fn set(&mut self, kind: HiddenKind, value: u64) -> ::core::result::Result<(), ServiceError> {
                let limit: ::core::option::Option<u64> =
                    match kind { #(HiddenKind::#variants => #limits,)* };
                match limit {
                    ::core::option::Option::Some(limit) if value <= limit => {
                        ::core::result::Result::Ok(self.store(kind, value))
                    }
                    ::core::option::Option::Some(_) => {
                        ::core::result::Result::Err(ServiceError::TooLarge(kind))
                    }
                    _ => ::core::result::Result::Err(ServiceError::NotAService(kind)),
                }
            }

            /// A service's value, or `None` if it is missing.
            #[inline]
            pub const fn get(&self, kind: HiddenKind) -> ::core::option::Option<u64> {
                match self.supplied >> kind as u8 & 1 {
                    0 => ::core::option::Option::None,
                    _ => ::core::option::Option::Some(self.values[kind as usize]),
                }
            }

            pub(crate) const fn store(&mut self, kind: HiddenKind, value: u64) {
                self.values[kind as usize] = value;
                self.supplied |= 1 << kind as u8;
            }
        }

        impl ::core::default::Default for Services {
            fn default() -> Self {
                Self::new()
            }
        }

        /// A value that [`Services::set`] cannot take.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ServiceError {
            /// This kind follows from the launch.
            NotAService(HiddenKind),
            /// The value does not fit this kind's field.
            TooLarge(HiddenKind),
        }

        impl ::core::fmt::Display for ServiceError {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self {
                    Self::NotAService(kind) => {
                        ::core::write!(f, "{} follows from the launch and cannot be set", kind)
                    }
                    Self::TooLarge(kind) => ::core::write!(f, "the value is too large for {}", kind),
                }
            }
        }

        impl ::core::error::Error for ServiceError {}

        /// Two services for one field, and no kernel metadata to choose between them.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub struct SharedField {
            /// The field's name.
            pub field: &'static str,
        }

        impl ::core::fmt::Display for SharedField {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::write!(f, "{} holds one service, but more were given", self.field)
            }
        }

        impl ::core::error::Error for SharedField {}
    }
}

fn c_mirror(model: &Model) -> TokenStream {
    let names: Vec<_> = model.services().map(|kind| ident(&kind.name)).collect();
    let types = model.services().map(|kind| type_name(kind.ty));
    let docs = model.services().map(|kind| prose(&kind.doc));
    let variants = model.services().map(variant);
    let allow = allow_expressions();
    quote! {
        /// The C header's `amdgpu_services`, for libraries that C code calls.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[repr(C)]
        pub struct CServices {
            #(#docs pub #names: #types,)*
            /// One bit for each kind that is 0 on purpose, and so does not count as missing.
            pub explicit_nulls: u64,
        }

        #allow
        impl ::core::convert::From<&CServices> for Services {
            fn from(given: &CServices) -> Self {
                let mut services = Self::new();
                #(if given.#names != 0 || given.explicit_nulls >> HiddenKind::#variants as u8 & 1 != 0 {
                    services.store(HiddenKind::#variants, given.#names as u64);
                })*
                services
            }
        }
    }
}

/// What a plan is built on: each kind's value, and a whole block at once.
pub fn writer(model: &Model) -> TokenStream {
    let variants = model.kinds.iter().map(variant);
    let values = model.kinds.iter().map(|kind| {
        let slot = index(kind.index);
        kind.value.as_ref().map_or(quote!(services.values[#slot]), |v| value(&v.expr))
    });
    let patterns: Vec<_> = (model.layouts.iter())
        .map(|layout| {
            let versions = layout.versions.iter().map(|&number| version::name(number));
            quote!(#(Self::#versions)|*)
        })
        .collect();
    let stores = model.layouts.iter().map(|layout| stores(model, layout));
    let constant = model.layouts.iter().map(|layout| {
        let parts = words(model, layout).into_iter().flatten();
        number(mask(parts.filter(|p| p.kind.value.is_some() && !p.optional).map(|p| p.kind)))
    });
    let allow = allow_expressions();
    quote! {
        #allow
        impl HiddenKind {
            /// What it holds in a launch. A service that is missing is 0.
            #[inline]
            pub const fn value(self, dispatch: &Dispatch, services: &Services) -> u64 {
                match self { #(Self::#variants => #values,)* }
            }
        }

        #allow
        impl CodeObjectVersion {
            /// The kinds, one bit each, that `write_block` writes whatever is listed.
            pub(crate) const fn always_written(self) -> u64 {
                match self { #(#patterns => #constant,)* }
            }

            /// Stores each byte of a full block once. `services` holds only what is `listed`.
            #[inline(always)]
            pub(crate) fn write_block(
                self,
                dispatch: &Dispatch,
                services: &Services,
                listed: u64,
                block: &mut [::core::mem::MaybeUninit<u8>],
            ) {
                match self { #(#patterns => { #stores })* }
            }
        }
    }
}

fn stores(model: &Model, layout: &Layout) -> TokenStream {
    let part = |&Part { kind, shift, optional }: &Part| {
        let (slot, shift) = (index(kind.index), number(shift));
        let value = match kind.value.as_ref().map(|v| value(&v.expr)) {
            Some(value) if optional => quote!((#value * (listed >> #slot & 1))),
            Some(value) => value,
            None => quote!(services.values[#slot]),
        };
        quote!(#value << #shift)
    };
    let words = words(model, layout);
    let names: Vec<_> = (0..words.len()).map(|word| format_ident!("word_{word}")).collect();
    let values = words.iter().map(|parts| {
        let parts = parts.iter().map(part);
        quote!(0u64 #(| #parts)*)
    });
    let starts = (0..words.len()).map(|word| index(word * 8));
    let size = number(layout.record.size);
    // Every load comes before any store, or they could not be merged into wider ones where the
    // optimiser cannot tell that the block is apart from the plan.
    quote! {
        let block = &mut block[..#size];
        #(let #names = #values;)*
        #(block[#starts..][..8].write_copy_of_slice(&#names.to_le_bytes());)*
    }
}
