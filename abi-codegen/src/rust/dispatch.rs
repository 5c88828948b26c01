//! `Dispatch` and `KernelProperties`: the inputs of a launch, and the rules over them.

use amdgpu_abi_spec::{Input, Launch, Var};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{IN_LAUNCH, allow_expressions, doc, error, ident, number, prose, tokens, type_name};
use crate::expr::{Language, Printer, element, mentions, rare_and_usual};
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

pub fn dispatch(launch: &Launch) -> TokenStream {
    let inputs = &launch.inputs;
    let names: Vec<_> = inputs.iter().map(|input| ident(&input.name)).collect();
    let types: Vec<_> = inputs.iter().map(input_type).collect();
    let docs = inputs.iter().map(|input| prose(&input.doc));
    let initial = inputs.iter().zip(&names).map(|(input, name)| match input.default.map(number) {
        Some(value) if input.per_axis => quote!([#value; 3]),
        Some(value) => quote!(#value),
        None => quote!(Self::narrow(#name)),
    });
    let size_checks = error::bounds(inputs.iter().filter(|i| i.default.is_none()), &IN_PARAMETERS);
    let bound_checks = error::bounds(inputs, &IN_LAUNCH);
    let rule_checks = error::checks(&launch.rules, &IN_LAUNCH);
    let stale_checks = (0..3usize).map(|axis| {
        let [grid, full, group, leftover] = ["grid", "full_groups", "group", "leftover"]
            .map(ident)
            .map(|name| quote!((dispatch.#name[#axis] as u64)));
        let stale = quote!(#leftover >= #group || #full * #group + #leftover != #grid);
        error::refuse_if(stale, quote!(LaunchError::StaleDispatch))
    });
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
            full_groups: [u32; 3],
            leftover: [u32; 3],
        }

        #allow
        impl Dispatch {
            /// A launch of `grid` work-items, as HSA counts. The last group may be partial.
            #[inline(always)]
            pub const fn from_grid(grid: [u32; 3], group: [u32; 3]) -> #result {
                Self::from_wide_grid(Self::wide(grid), Self::wide(group))
            }

            /// A launch of `blocks` full groups, as HIP and OpenMP count.
            #[inline(always)]
            pub const fn from_blocks(blocks: [u32; 3], group: [u32; 3]) -> #result {
                let (count, group) = (Self::wide(blocks), Self::wide(group));
                let grid = [count[0] * group[0], count[1] * group[1], count[2] * group[2]];
                Self::from_sizes(grid, group, ::core::option::Option::Some(blocks))
            }

            /// As [`from_grid`](Self::from_grid), for 64-bit sizes such as OpenCL's. One that is
            /// too large is refused, where a cast would wrap it.
            #[inline(always)]
            pub const fn from_wide_grid(grid: [u64; 3], group: [u64; 3]) -> #result {
                Self::from_sizes(grid, group, ::core::option::Option::None)
            }

            #[inline(always)]
            const fn from_sizes(
                grid: [u64; 3],
                group: [u64; 3],
                blocks: ::core::option::Option<[u32; 3]>,
            ) -> #result {
                #size_checks
                let ([x, y, z], [gx, gy, gz]) = (Self::narrow(grid), Self::narrow(group));
                let (full_groups, leftover) = match blocks {
                    ::core::option::Option::Some(blocks) => (blocks, [0; 3]),
                    _ => ([x / gx, y / gy, z / gz], [x % gx, y % gy, z % gz]),
                };
                let dispatch = Self { #(#names: #initial,)* full_groups, leftover };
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
            #[inline(always)]
            pub const fn validate(&self) -> ::core::result::Result<(), LaunchError> {
                let dispatch = self;
                #bound_checks
                #(#stale_checks)*
                #rule_checks
                ::core::result::Result::Ok(())
            }

            #[inline]
            const fn wide([x, y, z]: [u32; 3]) -> [u64; 3] {
                [x as u64, y as u64, z as u64]
            }

            #[inline]
            const fn narrow([x, y, z]: [u64; 3]) -> [u32; 3] {
                [x as u32, y as u32, z as u32]
            }
        }
    }
}

fn setter(launch: &Launch, input: &Input, default: u64) -> TokenStream {
    let (name, ty) = (ident(&input.name), input_type(input));
    let method = format_ident!("with_{name}");
    let about = doc(&format!("{} It is {default} unless set.", text::markdown(&input.doc)));
    let touched = (launch.rules.iter())
        .filter(|rule| rule.checks.iter().any(|(_, check)| mentions(check, &input.name)));
    let mut checks = error::bounds([input], &IN_LAUNCH);
    checks.extend(error::checks(touched, &IN_LAUNCH));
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
    let (rare, usual) = rare_and_usual(launch);
    let guards = rare.iter().filter_map(|rule| IN_LAUNCH.guard(rule)).map(|guard| tokens(&guard));
    let rare_checks = error::checks(rare.iter().copied(), &IN_LAUNCH);
    let usual_checks = error::checks(usual, &IN_LAUNCH);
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
                #rare_checks
                self.admit_usual(dispatch)
            }

            /// Whether it has none of the limits per axis, which few kernels have.
            #allow
            pub(crate) const fn is_usual(&self) -> bool {
                let kernel = self;
                true #(&& !(#guards))*
            }

            /// All that `admit` has to check for such a kernel.
            #[inline(always)]
            #allow
            pub(crate) const fn admit_usual(&self, dispatch: &Dispatch) -> ::core::result::Result<(), LaunchError> {
                let kernel = self;
                #usual_checks
                ::core::result::Result::Ok(())
            }
        }
    }
}
