//! A module for each record other than the block, with its bit fields.

use std::collections::BTreeSet;

use amdgpu_abi_spec::{BitField, BitPlace, DISPATCH_PACKET, Model, NamedRecord, Type};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::expr::Printer;
use super::record::record_items;
use super::{doc, ident, index, module, number, optional, prose, type_name, variant};

fn module_name(named: &NamedRecord) -> &str {
    if named.name == DISPATCH_PACKET { "packet" } else { &named.name }
}

pub fn named(model: &Model, named: &NamedRecord) -> TokenStream {
    let name = variant(&named.name);
    let items = record_items(model, &name, &named.record);
    let members = super::tables::members(model, &named.record);
    let rows = named.bits.iter().map(bit_row);
    let accessors = named.bits.iter().enumerate().map(|(at, bits)| accessors(named, at, bits));
    let (sgprs, raise) = (sgprs(named), raise(model, named));
    let items = quote! {
        #items
        /// The struct's fields and reserved ranges, which cover every byte, in order.
        pub const MEMBERS: &[Member] = &[#members];
        /// The struct's bit fields, for programs that go through them all.
        pub const BIT_FIELDS: &[BitField] = &[#(#rows),*];
        impl #name { #raise #sgprs #(#accessors)* }
    };
    let (about, module) = (prose(&named.record.doc), module(module_name(named), items));
    quote!(#about pub #module)
}

fn bit_row(BitField { name, places, assembled, .. }: &BitField) -> TokenStream {
    let places = places.iter().map(|&BitPlace { generations, bit, width, unit, plus_one, doubled_by }| {
        let [generations, bit, width, unit] = [generations, bit, width, unit].map(number);
        let doubled_by = optional(doubled_by.map(number));
        quote! {
            BitPlace {
                generations: #generations, bit: #bit, width: #width, unit: #unit, plus_one: #plus_one,
                doubled_by: #doubled_by,
            }
        }
    });
    quote!(BitField { name: #name, assembled: #assembled, places: &[#(#places),*] })
}

fn accessors(named: &NamedRecord, at: usize, bits: &BitField) -> TokenStream {
    let (get, set, at) = (ident(&bits.name), format_ident!("set_{}", bits.name), index(at));
    let (parameter, processor, output, finish) = match named.varies() {
        true => {
            (quote!(processor: &Processor,), quote!(Some(processor)), quote!(Option<u32>), quote!())
        }
        false => (quote!(), quote!(None), quote!(u32), quote!(.unwrap_or(0))),
    };
    let (about, sets) = (prose(&bits.doc), doc(&format!("Sets [`{get}`](Self::{get}).")));
    quote! {
        #about
        #[inline]
        pub fn #get(&self, #parameter) -> #output {
            BIT_FIELDS[#at].get(&self.to_bytes(), #processor) #finish
        }
        #sets
        ///
        /// # Errors
        ///
        /// As for [`BitField::set`].
        pub fn #set(&mut self, #parameter value: u32) -> Result<(), BitFieldError> {
            let mut bytes = self.to_bytes();
            BIT_FIELDS[#at].set(&mut bytes, #processor, value).map(|()| *self = Self::from_bytes(&bytes))
        }
    }
}

fn sgprs(named: &NamedRecord) -> Option<TokenStream> {
    let field = |at: usize| {
        let at = index(at);
        quote!(&BIT_FIELDS[#at])
    };
    let rows = named.sgprs.iter().map(|sgpr| {
        let (name, given_by, starts_at) =
            (&sgpr.name, field(sgpr.given_by), optional(sgpr.starts_at.map(field)));
        let (count, generations) = (number(sgpr.count), number(sgpr.generations));
        quote! {
            SgprRow {
                name: #name, given_by: #given_by, count: #count, starts_at: #starts_at,
                generations: #generations,
            }
        }
    });
    (!named.sgprs.is_empty()).then(|| quote! {
        /// The scalar registers with which a wavefront starts, in order.
        pub fn initial_sgprs<'a>(&self, processor: &'a Processor) -> impl Iterator<Item = InitialSgprs> + use<'a> {
            const ROWS: &[SgprRow] = &[#(#rows),*];
            initial_sgprs(ROWS, self.to_bytes(), processor)
        }
    })
}

fn raise(model: &Model, named: &NamedRecord) -> Option<TokenStream> {
    let read = |name: &str| {
        let field = ident(name);
        match named.bits.iter().position(|bits| bits.name == name).map(index) {
            Some(at) => quote!(BIT_FIELDS[#at].get(&self.to_bytes(), processor).unwrap_or(0)),
            None => quote!(self.#field),
        }
    };
    let (mut raised, mut given) = (Vec::new(), Vec::new());
    for property in &model.launch.as_ref()?.properties {
        let (name, ty) = (ident(&property.name), type_name(property.ty));
        let typed = |value| match property.ty {
            Type::Flag => quote!(#value != 0),
            _ => quote!(#value as #ty),
        };
        if named.raises.contains(&property.name) {
            let own = typed(read(&property.name));
            raised.push(quote!(kernel.#name = kernel.#name.max(#own);));
        }
        for (_, formula) in named.gives.iter().filter(|given| given.0 == property.name) {
            let used: BTreeSet<_> = formula.expr.vars().into_iter().map(|var| &var.name).collect();
            let (names, reads) = (used.iter().map(|n| ident(n)), used.iter().map(|n| read(n)));
            let own = typed(Printer::PLAIN.value(&formula.expr));
            given.push(quote!(kernel.#name = { let (#(#names,)*) = (#(#reads,)*); #own };));
        }
    }
    (raised.len() + given.len() > 0).then(|| {
        quote! {
            /// Makes each property that this also states safe for both: the larger size, either flag.
            /// On a processor that the spec knows, it also sets those that follow from this alone.
            #[inline(always)]
            pub fn raise(&self, kernel: &mut KernelProperties, processor: Option<&Processor>) {
                #(#raised)*
                if processor.is_some_and(|known| known.generation.is_some()) { #(#given)* }
            }
        }
    })
}
