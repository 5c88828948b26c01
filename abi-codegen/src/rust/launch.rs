//! The types that have a member for each input, property, service or rule.

use std::collections::BTreeMap;

use amdgpu_abi_spec::{Input, Kind, Launch, Model, Type};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::expr::{Printer, error};
use super::type_name;
use super::{doc, ident, index, kind_path, module, number, prose, quantity, rules};
use crate::text;

pub fn launch(model: &Model, launch: &Launch) -> TokenStream {
    let inputs = launch.inputs.iter().map(member);
    let initial = launch.inputs.iter().map(initial);
    let accessors = launch.inputs.iter().map(|input| accessors(launch, input));
    let properties = launch.properties.iter().map(member);
    let services = model.services().map(|kind| {
        let (about, name, ty) = (prose(&kind.doc), ident(&kind.name), type_name(kind.ty));
        quote!(#about pub #name: #ty)
    });
    let setters = model.services().map(service_setter);
    let errors = model.rules().map(|rule| {
        let about = prose(&format!("Says: {}.", rule.message));
        let types = std::iter::repeat(quote!(u64));
        let error = error(rule, rule.per_axis.then(|| quote!(Axis)), types);
        quote!(#about #error)
    });
    // Unlike `#[non_exhaustive]`, this member leaves users `..Default::default()`.
    let growth = quote!(#[doc(hidden)] pub _non_exhaustive: ());
    let submission = submission(model, launch);
    let bodies = [rules::rules(model, launch), limits(model), values(model)];
    let tables = quantity::tables(model, launch);
    let hidden = module(
        "spec_launch",
        quote!(impl Dispatch { #(#accessors)* } impl Services { #(#setters)* } #(#bodies)* #tables),
    );
    quote! {
        /// A launch's inputs before any check, laid out as the C header's `amdgpu_dispatch`.
        /// [`Dispatch`] converts from and to this.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(C)]
        #[non_exhaustive]
        pub struct Inputs { #(#inputs,)* }

        impl Inputs {
            /// These sizes, and every other input at its default.
            #[inline]
            pub const fn new(grid: [u32; 3], group: [u32; 3]) -> Self {
                Self { #(#initial,)* }
            }
        }

        /// What a kernel's metadata says about its launches. The default is a kernel that
        /// states nothing, on a processor that is not known, which gets what every processor can give.
        ///
        /// A revision of the spec may add fields, so end a literal with `..Default::default()`.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct KernelProperties { #(#properties,)* #growth }

        /// The C header's `amdgpu_services`, for libraries that C code calls.
        ///
        /// A revision of the spec may add fields, so end a literal with `..Default::default()`.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
        #[repr(C)]
        pub struct CServices {
            #(#services,)*
            /// One bit for each kind that is 0 on purpose, and so does not count as missing.
            pub explicit_nulls: u64,
            #growth
        }

        /// A launch that is not valid, in itself or for its kernel.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum LaunchError { #(#errors,)* }

        #submission
        #hidden
    }
}

fn input_type(input: &Input) -> TokenStream {
    let ty = type_name(input.ty);
    if input.per_axis { quote!([#ty; 3]) } else { quote!(#ty) }
}

fn member(input: &Input) -> TokenStream {
    let (about, name, ty) = (prose(&input.doc), ident(&input.name), input_type(input));
    quote!(#about pub #name: #ty)
}

/// A dispatch's getter for `input`, and its setter if it has a default.
fn accessors(launch: &Launch, input: &Input) -> TokenStream {
    let (about, name, ty) = (prose(&input.doc), ident(&input.name), input_type(input));
    let getter = quote!(#about #[inline] pub const fn #name(&self) -> #ty { self.inputs.#name });
    let Some(default) = input.default else { return getter };
    let about = doc(&format!("{} It is {default} unless set.", text::markdown(&input.doc)));
    let (with, inputs) =
        (format_ident!("with_{name}"), quote!(Inputs { #name: value, ..self.inputs }));
    match launch.can_refuse(input) {
        true => quote! {
            #getter
            #about
            ///
            /// # Errors
            ///
            /// The launch would break a rule of the spec.
            #[inline]
            pub const fn #with(self, value: #ty) -> Result<Self, LaunchError> { checked(#inputs, self.groups) }
        },
        false => quote! {
            #getter
            #about #[inline] #[must_use]
            pub const fn #with(self, value: #ty) -> Self { Self { inputs: #inputs, ..self } }
        },
    }
}

fn service_setter(kind: &Kind) -> TokenStream {
    let (about, ty, path) = (prose(&kind.doc), type_name(kind.ty), kind_path(kind));
    let with = format_ident!("with_{}", kind.name);
    quote! {
        #about #[inline] #[must_use]
        pub const fn #with(mut self, value: #ty) -> Self {
            self.store(#path, value as u64);
            self
        }
    }
}

fn initial(input: &Input) -> TokenStream {
    let name = ident(&input.name);
    match input.default.map(number) {
        Some(value) if input.per_axis => quote!(#name: [#value; 3]),
        Some(value) => quote!(#name: #value),
        None => quote!(#name),
    }
}

fn submission(model: &Model, launch: &Launch) -> TokenStream {
    let all = &launch.submission;
    let (members, initial) = (all.iter().map(member), all.iter().map(initial));
    let parameters = all.iter().filter(|input| input.default.is_none()).map(|input| {
        let (name, ty) = (ident(&input.name), input_type(input));
        quote!(#name: #ty)
    });
    let rows = all.iter().map(|input| quantity::row(model, input, input.default));
    let items = quote! {
        impl Submission {
            /// Every field, in the order of the spec.
            pub const ALL: &'static [Quantity<Self>] = &[#(#rows),*];

            /// These fields, and every other at its default.
            #[inline]
            pub const fn new(#(#parameters),*) -> Self { Self { #(#initial,)* _non_exhaustive: () } }
        }
    };
    let items = module("spec_submission", items);
    quote! {
        /// What the runtime chooses when it submits a launch to a queue.
        ///
        /// A revision of the spec may add fields, so end a literal with `..Submission::new(…)`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct Submission { #(#members,)* #[doc(hidden)] pub _non_exhaustive: () }
        #items
    }
}

fn limits(model: &Model) -> TokenStream {
    let names = model.limits().map(|property| ident(&property.name));
    let values = |limits: &BTreeMap<String, u64>| {
        let each = model.limits().map(|limit| match limits.get(&limit.name).map_or(0, |v| *v) {
            value if limit.ty == Type::Flag => (value != 0).into_token_stream(),
            value => number(value).into_token_stream(),
        });
        quote!((#(#each,)*))
    };
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for processor in &model.processors {
        alike.entry(&processor.limits).or_default().push(number(processor.elf));
    }
    let (numbers, known) = (alike.values(), alike.keys().map(|limits| values(limits)));
    let unknown = values(&BTreeMap::new());
    quote! {
        impl KernelProperties {
            /// Sets the properties that are limits of the processor on which the kernel runs.
            #[inline]
            pub const fn set_limits(&mut self, processor: &Processor) {
                (#(self.#names,)*) = match processor.elf {
                    #(#(#numbers)|* => #known,)*
                    _ => #unknown,
                };
            }
        }
    }
}

/// What each hidden argument holds.
fn values(model: &Model) -> TokenStream {
    let values = model.kinds.iter().filter_map(|kind| {
        let (path, value) = (kind_path(kind), Printer::PLAIN.value(&kind.value.as_ref()?.expr));
        Some(quote!(#path => #value))
    });
    let count = index(model.services().count());
    let (services, given) =
        (model.services().map(kind_path), model.services().map(|k| ident(&k.name)));
    quote! {
        #[inline(always)]
        pub const fn value(kind: HiddenKind, launch: LaunchRef, services: &Services) -> u64 {
            match kind { #(#values,)* _ => services.value(kind) }
        }
        pub const SERVICE_KINDS: [HiddenKind; #count] = [#(#services),*];
        #[inline]
        pub const fn c_services(given: &CServices) -> [u64; #count] { [#(given.#given as u64),*] }
    }
}
