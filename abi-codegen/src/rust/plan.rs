//! What only abi-core's `Plan` calls: the test for the usual launch, its packet, and the block's stores.

use amdgpu_abi_spec::{Axis, Input, Launch, Model, NamedRecord, Range, Version};
use proc_macro2::TokenStream;
use quote::quote;

use super::expr::{Printer, kernel_terms};
use super::{ident, kind_path, kind_set, module, number, packet, tokens, type_name, version_path};
use crate::text::element;

pub fn plan(model: &Model) -> Option<TokenStream> {
    let (launch, ordinary, terms) = (model.launch.as_ref()?, model.packet()?, kernel_terms(model));
    let print = Printer { terms: &terms, usual: &launch.inputs };
    let (is_usual, words) =
        (is_usual(model, launch, ordinary, print), packet::words(ordinary, print));
    let (parameters, writer) = (packet::parameters(), block_writer(model));
    let always_listed = kind_set(model.always_listed());
    let items = quote! {
        use super::spec_launch::{KernelTerms, unlikely};
        pub const ALWAYS_LISTED: KindSet = #always_listed;
        #[inline(always)]
        pub const fn is_usual(#parameters) -> bool { #is_usual }
        #[inline(always)]
        pub const fn usual_packet(#parameters) -> [u64; packet::SIZE / 8] { #words }
        #writer
    };
    Some(module("spec_plan", items))
}

/// Whether a launch sets no rare input, takes the `ordinary` packet, and breaks no rule at all.
fn is_usual(model: &Model, launch: &Launch, ordinary: &NamedRecord, print: Printer) -> TokenStream {
    let changes = launch.inputs.iter().filter(|input| input.rare).flat_map(|input| {
        let default = number(input.default.unwrap_or(0));
        let each =
            Axis::each(input.per_axis).into_iter().map(|axis| tokens(&element(&input.name, axis)));
        each.map(move |name| quote!((launch.inputs.#name as u64 ^ #default)))
    });
    // One comparison for both ends of a range takes the place of its two rules.
    let ranges = |owner: &'static str, all: &[Input]| -> TokenStream {
        let bounded = all.iter().filter(|input| !input.rare && !input.bounds.is_empty());
        let tests = bounded.flat_map(|input| {
            let Range { min, max } = input.range;
            Axis::each(input.per_axis).into_iter().map(move |axis| {
                let name = tokens(&format!("{owner}.{}", element(&input.name, axis)));
                quote!((#name as u64).wrapping_sub(#min) > #max - #min)
            })
        });
        quote!(#(if #tests { unlikely(); return false; })*)
    };
    let (inputs, submission) =
        (ranges("launch.inputs", &launch.inputs), ranges("submission", &launch.submission));
    let others = model.other_packets().map(|(_, when)| print.condition(when));
    let refuse = |_: &_, _: &_| quote!(false);
    let own = print.refusals(&launch.rules, refuse);
    let rules = print.refusals(launch.kernel_rules.iter().chain(&ordinary.rules), refuse);
    quote! {
        if 0 #(| #changes)* != 0u64 { unlikely(); return false; }
        #submission
        if !launch.is_dispatch() { #inputs #own }
        #(if #others { unlikely(); return false; })*
        #rules
        true
    }
}

/// Hands `store` a version's whole block with the `listed` kinds that are computed, and then each listed
/// service. Few kernels list any, and a block that waits for them needs more registers than there are.
fn block_writer(model: &Model) -> TokenStream {
    let same = |a: &Version, b: &Version| {
        a.layout == b.layout && model.fields_in(a).count() == model.fields_in(b).count()
    };
    let arms = model.versions.chunk_by(same).map(|versions| {
        let paths = versions.iter().map(|version| version_path(version.number));
        let first = version_path(versions[0].number);
        let layout = ident(&model.layouts[versions[0].layout].name);
        let services = model.fields_in(&versions[0]).flat_map(|field| {
            let (offset, ty) = (number(field.offset), type_name(field.ty));
            let kinds = model.kinds_of(field).filter(|kind| kind.service.is_some()).map(kind_path);
            kinds.map(move |kind| {
                quote!(if listed.contains(#kind) { store(#offset, &(service(#kind) as #ty).to_le_bytes()) })
            })
        });
        quote! {
            #(#paths)|* => {
                let (all, none) = (listed & #first.kinds(), &Services::new());
                store(0, &super::#layout::ImplicitArgs::of_listed(all, launch, none).to_bytes());
                if !(listed & KindSet::SERVICES).is_empty() { #(#services)* }
            }
        }
    });
    quote! {
        #[inline(always)]
        pub fn write_block(
            version: CodeObjectVersion,
            listed: KindSet,
            launch: LaunchRef,
            service: impl Fn(HiddenKind) -> u64,
            mut store: impl FnMut(u32, &[u8]),
        ) {
            match version { #(#arms)* }
        }
    }
}
