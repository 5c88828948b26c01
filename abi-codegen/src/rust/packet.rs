//! The functions that make a launch's packet.

use amdgpu_abi_spec::{Launch, Model, NamedRecord};
use proc_macro2::TokenStream;
use quote::quote;

use super::expr::Printer;
use super::{number, type_name};

/// The parameters of each function that sees a whole launch.
pub fn parameters() -> TokenStream {
    quote! {
        launch: LaunchRef, kernel: &KernelProperties, terms: &KernelTerms, version: CodeObjectVersion,
        submission: &Submission
    }
}

/// `check_packet`, which says whether a packet can carry a launch, and `packet`.
pub fn functions(model: &Model, launch: &Launch, print: Printer) -> Option<TokenStream> {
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
    let (words, parameters) = (choose(&|named| words(named, print)), parameters());
    Some(quote! {
        #[inline(always)]
        pub const fn check_packet(#parameters) -> Result<(), LaunchError> { #submission #own Ok(()) }
        #[inline(always)]
        pub const fn packet(#parameters) -> [u64; packet::SIZE / 8] { #words }
    })
}

/// A packet as an array of words. As structs, the two sorts of packet would be merged byte by byte.
pub fn words(NamedRecord { record, .. }: &NamedRecord, print: Printer) -> TokenStream {
    let words = (0..record.size / 8).map(|word| {
        let parts = record.fields.iter().filter(|f| f.offset / 8 == word).filter_map(|field| {
            let (value, ty) = (print.value(&field.value.as_ref()?.expr), type_name(field.ty));
            let shift = number(field.offset % 8 * 8);
            Some(quote!((#value as #ty as u64) << #shift))
        });
        quote!((0u64 #(| #parts)*).to_le())
    });
    quote!([#(#words),*])
}

/// `make_packet`, for a user's spec, which has no `Plan` to make its packets.
pub fn public_function(model: &Model) -> Option<TokenStream> {
    model.packet().zip(model.launch.as_ref())?;
    Some(quote! {
        /// The packet for a launch of a `kernel`, as the device reads it.
        ///
        /// # Errors
        ///
        /// The launch breaks a rule of the spec.
        pub fn make_packet(
            kernel: &KernelProperties, version: CodeObjectVersion, dispatch: &Dispatch, submission: &Submission,
        ) -> Result<[u8; packet::SIZE], LaunchError> {
            let (launch, terms) = (LaunchRef::of(dispatch), &spec_launch::KernelTerms::of(kernel));
            spec_launch::admit(launch, kernel, terms, version)?;
            spec_launch::check_packet(launch, kernel, terms, version, submission)?;
            let words = spec_launch::packet(launch, kernel, terms, version, submission);
            Ok(::core::array::from_fn(|at| words[at / 8].to_ne_bytes()[at % 8]))
        }
    })
}
