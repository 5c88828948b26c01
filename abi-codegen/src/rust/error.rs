//! `LaunchError`, and the statements that return it.

use amdgpu_abi_spec::{Launch, Model, Rule};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, prose, tokens};
use crate::expr::Printer;
use crate::text::camel;

/// Statements that return the error of the first of `rules` that is broken.
pub fn checks<'a>(rules: impl IntoIterator<Item = &'a Rule>, printer: &Printer) -> TokenStream {
    let mut statements = TokenStream::new();
    for rule in rules {
        let name = ident(&camel(&rule.name));
        for (axis, check) in &rule.checks {
            let holds = tokens(&printer.condition(check));
            let axis = axis.map(|axis| tokens(&format!("(Axis::{axis:?})")));
            statements.extend(quote! {
                if !(#holds) {
                    ::core::hint::cold_path();
                    return ::core::result::Result::Err(LaunchError::#name #axis);
                }
            });
        }
    }
    statements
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
        }

        impl LaunchError {
            const fn parts(self) -> (::core::option::Option<Axis>, &'static str) {
                match self { #(#parts,)* }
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
