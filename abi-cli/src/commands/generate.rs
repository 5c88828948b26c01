use std::io::Write;

use amdgpu_abi_codegen::{self as codegen, HeaderPart};

use crate::input::Spec;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  amdgpu-abi generate c > amdgpu_abi.h
  amdgpu-abi generate c --only launch,descriptor
  amdgpu-abi generate python > amdgpu_abi.py
  amdgpu-abi generate yaml > mine.yaml
  amdgpu-abi generate rust --spec mine.yaml")]
pub struct Args {
    /// What to print
    file: File,
    /// Print only these parts of the C header, and what they need
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<Part>,
    #[command(flatten)]
    spec: Spec,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// The structs, their sizes and their offsets
    Layouts,
    /// What checks a launch, and writes its kernarg segment and its packet
    Launch,
    /// The bit fields of the kernel descriptor and of the packets
    Descriptor,
    /// The accessors for device code, and the patch of an indirect launch
    Device,
}

impl From<&Part> for HeaderPart {
    fn from(part: &Part) -> Self {
        match part {
            Part::Layouts => Self::Layouts,
            Part::Launch => Self::Launch,
            Part::Descriptor => Self::Descriptor,
            Part::Device => Self::Device,
        }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum File {
    /// The C header
    C,
    /// The table for LLVM-style X macros
    Def,
    /// What the Rust macro expands to
    Rust,
    /// The Python module, which needs only ctypes
    Python,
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
    anyhow::ensure!(args.only.is_empty() || args.file == File::C, "--only is for `generate c`");
    let model = args.spec.model()?;
    let text = match args.file {
        File::C if args.only.is_empty() => codegen::c_header(&model),
        File::C => {
            codegen::c_header_parts(&model, &Vec::from_iter(args.only.iter().map(Into::into)))
        }
        File::Def => codegen::def_table(&model),
        File::Rust => codegen::rust_source(&model),
        File::Python => codegen::python(&model),
        File::Json => codegen::json(&model),
        File::Markdown => codegen::markdown(&model, "layouts.svg"),
        File::Svg => codegen::svg(&model),
        File::Schema => amdgpu_abi_spec::json_schema(),
        File::Yaml => model.text().into(),
    };
    Ok(out.write_all(text.as_bytes())?)
}
