//! The functions that check a launch and make its packet, and what each refusal says.

use amdgpu_abi_spec::{Axis, Input, Launch, Model, NamedRecord, Owner, Range, Rule};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::expr::{Printer, error, kernel_terms};
use super::{ident, index, kind_path, number, tokens, type_name};
use crate::text::element;

pub fn rules(model: &Model, launch: &Launch) -> TokenStream {
    let terms = kernel_terms(model);
    let (plain, print) = (Printer::PLAIN, Printer { terms: &terms, usual: &[] });
    let (sizes, inputs) = (plain.checks(launch.size_rules()), plain.checks(launch.input_rules()));
    let versioned = |rule: &&Rule| rule.uses(&Owner::CodeObject);
    let kernel = print.checks(launch.admission_rules().filter(|rule| !versioned(rule)));
    let of_version = print.checks(launch.admission_rules().filter(versioned));
    let broken = model.rules().map(|rule| broken(model, launch, rule));
    let (terms, packet, statuses) =
        (terms_struct(print), packet(model, launch, print), statuses(model));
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
        pub const fn check_inputs(inputs: &Inputs) -> #outcome { #inputs Ok(()) }
        #[inline(always)]
        pub const fn check_kernel(inputs: &Inputs, kernel: &KernelProperties, terms: &KernelTerms) -> #outcome {
            #kernel
            Ok(())
        }
        #[inline(always)]
        pub const fn admit(
            inputs: &Inputs, kernel: &KernelProperties, terms: &KernelTerms, version: CodeObjectVersion,
        ) -> #outcome {
            if let Err(error) = check_kernel(inputs, kernel, terms) { return Err(error); }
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
        pub struct KernelTerms { #(#names: #types,)* }

        impl KernelTerms {
            #[inline]
            pub const fn of(kernel: &KernelProperties) -> Self { Self { #(#names: #values,)* } }
        }
    }
}

/// Whether a packet can carry a launch, that packet, and the same two for the usual launch.
fn packet(model: &Model, launch: &Launch, print: Printer) -> Option<TokenStream> {
    let ordinary = model.packet()?;
    let choose = |body: &dyn Fn(&NamedRecord) -> TokenStream| {
        let others = model.other_packets().map(|(named, when)| {
            let (when, body) = (print.condition(when), body(named));
            quote!(if #when { #body } else)
        });
        let ordinary = body(ordinary);
        quote!(#(#others)* { #ordinary })
    };
    let (submission, own) =
        (print.checks(launch.submission_rules()), choose(&|named| print.checks(&named.rules)));
    // As structs, the two sorts of packet would be merged byte by byte.
    let words = |NamedRecord { record, .. }: &NamedRecord| {
        let words = (0..record.size / 8).map(|word| {
            let parts = record.fields.iter().filter(|f| f.offset / 8 == word).filter_map(|field| {
                let (value, ty) = (print.value(&field.value.as_ref()?.expr), type_name(field.ty));
                let shift = number(field.offset % 8 * 8);
                Some(quote!((#value as #ty as u64) << #shift))
            });
            quote!((0u64 #(| #parts)*).to_le())
        });
        quote!([#(#words),*])
    };
    let (any, usual) = (choose(&words), words(ordinary));
    let is_usual = is_usual(model, launch, ordinary, print);
    let parameters = quote! {
        inputs: &Inputs, kernel: &KernelProperties, terms: &KernelTerms, version: CodeObjectVersion,
        submission: &Submission
    };
    Some(quote! {
        #[inline(always)]
        pub const fn check_packet(#parameters) -> Result<(), LaunchError> { #submission #own Ok(()) }
        #[inline(always)]
        pub const fn packet(#parameters) -> [u64; packet::SIZE / 8] { #any }
        #[inline(always)]
        pub const fn is_usual(#parameters) -> bool { #is_usual }
        #[inline(always)]
        pub const fn usual_packet(#parameters) -> [u64; packet::SIZE / 8] { #usual }
    })
}

/// Whether a launch sets no rare input, takes the `ordinary` packet, and breaks no rule at all.
fn is_usual(model: &Model, launch: &Launch, ordinary: &NamedRecord, print: Printer) -> TokenStream {
    let changes = launch.inputs.iter().filter(|input| input.rare).flat_map(|input| {
        let default = number(input.default.unwrap_or(0));
        let each =
            Axis::each(input.per_axis).into_iter().map(|axis| tokens(&element(&input.name, axis)));
        each.map(move |name| quote!((inputs.#name as u64 ^ #default)))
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
        (ranges("inputs", &launch.inputs), ranges("submission", &launch.submission));
    let print = Printer { usual: &launch.inputs, ..print };
    let others = model.other_packets().map(|(_, when)| print.condition(when));
    let rules = launch.rules.iter().chain(&launch.kernel_rules).chain(&ordinary.rules);
    let rules = print.refusals(rules, |_, _| quote!(false));
    quote! {
        if 0 #(| #changes)* != 0u64 { unlikely(); return false; }
        #submission
        #inputs
        #(if #others { unlikely(); return false; })*
        #rules
        true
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
