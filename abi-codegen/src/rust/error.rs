//! `LaunchError`, and the statements that return it.

use amdgpu_abi_spec::{Axis, Input, Launch, Model, Rule, Var};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, prose, tokens};
use crate::expr::{Printer, negated};
use crate::text::{STALE_DISPATCH, camel};

fn error(rule: &Rule, axis: Option<Axis>) -> TokenStream {
    let name = ident(&camel(&rule.name));
    let axis = axis.map(|axis| tokens(&format!("(Axis::{axis:?})")));
    quote!(LaunchError::#name #axis)
}

/// `black_box` keeps each error in its cold branch. The optimiser would otherwise prepare all of
/// them, and merge the tests into slower ones, on the path that every valid launch takes.
pub fn refuse_if(broken: TokenStream, error: TokenStream) -> TokenStream {
    quote! {
        if #broken {
            ::core::hint::cold_path();
            return ::core::result::Result::Err(::core::hint::black_box(#error));
        }
    }
}

/// Statements that return the error of the first of `rules` that is broken.
pub fn checks<'a>(rules: impl IntoIterator<Item = &'a Rule>, printer: &Printer) -> TokenStream {
    let statements = rules.into_iter().map(|rule| {
        let checks = rule.checks.iter().map(|(axis, check)| {
            refuse_if(tokens(&printer.condition(&negated(check))), error(rule, *axis))
        });
        match printer.guard(rule).map(|guard| tokens(&guard)) {
            Some(guard) => quote!(if #guard { #(#checks)* }),
            None => quote!(#(#checks)*),
        }
    });
    statements.collect()
}

/// The same for the ranges of `inputs`, with one comparison for both ends of each.
pub fn bounds<'a>(inputs: impl IntoIterator<Item = &'a Input>, printer: &Printer) -> TokenStream {
    let statements = inputs.into_iter().map(|input| {
        let [small, large] = input.bounds.as_slice() else { return checks(&input.bounds, printer) };
        let (min, span) = (input.range.min, input.range.max - input.range.min);
        let each = Axis::each(input.per_axis).into_iter().map(|axis| {
            let value = tokens(&(printer.variable)(&Var::Input(input.name.clone(), axis)));
            let (small, large) = (error(small, axis), error(large, axis));
            refuse_if(
                quote!(#value.wrapping_sub(#min) > #span),
                quote!(if #value < #min { #small } else { #large }),
            )
        });
        each.collect()
    });
    statements.collect()
}

pub fn launch_error(model: &Model, launch: &Launch) -> TokenStream {
    let (mut variants, mut parts) = (Vec::new(), Vec::new());
    for rule in launch.all_rules(model.packet.as_ref()) {
        let (name, message) = (ident(&camel(&rule.name)), &rule.message);
        let about = prose(&format!("Says: {message}."));
        if rule.per_axis {
            variants.push(quote!(#about #name(Axis)));
            parts.push(quote!(Self::#name(axis) => (::core::option::Option::Some(axis), #message)));
        } else {
            variants.push(quote!(#about #name));
            parts.push(quote!(Self::#name => (::core::option::Option::None, #message)));
        }
    }
    quote! {
        /// A dimension of a launch.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Axis {
            /// The first.
            X,
            /// The second.
            Y,
            /// The third.
            Z,
        }

        impl ::core::fmt::Display for Axis {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                f.pad(["x", "y", "z"][*self as usize])
            }
        }

        /// A launch that is not valid, in itself or for its kernel.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum LaunchError {
            #(#variants,)*
            /// C code changed a dispatch's grid or group by hand. Safe Rust cannot.
            StaleDispatch,
        }

        impl LaunchError {
            const fn parts(self) -> (::core::option::Option<Axis>, &'static str) {
                match self {
                    #(#parts,)*
                    Self::StaleDispatch => (::core::option::Option::None, #STALE_DISPATCH),
                }
            }

            /// The dimension at fault, if it is one dimension.
            pub const fn axis(self) -> ::core::option::Option<Axis> {
                self.parts().0
            }
        }

        impl ::core::fmt::Display for LaunchError {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                if let ::core::option::Option::Some(axis) = self.axis() {
                    ::core::write!(f, "dimension {}: ", axis)?;
                }
                f.write_str(self.parts().1)
            }
        }

        impl ::core::error::Error for LaunchError {}
    }
}
