//! The types that have a member for each input, property, service or rule, and the rules' bodies.

use amdgpu_abi_spec::{Input, Kind, Launch, Model, Rule};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::expr::{checks, value};
use super::{doc, ident, index, kind_path, module, number, prose, quantity, record};
use super::{type_name, variant};
use crate::text;

pub fn launch(model: &Model, launch: &Launch) -> TokenStream {
    let inputs = launch.inputs.iter().map(member);
    let initial = launch.inputs.iter().map(|input| {
        let name = ident(&input.name);
        match input.default.map(number) {
            Some(value) if input.per_axis => quote!(#name: [#value; 3]),
            Some(value) => quote!(#name: #value),
            None => quote!(#name),
        }
    });
    let accessors = launch.inputs.iter().map(|input| accessors(launch, input));
    let properties = launch.properties.iter().map(member);
    let services = model.services().map(|kind| {
        let (about, name, ty) = (prose(&kind.doc), ident(&kind.name), type_name(kind.ty));
        quote!(#about pub #name: #ty)
    });
    let setters = model.services().map(service_setter);
    let errors = model.rules().map(|rule| {
        let (about, name) = (prose(&format!("Says: {}.", rule.message)), variant(&rule.name));
        if rule.per_axis { quote!(#about #name(Axis)) } else { quote!(#about #name) }
    });
    // Unlike `#[non_exhaustive]`, this member leaves users `..Default::default()`.
    let growth = quote!(#[doc(hidden)] pub _non_exhaustive: ());
    let bodies = bodies(model, launch);
    let tables = quantity::tables(model, launch);
    let hidden = module(
        "spec_launch",
        quote!(impl Dispatch { #(#accessors)* } impl Services { #(#setters)* } #bodies #tables),
    );
    quote! {
        /// A launch's inputs before any check. [`Dispatch`] converts from and to this.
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

        /// What a kernel's metadata says about its launches. The default allows any launch.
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
        pub enum LaunchError { #(#errors,)* }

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
    let getter = quote!(#about #[inline] pub const fn #name(&self) -> #ty { self.0.#name });
    let Some(default) = input.default else { return getter };
    let about = doc(&format!("{} It is {default} unless set.", text::markdown(&input.doc)));
    let (with, inputs) = (format_ident!("with_{name}"), quote!(Inputs { #name: value, ..self.0 }));
    match launch.can_refuse(input) {
        true => quote! {
            #getter
            #about
            ///
            /// # Errors
            ///
            /// The launch would break a rule of the spec.
            #[inline]
            pub const fn #with(self, value: #ty) -> Result<Self, LaunchError> { checked(#inputs) }
        },
        false => quote! {
            #getter
            #about #[inline] #[must_use]
            pub const fn #with(self, value: #ty) -> Self { Self(#inputs) }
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

fn broken(launch: &Launch, rule: &Rule) -> TokenStream {
    let (name, message) = (variant(&rule.name), &rule.message);
    let inputs = launch.inputs.iter().map(|input| &input.name).filter(|name| rule.mentions(name));
    let (pattern, axis) = match rule.per_axis {
        true => (quote!(#name(axis)), quote!(Some(axis))),
        false => (quote!(#name), quote!(None)),
    };
    quote!(LaunchError::#pattern => Broken { axis: #axis, message: #message, inputs: &[#(#inputs),*] })
}

fn bodies(model: &Model, launch: &Launch) -> TokenStream {
    let (sizes, inputs) = (checks(launch.size_rules()), checks(launch.input_rules()));
    let kernel = checks(&launch.kernel_rules);
    let broken = model.rules().map(|rule| broken(launch, rule));
    let values = model.kinds.iter().filter_map(|kind| {
        let (path, value) = (kind_path(kind), value(&kind.value.as_ref()?.expr));
        Some(quote!(#path => #value))
    });
    let count = index(model.services().count());
    let given = model.services().map(|kind| {
        let (path, name) = (kind_path(kind), ident(&kind.name));
        quote!((#path, given.#name as u64))
    });
    let writer = record::block_writer(model);
    let outcome = quote!(Result<(), LaunchError>);
    quote! {
        #[inline]
        pub const fn check_sizes(grid: [u64; 3], group: [u64; 3]) -> #outcome { #sizes Ok(()) }
        #[inline]
        pub const fn check_inputs(inputs: &Inputs) -> #outcome { #inputs Ok(()) }
        #[inline(always)]
        pub const fn check_kernel(inputs: &Inputs, kernel: &KernelProperties) -> #outcome {
            #kernel
            Ok(())
        }
        pub const fn broken(error: LaunchError) -> Broken { match error { #(#broken,)* } }
        #[inline(always)]
        pub const fn value(kind: HiddenKind, inputs: &Inputs, services: &Services) -> u64 {
            match kind { #(#values,)* _ => services.value(kind) }
        }
        #[inline]
        pub const fn c_services(given: &CServices) -> [(HiddenKind, u64); #count] { [#(#given),*] }
        #writer
    }
}
