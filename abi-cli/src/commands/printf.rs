use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use amdgpu_abi_loader::printf::Formats;
use amdgpu_abi_loader::{Binary, Image};
use anyhow::{Context, Result, ensure};

use crate::lookup::FileChoice;
use crate::{input, read, refused, terminal};

/// The most of a buffer that is read. Runtimes make them a few megabytes.
const MAX_BUFFER: usize = 256 << 20;

#[derive(clap::Args)]
#[command(after_help = "\
It reads OpenCL's printf, and HIP's with -mprintf-kind=buffered.

Example:
  (gdb) dump binary memory dump.bin BUFFER BUFFER+SIZE
  amdgpu-abi printf k.co dump.bin")]
pub struct Args {
    /// The kernel that printed; needed if several translation units number their formats alike
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    from: FileChoice,
    /// The buffer from its start: raw, or as gdb or xxd prints it; - is standard input
    dump: PathBuf,
}

impl Args {
    fn formats(&self) -> Result<Formats> {
        let from = &self.from;
        let formats = match (&self.kernel, &from.target) {
            (Some(name), _) => {
                from.with_kernel(name, |kernel| Ok(Formats::of(&kernel.image().parse()?)))?
            }
            (None, Some(target)) => {
                let module =
                    from.module(&from.open()?, target, |module| module.coverage().is_complete())?;
                read::note_taken(
                    target,
                    module.objects().iter().map(|parsed| parsed.image().target()),
                );
                Formats::of_module(&module)
            }
            (None, None) => {
                let binary = Binary::new(&from.open()?).with_context(|| from.name())?;
                let objects =
                    binary.images().iter().map(Image::parse).collect::<Result<Vec<_>, _>>();
                Formats::of_all(&objects.with_context(|| from.name())?)
            }
        };
        formats.with_context(|| from.name())
    }
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<()> {
    let formats = args.formats()?;
    ensure!(
        !formats.is_empty(),
        "{}: it has no format strings, so its kernels do not use buffered printf",
        args.from.name()
    );
    let (dump, is_terminal) =
        (input::read_dump(&args.dump, MAX_BUFFER)?, std::io::stdout().is_terminal());
    for printed in formats.decode(&dump) {
        let text = match printed {
            Ok(printed) => printed.text,
            Err(error) => {
                out.flush()?;
                let hint = if formats.has_conflicts() {
                    "\nits code objects number their formats alike; choose one with --kernel or --target"
                } else {
                    ""
                };
                return Err(refused(format!("{}: {error}{hint}", input::name(&args.dump))));
            }
        };
        if !is_terminal {
            out.write_all(&text)?;
            continue;
        }
        for piece in String::from_utf8_lossy(&text).split_inclusive(['\n', '\t']) {
            let line = piece.trim_end_matches(['\n', '\t']);
            write!(out, "{}{}", terminal::escape(line), &piece[line.len()..])?;
        }
    }
    Ok(())
}
