use std::io::Write;

use amdgpu_abi_spec::{Member, Model};
use anyhow::{Context, Result};

use crate::args::number;
use crate::input::Spec;
use crate::terminal::{self, BOLD, join};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amdgpu-abi layout --cov 4
  amdgpu-abi layout --at 0x50")]
pub struct Args {
    /// The code object version [default: the newest]
    #[arg(long, value_name = "N")]
    cov: Option<u32>,
    /// Show only what is at this offset from the start of the block
    #[arg(long, value_name = "OFFSET", value_parser = number::<u32>)]
    at: Option<u32>,
    #[command(flatten)]
    spec: Spec,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let model = args.spec.model()?;
    let mut versions = model.versions.iter();
    let version = versions.rfind(|v| args.cov.is_none_or(|cov| cov == u32::from(v.number)));
    let version = version.with_context(|| {
        let known = join(model.versions.iter().map(|v| v.number), ", ");
        format!("no code object version {}; the spec has {known}", args.cov.unwrap_or(0))
    })?;
    let (number, record) = (version.number, model.record_in(version));
    let members = record.members();

    let Some(offset) = args.at else {
        let layout = &model.layouts[version.layout].name;
        writeln!(
            out,
            "{BOLD}Code object version {number}: layout {layout}, {} bytes{BOLD:#}",
            record.size
        )?;
        let rows: Vec<_> = members.iter().map(|member| row(&model, member)).collect();
        return Ok(terminal::table(out, &[">offset", ">size", "field", "holds"], &rows)?);
    };
    let member = members.iter().find(|m| offset < m.offset + m.size).with_context(|| {
        format!("offset {offset} is past the end of version {number}'s {} bytes", record.size)
    })?;
    let (first, last) = (member.offset, member.offset + member.size - 1);
    let name = member.field.map_or("reserved", |field| &field.name);
    writeln!(out, "{BOLD}{name}{BOLD:#}: bytes {first} to {last} in code object version {number}")?;
    let Some(field) = member.field else { return Ok(()) };
    writeln!(out, "  {}\n  type: {}\n  holds: {}", field.doc, field.ty.name(), model.holds(field))?;
    for kind in model.kinds_of(field) {
        let attribute = kind.attribute.as_ref().map_or(String::new(), |a| format!(", unless {a}"));
        writeln!(out, "  kind: {}{attribute}", kind.metadata_name)?;
    }
    Ok(())
}

fn row(model: &Model, member: &Member) -> Vec<String> {
    let name = member.field.map_or("(reserved)", |field| &field.name);
    let holds = member.field.map_or("0".into(), |field| model.holds(field));
    vec![member.offset.to_string(), member.size.to_string(), name.into(), holds]
}
