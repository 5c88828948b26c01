//! The `repr(C)` structs: what every record has, and a module for each layout.

use amdgpu_abi_spec::{Field, Layout, Model, Record};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{doc, ident, kind_path, module, number, prose, type_name, version_path};
use crate::text;

pub fn layout(model: &Model, layout: &Layout) -> TokenStream {
    let Layout { name, record, .. } = layout;
    let mut items = record_items(model, &ident("ImplicitArgs"), record);
    items.extend(model.launch.as_ref().map(|_| constructors(model, layout)));
    let (about, module) = (prose(&record.doc), module(name, items));
    quote!(#about pub #module)
}

fn constructors(model: &Model, layout: &Layout) -> TokenStream {
    let fields = layout.record.fields.iter().map(|field| {
        let kinds = model.kinds_of(field).map(kind_path);
        assign(field, quote!((#(listed_value(#kinds, listed, launch, services))|*)))
    });
    let first = version_path(layout.versions[0]);
    quote! {
        impl ImplicitArgs {
            /// The whole block for a launch, as the first version with this layout has it.
            ///
            /// This knows nothing of the kernel, so it does not check the kernel's launch limits.
            ///
            /// # Errors
            ///
            /// A service that some kernel could need is missing, or two share a field.
            #[inline]
            pub const fn new(dispatch: &Dispatch, services: &Services) -> Result<Self, BlockError> {
                Self::for_version(#first, dispatch, services)
            }

            /// As [`new`](Self::new), with those fields that `version` has. The others are zero.
            ///
            /// # Errors
            ///
            /// As for [`new`](Self::new).
            #[inline]
            pub const fn for_version(
                version: CodeObjectVersion,
                dispatch: &Dispatch,
                services: &Services,
            ) -> Result<Self, BlockError> {
                match services.check_block(version) {
                    Ok(()) => Ok(Self::of_listed(version.kinds(), LaunchRef::of(dispatch), services)),
                    Err(error) => Err(error),
                }
            }

            #[inline(always)]
            pub(crate) const fn of_listed(listed: KindSet, launch: LaunchRef, services: &Services) -> Self {
                Self { #(#fields,)* ..Self::ZERO }
            }
        }
    }
}

pub fn assign(field: &Field, value: TokenStream) -> TokenStream {
    let (name, ty) = (ident(&field.name), type_name(field.ty));
    if field.is_unaligned() {
        quote!(#name: Unaligned(#value as #ty))
    } else {
        quote!(#name: #value as #ty)
    }
}

fn offset_constant(name: &str, offset: u32, about: &str) -> TokenStream {
    let (name, about, offset) = (ident(&name.to_uppercase()), prose(about), number(offset));
    quote!(#about pub const #name: usize = #offset;)
}

pub fn record_items(model: &Model, name: &Ident, record: &Record) -> TokenStream {
    let offsets = model.offsets(record).map(|(name, at, doc)| offset_constant(name, at, doc));
    let (size, align, about) = (number(record.size), number(record.align), prose(&record.doc));
    let members = record.members().into_iter().map(|member| {
        let (name, bytes) = (ident(&member.name()), number(member.size));
        // A revision may put reserved bytes to use, so no user should name them.
        let Some(field) = member.field else {
            return quote!(#[doc(hidden)] pub #name: [u8; #bytes]);
        };
        let about = doc(&format!("{} At offset {}.", text::markdown(&field.doc), field.offset));
        let ty = type_name(field.ty);
        if field.is_unaligned() {
            quote!(#about pub #name: Unaligned<#ty>)
        } else {
            quote!(#about pub #name: #ty)
        }
    });
    let swaps = record.fields.iter().map(|field| {
        let name = ident(&field.name);
        let value = if field.is_unaligned() { quote!(self.#name.0) } else { quote!(self.#name) };
        assign(field, quote!(#value.to_le()))
    });
    quote! {
        /// The struct's size in bytes.
        pub const SIZE: usize = #size;
        /// The struct's alignment in bytes.
        pub const ALIGN: usize = #align;

        /// Each field's distance in bytes from the start of the struct.
        pub mod offset { #(#offsets)* }

        #about
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(C, align(#align))]
        pub struct #name { #(#members,)* }

        #[allow(clippy::undocumented_unsafe_blocks)]
        unsafe impl Plain<SIZE> for #name {}

        impl #name {
            /// Every byte zero.
            pub const ZERO: Self = from_host_bytes(&[0; SIZE]);

            /// Turns the host's byte order into the device's, or back.
            #[inline(always)]
            const fn swapped(&self) -> Self { Self { #(#swaps,)* ..*self } }

            /// The bytes as the device reads them.
            #[inline(always)]
            pub const fn to_bytes(&self) -> [u8; SIZE] { *as_host_bytes(&self.swapped()) }

            /// The same bytes in place. The device is little-endian, so other hosts lack this.
            #[cfg(target_endian = "little")]
            #[inline]
            pub const fn as_bytes(&self) -> &[u8; SIZE] { as_host_bytes(self) }

            /// The struct that the device reads in these bytes.
            #[inline]
            pub const fn from_bytes(bytes: &[u8; SIZE]) -> Self {
                from_host_bytes::<Self, SIZE>(bytes).swapped()
            }
        }

        impl Default for #name {
            fn default() -> Self { Self::ZERO }
        }
    }
}
