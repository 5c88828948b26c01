//! A code object and its kernels, as `inspect --json` has them.

use std::borrow::Cow;
use std::sync::Arc;

use amdgpu_abi::KernelProperties;
use amdgpu_abi_loader::{Argument, Kernel, MetadataValue, Variable};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::describe;
use crate::json::{List, Map, kinds};
use crate::read::Object;

/// Those that a kernel's entry has even where its metadata is silent.
const COUNTS: [&str; 5] =
    ["agpr_count", "sgpr_count", "sgpr_spill_count", "vgpr_count", "vgpr_spill_count"];
/// Those that it has in a form of its own.
const OWN: [&str; 7] = ["name", "demangled", "symbol", "kind", "needs", "descriptor", "args"];

#[derive(Serialize)]
struct ObjectJson<'a, N, K, P, V> {
    file: &'a str,
    location: String,
    processor: &'a str,
    target_id: String,
    code_object_version: u32,
    size: usize,
    stored_size: u64,
    needs: N,
    printf: P,
    variables: V,
    kernels: K,
}

pub fn object<'a>(
    object: &'a Object,
    kernels: &'a [(&Kernel, Arc<str>)],
    variables: &'a [(&Variable, Arc<str>)],
    has_descriptors: bool,
) -> impl Serialize + 'a {
    let Object { file, image, code } = object;
    ObjectJson {
        file,
        location: image.location().to_string(),
        processor: code.target().processor(),
        target_id: code.target().to_string(),
        code_object_version: code.version().number(),
        size: image.bytes().len(),
        stored_size: image.stored_size(),
        needs: kinds(code.needs()),
        printf: List(|| code.printf_entries().map(String::from_utf8_lossy)),
        variables: List(move || {
            variables.iter().map(|(it, demangled)| VariableJson {
                name: &it.name,
                demangled,
                address: it.address,
                size: it.size,
            })
        }),
        kernels: List(move || {
            kernels.iter().map(move |(kernel, name)| KernelJson { kernel, name, has_descriptors })
        }),
    }
}

#[derive(Serialize)]
struct VariableJson<'a> {
    name: &'a str,
    demangled: &'a str,
    address: Option<u64>,
    size: u64,
}

struct KernelJson<'a> {
    kernel: &'a Kernel<'a>,
    name: &'a str,
    has_descriptors: bool,
}

impl Serialize for KernelJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (kernel, mut map) = (self.kernel, serializer.serialize_map(None)?);
        map.serialize_entry("name", &String::from_utf8_lossy(kernel.name_bytes()))?;
        map.serialize_entry("demangled", self.name)?;
        map.serialize_entry("symbol", &kernel.symbol())?;
        map.serialize_entry("kind", kernel.kind().name())?;
        for property in KernelProperties::ALL {
            let values = || property.values(kernel.properties());
            match values().next().unwrap_or(0) {
                _ if property.per_axis => map.serialize_entry(property.name, &List(values)),
                value if property.max == 1 => map.serialize_entry(property.name, &(value != 0)),
                value => map.serialize_entry(property.name, &value),
            }?;
        }
        let mut absent = COUNTS.map(Some);
        for (key, value) in kernel.entries() {
            let Some(key) = key.strip_prefix(b".").and_then(|key| std::str::from_utf8(key).ok())
            else {
                continue;
            };
            if !OWN.contains(&key)
                && !KernelProperties::ALL.iter().any(|property| property.name == key)
            {
                absent = absent.map(|count| count.filter(|&count| count != key));
                Figure::of(value).map(|figure| map.serialize_entry(key, &figure)).transpose()?;
            }
        }
        absent.into_iter().flatten().try_for_each(|count| map.serialize_entry(count, &0))?;
        map.serialize_entry("needs", &kinds(kernel.needs()))?;
        if self.has_descriptors {
            let descriptor = kernel.descriptor().ok();
            map.serialize_entry(
                "descriptor",
                &descriptor.as_ref().map(|found| Map(|| describe::descriptor(found, kernel))),
            )?;
        }
        map.serialize_entry("args", &List(|| kernel.args().map(argument)))?;
        map.end()
    }
}

/// A value of the metadata that is no map.
#[derive(Serialize)]
#[serde(untagged)]
enum Figure<'a> {
    Flag(bool),
    Number(u64),
    Text(Cow<'a, str>),
    Numbers(Vec<u64>),
}

impl<'a> Figure<'a> {
    fn of(value: MetadataValue<'a>) -> Option<Self> {
        (value.boolean().map(Self::Flag).or_else(|| value.number().map(Self::Number)))
            .or_else(|| Some(Self::Text(String::from_utf8_lossy(value.text()?))))
            .or_else(|| {
                value.items()?.map(MetadataValue::number).collect::<Option<_>>().map(Self::Numbers)
            })
    }
}

#[derive(Serialize)]
struct ArgJson<'a> {
    kind: Cow<'a, str>,
    offset: u32,
    size: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<Cow<'a, str>>,
}

fn argument(arg: Argument) -> ArgJson {
    let name = arg.kind().is_explicit().then(|| arg.name()).flatten();
    ArgJson { kind: arg.value_kind(), offset: arg.offset(), size: arg.size(), name }
}
