//! AMD's device library runs on the host against our hostcall server and against HIP's, and the text must be
//! the C library's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use fastrand::Rng;
use rayon::prelude::*;
use regex_lite::Regex;

use super::Context;
use super::printf_calls::{Call, Language};
use crate::ir::for_host;
use crate::stand_in::{HipListener, number};
use crate::tools::{HIP_DEVICE, Run, Scratch, c_library, installed, source};

const CALLS: usize = 40;
/// The work-items of each launch. The last wavefront is not full.
const ITEMS: usize = 250;

/// Kernels of kernels.hip. Each list ends in the one that traps.
const ALL: &str = "print pad_strings allocate fail";
const AGREED_BY_HIP: &str = "print allocate fail";
/// After a `%s` with a width or a precision, HIP skips as many bytes as it printed, and not as it was sent.
const MISREAD_BY_HIP: &str = "pad_a_string fail";
const SHORTEST: &str = "fail";

/// The offsets of the doorbell, which is a signal of HIP's, and of a word that only HIP's listener uses.
const DIFFERENT_WORDS: [usize; 2] = [16, 48];

pub fn run(context: &Context) -> Result<String> {
    let scratch = &context.scratch;
    let releases = [
        installed("amdgcn/bitcode/ockl.bc", "rocm-device-libs")?,
        context.hip.file("lib/amdgcn/bitcode/ockl.bc")?,
    ];
    let options = format!("-DITEMS={ITEMS} -pthread");
    let listener = HipListener::build(
        &context.hip,
        scratch,
        "probes/hostcall/host.c",
        &options,
        &c_library()?,
    )?;
    let host = Host { scratch, listener, calls: scratch.write("calls.h", random_calls()?)? };
    let kernels = host.compile("clang-22", HIP_DEVICE).words("-O1 -emit-llvm -c");
    let kernels = kernels.make(scratch, "kernels.bc")?;
    releases.par_iter().try_for_each(|ockl| {
        host.check(&build_for_host(scratch, &kernels, ockl)?).context(ockl.display().to_string())
    })?;
    Ok(format!(
        "with 2 releases of the device library, {ITEMS} work-items in wavefronts of 64 and 32 print, allocate \
         and assert as with the C library; HIP's text and buffer match, but for {} listed differences; 2 \
         planted faults are caught",
        DIFFERENT_WORDS.len() + 1
    ))
}

/// The functions that kernels.hip includes.
fn random_calls() -> Result<String> {
    let (mut rng, padded) = (Rng::with_seed(1), Regex::new(r"%[-.\d]+s")?);
    let calls = (0..CALLS).map(|_| Call::random(&mut rng, Language::Hip).device);
    let calls = calls.map(|call| format!("bytes += {};\n", call.replacen('"', "\"\\001", 1)));
    let (padded, agreed): (String, String) = calls.partition(|call| padded.is_match(call));
    let function = |name, body| {
        format!(
            "DEVICE int {name}() {{ volatile int zero = 0; int bytes = 0;\n{body}return bytes; }}\n"
        )
    };
    Ok(function("agreed", agreed) + &function("padded_strings", padded))
}

/// A shared library of the kernels, what they use of the device library, and waves.c.
fn build_for_host(scratch: &Scratch, kernels: &Path, ockl: &Path) -> Result<PathBuf> {
    let ir = Run::new("llvm-link-22", "--only-needed -S").arg(kernels).arg(ockl).text()?;
    // waves.c tells where a lane is from its frames.
    let object =
        Run::new("llc-22", "-O0 --frame-pointer=all --relocation-model=pic --filetype=obj")
            .arg(scratch.write("kernels.ll", with_stores_in_step(&for_host(&ir)?))?)
            .make(scratch, "kernels.o")?;
    Run::new("cc", "-Wall -Werror -shared -fPIC -pthread -Wl,-Bsymbolic")
        .arg(source("conformance/probes/hostcall/waves.c"))
        .arg(object)
        .make(scratch, "kernels.so")
}

/// Makes lanes meet before each store of the allocator. Together they clear a new slab's bitmap and then set
/// some of its bits, which counts on the lockstep of a GPU.
fn with_stores_in_step(ir: &str) -> String {
    let functions = ir.split_inclusive("\ndefine ").map(|function| {
        match function.lines().next().is_some_and(|head| head.contains("@__ockl_dm_alloc(")) {
            true => function.replace("\n  store ", "\n  call void @host_meet()\n  store "),
            false => function.into(),
        }
    });
    functions.collect::<String>() + "declare void @host_meet()\n"
}

/// The text of each call, for standard output and standard error. Only a work-item's own calls have an order.
struct Printed([Vec<String>; 2]);

impl Printed {
    fn by(run: Run) -> Result<Self> {
        let (output, errors) = run.both()?;
        Ok(Self([String::from_utf8(output)?, errors].map(|text| {
            let mut calls: Vec<_> = text.split('\u{1}').map(String::from).collect();
            calls.sort_by(|a, b| Self::sort_key(a).cmp(Self::sort_key(b)));
            calls
        })))
    }

    fn sort_key(call: &str) -> &str {
        call.split_once(' ').filter(|_| call.starts_with('#')).map_or(call, |(item, _)| item)
    }

    fn must_be(&self, due: &Self) -> Result<()> {
        for (found, due) in self.0.iter().zip(&due.0) {
            if let Some((found, due)) = found.iter().zip(due).find(|(found, due)| found != due) {
                bail!("it prints {found:?} where the C library has {due:?}");
            }
            ensure!(found.len() == due.len(), "it prints {} calls, not {}", found.len(), due.len());
        }
        Ok(())
    }
}

/// probes/hostcall/host.c.
struct Host<'a> {
    scratch: &'a Scratch,
    listener: HipListener,
    calls: PathBuf,
}

impl Host<'_> {
    fn compile(&self, compiler: &str, options: &str) -> Run {
        let calls = format!("-DCALLS=\"{}\"", self.calls.display());
        let compile = Run::new(compiler, options).words("-w").arg(calls);
        compile.arg(source("conformance/probes/hostcall/kernels.hip"))
    }

    fn by_the_c_library(&self, kernels: &str) -> Result<Printed> {
        let list = kernels.replace(' ', ",");
        let options = format!("-x c++ -fno-builtin -DITEMS={ITEMS} -DKERNELS={list}");
        Printed::by(Run::new(self.compile("cc", &options).make(self.scratch, "kernels")?, ""))
    }

    /// What the kernels print, and the words of the new buffer up to its payloads.
    fn serve(&self, server: &str, library: &Path, kernels: &str) -> Result<(Printed, Vec<u64>)> {
        let start = self.scratch.path("start");
        let run = self.listener.run(self.scratch).arg(server).arg(library).arg(&start);
        let printed = Printed::by(run.words(kernels))?;
        let mut words: Vec<_> = fs::read(start)?.chunks(8).map(|word| number(word, 0, 8)).collect();
        // The addresses of the headers and the payloads become offsets.
        let address = words.remove(0);
        words[..2].iter_mut().for_each(|word| *word = word.wrapping_sub(address));
        Ok((printed, words))
    }

    fn check(&self, library: &Path) -> Result<()> {
        let confirm = |server: &'static str, kernels| {
            let (printed, words) = self.serve(server, library, kernels).context(server)?;
            printed.must_be(&self.by_the_c_library(kernels)?).context(server).map(|()| words)
        };
        let (ours, theirs) = (confirm("polled", ALL)?, confirm("hip", AGREED_BY_HIP)?);
        confirm("rung", ALL)?;
        confirm("polled", MISREAD_BY_HIP)?;

        ensure!(ours.len() == theirs.len(), "HIP's buffer has another number of packets");
        let different = (0..ours.len()).filter(|&at| ours[at] != theirs[at]).map(|at| 8 * at);
        let different: Vec<_> = different.take(10).collect();
        ensure!(different == DIFFERENT_WORDS, "HIP's buffer differs from ours at {different:?}");

        for (server, kernels, sign) in [
            ("hip", MISREAD_BY_HIP, "a 2"),
            ("shifted-rows", SHORTEST, "the server says"),
            ("lost-byte", SHORTEST, "where the C library has"),
        ] {
            let error = confirm(server, kernels).err();
            let error = error.with_context(|| format!("{server} passes, and must not"))?;
            ensure!(format!("{error:#}").contains(sign), error);
        }
        Ok(())
    }
}
