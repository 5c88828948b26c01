//! What device code reads in each version.

use super::at_most;
use super::text::{self, Names};
use crate::error::{Checked, Fault, ensure};
use crate::expr::{Axis, Expr, ExprError, Op, Owner, Var};
use crate::keywords::{Listed, Type};
use crate::model::{Abi, Accessor, Read, Version};
use crate::raw;
use crate::record::Field;

/// The accessors that the spec lists, then one for each service that is a pointer.
pub fn accessors(raw: &[raw::Accessor], abi: &Abi) -> Checked<Vec<Accessor>> {
    at_most(raw.len(), 64, "accessors")?;
    let mut accessors = Vec::new();
    for raw in raw {
        let entry = &format!("accessor `{}`", raw.name);
        at_most(raw.reads.len(), 8, entry)?;
        ensure!(
            !matches!(raw.ty, Type::Flag | Type::Address | Type::I64),
            entry,
            "must return an integer"
        );
        let doc = text::prose(entry, "doc", &raw.doc)?;
        for axis in Axis::each(raw.per_axis) {
            let cases = cases(abi, |version| first_read(entry, &raw.reads, axis, abi, version))?;
            for (version, read) in &cases {
                let cut = matches!(read, Read::Fields(expr) if is_cut(expr, raw.ty));
                ensure!(
                    !cut,
                    entry,
                    "in version {version} it reads more than {} holds",
                    raw.ty.name()
                );
            }
            let name = Axis::suffixed(&raw.name, axis);
            accessors.push(Accessor { name, ty: raw.ty, cases, doc: doc.clone() });
        }
    }
    for kind in abi.services().filter(|kind| kind.ty == Type::Address) {
        let cases = cases(abi, |version| {
            let field = abi.fields_in(version).find(|field| field.kinds.contains(&kind.index));
            Ok(match field {
                Some(field) => Read::Fields(block_field(abi, version, field)),
                None => kind.builtin.clone().map_or(Read::Absent, Read::Builtin),
            })
        })?;
        let (name, mut doc) = (kind.name.clone(), kind.doc.clone());
        if kind.listed != Listed::Always {
            let when = kind.listed.name().replace('_', " ");
            doc +=
                &format!(" The loader refuses code that asks for it and is not compiled {when}.");
        }
        accessors.push(Accessor { name, ty: kind.ty, cases, doc });
    }
    let mut names = Names::new("");
    for Accessor { name, .. } in &accessors {
        names.claim(&format!("accessor `{name}`"), name)?;
    }
    Ok(accessors)
}

/// Whether `expr` can be too large for `ty` because a field in it is. A sum of fields that each fit
/// is trusted, since ranges alone cannot show how they are related.
fn is_cut(expr: &Expr, ty: Type) -> bool {
    expr.range().max > ty.range().max
        && match expr {
            Expr::Binary(Op::Add, operands, _) => operands.iter().any(|part| is_cut(part, ty)),
            Expr::If(parts, _) => parts[1..].iter().any(|part| is_cut(part, ty)),
            _ => true,
        }
}

fn cases(abi: &Abi, read: impl Fn(&Version) -> Checked<Read>) -> Checked<Vec<(u8, Read)>> {
    let each = abi.versions.iter().map(|version| Ok((version.number, read(version)?)));
    let mut cases = each.collect::<Checked<Vec<_>>>()?;
    cases.dedup_by(|later, earlier| later.1 == earlier.1);
    Ok(cases)
}

fn first_read(
    entry: &str,
    reads: &[String],
    axis: Option<Axis>,
    abi: &Abi,
    version: &Version,
) -> Checked<Read> {
    let resolve = |name: &str| {
        let in_block = abi.fields_in(version).find(|field| field.name == name);
        in_block.map(|field| block_field(abi, version, field)).or_else(|| {
            let field = abi.packet()?.record.fields.iter().find(|f| f.name == name)?;
            Some(variable(Owner::Packet, field))
        })
    };
    let in_some_layout = |name: &str| {
        let mut fields = abi.layouts.iter().flat_map(|layout| &layout.record.fields);
        fields.any(|field| field.name == name || field.name == Axis::suffixed(name, axis))
    };
    for text in reads {
        match Expr::parse(text, axis, &resolve) {
            Ok(expr) => return Ok(Read::Fields(expr)),
            Err(ExprError::UnknownName(name)) if in_some_layout(&name) => {}
            Err(error) => return Err(Fault::new(entry, error)),
        }
    }
    let number = version.number;
    Err(Fault::new(entry, format_args!("version {number} has the fields for none of its `reads`")))
}

fn block_field(abi: &Abi, version: &Version, field: &Field) -> Expr {
    variable(Owner::Block(abi.layouts[version.layout].name.clone()), field)
}

fn variable(owner: Owner, field: &Field) -> Expr {
    let mut range = field.ty.range();
    // The minimum tells whether it may be a divisor.
    range.min = field.value.as_ref().map_or(0, |value| value.expr.range().min);
    Expr::Var(Var { owner, name: field.name.clone(), axis: None, ty: field.ty }, range)
}
