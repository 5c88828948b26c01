//! `CodeObjectVersion`, and what lies at each offset of a version's block.

use amdgpu_abi_spec::{Model, Version};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{doc, index, number, variant};

pub fn name(version: u8) -> Ident {
    format_ident!("V{version}")
}

pub fn versions(model: &Model) -> TokenStream {
    let all = &model.versions;
    let count = index(all.len());
    let names: Vec<_> = all.iter().map(|v| name(v.number)).collect();
    let numbers: Vec<_> = all.iter().map(|v| number(v.number)).collect();
    let elf: Vec<_> = all.iter().map(|v| number(v.elf_abi_version)).collect();
    let layouts = || all.iter().map(|v| &model.layouts[v.layout]);
    let docs = layouts().map(|layout| doc(&format!("Uses the [`{}`] layout.", layout.name)));
    let sizes = layouts().map(|layout| number(layout.record.size));
    let aligns = layouts().map(|layout| number(layout.record.align));
    let slots = layouts().map(|layout| layout.lists_unused_slots);
    let members = all.iter().map(|version| members(model, version));
    let (oldest, newest) = (&names[0], &names[names.len() - 1]);
    let refusals = refusals(model);
    quote! {
        /// A code object version. Compare versions by order, never by equality with one.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum CodeObjectVersion {
            #(#docs #names = #numbers,)*
        }

        impl CodeObjectVersion {
            /// Every version, oldest first.
            pub const ALL: [Self; #count] = [#(Self::#names),*];
            /// The oldest supported version.
            pub const OLDEST: Self = Self::#oldest;
            /// The newest supported version.
            pub const NEWEST: Self = Self::#newest;

            /// The version with this number, such as 5.
            pub const fn from_number(number: u32) -> ::core::result::Result<Self, VersionError> {
                ::core::result::Result::Err(match number {
                    #(#numbers => return ::core::result::Result::Ok(Self::#names),)*
                    _ if number < Self::OLDEST.number() => VersionError::TooOld(number),
                    _ if number > Self::NEWEST.number() => VersionError::TooNew(number),
                    _ => VersionError::Unknown(number),
                })
            }

            /// The version that an ELF header's `EI_ABIVERSION` byte stands for.
            #[inline]
            pub const fn from_elf_abi_version(byte: u8) -> ::core::result::Result<Self, VersionError> {
                // Outside the table the two numbers are taken to keep step, to name the version.
                let (oldest, newest) = (Self::OLDEST, Self::NEWEST);
                ::core::result::Result::Err(match byte {
                    #(#elf => return ::core::result::Result::Ok(Self::#names),)*
                    _ if byte < oldest.elf_abi_version() => VersionError::TooOld(
                        oldest.number().saturating_sub((oldest.elf_abi_version() - byte) as u32),
                    ),
                    _ if byte > newest.elf_abi_version() => VersionError::TooNew(
                        newest.number() + (byte - newest.elf_abi_version()) as u32,
                    ),
                    _ => VersionError::Unknown(byte as u32),
                })
            }

            /// The version that a value of `__oclc_ABI_version`, or of LLVM's
            /// `amdhsa_code_object_version` module flag, stands for: 500 is version 5.
            pub const fn from_oclc_abi_version(value: u32) -> ::core::result::Result<Self, VersionError> {
                match value % 100 {
                    0 => Self::from_number(value / 100),
                    _ => ::core::result::Result::Err(VersionError::Unknown(value)),
                }
            }

            /// Its number, such as 5.
            pub const fn number(self) -> u32 {
                self as u32
            }

            /// Its `EI_ABIVERSION` byte.
            pub const fn elf_abi_version(self) -> u8 {
                match self { #(Self::#names => #elf,)* }
            }

            /// Its value of `__oclc_ABI_version`, such as 500.
            pub const fn oclc_abi_version(self) -> u32 {
                self.number() * 100
            }

            /// The size of its full block, in bytes.
            pub const fn block_size(self) -> u32 {
                match self { #(Self::#names => #sizes,)* }
            }

            /// The alignment of its block, in bytes.
            pub const fn block_align(self) -> u32 {
                match self { #(Self::#names => #aligns,)* }
            }

            /// Whether a compiler lists each slot that fits, an unused one as `hidden_none`.
            pub const fn lists_unused_slots(self) -> bool {
                match self { #(Self::#names => #slots,)* }
            }

            /// Its block's fields and reserved ranges, which cover every byte, in order.
            pub const fn members(self) -> &'static [Member] {
                match self { #(Self::#names => &[#members],)* }
            }

            /// What lies at this offset of its block, or `None` past the end.
            pub const fn member_at(self, offset: u32) -> ::core::option::Option<&'static Member> {
                let mut rest = self.members();
                while let [member, later @ ..] = rest {
                    if offset < member.offset + member.size {
                        return ::core::option::Option::Some(member);
                    }
                    rest = later;
                }
                ::core::option::Option::None
            }
        }

        impl ::core::fmt::Display for CodeObjectVersion {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Display::fmt(&self.number(), f)
            }
        }

        /// A field or a reserved range of a block.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Member {
            /// Its name in the struct.
            pub name: &'static str,
            /// Bytes from the start of the block.
            pub offset: u32,
            /// Its size in bytes.
            pub size: u32,
            /// What it holds: nothing if it is reserved, and several kinds if they share it.
            pub kinds: &'static [HiddenKind],
        }

        #refusals
    }
}

fn members(model: &Model, version: &Version) -> TokenStream {
    let record = model.record_in(version);
    let members = record.members().into_iter().map(|member| {
        let (name, offset, size) = (member.name(), number(member.offset), number(member.size));
        let kinds = member.field.into_iter().flat_map(|field| model.kinds_of(field)).map(variant);
        quote!(Member { name: #name, offset: #offset, size: #size, kinds: &[#(HiddenKind::#kinds),*] })
    });
    quote!(#(#members),*)
}

fn refusals(model: &Model) -> TokenStream {
    let supported = crate::text::list(model.versions.iter().map(|version| version.number));
    let [old, new, unknown] = [
        "code object version {} is too old",
        "code object version {} is newer than this release knows",
        "{} is not a code object version",
    ]
    .map(|text| format!("{text}; supported versions are {supported}"));
    quote! {
        /// A code object version that the spec does not have.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum VersionError {
            /// The version of this number is older than the oldest supported.
            TooOld(u32),
            /// The version of this number is newer than the newest supported.
            TooNew(u32),
            /// This value stands for no version.
            Unknown(u32),
        }

        impl ::core::fmt::Display for VersionError {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                match self {
                    Self::TooOld(number) => ::core::write!(f, #old, number),
                    Self::TooNew(number) => ::core::write!(f, #new, number),
                    Self::Unknown(value) => ::core::write!(f, #unknown, value),
                }
            }
        }

        impl ::core::error::Error for VersionError {}
    }
}
