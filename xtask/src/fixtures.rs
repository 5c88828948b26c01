//! `cargo xtask fixtures`: one small file for each container and oddity that the loader reads.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::ZlibEncoder};
use md5::{Digest, Md5};
use xshell::{Shell, cmd};

use crate::files;

const NEEDS: &str =
    "fixtures needs Debian's clang-14, clang-22, clang-tools-22, lld-22 and llvm-22";

const AMDGCN: &str = "--target=amdgcn-amd-amdhsa -nogpulib -fno-ident";
const HIP: &str = "clang-22 -x hip -nogpulib -nogpuinc -O2 -fPIC -fno-ident -cuid=fixture";
const BOTH: &str = "--offload-arch=gfx90a --offload-arch=gfx1100";

pub fn run(root: &Path) -> Result<()> {
    let sh = Shell::new()?;
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    sh.create_dir("out")?;
    for source in sh.read_dir(root.join("xtask/fixtures"))? {
        sh.copy_file(source, ".")?;
    }
    sh.copy_file(root.join("abi-core/include/amdgpu_abi.h"), ".")?;
    let bin = cmd!(sh, "llvm-config-22 --bindir").read().context(NEEDS)?;
    sh.set_var("PATH", format!("{bin}:{}", sh.var("PATH")?));

    let maker = Maker { sh: &sh };
    maker.code_objects().and_then(|()| maker.containers()).context(NEEDS)?;
    for built in sh.read_dir("out")? {
        let name = built.file_name().context("a fixture has no name")?;
        let path = root.join("abi-loader/tests/fixtures").join(name);
        if files::update(&path, &sh.read_binary_file(&built)?)? {
            println!("wrote {}", name.display());
        }
    }
    Ok(())
}

struct Maker<'a> {
    sh: &'a Shell,
}

impl Maker<'_> {
    /// Runs each line, whose words are split at spaces.
    fn run(&self, script: &str) -> Result<()> {
        for line in script.lines() {
            let mut words = line.split_whitespace();
            if let Some(program) = words.next() {
                self.sh.cmd(program).args(words).quiet().run()?;
            }
        }
        Ok(())
    }

    fn patch(
        &self,
        from: &str,
        to: &str,
        change: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut bytes = self.sh.read_binary_file(from)?;
        change(&mut bytes)?;
        Ok(self.sh.write_file(to, bytes)?)
    }

    fn code_objects(&self) -> Result<()> {
        for (build, name, target) in
            [(1, "before", "gfx90a"), (2, "after", "gfx90a"), (3, "generic", "gfx11-generic")]
        {
            self.run(&format!(
                "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu={target} --defsym BUILD={build} -filetype=obj builds.s -o build.o
                 ld.lld -shared build.o -o out/{name}.co"
            ))?;
        }
        let opencl = format!("{AMDGCN} -O0 -c kernels.cl -mcode-object-version");
        let asks =
            format!("clang-22 {AMDGCN} -O2 -c accessors.cl -mcpu=gfx90a -mcode-object-version=4");
        let stated = "-DAMDGPU_CODE_OBJECT_VERSION";
        self.run(&format!(
            "{asks} {stated}=5 -DACCESSOR=amdgpu_get_group_size_x -o out/wrong-version.o
             {asks} {stated}=4 -DACCESSOR=amdgpu_get_hostcall_buffer -DPRINTS -o out/wrong-pointer.o
             clang-22 --target=amdgcn-amd-amdhsa -c descriptors.s -mcpu=gfx9-generic -o descriptors.o
             ld.lld -shared -z max-page-size=256 descriptors.o -o out/descriptors.co
             clang-22 --target=amdgcn-amd-amdhsa -c unloadable.s -mcpu=gfx90a -o unloadable.o
             ld.lld -shared -z max-page-size=256 unloadable.o -o out/unloadable.co
             clang-22 --target=amdgcn-amd-amdhsa -c relocations.s -mcpu=gfx90a -o relocations.o
             ld.lld -shared -z max-page-size=256 relocations.o -o out/relocations.co
             ld.lld -shared -z max-page-size=256 -z pack-relative-relocs relocations.o -o out/relocations-packed.co
             {HIP} --offload-arch=gfx90a --cuda-device-only --no-gpu-bundle-output -c variables.hip -o out/variables.co
             llvm-strip out/variables.co -o out/stripped.co
             clang-22 {AMDGCN} -O2 -c printf.cl -mcpu=gfx90a -o out/printf.o
             {HIP} --offload-arch=gfx1250 --cuda-device-only --no-gpu-bundle-output -c cluster.hip -o out/cluster.co
             clang-22 {AMDGCN} -O2 -c typed.cl -mcpu=gfx1250 -mcode-object-version=5 -o out/typed.o
             clang-14 {opencl}=2 -mcpu=gfx906:sramecc-:xnack+ -Wno-everything -o out/v2.o
             clang-14 {opencl}=3 -mcpu=gfx906:sramecc-:xnack+ -o out/v3.o
             clang-22 {opencl}=4 -mcpu=gfx90a -o out/v4.o
             clang-22 {opencl}=5 -mcpu=gfx803 -o out/v5.o
             clang-22 {opencl}=6 -mcpu=gfx1100 -o out/v6.o
             clang-22 {AMDGCN} -O2 -c attributes.ll -mcpu=gfx1100 -o out/attributes.o
             clang-22 --target=amdgcn-amd-amdhsa -c oddities.s -mcpu=gfx90a -o out/oddities.o
             clang-22 --target=amdgcn-amd-amdhsa -c faults.s -mcpu=gfx90a -mcode-object-version=4 -o faults.o
             clang-22 --target=amdgcn-amd-amdhsa -c empty.s -mcpu=gfx90a -o out/no-kernels.o
             ld.lld -shared out/v6.o out/attributes.o -o out/two-notes.co
             llvm-objcopy --strip-sections out/two-notes.co out/no-sections.co"
        ))?;
        // No assembler writes a version, a processor or a kind that it does not know.
        self.patch("out/v6.o", "out/future.o", |elf| {
            elf[8] = 40;
            Ok(())
        })?;
        self.patch("out/v6.o", "out/new-processor.o", |elf| {
            elf[48] = 0xee;
            replace(elf, b"--gfx1100", b"--gfx9999")
        })?;
        self.patch("faults.o", "out/faults.o", |elf| {
            replace(elf, b"hidden_heap_v1", b"hidden_heap_v9")
        })
    }

    fn containers(&self) -> Result<()> {
        let windows = "--target=x86_64-pc-windows-msvc -fno-PIC -mno-incremental-linker-compatible";
        let unresolved = "--unresolved-symbols=ignore-all";
        self.run(&format!(
            "{HIP} -cuid=kernels {BOTH} -c kernels.hip -o out/hip-host.o
             {HIP} {BOTH} --cuda-device-only -c other.hip -o out/bundle.bin
             {HIP} {BOTH} --offload-compress -c other.hip -o out/ccob-v3-zstd.o
             env COMPRESSED_BUNDLE_FORMAT_VERSION=2 {HIP} {BOTH} --offload-compress -c other.hip -o out/ccob-v2-zstd.o
             ld.lld -shared out/hip-host.o out/ccob-v3-zstd.o -o out/library.so
             {HIP} -cuid=first {BOTH} -DFIRST -c units.hip -o first.o
             {HIP} -cuid=second --offload-arch=gfx90a -c units.hip -o second.o
             ld.lld -shared -z max-page-size=256 first.o second.o -o out/units.so
             llvm-ar rcD out/archive.a out/ccob-v2-zstd.o empty.s out/v4.o
             {HIP} --offload-arch=gfx90a -fgpu-rdc --offload-new-driver -c other.hip -o out/bitcode.o
             {HIP} --offload-arch=gfx90a -fgpu-rdc --no-offload-new-driver -c other.hip -o out/bitcode-sections.o
             {HIP} {windows} --offload-arch=gfx90a -c other.hip -o out/windows.obj
             lld-link /dll /noentry /force:unresolved /nodefaultlib /timestamp:0 /noimplib out/windows.obj /out:out/windows.dll
             clang-22 -fopenmp --offload-arch=gfx90a -nogpulib -O2 -fPIC -fno-ident -c openmp.c -o openmp.o
             clang-22 -fopenmp --offload-arch=gfx90a -nogpulib -shared -s -nodefaultlibs -nostartfiles -Wl,{unresolved} -Xoffload-linker {unresolved} openmp.o -o out/openmp.so
             clang-22 --target=x86_64-linux-gnu -c kpack.s -o out/kpack.o"
        ))?;

        let targets = ["gfx90a", "gfx90a:xnack+", "gfx12-generic", "gfx1200"];
        for target in targets {
            self.run(&format!("clang-22 {AMDGCN} -O2 -c tiny.cl -mcpu={target} -o {target}.o"))?;
        }
        self.run(&format!("clang-22 {AMDGCN} -O2 -c tiny.cl -mcpu=gfx900 -emit-llvm -o tiny.bc"))?;
        let objects = targets.map(|target| format!("{target}.o"));
        let entries: Vec<_> = targets.into_iter().zip(objects.iter().map(String::as_str)).collect();
        self.bundle("out/targets.bin", &entries)?;
        self.bundle("out/xnack-only.bin", &entries[1..3])?;
        let unreadable =
            [("gfx900", "tiny.bc"), ("gfx906", "out/v2.o"), ("gfx1100", "out/future.o")];
        self.bundle("out/mixed.bin", &[&unreadable[..], &entries[..1]].concat())?;
        self.bundle("one.bin", &entries[..1])?;
        (1..=3).try_for_each(|version| self.zlib("one.bin", version))
    }

    /// Written here because clang's bundler refuses to mix `gfx90a` with `gfx90a:xnack+`.
    fn bundle(&self, name: &str, entries: &[(&str, &str)]) -> Result<()> {
        let id = |target: &str| format!("hipv4-amdgcn-amd-amdhsa--{target}");
        let mut table = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
        table.extend((entries.len() as u64).to_le_bytes());
        let start = table.len() + entries.iter().map(|(t, _)| 24 + id(t).len()).sum::<usize>();
        let mut images = Vec::new();
        for (target, file) in entries {
            let image = self.sh.read_binary_file(file)?;
            for field in [start + images.len(), image.len(), id(target).len()] {
                table.extend((field as u64).to_le_bytes());
            }
            table.extend(id(target).bytes());
            images.extend(image);
        }
        Ok(self.sh.write_file(name, [table, images].concat())?)
    }

    /// Written here because a clang that has zstd never chooses zlib.
    fn zlib(&self, plain: &str, version: u16) -> Result<()> {
        let plain = self.sh.read_binary_file(plain)?;
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&plain)?;
        let payload = encoder.finish()?;
        let (total, size) = (|header: usize| header + payload.len(), plain.len());
        let sizes = match version {
            1 => (size as u32).to_le_bytes().to_vec(),
            2 => [total(24), size].map(|n| (n as u32).to_le_bytes()).concat(),
            _ => [total(32), size].map(|n| (n as u64).to_le_bytes()).concat(),
        };
        let file = [
            b"CCOB",
            &version.to_le_bytes()[..],
            &[0; 2],
            &sizes,
            &Md5::digest(&plain)[..8],
            &payload,
        ]
        .concat();
        Ok(self.sh.write_file(format!("out/ccob-v{version}-zlib.bin"), file)?)
    }
}

fn replace<const N: usize>(bytes: &mut [u8], old: &[u8; N], new: &[u8; N]) -> Result<()> {
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old)).collect();
    ensure!(places.len() == 1, "expected one {} to patch", old.escape_ascii());
    bytes[places[0]..][..N].copy_from_slice(new);
    Ok(())
}
