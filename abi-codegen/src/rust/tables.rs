//! The enums of versions and kinds, and the tables behind them and behind processors.

use amdgpu_abi_spec::{Compiler, Feature, Kind, Model, Need, Processor, Record, Version};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{doc, ident, index, kind_path, kind_set, module, number, optional, prose};
use super::{variant, version_path};
use crate::text;

pub fn tables(model: &Model) -> TokenStream {
    let versions = model.versions.iter().map(|version| {
        let about = doc(&format!("Uses the [`{}`] layout.", model.layouts[version.layout].name));
        let (name, value) = (format_ident!("V{}", version.number), number(version.number));
        quote!(#about #name = #value)
    });
    let version_paths = model.versions.iter().map(|version| version_path(version.number));
    let kinds = model.kinds.iter().map(|kind| {
        let (about, name, value) = (prose(&kind.doc), variant(&kind.name), index(kind.index));
        quote!(#about #name = #value)
    });
    let kind_paths = model.kinds.iter().map(kind_path);
    let (rows, constants) = (module("spec_tables", rows(model)), constants(model));
    quote! {
        /// A code object version. Compare versions by order, never by equality with one.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum CodeObjectVersion { #(#versions,)* }

        impl CodeObjectVersion {
            /// Every version, oldest first.
            pub const ALL: &'static [Self] = &[#(#version_paths),*];
        }

        /// A hidden argument, whichever layouts hold it.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum HiddenKind { #(#kinds,)* }

        impl HiddenKind {
            /// Every kind. A kind's index here is its value as an integer, and its bit in C.
            pub const ALL: &'static [Self] = &[#(#kind_paths),*];
        }

        #rows
        #constants
    }
}

fn rows(model: &Model) -> TokenStream {
    let versions = model.versions.iter().map(|version| version_row(model, version));
    let version_list = text::list(model.versions.iter().map(|version| version.number));
    let kinds = model.kinds.iter().map(|kind| kind_row(model, kind));
    let by_name = model.kinds.iter().map(|kind| {
        let (name, path) = (&kind.metadata_name, kind_path(kind));
        let length = index(name.len());
        quote!(#length if name == #name.as_bytes() => Some(#path))
    });
    let services = kind_set(model.services());
    let required = kind_set(model.services().filter(|kind| kind.service == Some(Need::Required)));
    let processors = model.processors.iter().map(|processor| processor_row(model, processor));
    let compiler = model.compiler.as_ref().map(|compiler| compiler_facts(model, compiler));
    quote! {
        #[inline]
        pub const fn version(version: CodeObjectVersion) -> &'static VersionRow {
            match version { #(#versions,)* }
        }
        pub const VERSION_LIST: &str = #version_list;
        pub const KINDS: &[KindRow] = &[#(#kinds),*];
        #[inline(always)]
        pub fn kind_named(name: &[u8]) -> Option<HiddenKind> {
            match name.len() { #(#by_name,)* _ => None }
        }
        pub const SERVICES: KindSet = #services;
        pub const REQUIRED: KindSet = #required;
        pub const PROCESSORS: &[Processor] = &[#(#processors),*];
        #compiler
    }
}

pub fn members(model: &Model, record: &Record) -> TokenStream {
    let members = record.members().into_iter().map(|member| {
        let (name, offset, size) = (member.name(), number(member.offset), number(member.size));
        let kinds = member.field.into_iter().flat_map(|field| model.kinds_of(field)).map(kind_path);
        quote!(Member { name: #name, offset: #offset, size: #size, kinds: &[#(#kinds),*] })
    });
    quote!(#(#members),*)
}

fn version_row(model: &Model, version: &Version) -> TokenStream {
    let record = model.record_in(version);
    let members = members(model, &record);
    let places = model.kinds.iter().map(|kind| {
        let field = record.fields.iter().find(|field| field.kinds.contains(&kind.index));
        let place = field.map(|field| (number(field.offset), number(field.ty.size())));
        optional(place.map(|(offset, size)| quote!(Place { offset: #offset, size: #size })))
    });
    let kinds = kind_set(record.fields.iter().flat_map(|field| model.kinds_of(field)));
    let (path, elf) = (version_path(version.number), number(version.elf_abi_version));
    let (size, align) = (number(record.size), number(record.align));
    let slots = model.layouts[version.layout].lists_unused_slots;
    quote! {
        #path => &const { VersionRow {
            elf_abi_version: #elf, block_size: #size, block_align: #align, lists_unused_slots: #slots,
            members: &[#members], kinds: #kinds, places: [#(#places),*],
        } }
    }
}

fn kind_row(model: &Model, kind: &Kind) -> TokenStream {
    let (name, attribute) = (&kind.metadata_name, optional(kind.attribute.as_ref()));
    let service = optional(model.services().position(|s| s.index == kind.index).map(index));
    let (size, listed) = (number(kind.ty.size()), variant(kind.listed.name()));
    let required = kind.service == Some(Need::Required);
    quote! {
        KindRow {
            name: #name, attribute: #attribute, size: #size, service: #service, required: #required,
            listed: Listed::#listed,
        }
    }
}

fn processor_row(model: &Model, processor: &Processor) -> TokenStream {
    let generation = optional(processor.generation.map(|at| {
        let (index, name) = (index(at), &model.generations[at].name);
        quote!(Generation { index: #index, name: #name })
    }));
    let Processor { name, aliases, aperture_registers, .. } = processor;
    let [sramecc, xnack] =
        [Feature::Sramecc, Feature::Xnack].map(|f| processor.features.contains(&f));
    let family = optional(processor.family.as_ref().map(|(name, since)| quote!((#name, #since))));
    let (elf, always_on) = (number(processor.elf), processor.always_on.iter().map(|f| f.name()));
    quote! {
        Processor {
            name: #name, elf: #elf, generation: #generation,
            sramecc: #sramecc, xnack: #xnack, always_on: &[#(#always_on),*],
            family: #family, aperture_registers: #aperture_registers, aliases: &[#(#aliases),*],
        }
    }
}

fn compiler_facts(model: &Model, compiler: &Compiler) -> TokenStream {
    let kind = |&kind: &usize| kind_path(&model.kinds[kind]);
    let trap = compiler.trap_uses.iter().map(kind);
    let cast = compiler.aperture_cast_uses.iter().map(kind);
    let (attribute, fallback) = (&compiler.block_attribute, kind(&compiler.fallback));
    let since = number(compiler.unaided_trap_since);
    quote! {
        pub const BLOCK_ATTRIBUTE: &str = #attribute;
        pub const TRAP_USES: &[HiddenKind] = &[#(#trap),*];
        pub const APERTURE_CAST_USES: &[HiddenKind] = &[#(#cast),*];
        pub const FALLBACK: HiddenKind = #fallback;
        pub const UNAIDED_TRAP_SINCE: u32 = #since;
    }
}

fn constants(model: &Model) -> TokenStream {
    let docs = model.constants.iter().map(|constant| prose(&constant.doc));
    let names = model.constants.iter().map(|constant| ident(&constant.name.to_uppercase()));
    let values = model.constants.iter().map(|constant| number(constant.value));
    quote! {
        /// What a runtime must know to set its services up.
        pub mod constants { #(#docs pub const #names: usize = #values;)* }
    }
}
