//! `Dispatch` and `KernelProperties`: the inputs of a launch, and the rules over them.

use amdgpu_abi_spec::{Input, Launch, Rule, Var};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{IN_LAUNCH, allow_expressions, doc, error, ident, number, prose, type_name};
use crate::expr::{Language, Printer, element, mentions};
use crate::text;

/// For functions that have each input as a parameter of its own name.
const IN_PARAMETERS: Printer = Printer {
    language: Language::Rust,
    variable: &|var| match var {
        Var::Input(name, axis) => format!("({} as u64)", element(name, *axis)),
        _ => unreachable!("a bound names only its input"),
    },
};

fn input_type(input: &Input) -> TokenStream {
    let ty = type_name(input.ty);
    if input.per_axis { quote!([#ty; 3]) } else { quote!(#ty) }
}

fn bounds<'a>(inputs: impl Iterator<Item = &'a Input>) -> impl Iterator<Item = &'a Rule> {
    inputs.flat_map(|input| &input.bounds)
}

pub fn dispatch(launch: &Launch) -> TokenStream {
    let inputs = &launch.inputs;
    let names: Vec<_> = inputs.iter().map(|input| ident(&input.name)).collect();
    let types: Vec<_> = inputs.iter().map(input_type).collect();
    let docs = inputs.iter().map(|input| prose(&input.doc));
    let initial = inputs.iter().zip(&names).map(|(input, name)| match input.default.map(number) {
        Some(value) if input.per_axis => quote!([#value; 3]),
        Some(value) => quote!(#value),
        None => quote!([#name[0] as u32, #name[1] as u32, #name[2] as u32]),
    });
    let sizes = inputs.iter().filter(|input| input.default.is_none());
    let size_checks = error::checks(bounds(sizes), &IN_PARAMETERS);
    let rule_checks = error::checks(&launch.rules, &IN_LAUNCH);
    let all_checks = error::checks(bounds(inputs.iter()).chain(&launch.rules), &IN_LAUNCH);
    let setters = inputs.iter().filter_map(|input| Some(setter(launch, input, input.default?)));
    let allow = allow_expressions();
    let result = quote!(::core::result::Result<Self, LaunchError>);
    quote! {
        /// One launch's sizes and offsets. A dispatch that exists is valid.
        ///
        /// It is laid out as the C header's `amdgpu_dispatch`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct Dispatch {
            #(#names: #types,)*
        }

        #allow
        impl Dispatch {
            /// A launch of `grid` work-items, as HSA counts. The last group may be partial.
            #[inline]
            pub const fn from_grid(grid: [u32; 3], group: [u32; 3]) -> #result {
                Self::from_wide_grid(Self::wide(grid), Self::wide(group))
            }

            /// A launch of `blocks` full groups, as HIP and OpenMP count.
            #[inline]
            pub const fn from_blocks(blocks: [u32; 3], group: [u32; 3]) -> #result {
                let (blocks, group) = (Self::wide(blocks), Self::wide(group));
                let grid = [blocks[0] * group[0], blocks[1] * group[1], blocks[2] * group[2]];
                Self::from_wide_grid(grid, group)
            }

            /// As [`from_grid`](Self::from_grid), for 64-bit sizes such as OpenCL's. One that is
            /// too large is refused, where a cast would wrap it.
            #[inline]
            pub const fn from_wide_grid(grid: [u64; 3], group: [u64; 3]) -> #result {
                #size_checks
                let dispatch = Self { #(#names: #initial,)* };
                #rule_checks
                ::core::result::Result::Ok(dispatch)
            }

            #(#setters)*

            #(
                #docs
                #[inline]
                pub const fn #names(&self) -> #types {
                    self.#names
                }
            )*

            /// Checks every rule again. Only a dispatch that C code wrote can fail.
            #[inline]
            pub const fn validate(&self) -> ::core::result::Result<(), LaunchError> {
                let dispatch = self;
                #all_checks
                ::core::result::Result::Ok(())
            }

            #[inline]
            const fn wide([x, y, z]: [u32; 3]) -> [u64; 3] {
                [x as u64, y as u64, z as u64]
            }
        }

        // Both operands fit 32 bits. Group sizes are nearly always powers of two, and a shift is
        // several times faster than a division.
        #[inline]
        #allow
        const fn quotient(dividend: u64, divisor: u64) -> u64 {
            match divisor & divisor.wrapping_sub(1) {
                0 => (dividend as u32).wrapping_shr(divisor.trailing_zeros()) as u64,
                _ => (dividend as u32 / divisor as u32) as u64,
            }
        }

        #[inline]
        #allow
        const fn remainder(dividend: u64, divisor: u64) -> u64 {
            dividend - quotient(dividend, divisor) * divisor
        }
    }
}

fn setter(launch: &Launch, input: &Input, default: u64) -> TokenStream {
    let (name, ty) = (ident(&input.name), input_type(input));
    let method = format_ident!("with_{name}");
    let about = doc(&format!("{} It is {default} unless set.", text::markdown(&input.doc)));
    let touched = (launch.rules.iter())
        .filter(|rule| rule.checks.iter().any(|(_, check)| mentions(check, &input.name)));
    let checks = error::checks(input.bounds.iter().chain(touched), &IN_LAUNCH);
    let (must_use, output, result) = match checks.is_empty() {
        true => (quote!(#[must_use]), quote!(Self), quote!(dispatch)),
        false => (
            quote!(),
            quote!(::core::result::Result<Self, LaunchError>),
            quote!(::core::result::Result::Ok(dispatch)),
        ),
    };
    quote! {
        #about
        #[inline]
        #must_use
        pub const fn #method(self, #name: #ty) -> #output {
            let dispatch = Self { #name, ..self };
            #checks
            #result
        }
    }
}

pub fn properties(launch: &Launch) -> TokenStream {
    let names = launch.properties.iter().map(|property| ident(&property.name));
    let types = launch.properties.iter().map(input_type);
    let docs = launch.properties.iter().map(|property| prose(&property.doc));
    let checks = error::checks(&launch.kernel_rules, &IN_LAUNCH);
    let allow = allow_expressions();
    quote! {
        /// What a kernel's metadata says about its launches. The default allows any launch.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct KernelProperties {
            #(#docs pub #names: #types,)*
        }

        impl KernelProperties {
            /// Whether the kernel can be launched this way.
            #[inline(always)]
            #allow
            pub const fn admit(&self, dispatch: &Dispatch) -> ::core::result::Result<(), LaunchError> {
                let kernel = self;
                #checks
                ::core::result::Result::Ok(())
            }
        }
    }
}
