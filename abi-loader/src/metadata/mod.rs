//! A metadata note to kernels, in one pass over its MessagePack.

mod args;
mod reader;

use std::ops::Range;

use amdgpu_abi::{CodeObjectVersion, KernelInfo, KernelProperties, KindSet};

use crate::{Error, Kernel};
use args::ArgsReader;
pub use args::{Args, Record};
use reader::{Fault, Read, Reader, keys};

/// No kernel's map is shorter, so a count in the file cannot reserve more than the file warrants.
const LEAST_KERNEL_BYTES: usize = 30;

keys!(TopKey { Kernels = "amdhsa.kernels", Target = "amdhsa.target", });

keys!(Key {
    Args = ".args",
    GroupSegmentFixedSize = ".group_segment_fixed_size",
    KernargSegmentAlign = ".kernarg_segment_align",
    KernargSegmentSize = ".kernarg_segment_size",
    MaxFlatWorkgroupSize = ".max_flat_workgroup_size",
    Name = ".name",
    PrivateSegmentFixedSize = ".private_segment_fixed_size",
    Symbol = ".symbol",
    UniformWorkGroupSize = ".uniform_work_group_size",
    UsesDynamicStack = ".uses_dynamic_stack",
    WavefrontSize = ".wavefront_size",
    ReqdWorkgroupSize = ".reqd_workgroup_size",
    // Clang writes the first spelling, and LLVM's manual has the second.
    MaxGroupsX = ".max_num_workgroups_x",
    MaxGroupsY = ".max_num_workgroups_y",
    MaxGroupsZ = ".max_num_workgroups_z",
    ManualMaxGroupsX = ".max_num_work_groups_x",
    ManualMaxGroupsY = ".max_num_work_groups_y",
    ManualMaxGroupsZ = ".max_num_work_groups_z",
} ignored
    ".agpr_count" ".language" ".language_version" ".sgpr_count" ".sgpr_spill_count" ".vgpr_count"
    ".vgpr_spill_count" ".workgroup_processor_mode"
);

/// What the notes of one code object hold.
pub struct Metadata<'a> {
    version: CodeObjectVersion,
    args: ArgsReader<'a>,
    pub kernels: Vec<Kernel<'a>>,
    pub needs: KindSet,
    pub target: Option<&'a str>,
}

impl<'a> Metadata<'a> {
    pub fn new(version: CodeObjectVersion) -> Self {
        let args = ArgsReader::default();
        Self { version, args, kernels: Vec::new(), needs: KindSet::EMPTY, target: None }
    }

    /// Adds the note at `place` in the code object `bytes`.
    pub fn read_note(&mut self, bytes: &'a [u8], place: Range<usize>) -> Result<(), Error> {
        let error = |Fault { expected, remaining }, context: &str| {
            let cause = format_args!("metadata{context}: expected {expected}");
            Error::malformed(place.end - remaining, cause)
        };
        let outside = |fault| error(fault, "");
        let mut reader = Reader { rest: &bytes[place.clone()] };
        for _ in 0..reader.map().map_err(outside)? {
            match TopKey::read(&mut reader).map_err(outside)? {
                Some(TopKey::Kernels) => {
                    let count = reader.array().map_err(outside)? as usize;
                    self.kernels.reserve(count.min(reader.rest.len() / LEAST_KERNEL_BYTES));
                    for index in 0..count {
                        let after = self.read_kernel(reader);
                        reader = after.map_err(|fault| error(fault, &describe(index, reader)))?;
                    }
                }
                Some(TopKey::Target) => {
                    let text = reader.str_or_skip().map_err(outside)?;
                    self.target = text.and_then(|text| str::from_utf8(text).ok());
                }
                None => reader.skip().map_err(outside)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_kernel(&mut self, mut reader: Reader<'a>) -> Read<Reader<'a>> {
        let start = reader;
        let (mut name, mut symbol, mut segment_size, mut args) = (None, &[][..], None, None);
        let (mut segment_align, mut wavefront_size) = (0, 0);
        let mut properties = KernelProperties::default();
        for _ in 0..reader.map()? {
            let Some(key) = Key::read(&mut reader)? else {
                reader.skip()?;
                continue;
            };
            let groups = &mut properties.max_num_workgroups;
            match key {
                Key::Args => args = Some(self.args.read(&mut reader)?),
                Key::Name => name = Some(reader.str()?),
                Key::Symbol => symbol = reader.str()?,
                Key::KernargSegmentSize => segment_size = Some(reader.u32()?),
                Key::KernargSegmentAlign => segment_align = reader.u32()?,
                Key::WavefrontSize => wavefront_size = reader.u32()?,
                Key::GroupSegmentFixedSize => properties.group_segment_fixed_size = reader.u32()?,
                Key::PrivateSegmentFixedSize => {
                    properties.private_segment_fixed_size = reader.u32()?
                }
                Key::MaxFlatWorkgroupSize => properties.max_flat_workgroup_size = reader.u32()?,
                Key::UniformWorkGroupSize => properties.uniform_work_group_size = reader.flag()?,
                Key::UsesDynamicStack => properties.uses_dynamic_stack = reader.flag()?,
                Key::MaxGroupsX | Key::ManualMaxGroupsX => groups[0] = reader.u32()?,
                Key::MaxGroupsY | Key::ManualMaxGroupsY => groups[1] = reader.u32()?,
                Key::MaxGroupsZ | Key::ManualMaxGroupsZ => groups[2] = reader.u32()?,
                Key::ReqdWorkgroupSize => {
                    if reader.array()? != 3 {
                        return Err(reader.fault("three sizes in .reqd_workgroup_size"));
                    }
                    properties.reqd_workgroup_size = [reader.u32()?, reader.u32()?, reader.u32()?];
                }
            }
        }
        let (Some(name), Some(kernarg_segment_size)) = (name, segment_size) else {
            return Err(start.fault("a .name and a .kernarg_segment_size"));
        };
        let name = str::from_utf8(name).map_err(|_| start.fault("a .name in UTF-8"))?;
        let info = KernelInfo { version: self.version, kernarg_segment_size, properties };
        let needs = match (&args, self.args.required) {
            (None, _) => KindSet::EMPTY,
            (_, (required, end)) if end <= kernarg_segment_size.into() => required,
            (Some(args), _) => info.needs(args.records.iter().map(|record| record.arg(args.bytes))),
        };
        self.needs |= needs;
        let args = args.unwrap_or_default();
        self.kernels.push(Kernel {
            name,
            symbol,
            args,
            info,
            needs,
            segment_align,
            wavefront_size,
        });
        Ok(reader)
    }
}

/// Names the kernel at `reader` for an error, by its index where its name cannot be reached.
#[cold]
fn describe(index: usize, mut reader: Reader) -> String {
    let mut name = || -> Read<Option<&[u8]>> {
        for _ in 0..reader.map()? {
            match Key::read(&mut reader)? {
                Some(Key::Name) => return reader.str_or_skip(),
                _ => reader.skip()?,
            }
        }
        Ok(None)
    };
    match name() {
        Ok(Some(name)) => format!(" of kernel {}", name.escape_ascii()),
        _ => format!(" of kernel {index}"),
    }
}
