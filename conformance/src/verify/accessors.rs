//! An optimised kernel that calls one pointer accessor lists just that pointer.

use std::collections::BTreeSet;

use amdgpu_abi::Services;
use amdgpu_abi_loader::CodeObject;
use amdgpu_abi_spec::{Kind, Listed, Type, Version};
use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of};
use crate::metadata;
use crate::tools::{AMDGCN, Clang, Run, installed};

/// The first LLVM whose attributor follows every one of the pointers.
const PRECISE: u32 = 19;

const PRINTS: &str = "kernel void p(int n) { printf(\"%d\", n); }";

#[derive(Debug, Clone, Copy)]
enum Mode {
    /// OpenCL C, with the version fixed by the macro.
    OpenCl,
    /// HIP, likewise.
    Hip,
    /// One bitcode library for all versions, linked with AMD's version bitcode.
    Library,
}

pub fn run(context: &Context) -> Result<String> {
    let (model, clangs) = (&context.model, context.clangs_from(PRECISE)?);
    let pointers: Vec<_> = model.services().filter(|kind| kind.ty == Type::Address).collect();
    let mut jobs = Vec::new();
    for clang in &clangs {
        for version in model.versions.iter().filter(|v| (4..=6).contains(&v.number)) {
            let has =
                |kind: &&&Kind| model.fields_in(version).any(|f| f.kinds.contains(&kind.index));
            for &kind in pointers.iter().filter(has) {
                jobs.extend(
                    [Mode::OpenCl, Mode::Hip, Mode::Library].map(|m| (clang, version, kind, m)),
                );
            }
        }
    }
    // Buffered printf is a fact of the module, which only OpenCL's printf sets here.
    jobs.retain(|(_, _, kind, mode)| kind.listed == Listed::Always || !matches!(mode, Mode::Hip));

    let check = |&(clang, version, kind, mode): &(&Clang, &Version, &Kind, Mode)| {
        let fault = match listed(context, clang, version.number, kind, mode) {
            Ok(listed) if listed == BTreeSet::from([kind.metadata_name.clone()]) => return None,
            Ok(listed) => format!("lists {listed:?}"),
            Err(error) => format!("{error:#}"),
        };
        Some(format!("{clang}, version {}, {mode:?}, {}: {fault}", version.number, kind.name))
    };
    none_of(jobs.par_iter().filter_map(check).collect())?;
    let builds = misuses(context)?;
    Ok(format!(
        "{} kernels each list just the pointer that they ask for; the loader refuses just the wrong ones of {builds} more",
        jobs.len()
    ))
}

/// The real version, the stated one, the accessor, whether another kernel prints, and the verdict.
type Case = (u8, u8, &'static str, bool, bool);

/// The loader refuses code whose accessors would read something else, and no other.
fn misuses(Context { clangs, scratch, .. }: &Context) -> Result<usize> {
    let cases = [
        (4, 5, "group_size_x", false, false),
        (5, 4, "group_size_x", false, false),
        (5, 6, "group_size_x", false, true),
        (4, 4, "hostcall_buffer", true, false),
        (4, 4, "hostcall_buffer", false, true),
        (5, 5, "hostcall_buffer", true, true),
        (4, 4, "printf_buffer", false, false),
        (5, 5, "printf_buffer", false, false),
        (5, 5, "printf_buffer", true, true),
    ];
    let builds = [("-O0", false), ("-O2", false), ("-O2", true)];
    let jobs = clangs.iter().filter(|c| c.major >= 16).flat_map(|c| builds.map(|build| (c, build)));
    let jobs = jobs.flat_map(|(clang, build)| cases.map(|case| (clang, build, case)));
    let jobs: Vec<_> = jobs.filter(|(_, (_, is_hip), case)| !(*is_hip && case.3)).collect();
    let check = |&(clang, (level, is_hip), case): &(&Clang, (&str, bool), Case)| {
        let (real, stated, accessor, prints, is_sound) = case;
        let body = format!("*out = (unsigned long)amdgpu_get_{accessor}();");
        let (language, text) = match is_hip {
            true => (
                "-x hip -nogpulib -nogpuinc --offload-arch=gfx90a --cuda-device-only".into(),
                format!(
                    "extern \"C\" __attribute__((global)) void k(unsigned long *out) {{ {body} }}"
                ),
            ),
            false => (
                format!("{AMDGCN} -mcpu=gfx90a -x cl"),
                format!(
                    "kernel void k(global ulong *out) {{ {body} }}\n{}",
                    if prints { PRINTS } else { "" }
                ),
            ),
        };
        let versions =
            format!("-mcode-object-version={real} -DAMDGPU_CODE_OBJECT_VERSION={stated}");
        let build =
            clang.run(&language).words(level).words(&versions).words("-S -include amdgpu_abi.h");
        let assembly =
            build.with_headers().arg(scratch.write("k.c", text)?).make(scratch, "k.s")?;
        let object = clang
            .run("--target=amdgcn-amd-amdhsa -mcpu=gfx90a -c -w")
            .words(&versions)
            .arg(assembly)
            .make(scratch, "k.o")?;
        let bytes = Run::new("ld.lld-22", "-shared -s --gc-sections -o -").arg(object).bytes()?;
        let object = CodeObject::parse(&bytes)?;
        let services = object.needs().iter().fold(Services::new(), Services::deferring);
        let plan = object.kernel("k").context("the kernel is missing")?.plan(&services);
        ensure!(
            plan.is_ok() == is_sound,
            "{clang} {level}, HIP {is_hip}, {case:?}: {:?}",
            plan.err()
        );
        Ok(())
    };
    none_of(
        jobs.par_iter()
            .filter_map(|job| check(job).err())
            .map(|error| format!("{error:#}"))
            .collect(),
    )?;
    Ok(jobs.len())
}

/// The services in the metadata of a kernel that calls `kind`'s accessor.
fn listed(
    context: &Context,
    clang: &Clang,
    version: u8,
    kind: &Kind,
    mode: Mode,
) -> Result<BTreeSet<String>> {
    let Context { model, scratch, .. } = context;
    let call = format!("(unsigned long)amdgpu_get_{}()", kind.name);
    let printf = if kind.listed == Listed::WithPrintf { PRINTS } else { "" };
    let opencl = |value: &str| {
        format!("kernel void k(global unsigned long *out) {{ *out = {value}; }}\n{printf}")
    };
    let common = format!("-O2 -S -o - -mcode-object-version={version}");
    let fixed = format!("{common} -DAMDGPU_CODE_OBJECT_VERSION={version} -include amdgpu_abi.h");
    let compile = match mode {
        Mode::OpenCl => clang
            .run(AMDGCN)
            .words("-mcpu=gfx90a")
            .words(&fixed)
            .arg(scratch.write("k.cl", opencl(&call))?),
        Mode::Hip => {
            let text = format!(
                "struct dim3 {{ unsigned x, y, z; }};\n\
                 extern \"C\" __attribute__((global)) void k(unsigned long *out) {{ *out = {call}; }}"
            );
            let hip = "-x hip -nogpulib -nogpuinc --offload-arch=gfx90a --cuda-device-only";
            clang.run(hip).words(&fixed).arg(scratch.write("k.hip", text)?)
        }
        Mode::Library => {
            let text =
                format!("#include \"amdgpu_abi.h\"\nunsigned long get(void) {{ return {call}; }}");
            let library =
                (clang.run(AMDGCN).words("-O2 -c -emit-llvm -Xclang -mcode-object-version=none"))
                    .with_headers()
                    .arg(scratch.write("library.cl", text)?)
                    .make(scratch, "library.bc")?;
            // Debian has no file for version 6, whose block is version 5's.
            let name = format!("amdgcn/bitcode/oclc_abi_version_{}00.bc", version.min(5));
            let kernel =
                scratch.write("k.cl", format!("unsigned long get(void);\n{}", opencl("get()")))?;
            let link = "-Xclang -mlink-builtin-bitcode -Xclang";
            (clang.run(AMDGCN).words("-mcpu=gfx90a").words(&common).words(link).arg(library))
                .words(link)
                .arg(installed(&name, "rocm-device-libs")?)
                .arg(kernel)
        }
    };
    let kernels = metadata::kernels(&compile.with_headers().text()?)?;
    let args =
        kernels.into_iter().filter(|kernel| kernel.name == "k").flat_map(|kernel| kernel.args);
    Ok(args
        .map(|arg| arg.kind)
        .filter(|name| model.services().any(|k| k.metadata_name == *name))
        .collect())
}
