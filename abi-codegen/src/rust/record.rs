//! The `repr(C)` structs: one module for each layout, and one for the packet.

use amdgpu_abi_spec::{Field, Layout, Model, Packet, Record};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{IN_LAUNCH, allow_expressions, doc, error, ident, index, number, prose, type_name};
use super::{value, variant};
use crate::text;

pub fn layout(model: &Model, layout: &Layout) -> TokenStream {
    let Layout { name, record, .. } = layout;
    let (module, about) = (ident(name), prose(&record.doc));
    let shared = record.fields.iter().filter(|field| field.kinds.len() > 1);
    let meanings = shared.flat_map(|field| {
        model.kinds_of(field).map(|kind| offset_constant(&kind.name, field.offset, &kind.doc))
    });
    let items = record_items(&ident("ImplicitArgs"), record, meanings.collect());
    let constructor = model.launch.as_ref().map(|_| constructor(model, record));
    quote! {
        #about
        pub mod #module {
            #items
            #constructor
        }
    }
}

fn constructor(model: &Model, record: &Record) -> TokenStream {
    let fields = record.fields.iter().map(|field| {
        let slots = field.kinds.iter().map(|&kind| index(kind));
        let services = quote!((#(services.values[#slots])|*));
        assign(field, field.value.as_ref().map_or(services, |v| value(&v.expr)))
    });
    let block = quote!(Self { #(#fields,)* ..Self::ZERO });
    let conflicts: Vec<_> = (record.fields.iter().filter(|field| field.kinds.len() > 1))
        .map(|field| {
            let (name, kinds) = (&field.name, model.kinds_of(field).map(variant));
            quote! {
                if #((services.values[HiddenKind::#kinds as usize] != 0) as u8)+* > 1 {
                    return ::core::result::Result::Err(SharedField { field: #name });
                }
            }
        })
        .collect();
    let (output, body) = match conflicts.as_slice() {
        [] => (quote!(Self), block),
        _ => (
            quote!(::core::result::Result<Self, SharedField>),
            quote!(#(#conflicts)* ::core::result::Result::Ok(#block)),
        ),
    };
    let allow = allow_expressions();
    quote! {
        #[allow(unused_imports)]
        use super::{Dispatch, HiddenKind, Services, SharedField};

        impl ImplicitArgs {
            /// The whole block for a launch, with every service that the runtime has.
            ///
            /// This knows nothing of the kernel, so a service that is missing is null and the
            /// kernel's launch limits are not checked. A plan checks both.
            #[inline]
            #allow
            pub const fn new(dispatch: &Dispatch, services: &Services) -> #output {
                #body
            }
        }
    }
}

pub fn packet(packet: &Packet) -> TokenStream {
    let record = &packet.record;
    let about = prose(&record.doc);
    let items = record_items(&ident("DispatchPacket"), record, Vec::new());
    let checks = error::checks(&packet.rules, &IN_LAUNCH);
    let fields =
        record.fields.iter().filter_map(|f| Some(assign(f, value(&f.value.as_ref()?.expr))));
    let allow = allow_expressions();
    quote! {
        #about
        pub mod packet {
            #[allow(unused_imports)]
            use super::{
                Axis, CodeObjectVersion, Dispatch, KernelProperties, LaunchError,
            };

            #items

            impl DispatchPacket {
                /// The packet with every field that follows from the launch. The others are zero,
                /// for the runtime to set.
                #[inline(always)]
                #allow
                pub const fn new(
                    dispatch: &Dispatch,
                    kernel: &KernelProperties,
                    version: CodeObjectVersion,
                ) -> ::core::result::Result<Self, LaunchError> {
                    if let ::core::result::Result::Err(error) = kernel.admit(dispatch) {
                        return ::core::result::Result::Err(error);
                    }
                    #checks
                    ::core::result::Result::Ok(Self { #(#fields,)* ..Self::ZERO })
                }
            }
        }
    }
}

fn assign(field: &Field, value: TokenStream) -> TokenStream {
    let (name, ty) = (ident(&field.name), type_name(field.ty));
    quote!(#name: #value as #ty)
}

fn offset_constant(name: &str, offset: u32, about: &str) -> TokenStream {
    let (name, about, offset) = (ident(&name.to_uppercase()), prose(about), number(offset));
    quote!(#about pub const #name: usize = #offset;)
}

fn record_items(name: &Ident, record: &Record, more_offsets: Vec<TokenStream>) -> TokenStream {
    let (size, align, about) = (number(record.size), number(record.align), prose(&record.doc));
    let offsets = record.fields.iter().map(|f| offset_constant(&f.name, f.offset, &f.doc));
    let (mut fields, mut zeroes, mut assertions) = (Vec::new(), Vec::new(), Vec::new());
    for member in record.members() {
        let (member_name, at, bytes) =
            (ident(&member.name()), number(member.offset), number(member.size));
        let (about, ty, zero) = match member.field {
            Some(field) => {
                let ty = type_name(field.ty);
                (format!("{} At offset {at}.", text::markdown(&field.doc)), quote!(#ty), quote!(0))
            }
            None => ("Reserved, and zero.".into(), quote!([u8; #bytes]), quote!([0; #bytes])),
        };
        let about = doc(&about);
        fields.push(quote!(#about pub #member_name: #ty));
        zeroes.push(quote!(#member_name: #zero));
        assertions
            .push(quote!(::core::assert!(::core::mem::offset_of!(#name, #member_name) == #at);));
    }
    quote! {
        /// The struct's size in bytes.
        pub const SIZE: usize = #size;
        /// The struct's alignment in bytes.
        pub const ALIGN: usize = #align;

        /// Each field's distance in bytes from the start of the struct.
        pub mod offset {
            #(#offsets)*
            #(#more_offsets)*
        }

        #about
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(C, align(#align))]
        pub struct #name {
            #(#fields,)*
        }

        const _: () = {
            ::core::assert!(::core::mem::size_of::<#name>() == SIZE);
            ::core::assert!(::core::mem::align_of::<#name>() == ALIGN);
            #(#assertions)*
        };

        impl #name {
            /// Every byte zero.
            pub const ZERO: Self = Self { #(#zeroes,)* };

            /// The bytes as the device reads them. It is little-endian, so other hosts lack this.
            #[cfg(target_endian = "little")]
            #[inline]
            #[allow(clippy::undocumented_unsafe_blocks)]
            pub const fn as_bytes(&self) -> &[u8; SIZE] {
                // SAFETY: the members are integers and byte arrays that cover all SIZE bytes (the
                // assertions above), so there is no padding, and any alignment suits bytes.
                unsafe { &*::core::ptr::from_ref(self).cast() }
            }

            /// The struct that these little-endian bytes hold.
            #[cfg(target_endian = "little")]
            #[inline]
            #[allow(clippy::undocumented_unsafe_blocks)]
            pub const fn from_bytes(bytes: &[u8; SIZE]) -> Self {
                // SAFETY: the sizes are equal, and every bit pattern is valid for each member.
                unsafe { ::core::mem::transmute::<[u8; SIZE], Self>(*bytes) }
            }
        }

        impl ::core::default::Default for #name {
            fn default() -> Self {
                Self::ZERO
            }
        }
    }
}
