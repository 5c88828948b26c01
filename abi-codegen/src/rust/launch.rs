//! The types that have a member for each input, property, service or rule, and the rules' bodies.

use std::collections::BTreeMap;

use amdgpu_abi_spec::{Axis, Input, Kind, Launch, Model, Owner, Rule, Type};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

use super::expr::{checks, error, value};
use super::type_name;
use super::{doc, ident, index, kind_path, module, named, number, prose, quantity, record};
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

fn broken(model: &Model, launch: &Launch, rule: &Rule) -> TokenStream {
    let names = || rule.reports.iter().map(|name| ident(name).into_token_stream());
    let pattern = error(rule, rule.per_axis.then(|| quote!(axis)), names());
    let figures =
        rule.reports.iter().zip(names()).map(|(name, value)| quote!(Some((#name, #value))));
    let figures = figures.chain(std::iter::repeat(quote!(None))).take(4);
    let statuses = Axis::each(rule.per_axis).into_iter().filter_map(|axis| {
        model.statuses.iter().position(|s| s.name == Axis::suffixed(&rule.name, axis)).map(index)
    });
    let (axis, status) = match rule.per_axis {
        true => (quote!(Some(axis)), quote!([#(#statuses),*][axis as usize])),
        false => (quote!(None), quote!(#(#statuses)*)),
    };
    let inputs = launch.inputs.iter().map(|input| &input.name).filter(|name| rule.mentions(name));
    let message = &rule.message;
    quote! {
        LaunchError::#pattern => Broken {
            axis: #axis, status: #status, message: #message, figures: [#(#figures),*],
            inputs: &[#(#inputs),*],
        }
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

fn bodies(model: &Model, launch: &Launch) -> TokenStream {
    let (sizes, inputs) = (checks(launch.size_rules()), checks(launch.input_rules()));
    let versioned = |rule: &&Rule| rule.uses(&Owner::CodeObject);
    let kernel = checks(launch.admission_rules().filter(|rule| !versioned(rule)));
    let (of_version, limits) = (checks(launch.admission_rules().filter(versioned)), limits(model));
    let broken = model.rules().map(|rule| broken(model, launch, rule));
    let values = model.kinds.iter().filter_map(|kind| {
        let (path, value) = (kind_path(kind), value(&kind.value.as_ref()?.expr));
        Some(quote!(#path => #value))
    });
    let count = index(model.services().count());
    let (services, given) =
        (model.services().map(kind_path), model.services().map(|k| ident(&k.name)));
    let writer = record::block_writer(model);
    let packets = named::chooser(model);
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
        #[inline(always)]
        pub const fn admit(inputs: &Inputs, kernel: &KernelProperties, version: CodeObjectVersion) -> #outcome {
            if let Err(error) = check_kernel(inputs, kernel) { return Err(error); }
            #of_version
            Ok(())
        }
        #limits
        #packets
        pub const fn broken(error: LaunchError) -> Broken { match error { #(#broken,)* } }
        #[inline(always)]
        pub const fn value(kind: HiddenKind, inputs: &Inputs, services: &Services) -> u64 {
            match kind { #(#values,)* _ => services.value(kind) }
        }
        pub const SERVICE_KINDS: [HiddenKind; #count] = [#(#services),*];
        #[inline]
        pub const fn c_services(given: &CServices) -> [u64; #count] { [#(given.#given as u64),*] }
        #writer
    }
}
