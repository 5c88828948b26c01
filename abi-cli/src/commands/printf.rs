use std::io::{IsTerminal, Write};
use std::path::PathBuf;

use amdgpu_abi_loader::Image;
use amdgpu_abi_loader::printf::Formats;
use anyhow::{Context, Result, ensure};

use crate::lookup::{self, FileChoice};
use crate::status::refused;
use crate::{input, read, terminal};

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
                let module = lookup::module(&from.open()?, target)?;
                read::note_taken(target, &module.coverage().targets);
                Formats::of_module(&module)
            }
            (None, None) => {
                let (images, unread) = lookup::every_object(&from.open()?, |image, object| {
                    object.printf_entries().next().map(|_| image.clone())
                })?;
                // The formats may well be in what could not be read.
                if let Some(error) = unread.filter(|_| images.iter().all(Option::is_none)) {
                    return Err(error.into());
                }
                let objects = images.iter().flatten().map(Image::parse);
                Formats::of_all(&objects.collect::<Result<Vec<_>, _>>()?)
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
