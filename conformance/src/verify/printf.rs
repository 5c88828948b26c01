//! Clang's own lowering of printf runs on the host, and our text must be the C library's.

use amdgpu_abi::{Dispatch, HiddenKind, KindSet, Services};
use amdgpu_abi_loader::CodeObject;
use amdgpu_abi_loader::printf::{self, Formats};
use anyhow::{Context as _, Result, ensure};
use fastrand::Rng;

use super::printf_calls::{Call, Language};
use super::{Context, none_of};
use crate::ir::for_host;
use crate::tools::{AMDGCN, Clang, HIP_DEVICE, Library, Run, Scratch, installed, source};

const CALLS: usize = 200;

pub fn run(context: &Context) -> Result<String> {
    let scratch = &context.scratch;
    let extract = Run::new("llvm-extract-22", "--recursive --func=__printf_alloc -S -o -");
    let allocator =
        for_host(&extract.arg(installed("amdgcn/bitcode/opencl.bc", "rocm-device-libs")?).text()?)?;
    let allocator = Run::new("clang-22", "-c -fPIC -w")
        .arg(scratch.write("alloc.ll", allocator)?)
        .make(scratch, "alloc.o")?;

    let (mut faults, mut runs) = (Vec::new(), Vec::new());
    // Clang 14 has no version 5, and clang 15 drops an OpenCL kernel's printf altogether.
    for (language, first) in [(Language::OpenCl, 16), (Language::Hip, 19)] {
        let clangs = context.clangs_from(first)?;
        for clang in &clangs {
            let mut rng = Rng::with_seed(clang.major.into());
            let calls: Vec<_> = (0..CALLS).map(|_| Call::random(&mut rng, language)).collect();
            let found = on_the_host(scratch, clang, language, &calls, &allocator)
                .with_context(|| format!("{clang}, {language:?}"))?;
            let due = by_the_c_library(scratch, &calls)?;
            ensure!(
                found.len() == CALLS && due.len() == CALLS,
                "{clang}, {language:?}: {} records",
                found.len()
            );
            let wrong = calls.iter().zip(found).zip(due).filter(|((_, found), due)| found != due);
            faults.extend(wrong.map(|((call, found), due)| {
                format!("{clang}: {} gives {found:?}, not {due:?}", call.device)
            }));
        }
        runs.push(format!("{language:?} by {} clangs", clangs.len()));
    }
    none_of(faults)?;
    Ok(format!(
        "{CALLS} calls each, lowered for {}, print what the C library does",
        runs.join(" and for ")
    ))
}

fn on_the_host(
    scratch: &Scratch,
    clang: &Clang,
    language: Language,
    calls: &[Call],
    allocator: &std::path::Path,
) -> Result<Vec<String>> {
    let body: String = calls.iter().map(|call| format!("{};\n", call.device)).collect();
    let (options, text) = match language {
        Language::OpenCl => (
            format!("{AMDGCN} -x cl -cl-std=CL2.0 -mcpu=gfx90a"),
            format!("kernel void k(int zero) {{\n{body}}}"),
        ),
        Language::Hip => (
            format!("{HIP_DEVICE} -mprintf-kind=buffered"),
            format!(
                "extern \"C\" __attribute__((device)) int printf(const char *, ...);\nextern \"C\" __attribute__((global)) void k(int zero) {{\n{body}}}"
            ),
        ),
    };
    let ir = clang
        .run(&options)
        .words("-w -O1 -mcode-object-version=5 -S -emit-llvm -o -")
        .arg(scratch.write("printf", text)?)
        .text()?;
    let object = clang
        .run(AMDGCN)
        .words("-w -mcpu=gfx90a -mcode-object-version=5 -c")
        .arg(scratch.write("k.ll", &ir)?)
        .make(scratch, "k.o")?;
    let kernel = clang
        .run("-c -fPIC -w")
        .arg(scratch.write("host.ll", for_host(&ir)?)?)
        .make(scratch, "host.o")?;
    let link = Run::new("cc", "-shared -fPIC")
        .arg(kernel)
        .arg(allocator)
        .arg(source("conformance/probes/printf_on_host.c"));
    // SAFETY: that is its type in probes/printf_on_host.c.
    let launch: unsafe extern "C" fn(*const u8) =
        unsafe { Library::open(&link.make(scratch, "printf.so")?)?.function("launch") }?;

    let (bytes, mut buffer) = (std::fs::read(object)?, vec![0; 1 << 20]);
    let object = CodeObject::parse(&bytes)?;
    printf::prepare(&mut buffer)?;
    let services = KindSet::REQUIRED.iter().fold(Services::new(), Services::with_null);
    let plan =
        object.kernels()[0].plan(&services.with_printf_buffer(buffer.as_mut_ptr() as u64))?;
    let mut kernarg = vec![0; plan.kernarg_size()];
    plan.fill(&Dispatch::from_blocks([1; 3], [1; 3])?, &mut kernarg)?;
    let block =
        plan.offset_of(HiddenKind::BlockCountX).context("the kernel has no block")? as usize;
    // SAFETY: the block reaches its printf buffer, which states its own size.
    unsafe { launch(kernarg[block..].as_ptr()) };
    Formats::of(&object)?
        .decode(&buffer)
        .map(|printed| Ok(String::from_utf8(printed?.text)?))
        .collect()
}

fn by_the_c_library(scratch: &Scratch, calls: &[Call]) -> Result<Vec<String>> {
    let body: String = calls.iter().map(|call| format!("{}; putchar(0);\n", call.host)).collect();
    let text = format!("#include <stdio.h>\nint main(void) {{ const int zero = 0;\n{body}}}");
    let program = Run::new("cc", "-w -fno-builtin")
        .arg(scratch.write("printf.c", text)?)
        .make(scratch, "printf")?;
    Ok(Run::new(program, "").text()?.split_terminator('\0').map(Into::into).collect())
}
