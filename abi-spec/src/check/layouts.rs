//! Versions, layouts, and the hidden kinds that their fields describe.

use super::text::{self, Names};
use super::{at_most, launch, numbers, record};
use crate::error::{Checked, Fault, ensure};
use crate::keywords::{Listed, Type};
use crate::model::{Kind, Launch, Layout, Version};
use crate::raw;
use crate::record::{Field, Record};

/// A set of kinds is one 64-bit word, in Rust and in C.
const MAX_KINDS: usize = 64;

pub fn layouts(
    spec: &raw::Spec,
    launch: Option<&Launch>,
) -> Checked<(Vec<Version>, Vec<Layout>, Vec<Kind>)> {
    at_most(spec.layouts.len(), 64, "layouts")?;
    let mut builder =
        Builder { spec, launch, kinds: Vec::new(), kind_names: Names::new("explicit_nulls count") };
    let mut names = Names::new("constants packet core std alloc u8 u16 u32 u64 usize str");
    let mut layouts: Vec<Layout> = Vec::new();
    for layout in &spec.layouts {
        let entry = &format!("layout `{}`", layout.name);
        names.claim(entry, &layout.name)?;
        ensure!(!layout.name.contains('_'), entry, "a layout's name cannot hold an underscore");
        layouts.push(builder.layout(entry, layout, &layouts)?);
    }
    layouts.sort_by_key(|layout| layout.versions[0]);
    numbers::order_kinds(&spec.numbers.kinds, &mut builder.kinds, &mut layouts)?;
    Ok((versions(&spec.versions, &layouts)?, layouts, builder.kinds))
}

fn versions(raw: &[raw::Version], layouts: &[Layout]) -> Checked<Vec<Version>> {
    ensure!(!raw.is_empty(), "versions", "needs at least one entry");
    let mut versions: Vec<Version> = Vec::new();
    let mut raw: Vec<_> = raw.iter().collect();
    raw.sort_by_key(|version| version.version);
    for &raw::Version { version: number, elf_abi_version, ref layout, first_llvm } in raw {
        let entry = &format!("version {number}");
        ensure!((1..100).contains(&number), entry, "must be from 1 to 99");
        if let Some(last) = versions.last() {
            ensure!(last.number != number, entry, "duplicate version");
            ensure!(
                last.elf_abi_version < elf_abi_version,
                entry,
                "elf_abi_version {elf_abi_version} is a duplicate of, or below, version {}'s",
                last.number
            );
        }
        let layout = (layouts.iter().position(|l| l.name == *layout))
            .ok_or_else(|| Fault::new(entry, format_args!("unknown layout `{layout}`")))?;
        let first_llvm = first_llvm.unwrap_or(0);
        versions.push(Version { number, elf_abi_version, layout, first_llvm });
    }
    Ok(versions)
}

struct Builder<'a> {
    spec: &'a raw::Spec,
    launch: Option<&'a Launch>,
    kinds: Vec<Kind>,
    kind_names: Names,
}

impl<'a> Builder<'a> {
    fn layout(&mut self, entry: &str, raw: &'a raw::Layout, earlier: &[Layout]) -> Checked<Layout> {
        let users = self.spec.versions.iter().filter(|version| version.layout == raw.name);
        let mut versions: Vec<u8> = users.map(|version| version.version).collect();
        versions.sort_unstable();
        ensure!(!versions.is_empty(), entry, "no entry under `versions` uses it");

        let mut fields = Vec::new();
        if let Some(base) = &raw.extends {
            let base = earlier.iter().find(|layout| layout.name == *base).ok_or_else(|| {
                Fault::new(entry, format_args!("extends `{base}`, which is no layout above it"))
            })?;
            fields.clone_from(&base.record.fields);
            fields.iter_mut().for_each(|field| field.since = field.since.max(versions[0]));
        }
        at_most(raw.fields.len(), MAX_KINDS, &format!("{entry}, fields"))?;
        for raw in &raw.fields {
            let entry = &format!("{entry}, field `{}`", raw.name);
            let field = self.field(entry, raw, &versions)?;
            record::alignment(entry, &field, raw.unaligned)?;
            fields.push(field);
        }

        let mut names = Names::new("");
        for field in &fields {
            let entry = &format!("{entry}, field `{}`", field.name);
            names.claim(entry, &field.name)?;
            for &kind in field.kinds.iter().filter(|_| field.kinds.len() > 1) {
                names.claim(entry, &self.kinds[kind].name)?;
            }
        }
        let draft = Record { size: raw.size, align: raw.align, doc: raw.doc.clone(), fields };
        Ok(Layout {
            name: raw.name.clone(),
            versions,
            lists_unused_slots: raw.lists_unused_slots,
            record: record::record(entry, draft)?,
        })
    }

    fn field(&mut self, entry: &str, raw: &'a raw::Field, versions: &[u8]) -> Checked<Field> {
        let offset = raw.offset.ok_or_else(|| Fault::new(entry, "needs an `offset`"))?;
        let since = raw.since.unwrap_or(versions[0]);
        ensure!(versions.contains(&since), entry, "since {since} is no version of this layout");
        let name = raw.name.clone();
        let Some(meanings) = &raw.one_of else {
            let Kind { index, ty, value, doc, .. } = self.kind(entry, raw)?;
            return Ok(Field { name, offset, ty, since, kinds: vec![index], value, doc });
        };

        ensure!(
            !describes(raw) && raw.same_as.is_none(),
            entry,
            "beside `one_of` it takes only a name, an offset, `since` and a doc"
        );
        ensure!(meanings.len() >= 2, entry, "`one_of` needs at least two meanings");
        let mut kinds: Vec<Kind> = Vec::new();
        for meaning in meanings {
            let entry = &format!("{entry}, meaning `{}`", meaning.name);
            ensure!(
                meaning.offset.is_none() && meaning.since.is_none() && meaning.one_of.is_none(),
                entry,
                "takes its offset and version from the field, and cannot be shared again"
            );
            let kind = self.kind(entry, meaning)?;
            ensure!(kind.value.is_none(), entry, "only services can share a field");
            ensure!(kinds.iter().all(|k| k.index != kind.index), entry, "duplicate meaning");
            ensure!(kinds.iter().all(|k| k.ty == kind.ty), entry, "meanings differ in type");
            kinds.push(kind);
        }
        let doc = text::prose(entry, "doc", raw.doc.as_deref().unwrap_or_default())?;
        let (ty, kinds) = (kinds[0].ty, kinds.iter().map(|kind| kind.index).collect());
        Ok(Field { name, offset, ty, since, kinds, value: None, doc })
    }

    /// The kind that `raw` describes or points to, with the type and doc given there.
    fn kind(&mut self, entry: &str, raw: &'a raw::Field) -> Checked<Kind> {
        let mut kind = self.describe(entry, self.description(entry, raw)?)?;
        let Some(first) = self.kinds.iter().find(|other| other.name == kind.name) else {
            self.kind_names.claim(entry, &kind.name)?;
            ensure!(kind.index < MAX_KINDS, entry, "past the limit of {MAX_KINDS} hidden kinds");
            for other in &self.kinds {
                let (name, metadata_name) = (&other.name, &kind.metadata_name);
                ensure!(
                    other.metadata_name != *metadata_name,
                    entry,
                    "duplicate kind: `{name}` is `{metadata_name}` too"
                );
                ensure!(
                    kind.attribute.is_none() || other.attribute != kind.attribute,
                    entry,
                    "duplicate attribute: `{name}` has it too"
                );
            }
            self.kinds.push(kind.clone());
            return Ok(kind);
        };
        let meaning = |kind: &Kind| {
            let value = kind.value.as_ref().map(|value| value.expr.clone());
            let service = kind.service.map(|need| (need, kind.ty, kind.builtin.clone()));
            (kind.metadata_name.clone(), kind.attribute.clone(), kind.listed, value, service)
        };
        ensure!(
            meaning(first) == meaning(&kind),
            entry,
            "duplicate name: `{}` is described differently elsewhere",
            kind.name
        );
        kind.index = first.index;
        Ok(kind)
    }

    fn description(&self, entry: &str, raw: &'a raw::Field) -> Checked<&'a raw::Field> {
        let Some(layout) = &raw.same_as else { return Ok(raw) };
        ensure!(
            !describes(raw) && raw.doc.is_none(),
            entry,
            "beside `same_as` it takes only a name, an offset and `since`"
        );
        (self.spec.layouts.iter().filter(|other| other.name == *layout))
            .flat_map(|layout| &layout.fields)
            .flat_map(|field| field.one_of.as_deref().unwrap_or(std::slice::from_ref(field)))
            .find(|field| field.name == raw.name && field.same_as.is_none())
            .ok_or_else(|| Fault::new(entry, format_args!("no layout `{layout}` describes it")))
    }

    fn describe(&self, entry: &str, raw: &raw::Field) -> Checked<Kind> {
        let name = Names::new("").claim(entry, &raw.name)?;
        let ty = raw.ty.ok_or_else(|| Fault::new(entry, "needs a `type`"))?;
        ensure!(ty != Type::I64, entry, "a hidden argument cannot have a sign");
        let metadata_name = raw.kind.clone().unwrap_or_else(|| format!("hidden_{name}"));
        ensure!(
            metadata_name.strip_prefix("hidden_").is_some_and(|rest| !["", "none"].contains(&rest)),
            entry,
            "its kind must be `hidden_` and a name, and `hidden_none` is padding"
        );
        ensure!(
            raw.value.is_none() || raw.service.is_none(),
            entry,
            "has both a `value` and a `service`"
        );
        ensure!(
            self.launch.is_none() || raw.value.is_some() || raw.service.is_some(),
            entry,
            "needs a `value` or a `service`, or no launch would ever set it"
        );
        ensure!(
            raw.builtin.is_none() || (ty == Type::Address && raw.service.is_some()),
            entry,
            "only a service of type `address` can have a `builtin`"
        );
        ensure!(
            raw.builtin.as_ref().is_none_or(|builtin| builtin.starts_with("__builtin_")),
            entry,
            "a `builtin` must start with `__builtin_`"
        );
        let value =
            raw.value.as_ref().map(|text| launch::field_value(entry, text, ty, self.launch));
        Ok(Kind {
            index: self.kinds.len(),
            name,
            metadata_name: text::word(entry, &metadata_name, "_")?,
            ty,
            attribute: raw.attribute.as_ref().map(|a| text::word(entry, a, "-")).transpose()?,
            value: value.transpose()?,
            service: raw.service,
            listed: raw.listed.unwrap_or(Listed::Always),
            builtin: raw.builtin.as_ref().map(|b| text::word(entry, b, "_")).transpose()?,
            first_llvm: raw.first_llvm.unwrap_or(0),
            doc: text::prose(entry, "doc", raw.doc.as_deref().unwrap_or_default())?,
        })
    }
}

/// Whether `raw` has any key that belongs to a kind's description, other than its doc.
fn describes(raw: &raw::Field) -> bool {
    [&raw.kind, &raw.attribute, &raw.value, &raw.builtin].iter().any(|key| key.is_some())
        || raw.ty.is_some()
        || raw.service.is_some()
        || raw.listed.is_some()
        || raw.first_llvm.is_some()
}
