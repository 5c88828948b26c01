//! Finding and running other people's programs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

use amdgpu_abi_loader::{Image, Options, Walk};
use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub const AMDGCN: &str = "--target=amdgcn-amd-amdhsa -nogpulib";
pub const HIP_DEVICE: &str = "-x hip -nogpulib -nogpuinc --offload-arch=gfx90a --cuda-device-only \
    --no-gpu-bundle-output -mcode-object-version=5";

/// A path in the checkout.
pub fn source(path: &str) -> PathBuf {
    let manifest = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&manifest).join("..").join(path)
}

/// The first of Debian's system folders that has `name`.
pub fn installed(name: &str, package: &str) -> Result<PathBuf> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let mut places =
        [&multiarch, "/usr/lib", "/usr/include"].into_iter().map(|f| Path::new(f).join(name));
    places
        .find(|path| path.exists())
        .with_context(|| format!("no {name}: install Debian's {package}"))
}

/// A program with its arguments.
pub struct Run(Command);

impl Run {
    /// `words` are split at spaces.
    pub fn new(program: impl AsRef<OsStr>, words: &str) -> Self {
        let mut command = Command::new(program);
        command.stdin(Stdio::null());
        Self(command).words(words)
    }

    pub fn words(mut self, words: &str) -> Self {
        self.0.args(words.split_whitespace());
        self
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn with_headers(self) -> Self {
        self.arg("-I").arg(source("abi-core/include")).arg("-I").arg(source("abi-capi/include"))
    }

    pub fn command(self) -> Command {
        self.0
    }

    /// Its standard output and standard error, if it succeeds.
    pub fn both(mut self) -> Result<(Vec<u8>, String)> {
        let program = self.0.get_program().display().to_string();
        let output = self.0.output().with_context(|| {
            format!("cannot run {program}; .ci/packages lists the Debian packages to install")
        })?;
        let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
        let start: Vec<_> = complaint.lines().take(30).collect();
        ensure!(output.status.success(), "{:?} failed:\n{}", self.0, start.join("\n"));
        Ok((output.stdout, complaint))
    }

    /// Its standard error, whether or not it succeeds.
    pub fn complaint(mut self) -> Result<String> {
        let output = self.0.output().with_context(|| format!("cannot run {:?}", self.0))?;
        Ok(String::from_utf8_lossy(&output.stderr).into_owned())
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        Ok(self.both()?.0)
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8(self.bytes()?)?)
    }

    /// Runs it with `-o` and a new file in `scratch`, and returns that file.
    pub fn make(self, scratch: &Scratch, name: &str) -> Result<PathBuf> {
        let output = scratch.path(name);
        self.arg("-o").arg(&output).both()?;
        Ok(output)
    }
}

/// Runs cargo on this workspace, with the profile that built this program.
pub fn cargo(task: &str, words: &str) -> Run {
    let profile = if cfg!(debug_assertions) { "" } else { "--release" };
    let run = Run::new(env!("CARGO"), task).words(profile).words("--quiet --manifest-path");
    run.arg(source("Cargo.toml")).words(words)
}

/// Builds the static C library, which cargo puts beside this program.
pub fn c_library() -> Result<PathBuf> {
    // With no package named, the features are the whole workspace's, so nothing is built twice.
    cargo("build", "--lib").both()?;
    Ok(env::current_exe()?.with_file_name("libamdgpu_abi_capi.a"))
}

/// A temporary folder in which no two files get one name.
pub struct Scratch(TempDir, AtomicU32);

impl Scratch {
    pub fn new() -> Result<Self> {
        Ok(Self(TempDir::new()?, AtomicU32::new(0)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(format!("{}-{name}", self.1.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, contents)?;
        Ok(path)
    }

    /// A copy of `file`, alone in a folder, for a tool that writes beside its input.
    pub fn isolate(&self, file: &Path) -> Result<PathBuf> {
        let folder = self.path("folder");
        fs::create_dir(&folder)?;
        fs::copy(file, folder.join("input"))?;
        Ok(folder.join("input"))
    }
}

/// The AMDGPU code objects that llvm-objdump extracts from an isolated fat binary.
pub fn extract(isolated: &Path) -> Result<Vec<PathBuf>> {
    Run::new("llvm-objdump-22", "--offloading").arg(isolated).both()?;
    let mut files = Vec::new();
    for entry in fs::read_dir(isolated.parent().context("no folder")?)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().contains("amdgcn") {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

#[derive(Clone)]
pub struct Clang {
    pub path: PathBuf,
    pub major: u32,
}

impl Clang {
    /// The clangs at `chosen`, or else every one that is installed, oldest first.
    pub fn all(chosen: &[PathBuf]) -> Result<Vec<Self>> {
        let mut paths = chosen.to_vec();
        if chosen.is_empty() {
            let folders = env::var_os("PATH").unwrap_or_default();
            let folders = env::split_paths(&folders).chain(["/opt/rocm/llvm/bin".into()]);
            for entry in folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten() {
                let path = entry?.path();
                let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
                let numbered =
                    name.strip_prefix("clang-").is_some_and(|n| n.parse::<u32>().is_ok());
                let real = path.canonicalize().ok().filter(|_| name == "clang" || numbered);
                if real.is_some() && paths.iter().all(|known| known.canonicalize().ok() != real) {
                    paths.push(path);
                }
            }
        }
        ensure!(
            !paths.is_empty(),
            "no clang found. Install one, as in `apt-get install clang-22 llvm-22`, or pass --clang \
             PATH. .ci/packages lists all that verify uses"
        );
        let open = |path: PathBuf| {
            let version = Run::new(&path, "-dumpversion").text()?;
            let major = version.trim().split('.').next().and_then(|major| major.parse().ok());
            Ok(Self { major: major.with_context(|| format!("{path:?} gives no version"))?, path })
        };
        let mut clangs = paths.into_iter().map(open).collect::<Result<Vec<_>>>()?;
        clangs.sort_by_key(|clang| clang.major);
        Ok(clangs)
    }

    /// The names that it takes for `-mcpu`.
    pub fn processors(&self) -> Result<Vec<String>> {
        let (output, complaint) = self.run(AMDGCN).words("--print-supported-cpus").both()?;
        let listing = String::from_utf8(output)? + &complaint;
        let names = listing.lines().filter_map(|line| line.strip_prefix('\t')?.split(' ').next());
        // These two stand for no processor.
        let names = names.filter(|name| !["generic", "generic-hsa"].contains(name));
        let names: Vec<_> = names.map(String::from).collect();
        ensure!(!names.is_empty(), "{self} lists no processors");
        Ok(names)
    }

    pub fn run(&self, words: &str) -> Run {
        Run::new(&self.path, words)
    }
}

impl std::fmt::Display for Clang {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("clang {}", self.major))
    }
}

/// A shared library of our own making, which stays loaded.
pub struct Library(&'static libloading::Library);

impl Library {
    pub fn open(path: &Path) -> Result<Self> {
        // SAFETY: it was just built from this project's sources, and has no initialisers.
        Ok(Self(Box::leak(Box::new(unsafe { libloading::Library::new(path) }?))))
    }

    /// # Safety
    ///
    /// `F` is the type of a pointer to the function `name`.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        Ok(*unsafe { self.0.get::<F>(name) }?)
    }
}

/// Every code object in a file that has nothing else.
pub fn images(path: &Path) -> Result<Vec<Image<'static>>> {
    let mut images = Vec::new();
    Walk::default().run(
        &[Options::new().open(path)?],
        |image, _| image.clone(),
        |mut listing| {
            images.append(&mut listing.objects);
            listing.errors.pop().map_or(Ok(()), Err)
        },
    )?;
    Ok(images)
}
