//! Every bit of the kernel descriptor against the assembler, for every processor.

use std::fmt::Write;

use amdgpu_abi::kernel_descriptor::{BIT_FIELDS, KernelDescriptor};
use amdgpu_abi::{BitField, Processor};
use amdgpu_abi_loader::CodeObject;
use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;

use super::{Context, none_of, share_of_processors};
use crate::tools::{Clang, Run};

type Directives = Vec<(&'static str, u32)>;

pub fn run(context: &Context) -> Result<String> {
    let toolchains = context.toolchains()?;
    let check = |(processor, clang): &(&'static Processor, Clang)| {
        let assembler = Assembler { context, processor, clang };
        let outcome = assembler.accepted().and_then(|count| assembler.refused().map(|()| count));
        outcome.map_err(|error| format!("{}: {error:#}", processor.name))
    };
    let outcomes: Vec<_> = toolchains.par_iter().map(check).collect();
    let count: usize = outcomes.iter().flatten().sum();
    none_of(outcomes.into_iter().filter_map(Result::err).collect())?;
    Ok(format!(
        "{count} descriptors for {} are the assembler's",
        share_of_processors(toolchains.len())
    ))
}

struct Assembler<'a> {
    context: &'a Context,
    processor: &'static Processor,
    clang: &'a Clang,
}

impl Assembler<'_> {
    fn has(&self, field: &BitField) -> bool {
        field.get(&[0; 64], Some(self.processor)).is_some()
    }

    fn generation(&self) -> &str {
        self.processor.generation.map_or("", |generation| generation.name)
    }

    /// What every kernel states, so that one directive changes one field.
    fn base(&self) -> Directives {
        let has = |name| BIT_FIELDS.iter().any(|field| field.name == name && self.has(field));
        let mut base =
            vec![("next_free_vgpr", 256), ("next_free_sgpr", 32), ("user_sgpr_count", 16)];
        base.extend(has("accum_offset").then_some(("accum_offset", 4)));
        base.extend([
            ("kernarg_size", 4096),
            ("group_segment_fixed_size", 7),
            ("private_segment_fixed_size", 9),
        ]);
        base
    }

    /// Values that set each bit of a field, as far as the assembler's own checks let them.
    fn trials(&self, field: &BitField) -> Vec<Directives> {
        let fits = |&value: &u32| field.set(&mut [0; 64], Some(self.processor), value).is_ok();
        let values: Vec<u32> = match field.name {
            "next_free_vgpr" => vec![5, 9, 17, 33, 65, 129, 255],
            "next_free_sgpr" => vec![8, 16, 32, 64],
            "accum_offset" => vec![8, 12, 20, 36, 68, 132],
            "user_sgpr_count" | "user_sgpr_kernarg_preload_length" => vec![1, 2, 4, 8, 16],
            // There are no waves of 64.
            "wavefront_size32" if self.generation() == "gfx125" => vec![1],
            _ => (0..16).map(|bit| 1 << bit).chain([0]).filter(fits).collect(),
        };
        let mut with = Directives::new();
        if field.name == "shared_vgpr_count" {
            with.extend([("wavefront_size32", 0), ("next_free_vgpr", 8)]);
        }
        values.into_iter().map(|value| [&with[..], &[(field.name, value)]].concat()).collect()
    }

    fn source(&self, kernels: &[Directives]) -> Result<String> {
        let (mut text, mut metadata) =
            (String::from(".amdhsa_code_object_version 6\n"), String::new());
        for (index, own) in kernels.iter().enumerate() {
            write!(
                text,
                ".text\n.globl k{index}\n.p2align 8\nk{index}: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k{index}\n"
            )?;
            let base = self
                .base()
                .into_iter()
                .filter(|(name, _)| own.iter().all(|other| other.0 != *name));
            base.chain(own.iter().copied())
                .try_for_each(|(name, value)| writeln!(text, ".amdhsa_{name} {value}"))?;
            text += ".end_amdhsa_kernel\n";
            writeln!(
                metadata,
                "- {{ .name: k{index}, .symbol: k{index}.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 4, \
                 .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, .sgpr_count: 1, \
                 .vgpr_count: 1, .max_flat_workgroup_size: 1 }}"
            )?;
        }
        Ok(format!(
            "{text}.amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n{metadata}.end_amdgpu_metadata\n"
        ))
    }

    fn assemble(&self, kernels: &[Directives]) -> Result<Run> {
        let tool = match self.clang.major {
            22 => Run::new("llvm-mc-22", "-triple=amdgcn-amd-amdhsa -filetype=obj"),
            _ => self.clang.run("--target=amdgcn-amd-amdhsa -c"),
        };
        let source = self.context.scratch.write("descriptors.s", self.source(kernels)?)?;
        Ok(tool.arg(format!("-mcpu={}", self.processor.name)).arg(source).words("-o -"))
    }

    /// Each directive reads back through our getter, and our setters alone rebuild every byte.
    fn accepted(&self) -> Result<usize> {
        let fields = || BIT_FIELDS.iter().filter(|field| field.assembled && self.has(field));
        let trials: Vec<_> = fields().flat_map(|field| self.trials(field)).collect();
        let bytes = self.assemble(&trials)?.bytes()?;
        let (object, processor) = (CodeObject::parse(&bytes)?, Some(self.processor));
        ensure!(object.kernels().len() == trials.len(), "kernels are missing");
        for (kernel, trial) in object.kernels().iter().zip(&trials) {
            let theirs = kernel.descriptor()?.fields.to_bytes();
            let sizes = KernelDescriptor {
                kernarg_size: 4096,
                group_segment_fixed_size: 7,
                private_segment_fixed_size: 9,
                ..KernelDescriptor::ZERO
            };
            let mut ours = sizes.to_bytes();
            // Twice, since the unit of one field can depend on a later one.
            for field in fields().chain(fields()) {
                let stated = self
                    .base()
                    .into_iter()
                    .chain(trial.iter().copied())
                    .rfind(|d| d.0 == field.name);
                let found = field.get(&theirs, processor).context("no value")?;
                let value = match stated {
                    // The assembler adds up to 6 special registers, or more for a hardware bug.
                    Some(("next_free_sgpr", count))
                        if found == 8 || found == 96 || (count..=count + 8).contains(&found) =>
                    {
                        found
                    }
                    Some((_, value)) => value,
                    None => found,
                };
                _ = field.set(&mut ours, processor, value);
            }
            ensure!(ours == theirs, "{trial:?} gives {theirs:02x?}, and our setters {ours:02x?}");
        }
        Ok(trials.len())
    }

    /// The assembler refuses each field that the processor lacks, and one step past each width.
    fn refused(&self) -> Result<()> {
        let past = |field: &'static BitField| {
            let fits = |value: &u32| field.set(&mut [0; 64], Some(self.processor), *value).is_ok();
            match field.name {
                _ if !self.has(field) => Some((field.name, 0)),
                // It does not check the first, and the others are counts with limits of their own.
                "named_barrier_count" | "next_free_vgpr" | "next_free_sgpr" => None,
                _ => (0..16)
                    .map(|bit| 1 << bit)
                    .find(|value| !fits(value))
                    .map(|value| (field.name, value)),
            }
        };
        let kernels: Vec<_> =
            BIT_FIELDS.iter().filter(|f| f.assembled).filter_map(past).map(|d| vec![d]).collect();
        // After an error it skips to the next line, so each kernel's own is reported.
        let complaint = self.assemble(&kernels)?.complaint()?;
        let mut errors = complaint
            .lines()
            .filter(|line| line.contains("error:") && !line.contains("unknown directive"));
        let numbers: Vec<usize> =
            errors.by_ref().filter_map(|line| line.split(':').nth(1)?.parse().ok()).collect();
        let source = self.source(&kernels)?;
        let starts: Vec<_> =
            source.lines().zip(1..).filter(|line| line.0 == ".text").map(|line| line.1).collect();
        let owner = |number: &usize| starts.partition_point(|start| start <= number) - 1;
        let accepted = kernels
            .iter()
            .enumerate()
            .filter(|(index, _)| !numbers.iter().any(|n| owner(n) == *index));
        let accepted: Vec<_> = accepted.map(|(_, kernel)| kernel[0]).collect();
        ensure!(accepted.is_empty(), "the assembler accepts {accepted:?}");
        Ok(())
    }
}
