//! The reflection tables of inputs and kernel properties.

use amdgpu_abi_spec::{Axis, Expr, Input, Kind, Launch, Model, Op, Type};
use proc_macro2::TokenStream;
use quote::quote;

use super::{ident, index, kind_path, kind_set, number, optional, tokens, type_name};

pub fn tables(model: &Model, launch: &Launch) -> TokenStream {
    let inputs = launch.inputs.iter().map(|input| row(model, input, input.default));
    let properties = launch.properties.iter().map(|property| row(model, property, Some(0)));
    let keys = launch.properties.iter().enumerate().flat_map(|(at, property)| {
        let axes = Axis::ALL.into_iter().filter(|_| property.per_axis).map(Some).chain([None]);
        property.keys.iter().flat_map(move |key| {
            axes.clone().map(move |axis| {
                let (key, at) = (Axis::suffixed(key, axis), index(at));
                let axis = optional(axis.map(|axis| tokens(&format!("Axis::{axis:?}"))));
                quote!(if is_next(#key) { return Some((&PROPERTIES[#at], #axis)); })
            })
        })
    });
    quote! {
        pub const INPUTS: &[Quantity<Inputs>] = &[#(#inputs),*];
        pub const PROPERTIES: &[Quantity<KernelProperties>] = &[#(#properties),*];
        #[inline(always)]
        pub fn find_key(mut is_next: impl FnMut(&'static str) -> bool) -> Option<PropertyKey> {
            #(#keys)*
            None
        }
    }
}

pub fn row(model: &Model, input: &Input, default: Option<u64>) -> TokenStream {
    let Input { name, doc, per_axis, .. } = input;
    let (field, ty) = (ident(name), type_name(input.ty));
    let place = if *per_axis { quote!(of.#field[axis]) } else { quote!(of.#field) };
    let value = if input.ty == Type::Flag { quote!(value != 0) } else { quote!(value as #ty) };
    let max = number(input.ty.range().max);
    let default = optional(default.map(number));
    let uses = |expr: &Expr| expr.vars().iter().any(|var| var.name == *name);
    let reaches = kind_set(computed(model).filter(|(_, expr)| uses(expr)).map(|(kind, _)| kind));
    let traces = Axis::each(*per_axis).into_iter().map(|axis| trace(model, name, axis));
    quote! {
        Quantity {
            name: #name, doc: #doc, per_axis: #per_axis, max: #max, default: #default,
            get: |of, axis| #place as u64,
            set: |of, axis, value| #place = #value,
            reaches: #reaches,
            traces: &[#(#traces),*],
        }
    }
}

fn computed(model: &Model) -> impl Iterator<Item = (&Kind, &Expr)> {
    model.kinds.iter().filter_map(|kind| Some((kind, kind.value.as_ref()?.expr.unnamed())))
}

/// An input can be read back where a field holds it, or where three hold it as a division.
fn trace(model: &Model, name: &str, axis: Option<Axis>) -> TokenStream {
    let is_input =
        |e: &Expr| matches!(e, Expr::Var(var, _) if var.name == name && var.axis == axis);
    let holding = |test: &dyn Fn(&Expr) -> bool| {
        computed(model).find(|(_, expr)| test(expr)).map(|(kind, _)| kind_path(kind))
    };
    let division = computed(model).find_map(|(kind, expr)| {
        let Expr::Binary(Op::Div, operands, _) = expr else { return None };
        let quotient = is_input(&operands[0]).then(|| kind_path(kind))?;
        let divisor = holding(&|expr| *expr == operands[1])?;
        let remainder = holding(&|e| matches!(e, Expr::Binary(Op::Rem, same, _) if same == operands))?;
        Some(quote!(Trace::Division { quotient: #quotient, divisor: #divisor, remainder: #remainder }))
    });
    let field = holding(&is_input).map(|kind| quote!(Trace::Field(#kind)));
    field.or(division).unwrap_or(quote!(Trace::Lost))
}
