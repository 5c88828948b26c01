//! The functions that check a launch, and what each refusal says.

use amdgpu_abi_spec::{Axis, Launch, Model, Owner, Rule};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::expr::{Printer, error, kernel_terms};
use super::{ident, index, kind_path, packet};

pub fn rules(model: &Model, launch: &Launch) -> TokenStream {
    let terms = kernel_terms(model);
    let (plain, print) = (Printer::PLAIN, Printer { terms: &terms, usual: &[] });
    let (sizes, inputs) = (plain.checks(launch.size_rules()), plain.checks(launch.input_rules()));
    let versioned = |rule: &&Rule| rule.uses(&Owner::CodeObject);
    let kernel = print.checks(launch.admission_rules().filter(|rule| !versioned(rule)));
    let of_version = print.checks(launch.admission_rules().filter(versioned));
    let broken = model.rules().map(|rule| broken(model, launch, rule));
    let (terms, packet, statuses) =
        (terms_struct(print), packet::functions(model, launch, print), statuses(model));
    let outcome = quote!(Result<(), LaunchError>);
    quote! {
        #terms
        /// A branch that calls this stays a branch, which is cheaper than the flags it would become.
        #[cold]
        #[inline]
        pub const fn unlikely() {}
        #[inline(always)]
        pub const fn check_sizes(grid: [u64; 3], group: [u64; 3]) -> #outcome { #sizes Ok(()) }
        #[inline(always)]
        pub const fn check_inputs(launch: LaunchRef) -> #outcome { #inputs Ok(()) }
        #[inline(always)]
        pub const fn check_kernel(launch: LaunchRef, kernel: &KernelProperties, terms: &KernelTerms) -> #outcome {
            #kernel
            Ok(())
        }
        #[inline(always)]
        pub const fn admit(
            launch: LaunchRef, kernel: &KernelProperties, terms: &KernelTerms, version: CodeObjectVersion,
        ) -> #outcome {
            if let Err(error) = check_kernel(launch, kernel, terms) { return Err(error); }
            #of_version
            Ok(())
        }
        #packet
        pub const fn broken(error: LaunchError) -> Broken { match error { #(#broken,)* } }
        #statuses
    }
}

fn terms_struct(print: Printer) -> TokenStream {
    let names: Vec<_> = print.terms.iter().map(|term| print.member(term)).collect();
    let types = print.terms.iter().map(|term| match term.range().max {
        _ if term.is_condition() => quote!(bool),
        ..=0xffff_ffff => quote!(u32),
        _ => quote!(u64),
    });
    let values =
        print.terms.iter().zip(types.clone()).map(|(term, ty)| match term.is_condition() {
            true => Printer::PLAIN.condition(term),
            false => [Printer::PLAIN.value(term), quote!(as #ty)].into_iter().collect(),
        });
    quote! {
        #[derive(Debug, Clone, Copy)]
        pub struct KernelTerms { #(pub #names: #types,)* }

        impl KernelTerms {
            #[inline(always)]
            pub const fn of(kernel: &KernelProperties) -> Self { Self { #(#names: #values,)* } }
        }
    }
}

/// The numbers of C's `amdgpu_status` that are no rule's.
fn statuses(model: &Model) -> TokenStream {
    let status = |name: String| model.statuses.iter().position(|s| s.name == name).map(index);
    let fixed = [
        "block_too_short",
        "arguments_mismatch",
        "null_or_unknown_parameter",
        "foreign_hidden_argument",
        "overlapping_arguments",
        "bad_kernel_metadata",
        "null_kernarg_address",
    ];
    let (names, numbers) =
        (fixed.map(|n| ident(&n.to_uppercase())), fixed.map(|n| status(n.into())));
    let missing = model.services().filter_map(|kind| {
        let (path, number) = (kind_path(kind), status(format!("missing_{}", kind.name))?);
        Some(quote!(#path => Some(#number)))
    });
    let shared = model.shared_fields().map(|(layout, field)| {
        let (paths, name) = (model.kinds_of(field).map(kind_path), &field.name);
        let number = status(format!("shared_{}_{name}", layout.name));
        quote!(#(#paths)|* => #number)
    });
    quote! {
        pub mod status {
            use super::*;
            #(pub const #names: u32 = #numbers;)*
            pub const fn missing(kind: HiddenKind) -> ::core::option::Option<u32> {
                use ::core::option::Option::*;
                match kind { #(#missing,)* _ => None }
            }
            pub const fn shared(kind: HiddenKind) -> u32 {
                match kind { #(#shared,)* _ => OVERLAPPING_ARGUMENTS }
            }
        }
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
