//! Kernel metadata as LLVM's own tools print it.

use amdgpu_abi::{Arg, ArgKind};
use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
struct Document {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Kernel>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Kernel {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".args")]
    pub args: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub segment_size: u32,
    #[serde(rename = ".kernarg_segment_align")]
    pub segment_align: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_size: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub private_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_flat_workgroup_size: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    pub reqd_workgroup_size: [u32; 3],
    #[serde(rename = ".max_num_workgroups_x")]
    pub max_groups_x: u32,
    #[serde(rename = ".max_num_workgroups_y")]
    pub max_groups_y: u32,
    #[serde(rename = ".max_num_workgroups_z")]
    pub max_groups_z: u32,
    #[serde(rename = ".uniform_work_group_size")]
    pub uniform_groups: u32,
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: u32,
}

#[derive(Debug, Deserialize, PartialEq)]
pub struct Argument {
    #[serde(rename = ".value_kind")]
    pub kind: String,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    #[serde(rename = ".pointee_align")]
    pub pointee_align: Option<u32>,
}

impl Argument {
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }

    pub fn layout(&self) -> Arg<'_> {
        let kind = ArgKind::from_metadata(&self.kind, self.pointee_align);
        Arg { offset: self.offset, size: self.size, kind }
    }
}

/// The kernels in a compiler's assembly, or in what `llvm-readelf --notes` prints.
pub fn kernels(text: &str) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    let mut documents = text.split("---\namdhsa.").skip(1).peekable();
    documents.peek().context("the output has no metadata")?;
    for rest in documents {
        let (body, _) = rest.split_once("\n...").context("the metadata does not end")?;
        kernels.extend(serde_yaml::from_str::<Document>(&format!("amdhsa.{body}"))?.kernels);
    }
    Ok(kernels)
}
