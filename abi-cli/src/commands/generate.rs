use std::io::Write;

use amdgpu_abi_codegen as codegen;

use crate::input::Spec;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amdgpu-abi generate c > amdgpu_abi.h
  amdgpu-abi generate c --only layouts
  amdgpu-abi generate yaml > mine.yaml
  amdgpu-abi generate rust --spec mine.yaml")]
pub struct Args {
    /// What to print
    file: File,
    /// Print only this part of the C header
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
    #[command(flatten)]
    spec: Spec,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The structs, their sizes and their offsets
    Layouts,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum File {
    /// The C header
    C,
    /// The table for LLVM-style X macros
    Def,
    /// What the Rust macro expands to
    Rust,
    /// The spec with everything resolved, for other languages
    Json,
    /// The layout reference, which shows layouts.svg
    Markdown,
    /// The byte map
    Svg,
    /// The JSON Schema of the spec format, for editors
    Schema,
    /// The spec itself; the built-in one is there to start your own from
    Yaml,
}

pub fn run(args: &Args, out: &mut impl Write) -> anyhow::Result<()> {
    anyhow::ensure!(args.only.is_none() || args.file == File::C, "--only is for `generate c`");
    let model = args.spec.model()?;
    let text = match args.file {
        File::C if args.only.is_some() => codegen::c_layouts(&model),
        File::C => codegen::c_header(&model),
        File::Def => codegen::def_table(&model),
        File::Rust => codegen::rust_source(&model),
        File::Json => codegen::json(&model),
        File::Markdown => codegen::markdown(&model, "layouts.svg"),
        File::Svg => codegen::svg(&model),
        File::Schema => amdgpu_abi_spec::json_schema(),
        File::Yaml => model.text().into(),
    };
    Ok(out.write_all(text.as_bytes())?)
}
